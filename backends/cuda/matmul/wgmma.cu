// The main loop on residues for Hopper: a persistent INT8 GEMM on `wgmma`, for each modulus. A
// cluster of two blocks takes 256 by 256 outputs. In each block one warp has the copy engine (TMA)
// fetch its brick of x, and one of the two of y for both blocks. Two warpgroups multiply them, 64
// rows each. This file is built for sm_90a, whatever the other kernels are built for.

#include <cuda/ptx>

#include "backends/cuda/matmul/residue_job.cuh"
#include "backends/cuda/primitives/async_copy.cuh"

namespace truevec::detail::cuda {
namespace {

namespace ptx = ::cuda::ptx;

constexpr int side = 2 * Brick::side;
constexpr int group_threads = 128;
constexpr int threads = 2 * group_threads + warp_size;
constexpr unsigned stages = 4;
__constant__ const Moduli moduli = make_moduli();

/// The swizzle needs bricks at multiples of this.
constexpr unsigned alignment = 1024;

struct Stages {
  /// That of x, and the two of y.
  Brick bricks[stages][3];
  /// Whether a stage has arrived, and whether all four warpgroups of the cluster have read theirs.
  std::uint64_t full[stages];
  std::uint64_t spent[stages];
};

__device__ void wait_for(std::uint64_t& barrier, unsigned opening) {
  while (!ptx::mbarrier_try_wait_parity(&barrier, opening % 2)) {
  }
}

__device__ void arrive_in_block(std::uint64_t& barrier, unsigned block) {
  asm volatile(
      "{.reg .b32 there; mapa.shared::cluster.u32 there, %0, %1;"
      "mbarrier.arrive.shared::cluster.b64 _, [there];}" ::"r"(shared_address(&barrier)),
      "r"(block)
      : "memory");
}

__device__ void sync_cluster() {
  ptx::barrier_cluster_arrive();
  ptx::barrier_cluster_wait();
}

/// Of rows of 128 bytes that are swizzled, in groups of 8.
__device__ std::uint64_t descriptor(const void* rows) {
  return (shared_address(rows) & 0x3ffff) >> 4 | 1ULL << 16 | 1024ULL >> 4 << 32 | 1ULL << 62;
}

#define TRUEVEC_4(i) "+r"(c[i]), "+r"(c[i + 1]), "+r"(c[i + 2]), "+r"(c[i + 3])
#define TRUEVEC_16(i) TRUEVEC_4(i), TRUEVEC_4(i + 4), TRUEVEC_4(i + 8), TRUEVEC_4(i + 12)
#define TRUEVEC_64(i) TRUEVEC_16(i), TRUEVEC_16(i + 16), TRUEVEC_16(i + 32), TRUEVEC_16(i + 48)

/// Starts 64 rows by 256 columns, of 32 terms. Without `onto`, the old sums are dropped.
__device__ void multiply_add(int (&c)[128], std::uint64_t x, std::uint64_t y, int onto) {
  asm volatile(
      "{.reg .pred onto; setp.ne.b32 onto, %130, 0;"
      "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 "
      "{%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, %16, %17, %18, "
      "%19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, %32, %33, %34, %35, "
      "%36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, %48, %49, %50, %51, %52, "
      "%53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, %64, %65, %66, %67, %68, %69, "
      "%70, %71, %72, %73, %74, %75, %76, %77, %78, %79, %80, %81, %82, %83, %84, %85, %86, "
      "%87, %88, %89, %90, %91, %92, %93, %94, %95, %96, %97, %98, %99, %100, %101, %102, %103, "
      "%104, %105, %106, %107, %108, %109, %110, %111, %112, %113, %114, %115, %116, %117, "
      "%118, %119, %120, %121, %122, %123, %124, %125, %126, %127}, "
      "%128, %129, onto;}"
      : TRUEVEC_64(0), TRUEVEC_64(64)
      : "l"(x), "l"(y), "r"(onto));
}

/// The compiler does not know that the sums change until this returns.
__device__ void finish_all(int (&c)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;" : TRUEVEC_64(0), TRUEVEC_64(64)::"memory");
}

#undef TRUEVEC_64
#undef TRUEVEC_16
#undef TRUEVEC_4

__device__ void fetch_bricks(const MatmulJob& product, const ResidueJob& job, Stages& memory,
                             unsigned tiles) {
  const unsigned block = blockIdx.x % 2;
  unsigned turn = 0;
  for (unsigned number = blockIdx.x / 2; number < tiles; number += gridDim.x / 2) {
    const SumsTile tile(product, side, number);
    const Brick* x = job.first_brick(product, 0, tile.plane, tile.row / Brick::side + block);
    const Brick* y = job.first_brick(product, 1, tile.plane, tile.column / Brick::side + block);
    for (int step = 0; step < job.steps; ++step, ++turn) {
      const unsigned stage = turn % stages;
      std::uint64_t* full = memory.full + stage;
      if (turn >= stages) wait_for(memory.spent[stage], turn / stages - 1);
      static_cast<void>(ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta,
                                                       ptx::space_shared, full, 3 * sizeof(Brick)));
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, memory.bricks[stage] + 1 + block,
                         y + step, sizeof(Brick), full, std::uint16_t{3});
      ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, memory.bricks[stage], x + step,
                         sizeof(Brick), full);
    }
  }
}

__device__ void multiply_tiles(const MatmulJob& product, const ResidueJob& job, Stages& memory,
                               unsigned tiles, int group) {
  const unsigned member = threadIdx.x % group_threads;
  const auto release = [&](unsigned turn) {
    if (member < 2) arrive_in_block(memory.spent[turn % stages], member);
  };
  int sums[128]{};
  unsigned turn = 0;
  for (unsigned number = blockIdx.x / 2; number < tiles; number += gridDim.x / 2) {
#pragma unroll 1
    for (int step = 0; step < job.steps; ++step, ++turn) {
      const Brick* bricks = memory.bricks[turn % stages];
      const std::uint64_t x = descriptor(bricks->bytes + brick_offset(64 * group, 0));
      const std::uint64_t y = descriptor(bricks + 1);
      wait_for(memory.full[turn % stages], turn / stages);
      asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
      for (int sixteen = 0; sixteen < 8; sixteen += 2)
        multiply_add(sums, x + sixteen, y + sixteen, step + sixteen);
      asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                       : "memory");
      if (step > 0) release(turn - 1);
    }
    const SumsTile tile(product, side, number);
    const Modulus by = moduli.modulus[tile.modulus(product)];
    finish_all(sums);
    release(turn - 1);
    const int row = blockIdx.x % 2 * Brick::side + threadIdx.x / warp_size * 16;
#pragma unroll
    for (int i = 0; i < 4; ++i) tile.store(product, job, by, row, 64 * i, sums + 32 * i);
  }
}

__global__ void __cluster_dims__(2, 1, 1) __launch_bounds__(threads, 1)
    multiply_bricks(const __grid_constant__ MatmulJob product,
                    const __grid_constant__ ResidueJob job) {
  extern __shared__ std::uint8_t shared[];
  auto& memory = *reinterpret_cast<Stages*>(shared + -shared_address(shared) % alignment);
  if (threadIdx.x < stages) {
    ptx::mbarrier_init(memory.full + threadIdx.x, 1);
    ptx::mbarrier_init(memory.spent + threadIdx.x, 4);
    ptx::fence_proxy_async();
  }
  sync_cluster();
  pdl_wait();
  const unsigned tiles = SumsTile::count(product, side, *job.doubts.moduli);
  // The same in every lane, in a way that the compiler can see.
  const int group = __shfl_sync(all_lanes, threadIdx.x / group_threads, 0);
  if (group < 2) {
    multiply_tiles(product, job, memory, tiles, group);
  } else if (threadIdx.x % warp_size == 0) {
    fetch_bricks(product, job, memory, tiles);
  }
  // The other block may still arrive at this one's barriers.
  __syncwarp();
  sync_cluster();
}

}  // namespace

void launch_wgmma(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const std::int64_t clusters = std::min<std::int64_t>(
      SumsTile::count(product, side, job.plan.most_moduli), launch.multiprocessors / 2);
  launch_pdl(launch, multiply_bricks, {2 * clusters, threads, sizeof(Stages) + alignment}, product,
             job);
}

}  // namespace truevec::detail::cuda
