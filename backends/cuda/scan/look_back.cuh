#pragma once

// How a tile learns the sum of all before it, in the same pass (Merrill and Garland's decoupled
// look-back). Tiles are taken by ticket, so each waits only for blocks that have started.

#include "backends/cuda/scan/scan.cuh"

namespace truevec::detail::cuda {

/// A state that one block writes once while others poll it. Each word shows for itself whether it
/// has been written, so nothing depends on the order in which they arrive. Words are
/// stored inverted, so that zeros are blank.
template <class Wide>
struct alignas(16) Notice {
  static constexpr std::uint64_t blank = ~std::uint64_t{0};
  static constexpr int count = std::is_integral_v<Wide> ? 2 : 4;

  std::uint64_t word[count];

  __device__ void post(const Running<Wide>& state) {
    volatile std::uint64_t* target = word;
    if constexpr (std::is_integral_v<Wide>) {
      target[0] = ~(state.sum & 0xffffffff);
      target[1] = ~(state.sum >> 32);
    } else {
      // The one double that looks blank is a NaN, and so is its neighbour.
      const auto words = bit_cast<Notice>(state);
#pragma unroll
      for (int i = 0; i < count; ++i) target[i] = words.word[i] == blank ? 1 : ~words.word[i];
    }
  }

  __device__ Notice poll() const {
    Notice seen;
#pragma unroll
    for (int i = 0; i < count; i += 2) {
      asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                   : "=l"(seen.word[i]), "=l"(seen.word[i + 1])
                   : "l"(word + i)
                   : "memory");
      seen.word[i] = ~seen.word[i];
      seen.word[i + 1] = ~seen.word[i + 1];
    }
    return seen;
  }

  __device__ bool is_posted() const {
    bool posted = true;
#pragma unroll
    for (int i = 0; i < count; ++i) posted = posted && word[i] != blank;
    return posted;
  }

  __device__ Running<Wide> state() const {
    if constexpr (std::is_integral_v<Wide>) {
      return {word[1] << 32 | word[0]};
    } else {
      return bit_cast<Running<Wide>>(*this);
    }
  }
};

template <class Wide>
struct TileNotices {
  /// The sum of the tile alone, and that of its last line up to its end.
  Notice<Wide> own;
  Notice<Wide> through;
};

/// For a whole warp: the sum of a line up to `tile`, in every lane. The tile in which the line
/// starts posts `through` at once, so the search ends there at the latest.
template <class Wide>
__device__ Running<Wide> look_back(const TileNotices<Wide>* notices, std::int64_t tile) {
  const int lane = threadIdx.x % warp_size;
  Running<Wide> sum{};
  for (std::int64_t other = tile - 1 - lane;;) {
    Notice<Wide> own{};
    Notice<Wide> through{};
    if (other >= 0) {
      own = notices[other].own.poll();
      through = notices[other].through.poll();
    }
    const unsigned ends = __ballot_sync(all_lanes, through.is_posted());
    const unsigned wanted = ends ^ (ends - 1);
    if ((__ballot_sync(all_lanes, !own.is_posted() && !through.is_posted()) & wanted) != 0)
      continue;
    if (wanted >> lane & 1) sum.merge((through.is_posted() ? through : own).state());
    if (ends != 0) break;
    other -= warp_size;
  }
#pragma unroll
  for (int distance = warp_size / 2; distance > 0; distance /= 2)
    sum.merge(from_lane_across(sum, distance));
  return sum;
}

}  // namespace truevec::detail::cuda
