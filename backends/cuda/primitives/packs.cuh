#pragma once

// Contiguous arrays as packs of 16 bytes, the most that one instruction moves, or of 8.

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace truevec::detail::cuda {

template <class T, int Bytes = 16>
struct alignas(Bytes) Pack {
  using Words = std::conditional_t<Bytes == 16, uint4, uint2>;
  static constexpr int size = Bytes / sizeof(T);
  T element[size];
};

__host__ __device__ inline unsigned misalignment(const void* address, unsigned boundary = 16) {
  return reinterpret_cast<std::uintptr_t>(address) % boundary;
}

template <int Bytes = 16, class T>
__device__ Pack<T, Bytes> load_pack(const T* aligned) {
  const auto words = *reinterpret_cast<const typename Pack<T, Bytes>::Words*>(aligned);
  Pack<T, Bytes> pack;
  memcpy(&pack, &words, sizeof pack);
  return pack;
}

/// In PTX, because nvcc splits a store of equal words into four, which slows `fill` by a third.
template <class T, int Bytes>
__device__ void store_pack(T* aligned, const Pack<T, Bytes>& pack) {
  unsigned words[Bytes / 4];
  memcpy(words, &pack, sizeof pack);
  if constexpr (Bytes == 16) {
    asm volatile("st.global.v4.u32 [%0], {%1, %2, %3, %4};" ::"l"(aligned), "r"(words[0]),
                 "r"(words[1]), "r"(words[2]), "r"(words[3])
                 : "memory");
  } else {
    asm volatile("st.global.v2.u32 [%0], {%1, %2};" ::"l"(aligned), "r"(words[0]), "r"(words[1])
                 : "memory");
  }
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
template <class T, int Bytes = 16>
struct Packing {
  int head = 0;
  int edges = 0;
  std::int64_t packs = 0;

  Packing() = default;

  /// The packs start on a cache line of `data`, and leave `margin` elements at each end.
  Packing(const T* data, std::int64_t size, int margin = 0) {
    const std::int64_t to_line = (128 - misalignment(data + margin, 128)) % 128 / sizeof(T);
    head = static_cast<int>(std::min(margin + to_line, size));
    packs = std::max<std::int64_t>(size - head - margin, 0) / Pack<T, Bytes>::size;
    edges = static_cast<int>(size - packs * Pack<T, Bytes>::size);
  }

  __device__ std::int64_t pack_start(std::int64_t pack) const {
    return head + pack * Pack<T, Bytes>::size;
  }
  __device__ std::int64_t edge_index(int edge) const {
    return edge < head ? edge : edge + packs * Pack<T, Bytes>::size;
  }
};

}  // namespace truevec::detail::cuda
