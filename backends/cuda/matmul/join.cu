// The epilogue of a product by residues. It rebuilds each output from its residues, and writes it
// if its bound settles it. A warp takes some rows of a strip, and each lane every 32nd column of
// those.

#include "backends/cuda/matmul/residue_job.cuh"
#include "backends/cuda/primitives/cursor.cuh"
#include "core/ops/exact_group.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 128;
constexpr int columns = Brick::side / warp_size;
constexpr int warp_rows = 8;
constexpr int block_rows = threads / warp_size * warp_rows;
__constant__ const Bases bases = make_bases();

/// Writes an output that a term or a bias which is not finite decides, if that is quickly told.
__device__ __noinline__ bool settle_special(const MatmulJob& product, const Line& a, const Line& b,
                                            std::int64_t output) {
  const ReduceJob& job = product.job;
  const Epilogue& epilogue = job.epilogue;
  const Offsets at = job.outer.at(output);
  double sum = special_sum(a, b, [&](int term) {
    const Offsets own = at + job.inner.axis[0].stride * term;
    const double x = load_any(job.type, job.x, own.x).rounded;
    const double y = load_any(job.type, job.y, own.y).rounded;
    return epilogue.fold == Fold::products ? Products::term(x, y) : SquaredDifferences::term(x, y);
  });
  if (sum == 0 && !is_finite(a.norm + b.norm)) return false;
  if (epilogue.onto) sum += epilogue.load_real(job.out, at.out);
  if (is_finite(sum)) return false;
  epilogue.store(job.out, at.out, epilogue.non_finite(sum));
  return true;
}

/// `Result` is void for distances, which take their type from the epilogue.
template <class Result, int Limbs>
__device__ void join_rows(const MatmulJob& product, const ResidueJob& job, int count) {
  const Epilogue& epilogue = product.job.epilogue;
  const Basis& basis = bases.of[count];
  const auto m = static_cast<unsigned>(product.factor[0].lines);
  const auto n = static_cast<unsigned>(product.factor[1].lines);
  const auto strips = static_cast<unsigned>(ResiduePlan::strips(product, 1));
  const unsigned bands = (m + block_rows - 1) / block_rows;
  const unsigned strip = blockIdx.x % strips;
  const unsigned batch = blockIdx.x / strips / bands;
  const unsigned first_row =
      blockIdx.x / strips % bands * block_rows + threadIdx.x / warp_size * warp_rows;
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned first_column = strip * Brick::side + lane;
  const std::int64_t rows_at = product.first_line(batch, 0);
  const std::int64_t columns_at = product.first_line(batch, 1);
  const std::int64_t plane_words = ResiduePlan::plane_bytes(product) / 4;
  const Axis* axes = product.job.outer.axis;
  const std::int64_t first_out = product.origin(batch).out + first_column * axes[0].stride.out;

  ScaledLine b[columns];
#pragma unroll
  for (int j = 0; j < columns; ++j)
    b[j] = job.scaled[columns_at + ::min(first_column + 32 * j, n - 1)];

#pragma unroll 1
  for (unsigned row = first_row; row < ::min(first_row + warp_rows, m); ++row) {
    const unsigned place = (batch * m + row) * strips + strip;
    constexpr int most = 5 * Limbs < most_moduli ? 5 * Limbs : most_moduli;
    const auto is_used = [&](int i) { return (Limbs > 2 && i <= 5 * (Limbs - 1)) || i < count; };
    Cursor<const unsigned> cursor(
        reinterpret_cast<const unsigned*>(job.sums) + place * warp_size + lane, plane_words);
    unsigned residues[most]{};
#pragma unroll
    for (int i = 0; i < most; ++i) cursor.take(residues[i], is_used(i));
    const ScaledLine a = job.scaled[rows_at + row];
    const auto out_at = [&](int j) {
      return first_out + row * axes[1].stride.out + 32 * j * axes[0].stride.out;
    };
    double old[columns]{};
    if constexpr (!std::is_void_v<Result>) {
      if (epilogue.onto) {
#pragma unroll
        for (int j = 0; j < columns; ++j) {
          if (first_column + 32 * j < n)
            old[j] = widen(static_cast<Result*>(product.job.out)[out_at(j)]);
        }
      }
    }

    Rebuilt<Limbs> whole[columns];
#pragma unroll
    for (int i = 0; i < most; ++i) {
      if (!is_used(i)) break;
#pragma unroll
      for (int j = 0; j < columns; ++j)
        whole[j].add(basis, i, __byte_perm(residues[i], 0, 0x4440 + j));
    }
    unsigned open = 0;
#pragma unroll
    for (int j = 0; j < columns; ++j) {
      whole[j].finish(basis);
      const unsigned column = first_column + 32 * j;
      bool settled = false;
      if constexpr (std::is_void_v<Result>) {
        Estimate squares = job.lines[rows_at + row].squares;
        squares.merge(job.lines[columns_at + ::min(column, n - 1)].squares);
        std::uint64_t bits = 0;
        settled = epilogue.round(squared_distance_of(whole[j], a, b[j], squares), bits);
        if (settled && column < n) epilogue.store(product.job.out, out_at(j), bits);
      } else {
        Result result;
        settled = settle_product(whole[j], a, b[j], old[j], result);
        if (settled && column < n) static_cast<Result*>(product.job.out)[out_at(j)] = result;
      }
      open |= !settled && column < n ? 1 << j : 0;
    }

    unsigned marks = 0;
    if (__any_sync(all_lanes, open != 0)) {
#pragma unroll 1
      for (int j = 0; j < columns; ++j) {
        const unsigned column = first_column + 32 * j;
        const bool left =
            (open >> j & 1) != 0 &&
            !settle_special(product, job.lines[rows_at + row], job.lines[columns_at + column],
                            (std::int64_t{batch} * m + row) * n + column);
        const unsigned word = __ballot_sync(all_lanes, left);
        if (lane == j) marks = word;
      }
    }
    if (lane < columns) job.doubts.marks[place * columns + lane] = marks;
    if (marks != 0) {
      const unsigned tile =
          (batch * job.direct.tiles_along(product, true) + strip * columns + lane) *
              job.direct.tiles_along(product, false) +
          row / job.direct.lines;
      if (atomicAdd(job.doubts.counts + tile, __popc(marks)) == 0)
        job.doubts.tiles[atomicAdd(job.doubts.listed, 1)] = tile;
    }
  }
}

template <class Result>
__global__ void __launch_bounds__(
    threads, sizeof(std::conditional_t<std::is_void_v<Result>, double, Result>) < 8 ? 5 : 4)
    join(const __grid_constant__ MatmulJob product, const __grid_constant__ ResidueJob job) {
  pdl_wait();
  const int count = *job.doubts.moduli;
  if (count > 20) return join_rows<Result, 5>(product, job, count);
  if (count > 15) return join_rows<Result, 4>(product, job, count);
  if (count > 10) return join_rows<Result, 3>(product, job, count);
  if (count > 0) return join_rows<Result, 2>(product, job, count);
}

}  // namespace

void launch_join(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const Epilogue& epilogue = product.job.epilogue;
  const Grid grid{product.batches * divide_up(product.factor[0].lines, block_rows) *
                      ResiduePlan::strips(product, 1),
                  threads};
  if (epilogue.fold != Fold::products) return launch_pdl(launch, join<void>, grid, product, job);
  visit_type(epilogue.type, [&]<class Result>(Result) {
    if constexpr (Real<Result>) launch_pdl(launch, join<Result>, grid, product, job);
  });
}

}  // namespace truevec::detail::cuda
