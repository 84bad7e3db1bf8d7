// Keys, offsets and columns in host memory, which are checked before anything is written.

#include <algorithm>

#include "core/host/simd.hpp"
#include "core/plan/plans.hpp"

namespace truevec::detail {
namespace {

[[noreturn]] void refuse_index(const std::string& reason) {
  throw Error(ErrorCode::out_of_range, reason);
}

/// Whether the indices are contiguous, from `least` to below `end`, and if asked never fall. This
/// is a vector loop, which spares good ones the search for the first that is bad.
bool are_plainly_good(const Indices& indices, std::int64_t count, std::int64_t least,
                      std::int64_t end, bool rising) {
  if (indices.stride != 1 || count == 0) return false;
  bool good = false;
  const auto survey = [&]<class Index>(const Index* index) {
    with_vectors(best_simd(), [&](auto /*width*/) {
      Index low = index[0];
      Index high = index[0];
      Index falls = 0;
      for (std::int64_t i = 1; i < count; ++i) {
        low = std::min(low, index[i]);
        high = std::max(high, index[i]);
        falls |= Index{index[i] < index[i - 1]};
      }
      good = low >= least && high < end && !(rising && falls != 0);
    });
  };
  indices.wide ? survey(static_cast<const std::int64_t*>(indices.data))
               : survey(static_cast<const std::int32_t*>(indices.data));
  return good;
}

void check_rows(const ReduceJob& job) {
  if (job.by == By::keys
          ? are_plainly_good(job.indices, job.inner.size, job.epilogue.onto ? 0 : INT64_MIN,
                             job.groups, false)
          : are_plainly_good(job.indices, job.groups + 1, 0, job.inner.size + 1, true)) {
    return;
  }
  const auto element = [&](const char* name, std::int64_t i) {
    return std::string(name) + "[" + std::to_string(i) + "] is " + std::to_string(job.indices[i]);
  };
  for (std::int64_t row = 0; job.by == By::keys && row < job.inner.size; ++row) {
    if (job.refuses(job.indices[row])) {
      refuse_index(element("keys", row) + ", which is out of range for " +
                   std::to_string(job.groups) + " groups");
    }
  }
  std::int64_t before = 0;
  for (std::int64_t i = 0; job.by == By::segments && i <= job.groups; ++i) {
    const std::int64_t offset = job.indices[i];
    if (job.refuses(0, offset)) {
      refuse_index(element("offsets", i) + ", which is out of range for " +
                   std::to_string(job.inner.size) + " rows");
    }
    if (offset < before) {
      refuse_index("offsets fall: " + element("offsets", i - 1) + " and " + element("offsets", i));
    }
    before = offset;
  }
}

void check_columns(const ReduceJob& job) {
  const Lookup lookup = job.lookup;
  if (are_plainly_good(lookup.columns, job.inner.size, 0, lookup.rows, false)) return;
  for (std::int64_t i = 0; i < job.inner.size; ++i) {
    if (lookup.refuses(lookup.columns[i])) {
      refuse_index("columns[" + std::to_string(i) + "] is " + std::to_string(lookup.columns[i]) +
                   ", which is out of range for " + std::to_string(lookup.rows) + " columns");
    }
  }
}

}  // namespace

void check_indices(const ReduceJob& job, const Homes& homes) {
  if (job.by != By::axes && homes.indices == Memory::host) check_rows(job);
  if (job.lookup.is_used() && homes.columns == Memory::host) check_columns(job);
}

Error overflow_error() {
  return {
      ErrorCode::overflow,
      "a sum of integers does not fit its type, so the call's results are not to be used; ask for "
      "a wider or a real type"};
}

Error bad_indices_error() {
  return {ErrorCode::out_of_range,
          "a queued call met a key or an offset that is out of range, offsets that fall, or a bad "
          "column; its results are not to be used"};
}

}  // namespace truevec::detail
