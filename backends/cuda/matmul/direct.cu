// Direct tiles: a GEMM that reads its factors in place, and keeps bounds on each output as a
// reduction does. It is the whole of a narrow or small product. After residues, it takes the tiles
// that have outputs in doubt.

#include "backends/cuda/matmul/retry.cuh"
#include "backends/cuda/matmul/warp_sums.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = DirectPlan::threads;

/// The outputs of a tile that are not yet written.
struct Open {
  /// A word for each narrow line.
  unsigned marks[threads];
  std::uint16_t list[threads * 32];
  int count;

  __device__ void push(int output) {
    list[atomicAdd(&count, 1)] = static_cast<std::uint16_t>(output);
  }
};
static_assert(sizeof(Open) <= DirectPlan::list_bytes);

/// The Open, and then the sums.
extern __shared__ double2 shared[];

/// A block's sums, warp after warp. Warps that share outputs have them a whole tile apart.
template <class Sums>
struct BlockSums {
  static constexpr int warp_lines = DirectPlan::warp_lines(Sums::kind);

  /// The lanes of a warp write four narrow lines at once, so those get different banks.
  __device__ typename Sums::Sum& operator[](int output) const {
    return reinterpret_cast<typename Sums::Sum*>(
        shared + DirectPlan::list_bytes / sizeof(double2))[output ^ output / (8 * warp_lines) % 4];
  }
};

template <class Sums>
__device__ void sum_part(const MatmulJob& product, const DirectPlan& plan, const DirectTile& tile,
                         int part) {
  using T = typename Sums::Element;
  constexpr int warp_lines = DirectPlan::warp_lines(Sums::kind);
  constexpr int step = DirectPlan::step_terms(Sums::kind);
  const int warp = threadIdx.x / warp_size;
  const int lane = threadIdx.x % warp_size;
  const int side_by_side = DirectPlan::warps / plan.share;
  const unsigned first_narrow = tile.first_narrow + warp % side_by_side * warp_lines;
  if (first_narrow >= product.factor[1 - plan.wide].lines) return;
  const Neighbours<T, 4> wide(product, tile.batch, plan.wide, tile.first_wide + lane / 4 * 4);
  const Neighbours<T, Sums::lines> narrow(product, tile.batch, 1 - plan.wide,
                                          first_narrow + Sums::first_line());
  const std::int64_t end = ::min((part + 1) * plan.part_terms, product.terms);
  Sums sums;
#pragma unroll 1
  for (std::int64_t first = part * plan.part_terms + warp / side_by_side * step; first < end;
       first += plan.share * step) {
    Compute<T> x[4][Sums::terms];
    Compute<T> y[Sums::lines][Sums::terms];
    narrow.read(first + lane % 4 * 4, end, y);
    wide.read(first + lane % 4 * 4, end, x);
    sums.add(x, y);
  }
  sums.for_each([&](int i, int j, const typename Sums::Sum& sum) {
    BlockSums<Sums>{}[(warp * warp_lines + i) * 32 + j] = sum;
  });
}

__device__ Estimate as_estimate(const Interval& sum) { return {0, sum}; }
__device__ Estimate as_estimate(const Estimate& sum) { return sum; }

/// Calls `visit(output)` on this thread's share of those that are marked. Neighbouring threads have
/// neighbours in memory.
template <int Unroll, class Visit>
__device__ void for_each_marked(const DirectPlan& plan, const Open& open, const Visit& visit) {
  const int shift = 31 - __clz(plan.lines);
#pragma unroll Unroll
  for (int i = threadIdx.x; i < 32 * plan.lines; i += threads) {
    const int output = plan.wide == 1 ? i : (i & (plan.lines - 1)) * 32 + (i >> shift);
    if ((open.marks[output / 32] >> output % 32 & 1) != 0) visit(output);
  }
}

template <class Sums, class Result>
__device__ void settle(const MatmulJob& product, const DirectPlan& plan, const DirectTile& tile,
                       Open& open) {
  const Epilogue& epilogue = product.job.epilogue;
  const Axis* axes = product.job.outer.axis;
  const BlockSums<Sums> sums;
  Result* const first = static_cast<Result*>(product.job.out) + product.origin(tile.batch).out;
  const auto out = [&](int output) -> Result& {
    return first[tile.line(0, output) * axes[1].stride.out +
                 tile.line(1, output) * axes[0].stride.out];
  };
  if (epilogue.onto)
    for_each_marked<8>(plan, open, [&](int output) { sums[output].add(widen(out(output))); });
  const bool root = !Sums::Terms::can_cancel && epilogue.takes_root();
  for_each_marked<2>(plan, open, [&](int output) {
    const Estimate sum = as_estimate(sums[output]);
    if (Result result; sum.round(root, result)) {
      out(output) = result;
    } else if (std::is_same_v<typename Sums::Sum, Interval> && !is_finite(sum.tail.lower)) {
      // These terms are too small to overflow, so one of them is not finite.
      epilogue.store(&out(output), 0, epilogue.non_finite(sum.tail.lower));
    } else {
      open.push(output);
    }
  });
}

/// False unless this block is the last of its tile's, which then has all the sums.
template <class Sums>
__device__ bool merge_parts(const DirectJob& job, const Open& open, unsigned tile, int part) {
  using Sum = typename Sums::Sum;
  const DirectPlan& plan = job.plan;
  const BlockSums<Sums> sums;
  const int outputs = 32 * plan.lines;
  Sum* const parts = static_cast<Sum*>(job.parts) + std::int64_t{tile} * plan.parts * outputs;
  if (plan.share * plan.parts == 1) return true;
  for_each_marked<2>(plan, open, [&](int output) {
    Sum sum = sums[output];
    for (int other = 1; other < plan.share; ++other) sum.merge(sums[output + other * outputs]);
    (plan.parts > 1 ? parts[part * outputs + output] : sums[output]) = sum;
  });
  if (plan.parts == 1) return true;
  if (!arrives_last(job.arrived + tile, plan.parts)) return false;
  for_each_marked<2>(plan, open, [&](int output) {
    Sum sum{};
#pragma unroll 4
    for (int other = 0; other < plan.parts; ++other) sum.merge(parts[other * outputs + output]);
    sums[output] = sum;
  });
  return true;
}

template <class Sums>
__global__ void __launch_bounds__(threads, DirectPlan::resident(Sums::kind))
    multiply_directly(const __grid_constant__ MatmulJob product,
                      const __grid_constant__ DirectJob job) {
  Open& open = *reinterpret_cast<Open*>(shared);
  const DirectPlan& plan = job.plan;
  const Doubts& doubts = job.doubts;
  pdl_wait();
  const bool listed = doubts.moduli != nullptr && *doubts.moduli > 0;
  const unsigned tasks = (listed ? *doubts.listed : plan.tiles(product)) * plan.parts;
  for (unsigned task = blockIdx.x; task < tasks; task += gridDim.x) {
    const unsigned number = listed ? doubts.tiles[task / plan.parts] : task / plan.parts;
    const int part = task % plan.parts;
    const DirectTile tile(product, plan, number);
    const bool whole = !listed || doubts.counts[number] > doubts.most_retries;
    if (!whole && part > 0) continue;

    unsigned marks = 0;
    if (threadIdx.x < plan.lines && tile.has(product, 32 * threadIdx.x)) {
      const std::int64_t row =
          tile.batch * product.factor[0].lines + tile.first_narrow + threadIdx.x;
      const std::int64_t left = product.factor[plan.wide].lines - tile.first_wide;
      marks = listed
                  ? doubts.marks[row * ResiduePlan::strips(product, 1) * 4 + tile.first_wide / 32]
              : left < 32 ? (1U << left) - 1
                          : ~0U;
    }
    __syncthreads();
    open.marks[threadIdx.x] = marks;
    if (threadIdx.x == 0) open.count = 0;
    if (whole) sum_part<Sums>(product, plan, tile, part);
    __syncthreads();
    if (whole) {
      if (!merge_parts<Sums>(job, open, number, part)) continue;
      visit_real(product.job.epilogue.type, [&](auto result) {
        constexpr bool too_fine =
            sizeof result == 8 && std::is_same_v<typename Sums::Sum, Interval>;
        if constexpr (!too_fine) settle<Sums, decltype(result)>(product, plan, tile, open);
      });
    } else {
      for (; marks != 0; marks &= marks - 1) open.push(32 * threadIdx.x + __ffs(marks) - 1);
    }
    __syncthreads();
    if (open.count > 0)
      retry<typename Sums::Element, typename Sums::Terms>(product, tile, open.list, open.count,
                                                          job.left);
  }
}

}  // namespace

void launch_direct(const Launch& launch, const MatmulJob& product, const DirectJob& job) {
  const Epilogue& epilogue = product.job.epilogue;
  const bool products = epilogue.fold == Fold::products;
  const auto run = [&]<class Sums>(std::type_identity<Sums>) {
    launch_pdl(launch, multiply_directly<Sums>, job.plan.grid, product, job);
  };
  visit_type(product.job.type, [&]<class T>(T) {
    using enum DirectPlan::Sums;
    using std::type_identity;
    if constexpr (Real<T> && sizeof(T) < 8) {
      if (job.plan.sums == thin) return run(type_identity<TensorSums<T, thin>>{});
      if (job.plan.sums == square) return run(type_identity<TensorSums<T, square>>{});
      if (!epilogue.is_fine())
        return run(type_identity<PlainSums<T, SquaredDifferences, Interval>>{});
    }
    if constexpr (Real<T>) {
      products ? run(type_identity<PlainSums<T, Products, Estimate>>{})
               : run(type_identity<PlainSums<T, SquaredDifferences, Estimate>>{});
    }
  });
}

}  // namespace truevec::detail::cuda
