// The yardstick: what a careful CUB user would write, in ordinary floating-point arithmetic.

#include <algorithm>
#include <string>
#include <string_view>

#include "backends/cub/kernels.hpp"

namespace truevec::detail {
namespace {

/// CUB keeps a state of up to 24 bytes for each of up to 5 waves of 32 blocks a multiprocessor.
std::size_t scratch_bytes(int multiprocessors) { return 1024 + multiprocessors * 24 * 5 * 32; }

/// CUB would report an error that someone left uncleared as its own.
void forget_earlier_error() { static_cast<void>(cudaGetLastError()); }

void map(const cuda::Launch& launch, const MapJob& job) {
  if (!as_vector(job))
    throw Error(ErrorCode::invalid_argument,
                "the cub backend has no elementwise operation on several axes");
  forget_earlier_error();
  yardstick::launch_map(launch, job);
}

[[noreturn]] void refuse_kind(std::string_view operation, const char* what_there_is) {
  throw Error(ErrorCode::invalid_argument, "the cub backend has no " + std::string(operation) +
                                               " of this kind; it has " + what_there_is +
                                               ", of float or double, in that type");
}

bool is_plain_sum(Type type, const Epilogue& epilogue) {
  return (type == Type::f32 || type == Type::f64) && epilogue.type == type &&
         epilogue.form == Form::rounded && !epilogue.skip_nan && !epilogue.onto;
}

bool has_entry_point(const ReduceJob& job) {
  if (job.by == By::windows || job.op != Op::sum || !is_plain_sum(job.type, job.epilogue))
    return false;
  if (job.inner.rank != 1 || job.inner.axis[0].stride.x != 1) return false;
  if (job.by == By::axes) {
    const Offsets row = job.outer.axis[0].stride;
    return job.outer.rank == 1 && row.x >= 0 && row.out == 1;
  }
  if (job.by == By::keys && std::max(job.inner.size, job.groups) > yardstick::most_keys) {
    return false;
  }
  return job.outer.size == 1 && (job.groups < 2 || job.group_stride == 1);
}

void reduce(const cuda::Launch& launch, const ReduceJob& job) {
  forget_earlier_error();
  if (const std::optional<VectorReduce> vector = as_vector(job)) {
    yardstick::launch_real_sum(launch, *vector);
    return yardstick::launch_unrounded(launch, *vector);
  }
  if (!has_entry_point(job)) {
    refuse_kind(job.epilogue.onto ? "index_add" : name(job.op),
                "sums of contiguous rows, segments and (under 2^31) keyed values");
  }
  yardstick::launch_group_sums(launch, job);
}

void scan(const cuda::Launch& launch, const ScanJob& job) {
  const bool contiguous =
      job.line.extent == 1 || (job.line.stride.x == 1 && job.line.stride.out == 1);
  if (!is_plain_sum(job.type, job.epilogue) || job.outer.size != 1 || !contiguous ||
      job.carry != nullptr || !job.is_plain()) {
    refuse_kind("cumsum", "that of one contiguous line");
  }
  forget_earlier_error();
  yardstick::launch_prefix_sums(launch, job);
}

}  // namespace

BackendEntry cub_backend() {
  static constexpr cuda::Kernels kernels{"cub", false, scratch_bytes, map, reduce, scan, nullptr};
  return cuda::entry_for<kernels>();
}

}  // namespace truevec::detail
