// Scales and rounds the factors, and writes their residues as the main loop reads them. A block
// takes 32 lines of one brick. Both factors have their terms in the same order, which is not the
// usual one.

#include "backends/cuda/matmul/line_reader.cuh"
#include "backends/cuda/matmul/residue_job.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

__constant__ const Moduli moduli = make_moduli();

/// Returns what was dropped. `pitch` is from one modulus to the next.
template <bool Long, class Value>
__device__ double write_residues(const Value (&x)[LineReader::terms], const Scaler& scaler,
                                 int count, std::uint8_t* target, std::int64_t pitch) {
  Whole<Long> whole[LineReader::terms];
  double dropped = 0;
#pragma unroll
  for (int i = 0; i < LineReader::terms; ++i) {
    double own = 0;
    whole[i] = Whole<Long>(scaler(x[i]), own);
    dropped += own;
  }
#pragma unroll 1
  for (int number = 0; number < count; ++number, target += pitch) {
    const Modulus& by = moduli.modulus[number];
    const auto word = [&](int first) {
      return four_bytes(whole[first].residue(by), whole[first + 1].residue(by),
                        whole[first + 2].residue(by), whole[first + 3].residue(by));
    };
    *reinterpret_cast<uint4*>(target) = {word(0), word(4), word(8), word(12)};
  }
  return dropped;
}

template <class T>
__global__ void __launch_bounds__(LineReader::threads, sizeof(T) < 8 ? 3 : 2)
    pack(const __grid_constant__ MatmulJob product, const __grid_constant__ ResidueJob job) {
  pdl_wait();
  const int count = *job.doubts.moduli;
  const LineReader reader(product, blockIdx.x / job.steps);
  const int step = blockIdx.x % job.steps;
  if (!reader.exists) return;
  const Line line = job.lines[reader.number(product)];
  Compute<T> x[LineReader::terms];
  reader.read<T>(product, job.first_step + step, x);
  if (count == 0) return;

  const Scaler scaler(line,
                      room_for(moduli.root[count + product.probe.missing_moduli], product.terms));
  const int row = reader.line % Brick::side;
  Brick* brick =
      job.first_brick(product, reader.side, reader.batch, reader.line / Brick::side) + step;
  std::uint8_t* target =
      brick->bytes + brick_offset(reader.side == 0 ? row : row_of_column(row), reader.member);
  const std::int64_t pitch =
      product.batches * ResiduePlan::strips(product, reader.side) * job.steps * sizeof(Brick);
  const double dropped = count > most_short_moduli
                             ? write_residues<true>(x, scaler, count, target, pitch)
                             : write_residues<false>(x, scaler, count, target, pitch);

  ScaledLine& scaled = job.scaled[reader.number(product)];
  if (dropped > 0) atomicAdd(&scaled.dropped, dropped);
  if (step == 0 && reader.member == 0) {
    scaled.greatest = scaler.greatest(line) * product.probe.bound_scale;
    scaled.exponent = scaler.exponent();
  }
}

}  // namespace

void launch_packing(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const Grid grid{LineReader::blocks(product) * job.steps, LineReader::threads};
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) launch_pdl(launch, pack<T>, grid, product, job);
  });
}

}  // namespace truevec::detail::cuda
