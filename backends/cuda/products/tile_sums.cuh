#pragma once

// The plain sums of one tile of a product, in `double`. Operands come straight from the arrays, and
// are widened and cut into pieces on their way to shared memory.

#include "backends/cuda/block_merge.cuh"
#include "backends/cuda/cursor.cuh"
#include "core/products/bounds.hpp"
#include "core/products/product.hpp"

namespace truevec::detail::cuda {

/// The terms of one step, and of a run of steps after which the registers go to shared memory. That
/// keeps the error bound, and so the doubt, from growing with the length of the lines.
inline constexpr int step_terms = 16;
inline constexpr int chunk_terms = 512;

/// A square tile has twice as many threads as its side. A warp takes half the rows and 32 columns.
template <int Side>
struct TileMemory {
  /// By turn, factor, line and term. The padding keeps each access out of the others' banks.
  alignas(16) double operands[2][2][Side][step_terms + 2];
  alignas(16) double sums[Side][Side + 8];
  LineFacts facts[2][Side];
};

/// A thread's eight elements of one factor in each step. `Word` holds the bits of one.
template <int Side, class Word>
class Stager {
 public:
  /// `start` is the offset of the tile's first element, and `lines` how many lines it has.
  __device__ Stager(const Factor& factor, std::int64_t start, int lines)
      : along_(factor.runs_along()), lines_(lines) {
    next_ = static_cast<const Word*>(factor.data) + start + line(0) * factor.line_stride +
            term(0) * factor.term_stride;
  }

  /// The next step's, of which `terms` are left. Those outside the factor are zeros.
  __device__ void fetch(const Factor& factor, int terms) {
    Cursor<const Word> cursor(next_,
                              along_ ? Side / 8 * factor.line_stride : 2 * factor.term_stride);
    const int wanted = along_
                           ? (term(0) < terms ? (lines_ - line(0) + Side / 8 - 1) / (Side / 8) : 0)
                           : (line(0) < lines_ ? (terms - term(0) + 1) / 2 : 0);
#pragma unroll
    for (int i = 0; i < count; ++i) {
      words_[i] = 0;
      cursor.take(words_[i], i < wanted);
    }
    next_ += step_terms * factor.term_stride;
  }

  __device__ void put(double (*operands)[step_terms + 2], const LineFacts* facts, Type type,
                      const Slicing& slicing, Piece piece) const {
    double* target = &operands[line(0)][term(0)];
    const int apart = along_ ? Side / 8 * (step_terms + 2) : 2;
    double values[count];
#pragma unroll
    for (int i = 0; i < count; ++i) values[i] = widened(words_[i], type);
#pragma unroll 1
    for (int step = 1; step <= piece.cuts; ++step) {
#pragma unroll
      for (int i = 0; i < count; ++i)
        values[i] = slicing.cut(values[i], facts[line(i)].top, piece, step);
    }
#pragma unroll
    for (int i = 0; i < count; ++i) target[i * apart] = values[i];
  }

 private:
  static constexpr int count = 8;

  __device__ int line(int i) const {
    return along_ ? threadIdx.x / step_terms + i * (Side / 8) : threadIdx.x % Side;
  }
  __device__ int term(int i) const {
    return along_ ? threadIdx.x % step_terms : threadIdx.x / Side + 2 * i;
  }

  __device__ static double widened(Word word, Type type) {
    if constexpr (sizeof(Word) == 2) {
      return type == Type::f16 ? widen(bit_cast<float16>(word)) : widen(bit_cast<bfloat16>(word));
    } else {
      return bit_cast<std::conditional_t<sizeof(Word) == 4, float, double>>(word);
    }
  }

  bool along_;
  int lines_;
  const Word* next_;
  Word words_[count];
};

/// A warp's sums, in blocks of 16 by 8 that are laid out as `mma` has them: lane 4 g + t holds
/// columns 2 t and 2 t + 1 of rows g and g + 8.
template <int Side, bool Tensor>
class WarpSums {
 public:
  static constexpr int bands = Side / 32;

  /// Adds a step's products. `between(band)` runs after each band of 16 rows, so that other work
  /// hides behind the arithmetic.
  template <class Between>
  __device__ void add(const double (*operands)[Side][step_terms + 2], const Between& between) {
    if constexpr (Tensor) {
      // The order of the terms is free, so lane t takes four neighbours: terms 4 t to 4 t + 3.
      const int t = threadIdx.x % 4;
      double y[4][4];
#pragma unroll
      for (int j = 0; j < 4; ++j)
        load_four(y[j], &operands[1][first_column() + 8 * j + g()][4 * t]);
#pragma unroll
      for (int band = 0; band < bands; ++band) {
        double x[2][4];
#pragma unroll
        for (int half = 0; half < 2; ++half)
          load_four(x[half], &operands[0][row(band, half)][4 * t]);
#pragma unroll
        for (int j = 0; j < 4; ++j) multiply_add(sums_[band][j], x, y[j]);
        between(band);
      }
    } else {
#pragma unroll 2
      for (int term = 0; term < step_terms; ++term) {
        for_each_pair([&](double* pair, int i, int j) {
          pair[0] = fma(operands[0][i][term], operands[1][j][term], pair[0]);
          pair[1] = fma(operands[0][i][term], operands[1][j + 1][term], pair[1]);
        });
      }
      between(0);
    }
  }

  /// Moves them to `sums`, or with `onto` adds them there.
  __device__ void flush(double (*sums)[Side + 8], bool onto) {
    for_each_pair([&](double* pair, int i, int j) {
      auto& target = reinterpret_cast<double2&>(sums[i][j]);
      const double2 old = onto ? target : double2{};
      target = {old.x + pair[0], old.y + pair[1]};
      pair[0] = pair[1] = 0;
    });
  }

 private:
  __device__ static int g() { return threadIdx.x % warp_size / 4; }
  __device__ static int first_column() { return threadIdx.x % Side / warp_size * 32; }
  __device__ static int row(int band, int half) {
    return threadIdx.x / Side * (Side / 2) + 16 * band + 8 * half + g();
  }

  template <class Visit>
  __device__ void for_each_pair(const Visit& visit) {
#pragma unroll
    for (int k = 0; k < bands * 8; ++k) {
      const int band = k / 8;
      const int j = k / 2 % 4;
      visit(sums_[band][j] + k % 2 * 2, row(band, k % 2),
            first_column() + 8 * j + threadIdx.x % 4 * 2);
    }
  }

  __device__ static void load_four(double* to, const double* from) {
#pragma unroll
    for (int i = 0; i < 4; i += 2) {
      const double2 pair = *reinterpret_cast<const double2*>(from + i);
      to[i] = pair.x;
      to[i + 1] = pair.y;
    }
  }

  /// PTX gives each of its steps the precision of a fused multiply-add, rounded to nearest.
  __device__ static void multiply_add(double* c, const double (*x)[4], const double* y) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
        "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(x[0][0]), "d"(x[1][0]), "d"(x[0][1]), "d"(x[1][1]), "d"(x[0][2]), "d"(x[1][2]),
          "d"(x[0][3]), "d"(x[1][3]), "d"(y[0]), "d"(y[1]), "d"(y[2]), "d"(y[3]));
#else
    __trap();
#endif
  }

  double sums_[bands][4][4]{};
};

/// Where a tile lies.
struct TilePlace {
  Offsets start;
  int rows;
  int columns;
};

/// Leaves the sums of one level in `memory.sums`. Every thread must call it.
template <int Side, bool Tensor, class Word>
__device__ void sum_level(TileMemory<Side>& memory, const Product& product, const TilePlace& place,
                          const Slicing& slicing, int level) {
  const int terms = static_cast<int>(product.terms);
  WarpSums<Side, Tensor> sums;
  // The two warps that share a scheduler take turns to stage.
  const int own_band = sums.bands > 2 ? threadIdx.x / Side * 2 : 0;
#pragma unroll 1
  for (int number = 0; number <= level; ++number) {
    Stager<Side, Word> x(product.factor[0], place.start.x, place.rows);
    Stager<Side, Word> y(product.factor[1], place.start.y, place.columns);
    const auto fetch = [&](int first) {
      x.fetch(product.factor[0], terms - first);
      y.fetch(product.factor[1], terms - first);
    };
    const auto stage = [&](int first) {
      auto& operands = memory.operands[first / step_terms % 2];
      const Type type = product.job.type;
      x.put(operands[0], memory.facts[0], type, slicing, slicing.piece(level, number, 0));
      y.put(operands[1], memory.facts[1], type, slicing, slicing.piece(level, number, 1));
      fetch(first + step_terms);
    };
    fetch(0);
    stage(0);
    __syncthreads();
#pragma unroll 1
    for (int chunk = 0; chunk < terms; chunk += chunk_terms) {
      const int end = ::min(chunk + chunk_terms, terms);
#pragma unroll 1
      for (int first = chunk; first < end; first += step_terms) {
        sums.add(memory.operands[first / step_terms % 2], [&](int band) {
          if (band % 2 == 0 && band == own_band) stage(first + step_terms);
        });
        __syncthreads();
      }
      sums.flush(memory.sums, number > 0 || chunk > 0);
    }
  }
  __syncthreads();
}

}  // namespace truevec::detail::cuda
