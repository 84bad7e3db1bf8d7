// A matrix times a few vectors, on either side. The matrix is read once, in packs, and in place.
// One kernel bounds parts of each sum, and a second merges and rounds them.

#include "backends/cuda/map/scratch_copy.hpp"
#include "backends/cuda/matmul/matmul.cuh"
#include "backends/cuda/matmul/product_sum.cuh"
#include "backends/cuda/primitives/packs.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr int block_threads = 128;
/// A thread loads this many packs in a step: of as many lines if the terms are neighbours, and of
/// as many terms if the lines are.
constexpr int packs = 4;

/// The lanes of a warp that share their lines. Each load of the warp takes whole cache lines.
__host__ __device__ constexpr int team_size(bool along) { return along ? warp_size : 4; }

template <class T, bool Along, int Vectors>
__global__ void __launch_bounds__(block_threads)
    sum_parts(const __grid_constant__ GemvPlan thin, ProductSum<T>* parts) {
  constexpr int lines = Along ? packs : Pack<T>::size;
  constexpr int terms = Along ? Pack<T>::size : packs;
  constexpr int team = team_size(Along);
  constexpr int teams = warp_size / team;
  pdl_wait();
  const Factor& matrix = thin.matrix;
  const Factor& vectors = thin.vectors;
  const unsigned bundles = (static_cast<unsigned>(vectors.lines) + Vectors - 1) / Vectors;
  const int first_vector = blockIdx.x % bundles * Vectors;
  const int part = blockIdx.x / bundles / thin.blocks_across;
  const std::int64_t block = blockIdx.x / bundles % thin.blocks_across;
  const std::int64_t first_line =
      ((block * block_threads + threadIdx.x) / warp_size * teams + threadIdx.x % teams) * lines;
  const int member = threadIdx.x % warp_size / teams;
  const std::int64_t begin = part * thin.part_terms + member * terms;
  const std::int64_t end = ::min((part + 1) * thin.part_terms, thin.terms);

  // Past the edge of a factor, any line will do.
  const T* from[packs];
#pragma unroll
  for (int p = 0; p < packs; ++p) {
    from[p] = static_cast<const T*>(matrix.data) +
              (Along ? ::min(first_line + p, matrix.lines - 1) * matrix.line_stride + begin
                     : ::min(first_line, matrix.lines - lines) + (begin + p) * matrix.term_stride);
  }
  const T* with[Vectors];
#pragma unroll
  for (int v = 0; v < Vectors; ++v) {
    with[v] = static_cast<const T*>(vectors.data) + begin * vectors.term_stride +
              ::min(std::int64_t{first_vector + v}, vectors.lines - 1) * vectors.line_stride;
  }

  ProductSum<T> sums[Vectors][lines]{};
  const int steps = static_cast<int>((end - begin + team * terms - 1) / (team * terms));
#pragma unroll Vectors == 1 ? 2 : 1
  for (int step = 0; step < steps; ++step) {
    Pack<T> x[packs];
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      x[p] = load_pack(from[p]);
      from[p] += team * terms * (Along ? 1 : matrix.term_stride);
    }
#pragma unroll
    for (int v = 0; v < Vectors; ++v) {
#pragma unroll
      for (int term = 0; term < terms; ++term) {
        const double y = with[v][term * vectors.term_stride];
#pragma unroll
        for (int line = 0; line < lines; ++line)
          sums[v][line].add(Along ? x[line].element[term] : x[term].element[line], y);
      }
      with[v] += team * terms * vectors.term_stride;
    }
  }

#pragma unroll
  for (int i = 0; i < Vectors * lines; ++i) {
    ProductSum<T>& sum = sums[i / lines][i % lines];
#pragma unroll
    for (int distance = teams; distance < warp_size; distance *= 2)
      sum.merge(from_lane_across(sum, distance));
    const std::int64_t vector = first_vector + i / lines;
    const std::int64_t line = first_line + i % lines;
    if (member == 0 && vector < vectors.lines && line < matrix.lines)
      parts[(part * vectors.lines + vector) * matrix.lines + line] = sum;
  }
}

template <class T>
__global__ void finish_parts(const __grid_constant__ GemvPlan thin, const ProductSum<T>* parts,
                             Worklist left) {
  pdl_wait();
  const ReduceJob& job = thin.job;
  for_each_item(job.outer.size, [&](std::int64_t i) {
    ProductSum<T> sum{};
#pragma unroll 8
    for (int part = 0; part < thin.parts; ++part) sum.merge(parts[part * job.outer.size + i]);
    const GroupSum<Products, T> state{{sum.estimate()}, thin.terms};
    if (!state.finish(job.epilogue, thin.terms, job.out, job.outer.at(i).out))
      left.push(i, thin.terms);
  });
}

/// How many vectors a thread takes. Sums of `double`s fill the registers sooner.
int bundle_size(const GemvPlan& thin) {
  return thin.job.type == Type::f32 && thin.vectors.lines > 1 ? 4 : 1;
}

/// The blocks for each multiprocessor: the best of 2 to 64 on an H200.
int wanted_blocks(const GemvPlan& thin) {
  if (bundle_size(thin) > 1) return 4;
  return thin.matrix.term_stride == 1 ? 64 : 16;
}

}  // namespace

std::optional<GemvPlan> as_thin_product(const ReduceJob& given, int multiprocessors) {
  const Probe::Tiles asked = given.probe.tiles;
  if (given.by != By::axes || given.inner.rank > 1 || given.outer.rank > 2 ||
      !(ProductSum<float>::suits(given.type, given.epilogue) ||
        ProductSum<double>::suits(given.type, given.epilogue)) ||
      (asked != Probe::Tiles::where_they_pay && asked != Probe::Tiles::thin)) {
    return std::nullopt;
  }
  GemvPlan thin{given};
  ReduceJob& job = thin.job;
  Axis* axes = job.outer.axis;
  if (job.outer.rank == 2 && axes[1].extent > axes[0].extent) std::swap(axes[0], axes[1]);
  const Axis few = job.outer.rank == 2 ? axes[1] : Axis{1, {}};
  const Offsets term = job.inner.axis[0].stride;
  const bool of_x = axes[0].stride.y == 0 && few.stride.x == 0;
  if (!of_x && (axes[0].stride.x != 0 || few.stride.y != 0)) return std::nullopt;
  const Factor x{job.x, 0, axes[0].stride.x + few.stride.x, term.x};
  const Factor y{job.y, 0, axes[0].stride.y + few.stride.y, term.y};
  thin.matrix = of_x ? x : y;
  thin.vectors = of_x ? y : x;
  thin.matrix.lines = axes[0].extent;
  thin.vectors.lines = few.extent;
  thin.terms = job.inner.size;

  const Factor& matrix = thin.matrix;
  const auto size = static_cast<std::int64_t>(16 / size_of(job.type));
  const bool along = matrix.term_stride == 1;
  const bool in_packs =
      along ? matrix.line_stride % size == 0
            : matrix.line_stride == 1 && matrix.lines % size == 0 && matrix.term_stride % size == 0;
  // With more vectors, tiles are quicker.
  const std::int64_t most_vectors = job.type == Type::f32 ? 32 : 7;
  if (!in_packs || misalignment(matrix.data) != 0 || thin.terms % packs != 0 || thin.terms == 0 ||
      thin.vectors.lines > most_vectors || job.outer.size > 1 << 30 || thin.terms > 1 << 30) {
    return std::nullopt;
  }

  // Parts fill the GPU, while a thread has enough steps to repay its merging.
  const std::int64_t step_terms = team_size(along) * (along ? size : packs);
  const std::int64_t least_terms = step_terms * (asked == Probe::Tiles::thin ? 1 : 8);
  thin.blocks_across = static_cast<unsigned>(
      divide_up(matrix.lines, block_threads / team_size(along) * (along ? packs : size)));
  const std::int64_t blocks = thin.blocks_across * divide_up(few.extent, bundle_size(thin));
  const std::int64_t wanted = std::int64_t{multiprocessors} * wanted_blocks(thin);
  const std::int64_t parts =
      std::min({wanted / blocks, thin.terms / least_terms, std::int64_t{64}});
  thin.part_terms =
      divide_up(thin.terms, std::max<std::int64_t>(parts, 1) * step_terms) * step_terms;
  thin.parts = static_cast<int>(divide_up(thin.terms, thin.part_terms));
  const bool pays = thin.terms >= least_terms && blocks * thin.parts >= multiprocessors;
  return pays || asked == Probe::Tiles::thin ? std::optional(thin) : std::nullopt;
}

void launch_product(const Launch& launch, Arena& arena, const GemvPlan& given,
                    const Worklist& left) {
  GemvPlan thin = given;
  const auto run = [&]<class T>(T) {
    constexpr int most = ProductSum<T>::narrow ? 4 : 1;
    const int bundle = bundle_size(thin);
    const auto kernel = thin.matrix.term_stride == 1
                            ? (bundle > 1 ? sum_parts<T, true, most> : sum_parts<T, true, 1>)
                            : (bundle > 1 ? sum_parts<T, false, most> : sum_parts<T, false, 1>);
    const std::int64_t outputs = thin.job.outer.size;
    auto* parts = arena.take<ProductSum<T>>(outputs * thin.parts);
    // The lanes of a warp take neighbouring terms, which must then be neighbours in the vectors
    // too.
    if (Factor& vectors = thin.vectors;
        thin.matrix.term_stride == 1 && !vectors.runs_along() && vectors.lines > 1) {
      const Walk walk{2,
                      vectors.lines * thin.terms,
                      {{thin.terms, {vectors.term_stride, 0, 1}},
                       {vectors.lines, {vectors.line_stride, 0, thin.terms}}}};
      vectors = {copy_to_scratch(launch, arena, thin.job.type, vectors.data, walk), vectors.lines,
                 thin.terms, 1};
    }
    const std::int64_t blocks = divide_up(thin.vectors.lines, bundle) * thin.blocks_across;
    launch_pdl(launch, kernel, {blocks * thin.parts, block_threads}, thin, parts);
    launch_pdl(launch, finish_parts<T>, grid_for(launch, outputs, 64), thin, parts, left);
  };
  thin.job.type == Type::f32 ? run(float{}) : run(double{});
}

}  // namespace truevec::detail::cuda
