#pragma once

// What the kernels for prefix sums share. They hold elements as a `Wide` type (`float`, `double` or
// `uint64_t`) that has room for both the input and the result, so three copies serve every pair.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "backends/cuda/scan/plan.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail::cuda {

/// Written in place of a result that is in doubt. In every real type it is a NaN, but not ours.
inline constexpr std::uint64_t doubt_mark = ~std::uint64_t{0};

/// Zero between calls.
struct alignas(256) ScanCounters {
  /// The results, line after line, are cut into so many stretches.
  static constexpr int stretches = 4096;

  unsigned any_doubt;
  unsigned readers_done;
  unsigned long long tickets;
  unsigned long long finished;
  unsigned tile_tickets;
  /// The stretches that may have a result in doubt.
  bool marked[stretches];

  /// The workspace's other zeros. Tiles may post notices there if the second pass follows, which
  /// clears them: that spares a launch.
  __host__ __device__ std::uint64_t* room() { return reinterpret_cast<std::uint64_t*>(this + 1); }
};

/// The stretches that hold `count` results from number `first` on.
struct Stretches {
  __device__ Stretches(const ScanJob& job, std::int64_t first, std::int64_t count) {
    const std::int64_t size = divide_up(job.outer.size * job.line.extent, ScanCounters::stretches);
    begin = static_cast<int>(quotient(first, size));
    end = static_cast<int>(
        ::min(quotient(first + count - 1, size) + 1, std::int64_t{ScanCounters::stretches}));
  }

  int begin;
  int end;
};

template <class Wide>
struct alignas(16) Running {
  static constexpr Type type = type_of<Wide>;
  using Word = Bits<Wide>;

  Estimate sum;
  /// The plain sum of the terms that are not finite. It tells their result from an overflow.
  double unbounded;

  __device__ static Wide load(Type from, const void* data, std::int64_t at) {
    return static_cast<Wide>(load_any(from, data, at).rounded);
  }

  __device__ static Running of(const Carry& carry) {
    return {carry.estimate, is_finite(carry.estimate.head) ? 0 : carry.estimate.head};
  }

  /// After `result` has set `doubt` for one of `count` results, from number `first` on.
  __device__ static void report(const ScanJob& job, ScanCounters* counters, std::int64_t first,
                                std::int64_t count) {
    counters->any_doubt = 1;
    const Stretches own(job, first, count);
#pragma unroll 1
    for (int i = own.begin; i < own.end; ++i) counters->marked[i] = true;
  }

  __device__ void add(Wide term) {
    sum.add(term);
    if (!std::isfinite(term)) unbounded += term;
  }

  __device__ void merge(const Running& other) {
    sum.merge(other.sum);
    unbounded += other.unbounded;
  }

  /// Keeps the tail small, so that long sums stay exact.
  __device__ void tidy() { sum = sum.normalised(); }

  /// For the sum that has just gained `term`. With `Plain`, the result's type is known to be
  /// `Wide`.
  template <bool Plain>
  __device__ Word result(const Epilogue& epilogue, Wide /*term*/, bool& doubt) const {
    Word word;
    const auto settles = [&](const Estimate& estimate) {
      if constexpr (Plain) {
        Wide value;
        const bool settled = estimate.round(false, value);
        word = bit_cast<Word>(value);
        return settled;
      } else {
        std::uint64_t bits;
        const bool settled = epilogue.round(estimate, bits);
        word = static_cast<Word>(bits);
        return settled;
      }
    };
    if (settles(sum)) return word;
    // One doubt costs a second pass over all before it.
    const bool narrow = Plain ? std::is_same_v<Wide, float> : !epilogue.is_fine();
    if (narrow && settles(sum.to_odd())) return word;
    doubt = doubt || unbounded == 0;
    using F = Format<Wide>;
    if (unbounded == 0) return static_cast<Word>(doubt_mark);
    if (Plain)
      return unbounded > 0 ? F::infinity : unbounded < 0 ? F::sign | F::infinity : F::quiet_nan;
    return static_cast<Word>(epilogue.non_finite(unbounded));
  }
};

template <>
struct Running<std::uint64_t> {
  static constexpr Type type = Type::i64;
  using Word = std::uint64_t;

  std::uint64_t sum;

  __device__ static std::uint64_t load(Type from, const void* data, std::int64_t at) {
    return from == Type::i32 ? static_cast<const std::int32_t*>(data)[at]
                             : static_cast<const std::int64_t*>(data)[at];
  }

  __device__ static Running of(const Carry& carry) {
    return {static_cast<std::uint64_t>(carry.integer)};
  }
  __device__ static void report(const ScanJob& job, ScanCounters* /*counters*/,
                                std::int64_t /*first*/, std::int64_t /*count*/) {
    job.epilogue.report_overflow();
  }

  __device__ void add(std::uint64_t term) { sum += term; }
  __device__ void merge(const Running& other) { sum += other.sum; }
  __device__ void tidy() {}

  template <bool Plain>
  __device__ Word result(const Epilogue& epilogue, std::uint64_t term, bool& doubt) const {
    doubt |= !prefix_fits(sum, term, Plain ? 8 : epilogue.size);
    return sum;
  }
};

/// Calls `visitor` with the job's `Wide`.
void visit_wide(const ScanJob& job, const auto& visitor) {
  if (!is_real(job.type)) return visitor(std::uint64_t{});
  job.type == Type::f64 || job.epilogue.is_fine() ? visitor(double{}) : visitor(float{});
}

/// The first pass, for lines whose elements are neighbours, and for lines that are each other's.
/// The former returns how many words of the counters' room it uses.
std::int64_t launch_scan_along(const Launch& launch, Arena& arena, const ScanJob& job,
                               ScanCounters* counters);
void launch_scan_across(const Launch& launch, Arena& arena, const ScanJob& job,
                        ScanCounters* counters);

/// The exact second pass, which fills in the marked results. It ends at once if there are none.
class ScanRedo {
 public:
  ScanRedo(const Launch& launch, Arena& arena, const ScanJob& job);
  void launch(ScanCounters* counters, std::int64_t used_words) const;

 private:
  const Launch& launch_;
  const ScanJob& job_;
  int parts_;
  std::int64_t* states_;
};

}  // namespace truevec::detail::cuda
