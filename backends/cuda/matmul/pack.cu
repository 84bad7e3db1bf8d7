// Scales and rounds the factors, and writes their residues as the main loop reads them. A block
// takes 32 lines of one brick. Both factors have their terms in the same order, which is not the
// usual one.

#include "backends/cuda/matmul/line_reader.cuh"
#include "backends/cuda/matmul/residue_job.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

__constant__ const Moduli moduli = make_moduli();

/// Of `Terms` elements. Returns what was dropped. `pitch` is from one modulus to the next.
template <bool Long, int Terms, class Value>
__device__ double write_residues(const Value* x, const Scaler& scaler, int count,
                                 std::uint8_t* target, unsigned pitch) {
  Whole<Long> whole[Terms];
  double dropped = 0;
#pragma unroll
  for (int i = 0; i < Terms; ++i) {
    double own = 0;
    whole[i] = Whole<Long>(scaler(x[i]), own);
    dropped += own;
  }
#pragma unroll 1
  for (int number = 0; number < count; ++number, target += pitch) {
    const Modulus& by = moduli.modulus[number];
    struct alignas(Terms) Bytes {
      unsigned word[Terms / 4];
    } bytes;
#pragma unroll
    for (int i = 0; i < Terms; i += 4) {
      bytes.word[i / 4] = four_bytes(whole[i].residue(by), whole[i + 1].residue(by),
                                     whole[i + 2].residue(by), whole[i + 3].residue(by));
    }
    *reinterpret_cast<Bytes*>(target) = bytes;
  }
  return dropped;
}

template <class T>
__global__ void __launch_bounds__(LineReader::threads, sizeof(T) < 8 ? 3 : 2)
    pack(const __grid_constant__ MatmulJob product, const __grid_constant__ ResidueJob job) {
  pdl_wait();
  const int count = *job.doubts.moduli;
  const LineReader reader(product, blockIdx.x / job.steps, 8);
  const int step = blockIdx.x % job.steps;
  // Zeros fill the last strip.
  const Line line = reader.exists ? job.lines[reader.number(product)] : Line{};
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
  const unsigned pitch =
      product.batches * ResiduePlan::strips(product, reader.side) * job.steps * sizeof(Brick);
  ScaledLine& scaled = job.scaled[reader.number(product)];
  if (step == 0 && reader.member == 0 && reader.exists) {
    scaled.greatest = scaler.greatest(line) * product.probe.bound_scale;
    scaled.exponent = scaler.exponent();
  }

  double dropped = 0;
  if (count <= most_short_moduli) {
    dropped = write_residues<false, LineReader::terms>(x, scaler, count, target, pitch);
  } else {
    // Narrow types seldom come here, and their usual path is quicker with fewer registers.
    constexpr int terms = sizeof(T) == 8 ? LineReader::terms : LineReader::terms / 2;
#pragma unroll
    for (int i = 0; i < LineReader::terms; i += terms)
      dropped += write_residues<true, terms>(x + i, scaler, count, target + i, pitch);
  }
  if (dropped > 0) atomicAdd(&scaled.dropped, dropped);
}

}  // namespace

void launch_packing(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const Grid grid{LineReader::blocks(product) * job.steps, LineReader::threads};
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) launch_pdl(launch, pack<T>, grid, product, job);
  });
}

}  // namespace truevec::detail::cuda
