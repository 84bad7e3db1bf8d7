#pragma once

#include "backends/cuda/matmul/plan.hpp"
#include "backends/cuda/primitives/async_copy.cuh"
#include "backends/cuda/primitives/block_merge.cuh"

namespace truevec::detail::cuda {

/// How a warp fetches some neighbouring lines. Lane 4 g + t gets the four terms from 4 t on, of one
/// or four lines from `Lines` g on. Where the layout allows, each copy takes four elements,
/// whichever way those run, and neighbouring lanes copy neighbours. Past the edge of a factor, any
/// line will do.
template <class T, int Lines, int WarpLines, bool Reused>
class Neighbours {
  /// Two lanes then swap halves of their copies, since only those of 16 bytes bypass the L1 cache.
  static constexpr bool in_pairs = sizeof(T) == 2 && !Reused;
  static constexpr Source source = Reused ? Source::reused : Source::streamed;
  static constexpr int piece_elements = sizeof(T) == 8 ? 2 : 4;
  static constexpr int pieces = 4 / piece_elements;
  struct alignas(piece_elements * sizeof(T)) Piece {
    T element[piece_elements];
  };

 public:
  /// What a warp has fetched, in shared memory.
  struct Stage {
    Piece piece[Lines][pieces][warp_size];
  };

  __device__ Neighbours(const MatmulJob& product, std::int64_t batch, int side,
                        std::int64_t first) {
    const Factor& factor = product.factor[side];
    const T* start = product.line<T>(batch, side, 0);
    constexpr int unit = in_pairs ? 8 : 4;
    const bool aligned = reinterpret_cast<std::uintptr_t>(start) % (sizeof(Piece) * unit / 4) == 0;
    across_ = Lines == 4 && aligned && factor.line_stride == 1 &&
              (factor.term_stride | factor.lines) % unit == 0;
    packed_ = across_ || (aligned && factor.term_stride == 1 && factor.line_stride % unit == 0);
    term_stride_ = factor.term_stride;
    pitch_ = across_ ? factor.term_stride : factor.line_stride;
    const int lane = threadIdx.x % warp_size;
    const int g = across_ ? lane % 8 : lane / 4;
    own_term_ = 4 * (across_ ? lane / 8 : lane % 4);
    own_slot_ = slot(4 * g + own_term_ / 4);
    first += g * Lines % WarpLines;
    first = ::min(first, across_ ? factor.lines - unit + first % unit : factor.lines - 1);
    last_ = static_cast<int>(::min(factor.lines - first, std::int64_t{Lines})) - 1;
    data_ = start + first * factor.line_stride + own_term_ * term_stride_;
  }

  /// Starts to copy 16 terms from `first` on. Zeros stand for those from `end` on.
  __device__ void fetch(int first, int end, Stage& stage) const {
    const int lane = own_slot_;
    const T* from = data_ + first * term_stride_;
    if (packed_ && first + 16 <= end) {
      if constexpr (in_pairs) {
        const int odd = lane % 2;
#pragma unroll
        for (int i = 0; i < 2; ++i) {
          start_copy<source>(
              reinterpret_cast<uint4*>(&stage.piece[2 * i + odd][0][lane - odd]),
              reinterpret_cast<const uint4*>(from - 4 * odd + ::min(2 * i + odd, last_) * pitch_));
        }
      } else {
#pragma unroll
        for (int i = 0; i < Lines; ++i) {
#pragma unroll
          for (int j = 0; j < pieces; ++j)
            start_copy<source>(&stage.piece[i][j][lane], reinterpret_cast<const Piece*>(from) + j);
          if (i < last_) from += pitch_;
        }
      }
      return;
    }
    const int left = end - first - own_term_;
    const std::int64_t step = across_ ? 1 : term_stride_;
    // The others do not wait for their copies.
#pragma unroll sizeof(T) == 2 ? Lines : 1
    for (int i = 0; i < Lines; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        T& to = stage.piece[i][j / piece_elements][lane].element[j % piece_elements];
        const bool exists = (across_ ? i : j) < left;
        if constexpr (sizeof(T) == 2) {
          to = exists ? from[j * step] : T{};
        } else {
          exists ? start_copy(&to, from + j * step) : static_cast<void>(to = 0);
        }
      }
      if (i < last_) from += pitch_;
    }
  }

  /// What a lane gets, by line and then by term, each through `convert(element, line)`.
  template <class Convert>
  __device__ void unpack(const Stage& stage, int lane, double (*to)[4],
                         const Convert& convert) const {
    Piece own[Lines * pieces];
#pragma unroll
    for (int i = 0; i < Lines * pieces; ++i)
      own[i] = stage.piece[i / pieces][i % pieces][slot(lane)];
    const auto take = [&](int line, int term, int i) {
      to[line][term] = convert(widen(own[i / piece_elements].element[i % piece_elements]), line);
    };
    if (Lines == 4 && across_) {
      // It keeps this a branch, which is cheaper than a selection for each element.
      asm volatile("");
#pragma unroll
      for (int i = 0; i < 4 * Lines; ++i) take(i % Lines, i / 4, i);
    } else {
#pragma unroll
      for (int i = 0; i < 4 * Lines; ++i) take(i / 4, i % 4, i);
    }
  }

 private:
  /// Eight lanes have different banks, both as they copy and as they unpack.
  __device__ int slot(int lane) const {
    return across_ ? lane % 4 * 8 + (lane / 4 ^ lane % 4 * 2) : lane;
  }

  const T* data_;
  std::int64_t term_stride_;
  std::int64_t pitch_;
  int own_term_;
  int own_slot_;
  int last_;
  bool across_;
  bool packed_;
};

}  // namespace truevec::detail::cuda
