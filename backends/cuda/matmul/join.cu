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
constexpr int warps = threads / warp_size;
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

/// `Result` is void for distances, which take their type from the epilogue. The count of moduli
/// is from `Least` to `Most`.
template <class Result, int Least, int Most>
__device__ void join_rows(const MatmulJob& product, const ResidueJob& job, int count) {
  if (Least == Most) count = Most;
  const Epilogue& epilogue = product.job.epilogue;
  const Basis& basis = bases.of[count];
  const auto m = static_cast<unsigned>(product.factor[0].lines);
  const auto n = static_cast<unsigned>(product.factor[1].lines);
  const auto strips = static_cast<unsigned>(ResiduePlan::strips(product, 1));
  const unsigned warp_rows = job.plan.join_rows;
  const unsigned block_rows = warps * warp_rows;
  const unsigned bands = (m + block_rows - 1) / block_rows;
  const unsigned strip = blockIdx.x % strips;
  const unsigned batch = blockIdx.x / strips / bands;
  const unsigned first_row = blockIdx.x / strips % bands * block_rows +
                             __shfl_sync(all_lanes, threadIdx.x / warp_size, 0) * warp_rows;
  const unsigned lane = threadIdx.x % warp_size;
  const unsigned first_column = strip * Brick::side + lane;
  const std::int64_t rows_at = product.first_line(batch, 0);
  const std::int64_t columns_at = product.first_line(batch, 1);
  const std::int64_t plane_words = ResiduePlan::plane_bytes(product) / 4;
  const Axis* axes = product.job.outer.axis;
  const std::int64_t first_out = product.origin(batch).out + first_column * axes[0].stride.out;

  const unsigned end = ::min(first_row + warp_rows, m);
  const auto* sums = reinterpret_cast<const unsigned*>(job.sums);
  if (const unsigned row = first_row + lane % 8; row < end) {
#pragma unroll 1
    for (int i = lane / 8; i < count; i += 4) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(
          sums + i * plane_words + ((batch * m + row) * strips + strip) * warp_size));
    }
  }
  ScaledLine b[columns];
#pragma unroll
  for (int j = 0; j < columns; ++j)
    b[j] = job.scaled[columns_at + ::min(first_column + 32 * j, n - 1)];

#pragma unroll 1
  for (unsigned row = first_row; row < end; ++row) {
    const unsigned place = (batch * m + row) * strips + strip;
    const auto is_used = [&](int i) { return i < Least || i < count; };
    Cursor<const unsigned> cursor(sums + place * warp_size + lane, plane_words);
    unsigned residues[Most]{};
#pragma unroll
    for (int i = 0; i < Most; ++i) cursor.take(residues[i], is_used(i));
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

    Rebuilt<(Most + 4) / 5> whole[columns];
#pragma unroll
    for (int i = 0; i < Most; ++i) {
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
      const unsigned before = atomicAdd(job.doubts.counts + tile, __popc(marks));
      if (before == 0) job.doubts.tiles[atomicAdd(job.doubts.listed, 1)] = tile;
      if (before + __popc(marks) > job.doubts.most_retries) job.doubts.listed[1] = 1;
    }
  }
}

/// The usual counts have code of their own, in which the weights are constants.
template <class Result, int... Usual>
__global__ void __launch_bounds__(threads,
                                  std::is_same_v<Result, double> || sizeof...(Usual) == 0 ? 4 : 6)
    join(const __grid_constant__ MatmulJob product, const __grid_constant__ ResidueJob job) {
  pdl_wait();
  const int count = *job.doubts.moduli;
  if (((count == Usual && (join_rows<Result, Usual, Usual>(product, job, count), true)) || ...))
    return;
  if (count > 15) return join_rows<Result, 16, most_moduli>(product, job, count);
  if (count > 0) return join_rows<Result, least_moduli, 15>(product, job, count);
}

}  // namespace

void launch_join(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const Epilogue& epilogue = product.job.epilogue;
  const Grid grid{product.batches * divide_up(product.factor[0].lines, warps * job.plan.join_rows) *
                      ResiduePlan::strips(product, 1),
                  threads};
  const auto kernel = epilogue.fold != Fold::products ? join<void>
                      : epilogue.type == Type::f64    ? join<double, 17, 18, 19>
                      : epilogue.type == Type::f32    ? join<float, 8, 9, 10, 11, 12>
                      : epilogue.type == Type::f16    ? join<float16, 6, 7, 8>
                                                      : join<bfloat16, 6, 7, 8>;
  launch_pdl(launch, kernel, grid, product, job);
}

}  // namespace truevec::detail::cuda
