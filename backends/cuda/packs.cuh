#pragma once

// Contiguous arrays as 16-byte packs, the widest thing one instruction moves.

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace truevec::detail::cuda {

template <class T>
struct alignas(16) Pack {
  static constexpr int size = 16 / sizeof(T);
  T element[size];
};

__host__ __device__ inline unsigned misalignment(const void* address, unsigned boundary = 16) {
  return reinterpret_cast<std::uintptr_t>(address) % boundary;
}

template <class T>
__device__ Pack<T> load_pack(const T* aligned) {
  const uint4 words = *reinterpret_cast<const uint4*>(aligned);
  Pack<T> pack;
  memcpy(&pack, &words, sizeof pack);
  return pack;
}

template <class T>
__device__ void store_pack(T* aligned, const Pack<T>& pack) {
  uint4 words;
  memcpy(&words, &pack, sizeof pack);
  *reinterpret_cast<uint4*>(aligned) = words;
}

/// Cuts a pack out of the one or two aligned packs that hold it, so it reads up to 14 bytes on
/// either side. The second load hits the cache line that a neighbouring thread brings in.
template <class T>
__device__ Pack<T> load_shifted_pack(const T* address) {
  const unsigned shift = misalignment(address);
  const auto* aligned =
      reinterpret_cast<const uint4*>(reinterpret_cast<const char*>(address) - shift);
  const uint4 low = aligned[0];
  const uint4 high = aligned[shift != 0 ? 1 : 0];
  unsigned words[] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
  for (int i = 0; i < 6; ++i) words[i] = shift & 8 ? words[i + 2] : words[i];
#pragma unroll
  for (int i = 0; i < 5 && sizeof(T) < 8; ++i) words[i] = shift & 4 ? words[i + 1] : words[i];
#pragma unroll
  for (int i = 0; i < 4 && sizeof(T) < 4; ++i) {
    words[i] = __funnelshift_r(words[i], words[i + 1], 8 * (shift & 2));
  }
  Pack<T> pack;
  memcpy(&pack, words, sizeof pack);
  return pack;
}

/// An array as `head` single elements, whole packs, and more single elements. There are fewer than
/// 128 of these `edges`.
template <class T>
struct Packing {
  std::int64_t packs = 0;
  int head = 0;
  int edges = 0;

  Packing() = default;

  /// The packs start on a cache line of `data`, and leave `margin` elements at each end.
  Packing(const T* data, std::int64_t size, int margin = 0) {
    const std::int64_t to_line = (128 - misalignment(data + margin, 128)) % 128 / sizeof(T);
    head = static_cast<int>(std::min(margin + to_line, size));
    packs = std::max<std::int64_t>(size - head - margin, 0) / Pack<T>::size;
    edges = static_cast<int>(size - packs * Pack<T>::size);
  }

  __device__ std::int64_t pack_start(std::int64_t pack) const {
    return head + pack * Pack<T>::size;
  }
  __device__ std::int64_t edge_index(int edge) const {
    return edge < head ? edge : edge + packs * Pack<T>::size;
  }
};

}  // namespace truevec::detail::cuda
