#pragma once

// How the blocks of one launch share their states. Each posts its own, and whoever wants the total
// polls the posts. Every word travels with the launch's number in one 16-byte access, so there is
// no fence, no atomic counter and nothing to clear: one trip to the L2 cache and one back.

#include <cstdint>

#include "backends/cuda/primitives/block_merge.cuh"

namespace truevec::detail::cuda {

/// Counts the launches on one scratch area. It lives on the device, so a graph's replays differ.
using Epoch = std::uint64_t;

class BlockResults {
 public:
  static constexpr int max_blocks = 512;

  /// Brings this block's place into the L2 cache while the block works.
  template <class State>
  __device__ void warm() const {
    for (int i = 0; i < Words<State, std::uint64_t>::count; ++i) {
      asm volatile("prefetch.global.L2 [%0];" ::"l"(&posts_[i][blockIdx.x]));
    }
  }

  template <class State>
  __device__ void post(const State& state, Epoch epoch) {
    const auto words = Words<State, std::uint64_t>::of(state);
    static_assert(words.count <= max_words);
#pragma unroll
    for (int i = 0; i < words.count; ++i) store(posts_[i][blockIdx.x], {words.word[i], epoch});
  }

  /// False if `block` has not posted yet.
  template <class State>
  __device__ bool read(int block, Epoch epoch, State& state) const {
    Words<State, std::uint64_t> words;
    bool posted = true;
#pragma unroll
    for (int i = 0; i < words.count; ++i) {
      const Post post = load(posts_[i][block]);
      words.word[i] = post.word;
      posted &= post.epoch == epoch;
    }
    state = words.state();
    return posted;
  }

 private:
  static constexpr int max_words = 3;

  struct alignas(16) Post {
    std::uint64_t word;
    Epoch epoch;
  };

  // We assume that an aligned b128 access is indivisible. PTX makes it one scalar access, where a
  // vector of two is two, but its memory model describes scalars of up to 64 bits only.
  __device__ static void store(Post& place, Post post) {
    asm volatile(
        "{ .reg .b128 v; mov.b128 v, {%1, %2}; st.relaxed.gpu.global.b128 [%0], v; }" ::"l"(&place),
        "l"(post.word), "l"(post.epoch)
        : "memory");
  }

  __device__ static Post load(const Post& place) {
    Post post;
    asm volatile("{ .reg .b128 v; ld.relaxed.gpu.global.b128 v, [%2]; mov.b128 {%0, %1}, v; }"
                 : "=l"(post.word), "=l"(post.epoch)
                 : "l"(&place)
                 : "memory");
    return post;
  }

  Post posts_[max_words][max_blocks];
};

/// Whether this block writes the result. It is the last of its grid to start, and the only one that
/// waits without limit: all the others are running or done, so it holds up none of them.
__device__ inline bool& is_finisher() {
  __shared__ bool last;
  return last;
}

/// Gives thread 0 the merged posts of all blocks. Any block but the finisher gives up and returns
/// false once it has waited longer than it worked: its place may be what the missing blocks are
/// waiting for.
template <class State>
__device__ bool gather(const BlockResults& results, Epoch epoch, long long started, State& state) {
  constexpr long long least_patience = 50'000;  // cycles, some 25 microseconds
  const long long deadline = 2 * clock64() - started + least_patience;
  // Read once, so that a race checker has no shared memory to record while the loop waits.
  const bool may_give_up = !is_finisher();
  state = State{};
  bool gave_up = false;
  for (int block = threadIdx.x; threadIdx.x < leaders && block < gridDim.x; block += leaders) {
    State posted;
    while (!results.read(block, epoch, posted) && !gave_up) {
      gave_up = may_give_up && clock64() > deadline;
    }
    if (block < leaders) {
      state = posted;
    } else {
      state.merge(posted);
    }
  }
  if (__syncthreads_or(gave_up)) return false;
  merge_leaders(state);
  return true;
}

}  // namespace truevec::detail::cuda
