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

  /// Whether each four elements of this size can be moved at once.
  __device__ bool is_whole(const void* element, unsigned size, std::int64_t stride) const {
    return quads && stride == 1 && count % 4 == 0 &&
           (reinterpret_cast<std::uintptr_t>(element) & (4 * size - 1)) == 0;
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
    if (share.is_whole(first, sizeof(Word), stride)) {
      Quad<Word> quads[piece_size / 4]{};
#pragma unroll
      for (int i = 0; i < piece_size; i += 4) {
        if (i < share.count)
          quads[i / 4] = *reinterpret_cast<const Quad<Word>*>(first + i * share.team);
      }
#pragma unroll
      for (int i = 0; i < piece_size; ++i) bits[i] = quads[i / 4].word[i % 4];
    } else {
      Cursor<const Word> quad(first, share.step(4) * stride);
#pragma unroll
      for (int i = 0; i < piece_size; i += 4, quad.advance()) {
        Cursor<const Word> next(&quad[0], share.step(1) * stride);
#pragma unroll
        for (int j = i; j < i + 4; ++j, next.advance()) {
          if (j < share.count) bits[j] = next[0];
        }
      }
    }
  });
}

/// Stores `value(i)` for each element, four at a time.
template <class Values>
__device__ void store_piece(const Share& share, const Values& value, Type type, void* data,
                            std::int64_t origin, std::int64_t stride) {
  const int size = type == Type::f32 ? 4 : 2;
  Cursor<char> next(static_cast<char*>(data) + (origin + share.first * stride) * size,
                    share.step(4) * stride * size);
  const bool whole = share.is_whole(&next[0], size, stride);
#pragma unroll
  for (int i = 0; i < piece_size; i += 4, next.advance()) {
    if (i >= share.count) break;
    const decltype(value(i)) values[] = {value(i), value(i + 1), value(i + 2), value(i + 3)};
    unsigned bits[4];
    const auto as = [&]<class T>(T) {
#pragma unroll
      for (int j = 0; j < 4; ++j) bits[j] = bit_cast<Bits<T>>(steps::stored<T>(values[j]));
    };
    const auto store = [&]<class Word>(Word* first) {
      if (whole) {
        *reinterpret_cast<Quad<Word>*>(first) = {Word(bits[0]), Word(bits[1]), Word(bits[2]),
                                                 Word(bits[3])};
        return;
      }
      Cursor<Word> element(first, share.step(1) * stride);
#pragma unroll
      for (int j = 0; j < 4; ++j, element.advance()) {
        if (i + j < share.count) element[0] = bits[j];
      }
    };
    if (type == Type::f32) {
      as(float{});
      store(reinterpret_cast<std::uint32_t*>(&next[0]));
    } else {
      type == Type::bf16 ? as(bfloat16{}) : as(float16{});
      store(reinterpret_cast<std::uint16_t*>(&next[0]));
    }
  }
}

}  // namespace truevec::detail::cuda
