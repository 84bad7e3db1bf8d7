// A matrix product, as a chain of kernels: survey the lines; cut them into planes; sum tiles, and
// write the outputs that their bounds settle. Tiles with much doubt get a second round, with more
// levels.

#include "backends/cuda/products/products.cuh"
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
    first = product.origin(place.batch).out + (place.first[0] + row(0)) * axes[1].stride.out +
            (place.first[1] + column()) * axes[0].stride.out;
    const int rows = column() < place.lines[1] ? (place.lines[0] - row(0) + 1) / 2 : 0;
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

struct Round {
  Planes planes;
  bool is_second;
  /// For each output of each block, the sum of its earlier levels.
  Estimate* carried;
  /// For each thread of each tile, the outputs that the first round leaves to the second.
  std::uint64_t* open;
  Backlog left;
};

template <int Side>
__device__ void settle_level(Outputs<Side>& outputs, const TileMemory<Side>& memory,
                             const Product& product, const Slicing& slicing, int level,
                             Estimate* carried) {
  const GroupJob& job = product.job;
  if (slicing.levels == 1 && job.ending.type == Type::f32)
    settle_floats(outputs, memory, product, slicing);
  // The next output's sum is on its way while this one is settled.
  const auto earlier = [&](std::uint64_t open) {
    return level > 0 && open != 0 ? carried[(__ffsll(open) - 1) * 2 * Side] : Estimate{};
  };
  Estimate next = earlier(outputs.open);
  outputs.for_each_open([&](int i) {
    Estimate sum = next;
    next = earlier(outputs.open >> i >> 1 << 1 << i);
    sum.add(memory.sums[outputs.row(i)][outputs.column()]);
    if (level < slicing.levels - 1) {
      carried[i * 2 * Side] = sum;
    } else if (settle(job.ending, slicing, memory.facts[0][outputs.row(i)],
                      memory.facts[1][outputs.column()], sum, job.out, outputs.at(product, i))) {
      outputs.open ^= std::uint64_t{1} << i;
    }
  });
}

template <int Side, bool Tensor>
__global__ void __launch_bounds__(2 * Side)
    multiply_tiles(const __grid_constant__ Product product, const __grid_constant__ Round round) {
  extern __shared__ double2 shared[];
  auto& memory = *reinterpret_cast<TileMemory<Side>*>(shared);
  __shared__ int doubts;
  join_chain();
  const Planes& planes = round.planes;
  if (round.is_second && *planes.again == 0) return;
  const Slicing slicing(planes.levels, product.terms, chunk_terms(planes.levels),
                        product.job.probe.bound_scale);
  const std::int64_t m = product.factor[0].lines;
  const std::int64_t n = product.factor[1].lines;
  const std::int64_t across = divide_up(n, Side);
  const std::int64_t down = divide_up(m, Side);

  for (std::int64_t tile = blockIdx.x; tile < product.batches * down * across; tile += gridDim.x) {
    const std::int64_t band = quotient(tile, across);
    const std::int64_t batch = quotient(band, down);
    const std::int64_t row = (band - batch * down) * Side;
    const std::int64_t column = (tile - band * across) * Side;
    const TilePlace place{batch,
                          {row, column},
                          {static_cast<int>(::min(m - row, std::int64_t{Side})),
                           static_cast<int>(::min(n - column, std::int64_t{Side}))}};
    Outputs<Side> outputs(product, place);
    std::uint64_t& kept = round.open[tile * 2 * Side + threadIdx.x];
    if (round.is_second) outputs.open = kept;
    if (__syncthreads_or(outputs.open != 0) == 0) continue;
    if (threadIdx.x == 0) doubts = 0;
    const int side = threadIdx.x / Side;
    const int line = threadIdx.x % Side;
    memory.facts[side][line] =
        line < (side == 0 ? place.lines[0] : place.lines[1])
            ? planes.facts[product.first_line(batch, side) + (side == 0 ? row : column) + line]
            : LineFacts{};

#pragma unroll 1
    for (int level = 0; level < planes.levels; ++level) {
      sum_level<Side, Tensor>(memory, planes, place, slicing, level);
      settle_level(outputs, memory, product, slicing, level,
                   round.carried + std::int64_t{blockIdx.x} * Side * Side + threadIdx.x);
    }
    if (outputs.open != 0) atomicAdd(&doubts, __popcll(outputs.open));
    __syncthreads();
    const bool again = !round.is_second && slicing.next_levels(doubts, Side * Side) > 0;
    kept = again ? outputs.open : 0;
    if (again) {
      *planes.again = 1;
    } else {
      outputs.for_each_open([&](int i) {
        round.left.push((batch * m + row + outputs.row(i)) * n + column + line, product.terms);
      });
    }
  }
}

struct TileKernel {
  void (*kernel)(Product, Round);
  int side;
  int shared_bytes;

  template <int Side, bool Tensor>
  static TileKernel of() {
    return {multiply_tiles<Side, Tensor>, Side, sizeof(TileMemory<Side>)};
  }

  [[nodiscard]] std::int64_t tiles(const Product& product) const {
    return product.batches * divide_up(product.factor[0].lines, side) *
           divide_up(product.factor[1].lines, side);
  }
};

/// For the same outputs, small tiles take about a third longer than large ones.
TileKernel choose_kernel(const Launch& launch, const Product& product, int shared_limit) {
  const TileKernel small = TileKernel::of<64, true>();
  const TileKernel large = TileKernel::of<128, true>();
  const Probe::Tiles asked = product.job.probe.tiles;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, small.kernel), "look at a kernel");
  if (attributes.ptxVersion < 90 || asked == Probe::Tiles::plain)
    return TileKernel::of<32, false>();
  const auto waves = [&](const TileKernel& kernel) {
    return divide_up(kernel.tiles(product), launch.multiprocessors);
  };
  const bool pays = 3 * waves(large) < waves(small) && asked != Probe::Tiles::small;
  return (pays || asked == Probe::Tiles::large) && large.shared_bytes < shared_limit ? large
                                                                                     : small;
}

}  // namespace

void launch_product(const Launch& launch, Arena& arena, const Product& product,
                    const Backlog& left) {
  int device = 0;
  int shared_limit = 0;
  check(cudaGetDevice(&device), "get the current CUDA device");
  check(cudaDeviceGetAttribute(&shared_limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "read the size of shared memory");
  const TileKernel chosen = choose_kernel(launch, product, shared_limit);
  check(cudaFuncSetAttribute(chosen.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             chosen.shared_bytes),
        "give a kernel its shared memory");
  // The GPU keeps a kilobyte of shared memory for each block.
  const int resident = (shared_limit + 1024) / (chosen.shared_bytes + 1040);
  const std::int64_t tiles = chosen.tiles(product);
  const Grid grid{std::min<std::int64_t>(tiles, launch.multiprocessors * resident), 2 * chosen.side,
                  static_cast<std::size_t>(chosen.shared_bytes)};

  const int levels = Slicing::first_levels(product.job.type, product.job.ending);
  const int most_levels = Slicing(levels, product.terms, chunk_terms(levels), 1).next_levels(1, 1);
  Planes planes{};
  planes.steps = static_cast<int>(divide_up(product.terms, Brick::terms));
  for (const int side : {0, 1}) {
    planes.strips[side] = divide_up(product.factor[side].lines, Brick::lines);
    planes.bricks[side] = arena.take<Brick>(product.batches * planes.strips[side] *
                                            Planes::count(most_levels, side) * planes.steps);
  }
  planes.facts = arena.take<LineFacts>(product.first_line(product.batches, 0));
  planes.again = arena.take<unsigned>(1);
  auto* carried = arena.take<Estimate>(grid.blocks * chosen.side * chosen.side);
  auto* open = arena.take<std::uint64_t>(tiles * grid.threads);

  launch_survey(launch, product, planes);
  for (const bool second : {false, true}) {
    planes.levels = second ? most_levels : levels;
    launch_cutting(launch, product, planes, second);
    launch_chained(launch, chosen.kernel, grid, product, {planes, second, carried, open, left});
  }
}

}  // namespace truevec::detail::cuda
