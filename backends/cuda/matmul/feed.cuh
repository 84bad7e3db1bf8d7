#pragma once

// How the bricks of a tile reach shared memory: some steps are on their way while one is used.

#include "backends/cuda/matmul/pack.cuh"
#include "backends/cuda/primitives/async_copy.cuh"
#include "backends/cuda/primitives/block_merge.cuh"

namespace truevec::detail::cuda {

template <int Side>
struct Stages {
  /// A brick for each warp to fetch: those of x, and then those of y.
  using Step = Brick[2 * Side / Brick::lines];

  /// A large tile has room for two.
  static constexpr int count = Side == 64 ? 3 : 2;
  Step steps[count];
  /// Whether a stage has arrived, and whether all threads have read it.
  MBarrier full[count];
  MBarrier spent[count];
};

/// With `Bulk`, the copy engine moves whole bricks, and warps may drift apart by most of a step.
/// Every thread calls `start`, and then for each step `release`, `await_next` and `advance`.
template <int Side, bool Bulk>
class Feed {
  static constexpr int stages = Stages<Side>::count;

 public:
  using Step = typename Stages<Side>::Step;

  __device__ explicit Feed(Stages<Side>& memory) : memory_(memory) {
    if (Bulk && threadIdx.x < stages) {
      memory.full[threadIdx.x].prepare(2 * Side / warp_size);
      memory.spent[threadIdx.x].prepare(2 * Side);
    }
  }

  /// The same in every lane, in a way that the compiler can see.
  __device__ static int warp() { return __shfl_sync(all_lanes, threadIdx.x / warp_size, 0); }

  /// This warp fetches so many bricks from `source` on. It returns when the first step is there.
  __device__ void start(const Brick* source, int steps) {
    source_ = source;
    left_ = steps;
    __syncthreads();
#pragma unroll
    for (int ahead = 0; ahead < stages; ++ahead) fetch(ahead);
    await(0);
  }

  __device__ const Step& step(int ahead) const { return memory_.steps[(turn_ + ahead) % stages]; }

  /// This thread has read all that it needs of the step.
  __device__ void release() const {
    if (Bulk) memory_.spent[turn_ % stages].arrive();
  }

  __device__ void await_next() const {
    if (!Bulk || left_ > 1) await(1);
  }

  __device__ void advance() {
    if (Bulk) memory_.spent[turn_ % stages].wait(turn_ / stages);
    fetch(stages);
    --left_;
    turn_ = turn_ + 1 == 2 * stages ? 0 : turn_ + 1;
  }

 private:
  __device__ void fetch(int ahead) {
    const unsigned stage = (turn_ + ahead) % stages;
    Brick& target = memory_.steps[stage][warp_];
    if constexpr (Bulk) {
      if (ahead < left_ && threadIdx.x % warp_size == 0)
        memory_.full[stage].arrive_with_copy(&target, source_, sizeof(Brick));
    } else {
      for (int at = threadIdx.x % warp_size * 2; ahead < left_ && at < Brick::lines * Brick::terms;
           at += 2 * warp_size)
        start_copy(reinterpret_cast<double2*>(target.element + at),
                   reinterpret_cast<const double2*>(source_->element + at));
      close_copies();
    }
    ++source_;
  }

  __device__ void await(int ahead) const {
    if constexpr (Bulk) {
      memory_.full[(turn_ + ahead) % stages].wait((turn_ + ahead) / stages);
    } else {
      ahead == 0 ? finish_copies<stages - 1>() : finish_copies<stages - 2>();
      __syncthreads();
    }
  }

  Stages<Side>& memory_;
  const int warp_ = warp();
  const Brick* source_ = nullptr;
  int left_ = 0;
  /// The steps taken, modulo two rounds of the stages.
  unsigned turn_ = 0;
};

}  // namespace truevec::detail::cuda
