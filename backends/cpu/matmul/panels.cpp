#include "backends/cpu/matmul/panels.hpp"

#include "backends/cpu/vectors.hpp"

namespace truevec::detail {
namespace {

/// The sums of `height` rows and two vectors of columns take three quarters of the registers.
template <int Width>
void multiply_blocks(Panels& panels, int rows, int columns, int terms) {
  using Doubles = typename VectorOf<double, Width>::Type;
  constexpr int lanes = lanes_of<Doubles>;
  constexpr int height = Width == 64 ? 12 : 6;
  for (int column = 0; column < columns; column += 2 * lanes) {
    for (int row = 0; row < rows; row += height) {
      Doubles sums[height][2]{};
      for (int term = 0; term < terms; ++term) {
        const Doubles y[] = {load_vector<Doubles>(&panels.y[term][column]),
                             load_vector<Doubles>(&panels.y[term][column + lanes])};
#pragma GCC unroll 12
        for (int i = 0; i < height; ++i) {
          const double x = panels.x[row + i][term];
          sums[i][0] += x * y[0];
          sums[i][1] += x * y[1];
        }
      }
#pragma GCC unroll 12
      for (int i = 0; i < height; ++i) {
        unrolled<2>([&](int half) {
          double* target = &panels.sums[row + i][column + half * lanes];
          const Doubles total = load_vector<Doubles>(target) + sums[i][half];
          std::memcpy(target, &total, Width);
        });
      }
    }
  }
}

}  // namespace

void Panels::multiply(int rows, int columns, int terms, Simd simd) {
  with_vectors(simd, [&]<class Width>(Width) {
    multiply_blocks<Width::value>(*this, rows, columns, terms);
  });
}

}  // namespace truevec::detail
