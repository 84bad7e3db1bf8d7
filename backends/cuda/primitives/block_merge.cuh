#pragma once

// Merges the reducer states of a block's threads: through shared memory and warp shuffles.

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

template <class State, class Shuffle>
__device__ State shuffled(const State& state, const Shuffle& shuffle) {
  auto words = Words<State, unsigned>::of(state);
#pragma unroll
  for (unsigned& word : words.word) word = shuffle(word);
  return words.state();
}

/// The state of the lane whose number differs in the bit `distance`. Every lane must call it.
template <class State>
__device__ State from_lane_across(const State& state, int distance) {
  return shuffled(state, [=](unsigned word) { return __shfl_xor_sync(all_lanes, word, distance); });
}

/// The state that the lane `distance` below holds.
template <class State>
__device__ State from_below(const State& state, int distance) {
  return shuffled(state, [=](unsigned word) { return __shfl_up_sync(all_lanes, word, distance); });
}

/// Each thread gets the merged states of its team: a run of threads, as long as some power of two.
/// Every thread of the block must call it.
template <int Threads, class State>
__device__ void merge_team(State& state, int team = Threads) {
  __shared__ State of_warp[Threads / warp_size];
#pragma unroll 1
  for (int distance = 1; distance < team && distance < warp_size; distance *= 2)
    state.merge(from_lane_across(state, distance));
  if (team <= warp_size) return;
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = state;
  __syncthreads();
  const State* own = of_warp + (threadIdx.x & -team) / warp_size;
  if constexpr (Threads > 8 * warp_size) {
    // So many warps' states are merged sooner by shuffles.
    state = own[threadIdx.x & (team / warp_size - 1)];
#pragma unroll 1
    for (int distance = 1; distance < team / warp_size; distance *= 2)
      state.merge(from_lane_across(state, distance));
  } else {
    state = own[0];
#pragma unroll 1
    for (int warp = 1; warp < team / warp_size; ++warp) state.merge(own[warp]);
  }
  __syncthreads();
}

/// One warp for each of a multiprocessor's four schedulers. More would queue for the same shuffle
/// and double-precision units.
constexpr int leaders = 4 * warp_size;
constexpr int max_threads = 1024;

/// Thread 0 gets the merged states of the leaders. Every thread must call it, and pass a barrier
/// before calling it again.
template <class State>
__device__ void merge_leaders(State& state) {
  __shared__ State of_warp[leaders / warp_size];
  if (threadIdx.x < leaders) {
#pragma unroll
    for (int distance = 1; distance < warp_size; distance *= 2)
      state.merge(from_lane_across(state, distance));
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = state;
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    State other_half = of_warp[2];
    other_half.merge(of_warp[3]);
    state.merge(of_warp[1]);
    state.merge(other_half);
  }
}

/// Thread 0 gets the merged states of all threads, whose number is a multiple of `leaders`.
template <class State>
__device__ void block_merge(State& state) {
  __shared__ State of_follower[max_threads - leaders];
  if (threadIdx.x >= leaders) of_follower[threadIdx.x - leaders] = state;
  __syncthreads();
  if (threadIdx.x < leaders) {
#pragma unroll
    for (int first = 0; first < max_threads - leaders; first += leaders) {
      if (first + leaders >= blockDim.x) break;
      state.merge(of_follower[first + threadIdx.x]);
    }
  }
  merge_leaders(state);
}

}  // namespace truevec::detail::cuda
