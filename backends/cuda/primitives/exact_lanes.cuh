#pragma once

// Second passes run in blocks of one warp, each lane with an ExactGroup of its own in shared
// memory.

#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/ops/exact_group.hpp"

namespace truevec::detail::cuda {

/// How many lanes have one: fewer than all only where they would not fit the 48 kB that every GPU
/// gives.
template <class Range>
__host__ __device__ constexpr int exact_lanes(Fold fold) {
  int lanes = warp_size;
  while (ExactGroup<Range>::words(fold) * 8 * lanes > 48 << 10) lanes /= 2;
  return lanes;
}

template <class Range, int Room = 2>
__device__ ExactGroup<Range, Room>& exact_group_of(int lane, Fold fold) {
  extern __shared__ std::int64_t exact_words[];
  return *reinterpret_cast<ExactGroup<Range, Room>*>(exact_words +
                                                     lane * ExactGroup<Range>::words(fold));
}

/// For up to `tasks` tasks of one warp.
template <class Range>
Grid exact_grid(const Launch& launch, Fold fold, std::int64_t tasks) {
  const int bytes = ExactGroup<Range>::words(fold) * 8 * exact_lanes<Range>(fold);
  const int resident = std::min((216 << 10) / bytes, 16);
  return {std::clamp<std::int64_t>(tasks, 1, launch.multiprocessors * resident), warp_size,
          static_cast<std::size_t>(bytes)};
}

/// Loads up to `Count` elements of any type, all of them in flight at once.
template <int Count>
class AnyBatch {
 public:
  __device__ AnyBatch(Type type, const void* data, const std::int64_t (&at)[Count], int count)
      : type_(type) {
    const auto load = [&](const auto* words) {
#pragma unroll
      for (int i = 0; i < Count; ++i) bits_[i] = i < count ? words[at[i]] : 0;
    };
    if (type == Type::f32 || type == Type::i32) {
      load(static_cast<const std::uint32_t*>(data));
    } else if (type == Type::f64 || type == Type::i64) {
      load(static_cast<const std::uint64_t*>(data));
    } else {
      load(static_cast<const std::uint16_t*>(data));
    }
  }

  /// The next one's bits. Shifting, unlike indexing, keeps them in registers in a rolled loop.
  __device__ std::uint64_t pop_bits() {
    const std::uint64_t bits = bits_[0];
#pragma unroll
    for (int i = 0; i + 1 < Count; ++i) bits_[i] = bits_[i + 1];
    return bits;
  }

  __device__ Split pop() {
    const std::uint64_t bits = pop_bits();
    if (type_ == Type::i64) return as_doubles(static_cast<std::int64_t>(bits));
    if (type_ == Type::i32) return {static_cast<double>(static_cast<std::int32_t>(bits)), 0};
    return {visit_real(type_, [=](auto element) { return value_of<decltype(element)>(bits); }), 0};
  }

  /// These two see zeros past the last element.
  template <class Visit>
  __device__ void for_each_real(const Visit& visit) const {
    visit_real(type_, [&](auto element) {
#pragma unroll
      for (const std::uint64_t bits : bits_) visit(value_of<decltype(element)>(bits));
    });
  }

  __device__ bool has(std::uint64_t wanted) const {
    bool found = false;
#pragma unroll
    for (const std::uint64_t bits : bits_) found |= bits == wanted;
    return found;
  }

 private:
  template <class T>
  __device__ static double value_of(std::uint64_t bits) {
    return widen(bit_cast<T>(static_cast<Bits<T>>(bits)));
  }

  Type type_;
  std::uint64_t bits_[Count];
};

}  // namespace truevec::detail::cuda
