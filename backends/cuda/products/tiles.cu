// A matrix product, as a chain of kernels: survey the lines; sum tiles and write the outputs that
// their bounds settle; redo the rest on wide sums. A tile with much doubt is summed again in
// slices.

#include "backends/cuda/groups/redo.cuh"
#include "backends/cuda/products/products.hpp"
#include "backends/cuda/products/tile_sums.cuh"

namespace truevec::detail::cuda {
namespace {

/// A thread's outputs are every other row of one column. Bit i of `open` is set while the output in
/// row 2 i, or the next, is not written.
template <int Side>
struct Outputs {
  static constexpr int count = Side / 2;

  __device__ static int row(int i) { return 2 * i + threadIdx.x / Side; }
  __device__ static int column() { return threadIdx.x % Side; }

  __device__ Outputs(const Product& product, const TilePlace& place) {
    const Axis* axes = product.job.outer.axis;
    first = place.start.out + row(0) * axes[1].stride.out + column() * axes[0].stride.out;
    const int rows = column() < place.columns ? (place.rows - row(0) + 1) / 2 : 0;
    open = rows > 0 ? ~std::uint64_t{0} >> (64 - rows) : 0;
  }

  __device__ std::int64_t at(const Product& product, int i) const {
    return first + 2 * i * product.job.outer.axis[1].stride.out;
  }

  template <class Visit>
  __device__ void for_each_open(const Visit& visit) const {
#pragma unroll 1
    for (std::uint64_t left = open; left != 0; left &= left - 1) visit(__ffsll(left) - 1);
  }

  std::int64_t first;
  std::uint64_t open;
};

template <int Side>
__device__ void settle_floats(Outputs<Side>& outputs, const TileMemory<Side>& memory,
                              const Product& product, const Slicing& slicing) {
  constexpr int batch = 4;
  const Ending& ending = product.job.ending;
  const LineFacts b = memory.facts[1][outputs.column()];
  auto* out = static_cast<float*>(product.job.out);
#pragma unroll 1
  for (int first = 0; first < outputs.count; first += batch) {
    const auto open = static_cast<unsigned>(outputs.open >> first);
    float old[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i)
      old[i] = ending.onto && (open >> i & 1) != 0 ? out[outputs.at(product, first + i)] : 0;
    unsigned settled = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const int row = outputs.row(first + i);
      const LineFacts& a = memory.facts[0][row];
      float result = 0;
      if (settle_quickly(ending, a, b, memory.sums[row][outputs.column()], slicing.slack(a, b),
                         old[i], result) &&
          (open >> i & 1) != 0) {
        out[outputs.at(product, first + i)] = result;
        settled |= 1U << i;
      }
    }
    outputs.open ^= std::uint64_t{settled} << first;
  }
}

/// `carried` has the sum of the earlier levels for each output of each block.
template <int Side, bool Tensor, class Word>
__global__ void __launch_bounds__(2 * Side)
    multiply_tiles(const __grid_constant__ Product product, const LineFacts* facts,
                   Estimate* carried, Backlog doubts) {
  extern __shared__ double2 shared[];
  auto& memory = *reinterpret_cast<TileMemory<Side>*>(shared);
  __shared__ int doubt_count;
  join_chain();
  const GroupJob& job = product.job;
  const std::int64_t m = product.factor[0].lines;
  const std::int64_t n = product.factor[1].lines;
  const std::int64_t across = divide_up(n, Side);
  const std::int64_t down = divide_up(m, Side);
  carried += std::int64_t{blockIdx.x} * Side * Side + threadIdx.x;

  for (std::int64_t tile = blockIdx.x; tile < product.batches * down * across; tile += gridDim.x) {
    const std::int64_t band = quotient(tile, across);
    const std::int64_t batch = quotient(band, down);
    const std::int64_t row = (band - batch * down) * Side;
    const std::int64_t column = (tile - band * across) * Side;
    const TilePlace place{
        product.origin(batch) + job.outer.axis[1].stride * row + job.outer.axis[0].stride * column,
        static_cast<int>(::min(m - row, std::int64_t{Side})),
        static_cast<int>(::min(n - column, std::int64_t{Side}))};
    const int side = threadIdx.x / Side;
    const int line = threadIdx.x % Side;
    memory.facts[side][line] =
        line < (side == 0 ? place.rows : place.columns)
            ? facts[product.first_line(batch, side) + (side == 0 ? row : column) + line]
            : LineFacts{};

    Outputs<Side> outputs(product, place);
#pragma unroll 1
    for (int levels = Slicing::first_levels(job.type, job.ending); levels > 0;) {
      const Slicing slicing(levels, product.terms, chunk_terms, job.probe.bound_scale);
      __syncthreads();
      if (threadIdx.x == 0) doubt_count = 0;
#pragma unroll 1
      for (int level = 0; level < levels; ++level) {
        sum_level<Side, Tensor, Word>(memory, product, place, slicing, level);
        if (levels == 1 && job.ending.type == Type::f32)
          settle_floats(outputs, memory, product, slicing);
        outputs.for_each_open([&](int i) {
          const double own = memory.sums[outputs.row(i)][line];
          Estimate sum = level > 0 ? carried[i * 2 * Side] : Estimate{};
          sum.add(own);
          if (level < levels - 1) {
            carried[i * 2 * Side] = sum;
          } else if (settle(job.ending, slicing, memory.facts[0][outputs.row(i)],
                            memory.facts[1][line], sum, job.out, outputs.at(product, i))) {
            outputs.open ^= std::uint64_t{1} << i;
          }
        });
      }
      if (outputs.open != 0) atomicAdd(&doubt_count, __popcll(outputs.open));
      __syncthreads();
      levels = slicing.next_levels(doubt_count, Side * Side);
    }
    outputs.for_each_open([&](int i) {
      doubts.push((batch * m + row + outputs.row(i)) * n + column + line, product.terms);
    });
  }
}

struct TileKernel {
  void (*kernel)(Product, const LineFacts*, Estimate*, Backlog);
  int side;
  int shared_bytes;

  template <int Side, bool Tensor>
  static TileKernel of(Type type) {
    return {size_of(type) == 2   ? multiply_tiles<Side, Tensor, std::uint16_t>
            : size_of(type) == 4 ? multiply_tiles<Side, Tensor, std::uint32_t>
                                 : multiply_tiles<Side, Tensor, std::uint64_t>,
            Side, sizeof(TileMemory<Side>)};
  }

  [[nodiscard]] std::int64_t tiles(const Product& product) const {
    return product.batches * divide_up(product.factor[0].lines, side) *
           divide_up(product.factor[1].lines, side);
  }
};

/// Large tiles run about a fifth faster than small ones, if they fill the GPU as well.
TileKernel choose_kernel(const Launch& launch, const Product& product, int shared_limit) {
  const TileKernel small = TileKernel::of<64, true>(product.job.type);
  const TileKernel large = TileKernel::of<128, true>(product.job.type);
  const Probe::Tiles asked = product.job.probe.tiles;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, small.kernel), "look at a kernel");
  if (attributes.ptxVersion < 90 || asked == Probe::Tiles::plain)
    return TileKernel::of<32, false>(product.job.type);
  const auto waves = [&](const TileKernel& kernel) {
    return divide_up(kernel.tiles(product), launch.multiprocessors);
  };
  const bool pays = 4 * 5 * waves(large) < 6 * waves(small) && asked != Probe::Tiles::small;
  return (pays || asked == Probe::Tiles::large) && large.shared_bytes < shared_limit ? large
                                                                                     : small;
}

}  // namespace

void launch_product(const Launch& launch, const Product& product) {
  int device = 0;
  int shared_limit = 0;
  check(cudaGetDevice(&device), "get the current CUDA device");
  check(cudaDeviceGetAttribute(&shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "read the size of shared memory");
  const TileKernel chosen = choose_kernel(launch, product, shared_limit);
  check(cudaFuncSetAttribute(chosen.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             chosen.shared_bytes),
        "give a kernel its shared memory");
  const Grid grid{
      std::min<std::int64_t>(chosen.tiles(product),
                             launch.multiprocessors * (shared_limit / chosen.shared_bytes)),
      2 * chosen.side, static_cast<std::size_t>(chosen.shared_bytes)};

  Arena arena(*launch.supplies, launch.stream);
  const Redo redo(launch, arena, product.job);
  auto* facts = arena.take<LineFacts>(product.first_line(product.batches, 0));
  auto* carried = arena.take<Estimate>(grid.blocks * chosen.side * chosen.side);
  launch_survey(launch, product, facts);
  launch_chained(launch, chosen.kernel, grid, product, facts, carried, redo.doubts());
  redo.launch({});
}

}  // namespace truevec::detail::cuda
