// Random numbers. A thread draws one block of Philox at a time.

#include "backends/cuda/map/families.hpp"
#include "backends/cuda/primitives/packs.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "core/ops/random.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 256;
/// Enough to fill a GPU several times. Beyond them threads loop, and keep their keys and constants.
constexpr std::int64_t most_blocks = 8192;

template <class Work>
__global__ void __launch_bounds__(threads) draw_items(const __grid_constant__ Work work) {
  const std::int64_t item = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (item < work.items) work(item);
}

/// For a contiguous array whose blocks are aligned, so that one instruction stores each.
template <class Drawing, class T = typename Drawing::Element>
__global__ void __launch_bounds__(threads)
    draw_packs(Drawing draw, std::uint64_t start, T* out, std::int64_t size) {
  constexpr int count = Drawing::count;
  std::int64_t first = (std::int64_t{blockIdx.x} * threads + threadIdx.x) * count;
  Pack<T, count * sizeof(T)> pack;
#pragma unroll 1
  for (; first < size; first += std::int64_t{gridDim.x} * (threads * count)) {
    draw(start + first, pack.element);
    if (first + count > size) break;
    store_pack(out + first, pack);
  }
#pragma unroll
  for (int i = 0; i < count - 1; ++i) {
    if (first + i < size) out[first + i] = pack.element[i];
  }
}

}  // namespace

void launch_draw(const Launch& launch, const MapJob& job) {
  visit_draw(job, [&]<class Drawing>(Drawing draw, std::uint64_t start) {
    const DrawItems<Drawing> work(draw, start, job);
    const std::int64_t blocks = divide_up(work.items, threads);
    if (work.by_blocks && job.walk.axis[0].stride.out == 1 && start % Drawing::count == 0 &&
        misalignment(work.out, Drawing::count * sizeof *work.out) == 0) {
      return launch_kernel(launch, draw_packs<Drawing>, std::min(blocks, most_blocks), threads,
                           draw, start, work.out, job.walk.size);
    }
    launch_kernel(launch, draw_items<DrawItems<Drawing>>, blocks, threads, work);
  });
}

}  // namespace truevec::detail::cuda
