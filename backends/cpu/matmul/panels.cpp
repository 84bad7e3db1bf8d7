#include "backends/cpu/matmul/panels.hpp"

#include <algorithm>

#include "backends/cpu/vectors.hpp"

namespace truevec::detail {
namespace {

using Sums = Pass::Sums;

/// The outputs of `Height` rows and two vectors of columns, in registers.
template <int Width, int Height, bool Distances>
class Block {
  using Doubles = typename VectorOf<double, Width>::Type;
  using Words = typename VectorOf<std::int64_t, Width>::Type;
  using Outputs = Doubles[Height][2];
  static constexpr int lanes = lanes_of<Doubles>;

 public:
  Block(Panels& panels, const Panels::Chunk& chunk, int row, int column)
      : panels_(panels), chunk_(chunk), row_(row), column_(column) {}

  template <bool Magnitudes>
  void add_plain() const {
    Outputs sums{};
    sum_plain<Magnitudes>(sums);
    each([&](int i, int j) {
      add_to(Magnitudes ? panels_.magnitudes : panels_.high, i, j, sums[i][j]);
    });
  }

  /// Each head starts at a pivot, the power of two from 4 to 8 times its terms' magnitudes. It
  /// stays within a quarter of that, so its steps are exact, and what they miss goes to the tail.
  void add_two_words(bool own_magnitudes) const {
    Outputs head{};
    if (own_magnitudes) {
      sum_plain<true>(head);
      each([&](int i, int j) { add_to(panels_.magnitudes, i, j, head[i][j]); });
    } else {
      each([&](int i, int j) {
        head[i][j] = panels_.norms[0][row_ + i] *
                     load_vector<Doubles>(&panels_.norms[1][column_ + j * lanes]);
      });
    }
    Outputs pivots;
    Outputs tail{};
    each([&](int i, int j) {
      // The floor is more than the magnitudes can have lost to underflow.
      pivots[i][j] = head[i][j] = Doubles(Words(8 * head[i][j] + 0x1p-1010) & 0x7ff0000000000000);
    });
    for_each_term([&](int i, int j, Doubles x, Doubles y) {
      if constexpr (Distances) {
        const auto [difference, error] = two_sum_of(x, -y);
        x = y = difference;
        tail[i][j] = fused(x + x, error, tail[i][j]);
      }
      const Doubles next = fused(x, y, head[i][j]);
      tail[i][j] += fused(x, y, head[i][j] - next);
      head[i][j] = next;
    });
    each([&](int i, int j) {
      double* high = &panels_.high[row_ + i][column_ + j * lanes];
      const auto [sum, error] = two_sum_of(chunk_.first ? Doubles{} : load_vector<Doubles>(high),
                                           head[i][j] - pivots[i][j]);
      std::memcpy(high, &sum, Width);
      add_to(panels_.low, i, j, error + tail[i][j]);
    });
  }

 private:
  static void each(const auto& step) {
#pragma GCC unroll 12
    for (int i = 0; i < Height; ++i) unrolled<2>([&](int j) { step(i, j); });
  }

  static auto two_sum_of(Doubles a, Doubles b) {
    struct {
      Doubles sum;
      Doubles error;
    } split{a + b, {}};
    const Doubles b_part = split.sum - a;
    split.error = (a - (split.sum - b_part)) + (b - b_part);
    return split;
  }

  void for_each_term(const auto& step) const {
    for (int term = 0; term < chunk_.terms; ++term) {
      const Doubles y[] = {load_vector<Doubles>(&panels_.y[term][column_]),
                           load_vector<Doubles>(&panels_.y[term][column_ + lanes])};
      each([&](int i, int j) { step(i, j, panels_.x[row_ + i][term] - Doubles{}, y[j]); });
    }
  }

  template <bool Magnitudes>
  void sum_plain(Outputs& sums) const {
    for_each_term([&](int i, int j, Doubles x, Doubles y) {
      if constexpr (Distances) {
        x = y = x - y;
      } else if constexpr (Magnitudes) {
        x = Doubles(Words(x) & INT64_MAX);
        y = Doubles(Words(y) & INT64_MAX);
      }
      sums[i][j] += x * y;
    });
  }

  void add_to(double (*array)[Panels::pitch], int i, int j, Doubles value) const {
    double* target = &array[row_ + i][column_ + j * lanes];
    if (!chunk_.first) value += load_vector<Doubles>(target);
    std::memcpy(target, &value, Width);
  }

  Panels& panels_;
  const Panels::Chunk& chunk_;
  int row_;
  int column_;
};

/// `Height` rows take three quarters of the registers. The last few go in twos and ones.
template <int Width, int Height, bool Distances>
void for_each_block(Panels& panels, const Panels::Chunk& chunk, const auto& step) {
  for (int column = 0; column < chunk.columns; column += 2 * Width / 8) {
    int row = 0;
    for (; row + Height <= chunk.rows; row += Height)
      step(Block<Width, Height, Distances>(panels, chunk, row, column));
    if constexpr (Height > 2) {
      for (; row + 2 <= chunk.rows; row += 2)
        step(Block<Width, 2, Distances>(panels, chunk, row, column));
    }
    if (row < chunk.rows) step(Block<Width, 1, Distances>(panels, chunk, row, column));
  }
}

template <bool Distances>
void multiply_blocks(Panels& panels, Pass pass, Panels::Chunk chunk, Simd simd) {
  if (pass.sums == Sums::two_words) {
    return with_vectors(simd, [&]<class Width>(Width) {
      for_each_block < Width::value,
          Width::value<64          ? 2
                       : Distances ? 4
                                   : 6,
                       Distances>(
              panels, chunk, [&](const auto& block) { block.add_two_words(pass.magnitudes); });
    });
  }
  const auto add_plain = [&]<bool Magnitudes>(std::bool_constant<Magnitudes>) {
    with_vectors(simd, [&]<class Width>(Width) {
      for_each_block < Width::value,
          Width::value<64 ? 6 : 12, Distances>(
              panels, chunk, [&](const auto& block) { block.template add_plain<Magnitudes>(); });
    });
  };
  if (pass.sums == Sums::plain) add_plain(std::false_type{});
  if constexpr (!Distances) {
    if (pass.magnitudes) add_plain(std::true_type{});
  }
}

/// The floor is more than squares can lose to underflow.
void find_norms(Panels& panels, const Panels::Chunk& chunk) {
  std::fill_n(panels.norms[1], Panels::pitch, 0x1p-1000);
  const int columns = (chunk.columns + Panels::column_step - 1) & -Panels::column_step;
  for (int term = 0; term < chunk.terms; ++term) {
#pragma omp simd
    for (int j = 0; j < columns; ++j) panels.norms[1][j] += panels.y[term][j] * panels.y[term][j];
  }
  for (int i = 0; i < chunk.rows; ++i) {
    double sum = 0x1p-1000;
#pragma omp simd reduction(+ : sum)
    for (int term = 0; term < chunk.terms; ++term) sum += panels.x[i][term] * panels.x[i][term];
    panels.norms[0][i] = sum;
  }
  for (const int side : {0, 1}) {
    if (chunk.first) std::fill_n(panels.squares[side], Panels::pitch, 0);
#pragma omp simd
    for (int i = 0; i < (side == 0 ? chunk.rows : columns); ++i) {
      panels.squares[side][i] += panels.norms[side][i];
      panels.norms[side][i] = std::sqrt(panels.norms[side][i]) * (1 + 0x1p-40);
    }
  }
}

}  // namespace

void Panels::multiply(Pass pass, bool distances, const Chunk& chunk, Simd simd) {
  if (!pass.magnitudes) with_vectors(simd, [&](auto /*width*/) { find_norms(*this, chunk); });
  (distances ? multiply_blocks<true> : multiply_blocks<false>)(*this, pass, chunk, simd);
}

}  // namespace truevec::detail
