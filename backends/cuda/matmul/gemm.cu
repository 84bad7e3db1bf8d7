// A matrix product, as a chain of kernels: survey the lines; pack them; sum tiles, and
// write the outputs that their bounds settle. Tiles with much doubt get a second round, with more
// levels.

#include "backends/cuda/matmul/main_loop.cuh"
#include "backends/cuda/matmul/matmul.cuh"
#include "backends/cuda/reduce/counters.cuh"

namespace truevec::detail::cuda {
namespace {

/// A thread's outputs are every other row of one column. Bit i of `open` is set while the output in
/// row 2 i, or the next, is not written.
template <int Side>
struct Outputs {
  static constexpr int count = Side / 2;

  __device__ static int row(int i) { return 2 * i + threadIdx.x / Side; }
  __device__ static int column() { return threadIdx.x % Side; }

  __device__ Outputs(const MatmulJob& product, const TilePlace& place) {
    const Axis* axes = product.job.outer.axis;
    first = product.origin(place.batch).out + (place.first[0] + row(0)) * axes[1].stride.out +
            (place.first[1] + column()) * axes[0].stride.out;
    const int rows = column() < place.lines[1] ? (place.lines[0] - row(0) + 1) / 2 : 0;
    open = rows > 0 ? ~std::uint64_t{0} >> (64 - rows) : 0;
  }

  __device__ std::int64_t at(const MatmulJob& product, int i) const {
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

/// `epilogue` is the job's, with as much of it constant as can be: branches would keep the outputs
/// of a batch from overlapping.
template <int Batch, int Side>
__device__ void settle_floats(Outputs<Side>& outputs, const TileMemory<Side>& memory,
                              const MatmulJob& product, const Slicing& slicing,
                              const Epilogue& epilogue) {
  const LineFacts b = memory.facts[1][outputs.column()];
  auto* out = static_cast<float*>(product.job.out);
#pragma unroll 1
  for (int first = 0; first < outputs.count; first += Batch) {
    const auto open = static_cast<unsigned>(outputs.open >> first);
    float values[Batch];
#pragma unroll
    for (int i = 0; i < Batch; ++i)
      values[i] = epilogue.onto && (open >> i & 1) != 0 ? out[outputs.at(product, first + i)] : 0;
    unsigned settled = 0;
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      const int row = outputs.row(first + i);
      const LineFacts& a = memory.facts[0][row];
      settled |= unsigned{settle_quickly(epilogue, a, b, memory.sums[row][outputs.column()],
                                         slicing.slack(a, b), values[i], values[i])}
                 << i;
    }
    settled &= open;
#pragma unroll
    for (int i = 0; i < Batch; ++i) {
      if ((settled >> i & 1) != 0) out[outputs.at(product, first + i)] = values[i];
    }
    outputs.open ^= std::uint64_t{settled} << first;
  }
}

struct Round {
  PackedOperands packed;
  bool is_second;
  /// The steps of a part, and how many parts of each tile have arrived.
  int part_steps;
  unsigned* arrived;
  /// For each output of each block, the sum of its earlier levels.
  Estimate* carried;
  /// For each thread of each tile, the outputs that the first round leaves to the second.
  std::uint64_t* open;
  Worklist left;
};

template <int Side>
__device__ void settle_level(Outputs<Side>& outputs, const TileMemory<Side>& memory,
                             const MatmulJob& product, const Slicing& slicing, int level,
                             Estimate* carried) {
  const ReduceJob& job = product.job;
  if (slicing.levels == 1 && job.epilogue.type == Type::f32) {
    if (Epilogue plain = job.epilogue; plain.fold == Fold::products) {
      plain.finish = Finish::value;
      settle_floats<8>(outputs, memory, product, slicing, plain);
    } else {
      settle_floats<4>(outputs, memory, product, slicing, job.epilogue);
    }
  }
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
    } else if (settle(job.epilogue, slicing, memory.facts[0][outputs.row(i)],
                      memory.facts[1][outputs.column()], sum, job.out, outputs.at(product, i))) {
      outputs.open ^= std::uint64_t{1} << i;
    }
  });
}

template <int Side, bool Tensor>
__global__ void __launch_bounds__(2 * Side)
    multiply_tiles(const __grid_constant__ MatmulJob product, const __grid_constant__ Round round) {
  extern __shared__ double2 shared[];
  auto& memory = *reinterpret_cast<TileMemory<Side>*>(shared);
  __shared__ int doubts;
  pdl_wait();
  const PackedOperands& packed = round.packed;
  if (round.is_second && *packed.again == 0) return;
  const Slicing slicing = packed.slicing(product);
  Feed<Side, Tensor> feed(memory.stages);
  const std::int64_t m = product.factor[0].lines;
  const std::int64_t n = product.factor[1].lines;
  const std::int64_t across = divide_up(n, Side);
  const std::int64_t down = divide_up(m, Side);

  for (std::int64_t task = blockIdx.x; task < product.batches * down * across * packed.parts;
       task += gridDim.x) {
    const std::int64_t tile = quotient(task, packed.parts);
    const int first_step = static_cast<int>(task - tile * packed.parts) * round.part_steps;
    const std::int64_t band = quotient(tile, across);
    const std::int64_t batch = quotient(band, down);
    const std::int64_t row = (band - batch * down) * Side;
    const std::int64_t column = (tile - band * across) * Side;
    const TilePlace place{batch,
                          {row, column},
                          {static_cast<int>(::min(m - row, std::int64_t{Side})),
                           static_cast<int>(::min(n - column, std::int64_t{Side}))},
                          first_step,
                          ::min(round.part_steps, packed.steps - first_step)};
    Outputs<Side> outputs(product, place);
    std::uint64_t& kept = round.open[tile * 2 * Side + threadIdx.x];
    if (round.is_second) outputs.open = kept;
    if (__syncthreads_or(outputs.open != 0) == 0) continue;
    if (threadIdx.x == 0) doubts = 0;
    const int side = threadIdx.x / Side;
    const int line = threadIdx.x % Side;
    memory.facts[side][line] =
        line < (side == 0 ? place.lines[0] : place.lines[1])
            ? packed.facts[product.first_line(batch, side) + (side == 0 ? row : column) + line]
            : LineFacts{};

    const auto for_each_joint = [&](int level, const auto& visit) {
      double* joint = packed.joint + (tile * packed.levels + level) * Side * Side + threadIdx.x;
#pragma unroll 8
      for (int i = 0; i < outputs.count; ++i)
        visit(joint + i * 2 * Side, memory.sums[outputs.row(i)][outputs.column()]);
    };
    const bool shared_tile = Side < 128 && packed.parts > 1;
    if (shared_tile) {
#pragma unroll 1
      for (int level = 0; level < packed.levels; ++level) {
        sum_level(memory, feed, packed, place, slicing, level);
        for_each_joint(level, [](double* joint, double own) { atomicAdd(joint, own); });
      }
      if (!arrives_last(round.arrived + tile, packed.parts)) continue;
    }
#pragma unroll 1
    for (int level = 0; level < packed.levels; ++level) {
      if (shared_tile) {
        for_each_joint(level, [](const double* joint, double& own) { own = __ldcg(joint); });
      } else {
        sum_level(memory, feed, packed, place, slicing, level);
      }
      settle_level(outputs, memory, product, slicing, level,
                   round.carried + std::int64_t{blockIdx.x} * Side * Side + threadIdx.x);
    }
    if (outputs.open != 0) atomicAdd(&doubts, __popcll(outputs.open));
    __syncthreads();
    const bool again = !round.is_second && slicing.next_levels(doubts, Side * Side) > 0;
    kept = again ? outputs.open : 0;
    if (again) {
      *packed.again = 1;
    } else {
      outputs.for_each_open([&](int i) {
        round.left.push((batch * m + row + outputs.row(i)) * n + column + line, product.terms);
      });
    }
  }
}

/// Sets the chunks and the parts of a round, for about `parts` blocks to a tile. A part is whole
/// chunks, so that sharing changes only the order of a sum. Slices leave little doubt, and so may
/// have longer ones.
void divide_steps(Round& round, int parts) {
  PackedOperands& packed = round.packed;
  const int longest = (packed.levels == 1 ? 256 : 1024) / Brick::terms;
  const auto over = [&](std::int64_t divisor) {
    return static_cast<int>(divide_up(packed.steps, divisor));
  };
  packed.chunk_steps = over(parts * over(parts * longest));
  round.part_steps = packed.chunk_steps * over(parts * packed.chunk_steps);
  packed.parts = over(round.part_steps);
}

}  // namespace

void launch_product(const Launch& launch, Arena& arena, const MatmulJob& product,
                    const Worklist& left) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, multiply_tiles<64, true>), "look at a kernel");
  const auto [side, tiles, parts, grid] = plan_gemm(
      launch, product, {sizeof(TileMemory<32>), sizeof(TileMemory<64>), sizeof(TileMemory<128>)},
      attributes.ptxVersion >= 90);
  const auto kernel = side == 32   ? multiply_tiles<32, false>
                      : side == 64 ? multiply_tiles<64, true>
                                   : multiply_tiles<128, true>;
  const std::int64_t joint_outputs = parts > 1 ? tiles * side * side : 0;

  const int levels = Slicing::first_levels(product.job.type, product.job.epilogue);
  const int most_levels = Slicing(levels, product.terms, 1, 1).next_levels(1, 1);
  Round round{};
  PackedOperands& packed = round.packed;
  packed.steps = static_cast<int>(divide_up(product.terms, Brick::terms));
  for (const int factor : {0, 1}) {
    packed.strips[factor] = divide_up(product.factor[factor].lines, Brick::lines);
    packed.bricks[factor] =
        arena.take<Brick>(product.batches * packed.strips[factor] *
                          PackedOperands::count(most_levels, factor) * packed.steps);
  }
  packed.facts = arena.take<LineFacts>(product.first_line(product.batches, 0));
  packed.again = arena.take<unsigned>(1);
  packed.joint = arena.take<double>(joint_outputs * most_levels);
  round.arrived = Counters::of(launch)->arrived;
  round.carried = arena.take<Estimate>(grid.blocks * side * side);
  round.open = arena.take<std::uint64_t>(tiles * grid.threads);
  round.left = left;

  launch_survey(launch, product, packed);
  for (const bool second : {false, true}) {
    round.is_second = second;
    packed.levels = second ? most_levels : levels;
    packed.joint_size = joint_outputs * packed.levels;
    divide_steps(round, parts);
    launch_packing(launch, product, packed, second);
    launch_pdl(launch, kernel, grid, product, round);
  }
}

}  // namespace truevec::detail::cuda
