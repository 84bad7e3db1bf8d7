// The main loop on residues for any GPU: an INT8 GEMM on `mma.sync`, for each modulus. A block has
// a brick of each factor in shared memory, while the next two are on their way to its registers.

#include "backends/cuda/matmul/residue_job.cuh"
#include "backends/cuda/primitives/async_copy.cuh"

namespace truevec::detail::cuda {
namespace {

/// Each of the eight warps has 32 rows of 64 columns.
constexpr int threads = 256;
__constant__ const Moduli moduli = make_moduli();

/// Four blocks of 8 rows by 16 bytes, whose rows the lanes name in turn.
__device__ void load_blocks(unsigned (&to)[4], const Brick& brick, int row, int sixteen) {
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
               : "=r"(to[0]), "=r"(to[1]), "=r"(to[2]), "=r"(to[3])
               : "r"(shared_address(brick.bytes + brick_offset(row, sixteen)))
               : "memory");
}

/// 16 rows by 8 columns, of 32 terms.
__device__ void multiply_add(int* c, const unsigned (&x)[4], const unsigned* y) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
      "{%8, %9}, {%0, %1, %2, %3};"
      : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
      : "r"(x[0]), "r"(x[1]), "r"(x[2]), "r"(x[3]), "r"(y[0]), "r"(y[1]));
#else
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+r"(c[i % 2 * 2]), "+r"(c[i % 2 * 2 + 1])
        : "r"(x[i]), "r"(y[i / 2]));
  }
#endif
}

__global__ void __launch_bounds__(threads, 2)
    multiply_bricks(const __grid_constant__ MatmulJob product,
                    const __grid_constant__ ResidueJob job) {
  __shared__ Brick bricks[2];
  constexpr int each = sizeof(Brick) / sizeof(uint4) / threads;
  pdl_wait();
  if (blockIdx.x >= SumsTile::count(product, Brick::side, *job.doubts.moduli)) return;
  const SumsTile tile(product, Brick::side, blockIdx.x);
  const Brick* const from[] = {job.first_brick(product, 0, tile.plane, tile.row / Brick::side),
                               job.first_brick(product, 1, tile.plane, tile.column / Brick::side)};
  const int lane = threadIdx.x % warp_size;
  const int row = threadIdx.x / 64 * 32;
  const int column = threadIdx.x / warp_size % 2 * 64;

  uint4 next[2 * each];
  const auto fetch = [&](int step) {
#pragma unroll
    for (int i = 0; i < 2 * each; ++i)
      next[i] =
          reinterpret_cast<const uint4*>(from[i / each] + step)[i % each * threads + threadIdx.x];
  };
  int sums[2][32]{};
  fetch(0);
  for (int step = 0; step < job.steps; ++step) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 2 * each; ++i)
      reinterpret_cast<uint4*>(bricks)[i * threads + threadIdx.x] = next[i];
    __syncthreads();
    if (step + 1 < job.steps) fetch(step + 1);
#pragma unroll
    for (int sixteen = 0; sixteen < 8; sixteen += 2) {
      unsigned x[2][4];
#pragma unroll
      for (int i = 0; i < 2; ++i)
        load_blocks(x[i], bricks[0], row + 16 * i + lane % 16, sixteen + lane / 16);
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        unsigned y[4];
        load_blocks(y, bricks[1], column + 16 * j + lane / 16 * 8 + lane % 8,
                    sixteen + lane / 8 % 2);
#pragma unroll
        for (int i = 0; i < 4; ++i)
          multiply_add(sums[i / 2] + 8 * j + i % 2 * 4, x[i / 2], y + i % 2 * 2);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 2; ++i)
    tile.store(product, job, moduli.modulus[tile.modulus(product)], row + 16 * i, column, sums[i]);
}

}  // namespace

void launch_mma(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  launch_pdl(launch, multiply_bricks,
             {SumsTile::count(product, Brick::side, job.plan.most_moduli), threads}, product, job);
}

}  // namespace truevec::detail::cuda
