#pragma once

// An exactly rounded sum in the middle of a kernel, whose result the kernel goes on with. A team
// keeps bounds, and only if those leave doubt does it go through its terms again: first with two
// words, and then into a wide sum.

#include "backends/cuda/layers/plan.hpp"
#include "backends/cuda/primitives/block_merge.cuh"
#include "core/exact/estimate.hpp"
#include "core/exact/wide_sum.hpp"

namespace truevec::detail::cuda {

/// The number of this thread's team in the grid. A team is a power of two.
__device__ inline std::int64_t team_number(int team) {
  return (std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x) >> (__ffs(team) - 1);
}

/// The bits of a rounded sum, or none.
struct Rounded {
  std::uint64_t bits;
  bool settled;
};

/// Its terms are too small to overflow, so a head that is not finite is the sum.
TRUEVEC_PORTABLE Rounded settle(Type type, const Estimate& sum) {
  if (!is_finite(sum.head)) return {non_finite_bits(type, sum.head), true};
  return visit_real(type, [&]<class Result>(Result result) {
    const bool settled = (sizeof result == 8 ? sum : sum.to_odd()).round(false, result);
    return Rounded{bit_cast<Bits<Result>>(result), settled};
  });
}

TRUEVEC_PORTABLE Rounded settle(Type type, const Interval& sum) {
  if (!is_finite(sum.lower)) return {non_finite_bits(type, sum.lower), true};
  return visit_real(type, [&]<class Result>(Result result) {
    const bool settled = Estimate{-0.0, sum}.round(false, result);
    return Rounded{bit_cast<Bits<Result>>(result), settled};
  });
}

/// Bounds on a sum that will be rounded to a double and then Shortened. Both are monotonic, so a
/// bound can stand for the sum.
struct ShortInterval : Interval {};

TRUEVEC_PORTABLE Rounded settle(Type type, const ShortInterval& sum) {
  if (!is_finite(sum.lower)) return {non_finite_bits(type, sum.lower), true};
  const double lower = steps::Shortened::apply(sum.lower + 0.0);
  return {bit_cast<std::uint64_t>(lower), lower == steps::Shortened::apply(sum.upper)};
}

/// The state of a second or third look at the terms, of which there are at most 2^30.
struct CarefulSum {
  using Wide = WideSum<double>;

  /// It is out of line so that the usual path stays short.
  __device__ __noinline__ void add_term(double term) {
    wide == nullptr ? estimate.add(term) : add_value(*this, term);
  }

  __device__ void add(const Digits<3>& term) {
    auto* at = reinterpret_cast<unsigned long long*>(wide->word + (term.place - Wide::first_place));
    for (int i = 0; i < 3; ++i)
      atomicAdd(at + i, (term.negative ? -1LL : 1LL) * static_cast<long long>(term.digit[i]));
  }

  /// Every thread of the block must call it.
  __device__ __noinline__ Rounded finish(Type type, int team) {
    if (wide == nullptr) {
      merge_team<most_team_threads>(estimate, team);
      return settle(type, estimate);
    }
    __shared__ std::uint64_t bits;
    __syncthreads();
    if (threadIdx.x == 0) bits = wide->round(type, false);
    __syncthreads();
    return {bits, true};
  }

  Estimate estimate;
  Wide* wide;
};

/// The sum of what `terms(add)` adds in each thread of a team, if its bounds settle it. `Bounds` is
/// one of the three that `settle` takes. Every thread of the block must call it.
template <class Bounds, class Terms>
__device__ Rounded bounded_team_sum(Type type, int team, const Terms& terms) {
  Bounds bounds{};
  terms([&](double term) { bounds.add(term); });
  merge_team<most_team_threads>(bounds, team);
  return settle(type, bounds);
}

/// The bits of the same sum, whatever its terms. Every thread calls `terms` as often.
template <class Bounds, class Terms>
__device__ std::uint64_t team_sum(Type type, int team, const Terms& terms) {
  Rounded sum = bounded_team_sum<Bounds>(type, team, terms);
  if (__syncthreads_or(!sum.settled) == 0) return sum.bits;

  // All teams have two words at once, and then they take turns at the block's one wide sum.
  extern __shared__ std::int64_t wide_words[];
  auto* const wide = reinterpret_cast<CarefulSum::Wide*>(wide_words);
#pragma unroll 1
  for (int turn = -1; turn * team < static_cast<int>(blockDim.x); ++turn) {
    const bool mine = !sum.settled && (turn < 0 || turn == static_cast<int>(threadIdx.x) / team);
    for (int i = threadIdx.x; i < CarefulSum::Wide::size; i += blockDim.x) wide_words[i] = 0;
    if (__syncthreads_or(mine) == 0) continue;
    CarefulSum careful{{}, turn < 0 ? nullptr : wide};
    terms([&](double term) {
      if (mine) careful.add_term(term);
    });
    const Rounded again = careful.finish(type, team);
    if (mine) sum = again;
    if (__syncthreads_or(!sum.settled) == 0) break;
  }
  return sum.bits;
}

/// With the shared memory that `team_sum` needs.
inline Grid with_wide_sum(Grid grid) {
  grid.shared_bytes = sizeof(CarefulSum::Wide);
  return grid;
}

}  // namespace truevec::detail::cuda
