// The few outputs in doubt of each tile, after residues. A kernel without the direct tiles' shared
// memory has the L1 cache for many more strided loads at once.

#include "backends/cuda/matmul/retry.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = DirectPlan::threads;
constexpr int resident = 3;

template <class T, class Terms>
__global__ void __launch_bounds__(threads, resident)
    retry_tiles(const __grid_constant__ MatmulJob product, const __grid_constant__ DirectJob job) {
  __shared__ std::uint16_t outputs[threads * 32];
  __shared__ int count;
  const Doubts& doubts = job.doubts;
  pdl_wait();
  for (unsigned task = blockIdx.x; task < *doubts.listed; task += gridDim.x) {
    const unsigned number = doubts.tiles[task];
    const DirectTile tile(product, job.plan, number);
    unsigned marks = tile.marks(product, job, true);
    if (doubts.counts[number] > doubts.most_retries) continue;
    __syncthreads();
    if (threadIdx.x == 0) count = 0;
    __syncthreads();
    for (; marks != 0; marks &= marks - 1)
      outputs[atomicAdd(&count, 1)] =
          static_cast<std::uint16_t>(32 * threadIdx.x + __ffs(marks) - 1);
    __syncthreads();
    retry<T, Terms>(product, tile, outputs, count, job.left);
  }
}

}  // namespace

void launch_retries(const Launch& launch, const MatmulJob& product, const DirectJob& job) {
  const bool products = product.job.epilogue.fold == Fold::products;
  const Grid grid{
      std::min<std::int64_t>(job.plan.tiles(product), resident * launch.multiprocessors), threads};
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      launch_pdl(launch, products ? retry_tiles<T, Products> : retry_tiles<T, SquaredDifferences>,
                 grid, product, job);
    }
  });
}

}  // namespace truevec::detail::cuda
