#pragma once

// A thread's piece of a line: 16 elements, held as floats whatever type the line has.

#include "backends/cuda/layers/plan.hpp"
#include "backends/cuda/primitives/cursor.cuh"
#include "core/exact/rounding.hpp"

namespace truevec::detail::cuda {

template <class Value>
struct Piece {
  Value value[piece_size];
};

/// Which elements a member of a team takes, of the `piece_size * team` from `start` on.
struct Share {
  __device__ Share(int start, int length, int threads, int member, bool in_quads)
      : first(start + (in_quads ? 4 * member : member)), team(threads), quads(in_quads) {
    const int left = ::min(::max(length - first, 0), piece_size * team);
    const int shift = __ffs(team) - 1;
    count = quads ? (left >> (shift + 2)) * 4 + ::min(left & (4 * team - 1), 4)
                  : (left + team - 1) >> shift;
  }

  /// From the first to element i.
  __device__ int step(int i) const { return quads ? i / 4 * 4 * team + i % 4 : i * team; }

  /// Calls `visit(i, element)` on each that lies within the line.
  template <class Word, class Visit>
  __device__ void for_each(Word* element, std::int64_t stride, const Visit& visit) const {
    Cursor<Word> quad(element, step(4) * stride);
#pragma unroll
    for (int i = 0; i < piece_size; i += 4, quad.advance()) {
      Cursor<Word> next(&quad[0], step(1) * stride);
#pragma unroll
      for (int j = i; j < i + 4; ++j, next.advance()) {
        if (j < count) visit(j, next[0]);
      }
    }
  }

  int first;
  int team;
  bool quads;
  /// Those that lie within the line.
  int count;
};

template <class Word>
struct alignas(4 * sizeof(Word)) Quad {
  Word word[4];

  __device__ static bool suits(const Share& share, const Word* first, std::int64_t stride) {
    return share.quads && stride == 1 && share.count % 4 == 0 &&
           reinterpret_cast<std::uintptr_t>(first) % sizeof(Quad) == 0;
  }
};

/// Calls `fetch(words, bits)` with the array as unsigned words, and widens the bits that it sets.
template <bool MayBeFlags, class Fetch>
__device__ Piece<float> fetch_floats(Type type, const void* data, const Fetch& fetch) {
  unsigned bits[piece_size]{};
  if (type == Type::f32 || (MayBeFlags && type == Type::i32)) {
    fetch(static_cast<const std::uint32_t*>(data), bits);
  } else {
    fetch(static_cast<const std::uint16_t*>(data), bits);
  }
  Piece<float> piece;
  const auto as = [&]<class T>(T) {
#pragma unroll
    for (int i = 0; i < piece_size; ++i)
      piece.value[i] = static_cast<float>(widen(bit_cast<T>(static_cast<Bits<T>>(bits[i]))));
  };
  if (MayBeFlags && type == Type::i32) {
    as(std::int32_t{});
  } else {
    type == Type::f32 ? as(float{}) : type == Type::bf16 ? as(bfloat16{}) : as(float16{});
  }
  return piece;
}

/// Zeros stand for what lies past the end. The line starts at element `origin`.
__device__ inline Piece<float> load_piece(const Share& share, Type type, const void* data,
                                          std::int64_t origin, std::int64_t stride) {
  return fetch_floats<false>(type, data, [&]<class Word>(const Word* words, unsigned* bits) {
    const Word* first = words + origin + share.first * stride;
    if (Quad<Word>::suits(share, first, stride)) {
      Quad<Word> quads[piece_size / 4]{};
#pragma unroll
      for (int i = 0; i < piece_size; i += 4) {
        if (i < share.count)
          quads[i / 4] = *reinterpret_cast<const Quad<Word>*>(first + i * share.team);
      }
#pragma unroll
      for (int i = 0; i < piece_size; ++i) bits[i] = quads[i / 4].word[i % 4];
    } else {
      share.for_each(first, stride, [&](int i, Word word) { bits[i] = word; });
    }
  });
}

template <class Value>
__device__ void store_piece(const Share& share, const Piece<Value>& piece, Type type, void* data,
                            std::int64_t origin, std::int64_t stride) {
  unsigned bits[piece_size];
  const auto as = [&]<class T>(T) {
#pragma unroll
    for (int i = 0; i < piece_size; ++i)
      bits[i] = bit_cast<Bits<T>>(steps::stored<T>(piece.value[i]));
  };
  const auto store = [&]<class Word>(Word* words) {
    Word* first = words + origin + share.first * stride;
    if (!Quad<Word>::suits(share, first, stride))
      return share.for_each(first, stride, [&](int i, Word& word) { word = bits[i]; });
#pragma unroll
    for (int i = 0; i < piece_size; i += 4) {
      Quad<Word> quad;
#pragma unroll
      for (int j = 0; j < 4; ++j) quad.word[j] = bits[i + j];
      if (i < share.count) *reinterpret_cast<Quad<Word>*>(first + i * share.team) = quad;
    }
  };
  type == Type::f32 ? as(float{}) : type == Type::bf16 ? as(bfloat16{}) : as(float16{});
  type == Type::f32 ? store(static_cast<std::uint32_t*>(data))
                    : store(static_cast<std::uint16_t*>(data));
}

}  // namespace truevec::detail::cuda
