// A matrix times a few vectors, on either side. The matrix is read once, in packs, and in place.
// One kernel bounds parts of each sum, and a second merges and rounds them.

#include "backends/cuda/map/scratch_copy.hpp"
#include "backends/cuda/matmul/matmul.cuh"
#include "backends/cuda/matmul/product_sum.cuh"
#include "backends/cuda/primitives/packs.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr int block_threads = GemvPlan::threads;
constexpr int packs = GemvPlan::packs;

template <class T, bool Along>
__global__ void __launch_bounds__(block_threads)
    sum_parts(const __grid_constant__ GemvPlan thin, ProductSum<T>* parts) {
  constexpr int lines = Along ? packs : Pack<T>::size;
  constexpr int terms = Along ? Pack<T>::size : packs;
  constexpr int team = GemvPlan::team_size(Along);
  constexpr int teams = warp_size / team;
  pdl_wait();
  const Factor& matrix = thin.matrix;
  const Factor& vectors = thin.vectors;
  const auto count = static_cast<unsigned>(vectors.lines);
  const int vector = blockIdx.x % count;
  const int part = blockIdx.x / count / thin.blocks_across;
  const std::int64_t block = blockIdx.x / count % thin.blocks_across;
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
  const T* with = static_cast<const T*>(vectors.data) + begin * vectors.term_stride +
                  vector * vectors.line_stride;

  ProductSum<T> sums[lines]{};
  const int steps = static_cast<int>((end - begin + team * terms - 1) / (team * terms));
#pragma unroll 2
  for (int step = 0; step < steps; ++step) {
    Pack<T> x[packs];
#pragma unroll
    for (int p = 0; p < packs; ++p) {
      x[p] = load_pack(from[p]);
      from[p] += team * terms * (Along ? 1 : matrix.term_stride);
    }
#pragma unroll
    for (int term = 0; term < terms; ++term) {
      const double y = with[term * vectors.term_stride];
#pragma unroll
      for (int line = 0; line < lines; ++line)
        sums[line].add(Along ? x[line].element[term] : x[term].element[line], y);
    }
    with += team * terms * vectors.term_stride;
  }

#pragma unroll
  for (int i = 0; i < lines; ++i) {
    ProductSum<T>& sum = sums[i];
#pragma unroll
    for (int distance = teams; distance < warp_size; distance *= 2)
      sum.merge(from_lane_across(sum, distance));
    const std::int64_t line = first_line + i;
    if (member == 0 && line < matrix.lines)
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

}  // namespace

void launch_gemv(const Launch& launch, Arena& arena, const GemvPlan& given, const Worklist& left) {
  GemvPlan thin = given;
  const auto run = [&]<class T>(T) {
    const auto kernel = thin.matrix.term_stride == 1 ? sum_parts<T, true> : sum_parts<T, false>;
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
    launch_pdl(launch, kernel, thin.grid(), thin, parts);
    launch_pdl(launch, finish_parts<T>, grid_for(launch, outputs, 64), thin, parts, left);
  };
  thin.job.type == Type::f32 ? run(float{}) : run(double{});
}

}  // namespace truevec::detail::cuda
