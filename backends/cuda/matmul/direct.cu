// Direct tiles: a GEMM that reads its factors in place, and keeps bounds on each output as a
// reduction does. It is the whole of a narrow or small product. After residues, it takes the tiles
// that have many outputs in doubt.

#include "backends/cuda/matmul/retry.cuh"
#include "backends/cuda/matmul/warp_loop.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = DirectPlan::threads;

/// The outputs of a tile that are not yet written.
struct Open {
  /// A word for each narrow line.
  unsigned marks[threads];
  int count;

  __device__ unsigned has(unsigned output) const { return marks[output / 32] >> output % 32 & 1; }
};
static_assert(sizeof(Open) <= DirectPlan::marks_bytes);

/// The Open, the sums, and then the warps' stages.
extern __shared__ double2 shared[];

/// A block's sums, warp after warp. Warps that share outputs have them a whole tile apart.
template <class Sums>
struct BlockSums {
  static constexpr int warp_lines = DirectPlan::warp_lines(Sums::kind);

  __device__ static typename Sums::Sum* data() {
    return reinterpret_cast<typename Sums::Sum*>(shared +
                                                 DirectPlan::marks_bytes / sizeof(double2));
  }

  /// Once the stages are spent, the outputs in doubt are listed there.
  __device__ static std::uint16_t* list() {
    return reinterpret_cast<std::uint16_t*>(data() + threads * warp_lines);
  }

  /// The lanes of a warp write four narrow lines at once, so those get different banks.
  __device__ typename Sums::Sum& operator[](unsigned output) const {
    return data()[output ^ output / (8 * warp_lines) % 4];
  }
};

template <class Sums>
__device__ void sum_part(const MatmulJob& product, const DirectPlan& plan, const DirectTile& tile,
                         int part) {
  constexpr int warp_lines = DirectPlan::warp_lines(Sums::kind);
  // The same in every lane, in a way that the compiler can see.
  const int warp = __shfl_sync(all_lanes, threadIdx.x / warp_size, 0);
  const int side_by_side = plan.lines / warp_lines;
  const unsigned first_narrow = tile.first_narrow + warp % side_by_side * warp_lines;
  if (first_narrow >= product.factor[1 - plan.wide].lines) return;
  const int first = (part * plan.share + warp / side_by_side) * plan.warp_terms;
  WarpLoop<Sums> loop(product, tile.batch, plan.wide, tile.first_wide, first_narrow, first,
                      ::min(first + plan.warp_terms, static_cast<int>(product.terms)),
                      BlockSums<Sums>::list());
  const auto keep = [&](int i, int j, typename Sums::Sum sum, bool onto) {
    auto& kept = BlockSums<Sums>{}[(warp * warp_lines + i) * 32 + j];
    if (onto) sum.merge(kept);
    kept = sum;
  };
  if constexpr (HasQuickSums<Sums>) {
    if (plan.quick) loop.sum_quickly(product.job.epilogue.digits(), keep);
  }
  loop.sum_carefully(keep);
}

/// A thread's outputs, which are evenly spaced. Neighbouring threads have neighbours in memory.
struct Share {
  __device__ explicit Share(const DirectPlan& plan)
      : first(plan.wide == 1 ? threadIdx.x
                             : threadIdx.x % plan.lines * 32 + threadIdx.x / plan.lines),
        step(plan.wide == 1 ? threads : threads / plan.lines),
        count(plan.lines * 32 / threads) {}

  __device__ int operator[](int i) const { return first + i * step; }

  int first;
  int step;
  int count;
};

__device__ Estimate as_estimate(const Interval& sum) { return {-0.0, sum}; }
__device__ Estimate as_estimate(const Estimate& sum) { return sum; }

template <class Sums, class Result>
__device__ void settle(const MatmulJob& product, const DirectPlan& plan, const DirectTile& tile,
                       Open& open) {
  constexpr int batch = Sums::kind == DirectPlan::Sums::square ? 8 : 2;
  const Epilogue& epilogue = product.job.epilogue;
  const BlockSums<Sums> sums;
  const Share share(plan);
  const auto offset = [&](int output) {
    const Axis* axes = product.job.outer.axis;
    return tile.line(0, output) * axes[1].stride.out + tile.line(1, output) * axes[0].stride.out;
  };
  const std::int64_t own = offset(share.first);
  Cursor<Result> out(static_cast<Result*>(product.job.out) + product.origin(tile.batch).out + own,
                     offset(share[1]) - own);
  const bool root = !Sums::Terms::can_cancel && epilogue.takes_root();
#pragma unroll 1
  for (int first = 0; first < share.count; first += batch) {
    unsigned marked = 0;
    typename Sums::Sum sum[batch]{};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i >= share.count) break;
      marked |= open.has(share[first + i]) << i;
      sum[i] = sums[share[first + i]];
    }
    if (epilogue.onto) {
      Result old[batch]{};
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if ((marked >> i & 1) != 0) old[i] = out[i];
      }
#pragma unroll
      for (int i = 0; i < batch; ++i) sum[i].add(widen(old[i]));
    }
    unsigned left = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i, out.advance()) {
      Result result;
      bool settled = as_estimate(sum[i]).round(root, result);
      if constexpr (std::is_same_v<typename Sums::Sum, Interval>) {
        // These terms are too small to overflow, so one of them is not finite.
        const double lower = sum[i].lower;
        if (!is_finite(lower)) {
          settled = true;
          result = bit_cast<Result>(non_finite_bits<Result>(lower));
        }
      }
      if (settled && (marked >> i & 1) != 0) out[0] = result;
      left |= unsigned{!settled} << i;
    }
    for (left &= marked; left != 0; left &= left - 1)
      sums.list()[atomicAdd(&open.count, 1)] =
          static_cast<std::uint16_t>(share[first + __ffs(left) - 1]);
  }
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
  const auto for_each_marked = [&, share = Share(plan)](const auto& visit) {
#pragma unroll 2
    for (int i = 0; i < share.count; ++i) {
      if (open.has(share[i]) != 0) visit(share[i]);
    }
  };
  for_each_marked([&](int output) {
    Sum sum = sums[output];
    for (int other = 1; other < plan.share; ++other) sum.merge(sums[output + other * outputs]);
    (plan.parts > 1 ? parts[part * outputs + output] : sums[output]) = sum;
  });
  if (plan.parts == 1) return true;
  if (!arrives_last(job.arrived + tile, plan.parts)) return false;
  for_each_marked([&](int output) {
    Sum sum{};
#pragma unroll 8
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
  const unsigned tiles = !listed                 ? plan.tiles(product)
                         : doubts.listed[1] != 0 ? doubts.listed[0]
                                                 : 0;
  for (unsigned task = blockIdx.x; task < tiles * plan.parts; task += gridDim.x) {
    const unsigned number = listed ? doubts.tiles[task / plan.parts] : task / plan.parts;
    if (listed && doubts.counts[number] <= doubts.most_retries) continue;
    const int part = task % plan.parts;
    const DirectTile tile(product, plan, number);
    const unsigned marks = tile.marks(product, job, listed);
    __syncthreads();
    open.marks[threadIdx.x] = marks;
    if (threadIdx.x == 0) open.count = 0;
    sum_part<Sums>(product, plan, tile, part);
    __syncthreads();
    if (!merge_parts<Sums>(job, open, number, part)) continue;
    visit_real(product.job.epilogue.type, [&](auto result) {
      constexpr bool too_fine = sizeof result == 8 && std::is_same_v<typename Sums::Sum, Interval>;
      if constexpr (!too_fine) settle<Sums, decltype(result)>(product, plan, tile, open);
    });
    __syncthreads();
    if (open.count > 0)
      retry<typename Sums::Element, typename Sums::Terms>(product, tile, BlockSums<Sums>::list(),
                                                          open.count, job.left);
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
