#pragma once

// Merges the reducer states of a block's threads: warp shuffles, then shared memory.

#include <cstring>

namespace truevec::detail::cuda {

constexpr int warp_size = 32;
constexpr unsigned all_lanes = 0xffffffff;

/// A state as whole words, to move it without knowing its type.
template <class State, class Word>
struct Words {
  static constexpr int count = (sizeof(State) + sizeof(Word) - 1) / sizeof(Word);
  Word word[count];

  __device__ static Words of(const State& state) {
    Words words{};
    memcpy(words.word, &state, sizeof state);
    return words;
  }
  __device__ State state() const {
    State state;
    memcpy(&state, word, sizeof state);
    return state;
  }
};

/// Lane 0 gets the merged states of the first `count` lanes. Later lanes must be empty.
template <class State>
__device__ void warp_merge(State& state, int count = warp_size) {
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    if (distance >= count) break;
    auto words = Words<State, unsigned>::of(state);
#pragma unroll
    for (unsigned& word : words.word) word = __shfl_xor_sync(all_lanes, word, distance);
    state.merge(words.state());
  }
}

/// Thread 0 gets the merged states of the first `warps` warps. Every thread must call it, and pass
/// a barrier before calling it again.
template <class State>
__device__ void block_merge(State& state, int warps) {
  __shared__ State of_warp[warp_size];
  const int warp = threadIdx.x / warp_size;
  if (warp < warps) {
    warp_merge(state);
    if (threadIdx.x % warp_size == 0) of_warp[warp] = state;
  }
  __syncthreads();
  if (warp == 0) {
    state = threadIdx.x < warps ? of_warp[threadIdx.x] : State{};
    warp_merge(state, warps);
  }
}

}  // namespace truevec::detail::cuda
