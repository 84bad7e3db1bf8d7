#pragma once

// The plain sums of one tile of a product, in `double`.

#include "backends/cuda/matmul/feed.cuh"

namespace truevec::detail::cuda {

/// A square tile has twice as many threads as its side. A warp takes half the rows and 32 columns.
template <int Side>
struct TileMemory {
  Stages<Side> stages;
  /// The padding keeps two rows in different banks.
  alignas(16) double sums[Side][Side + 8];
  LineFacts facts[2][Side];
};

/// A warp's sums, in blocks of 16 by 8 that are laid out as `mma` has them: lane 4 g + t holds
/// columns 2 t and 2 t + 1 of rows g and g + 8.
template <int Side, bool Tensor>
class WarpSums {
 public:
  static constexpr int bands = Side / 32;

  using Step = typename Stages<Side>::Step;

  /// Before the first step is added.
  __device__ void start(const Step& first) {
    if constexpr (Tensor) {
      load_x(x_[0], first, 0);
#pragma unroll
      for (int j = 0; j < 4; ++j) load_y(first, j);
    }
  }

  /// Adds a step's products. Its memory is given back before the last band, whose operands are in
  /// registers by then, so that the tensor cores have work while the next step's are loaded.
  __device__ void add(Feed<Side, Tensor>& feed) {
    const Step& step = feed.step(0);
    if constexpr (Tensor) {
      const Step& next = feed.step(1);
#pragma unroll
      for (int band = 0; band < bands; ++band) {
        const bool last = band == bands - 1;
        if (last) feed.await_next();
        load_x(x_[(band + 1) % 2], last ? next : step, (band + 1) % bands);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          multiply_add(sums_[band][j], x_[band % 2], y_[j]);
          if (j == 0 && band == bands - 2) feed.release();
          if (j == 0 && last) feed.advance();
          if (last) load_y(next, j);
        }
      }
    } else {
      const double* xs = step[0].element;
      const double* ys = step[Side / Brick::lines].element;
#pragma unroll 4
      for (int term = 0; term < Brick::terms; ++term) {
        for_each_pair([&](double* pair, int i, int j) {
          const double x = xs[Brick::index(0, i, term)];
          pair[0] = fma(x, ys[Brick::index(1, j, term)], pair[0]);
          pair[1] = fma(x, ys[Brick::index(1, j + 1, term)], pair[1]);
        });
      }
      feed.release();
      feed.await_next();
      feed.advance();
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
  __device__ static int first_row() { return threadIdx.x / Side * (Side / 2); }

  template <class Visit>
  __device__ void for_each_pair(const Visit& visit) {
#pragma unroll
    for (int k = 0; k < bands * 8; ++k) {
      const int band = k / 8;
      const int j = k / 2 % 4;
      visit(sums_[band][j] + k % 2 * 2, first_row() + 16 * band + 8 * (k % 2) + g(),
            first_column() + 8 * j + threadIdx.x % 4 * 2);
    }
  }

  __device__ static void load_x(double (&to)[8], const Step& step, int band) {
    load_pairs(to,
               step[0].element + Brick::index(0, first_row(), 0) + Brick::index(0, 16 * band, 0));
  }

  __device__ void load_y(const Step& step, int j) {
    load_pairs(y_[j], step[Side / Brick::lines].element + Brick::index(1, first_column(), 0) +
                          Brick::index(1, 8 * j, 0));
  }

  template <int Count>
  __device__ static void load_pairs(double (&to)[Count], const double* from) {
    from += 2 * (threadIdx.x % warp_size);
#pragma unroll
    for (int i = 0; i < Count; i += 2) {
      const double2 pair = *reinterpret_cast<const double2*>(from + i * warp_size);
      to[i] = pair.x;
      to[i + 1] = pair.y;
    }
  }

  /// PTX gives each of its steps the precision of a fused multiply-add, rounded to nearest.
  __device__ static void multiply_add(double* c, const double* x, const double* y) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, "
        "{%4, %5, %6, %7, %8, %9, %10, %11}, {%12, %13, %14, %15}, {%0, %1, %2, %3};"
        : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
        : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]), "d"(x[4]), "d"(x[5]), "d"(x[6]), "d"(x[7]),
          "d"(y[0]), "d"(y[1]), "d"(y[2]), "d"(y[3]));
#else
    __trap();
#endif
  }

  double sums_[bands][4][4]{};
  double x_[2][8];
  double y_[4][4];
};

/// Where a tile lies.
struct TilePlace {
  std::int64_t batch;
  /// Its first row and column, and how many of each it has.
  std::int64_t first[2];
  int lines[2];
  /// The steps that this block takes of them.
  int first_step;
  int steps;
};

/// Leaves the sums of one level in `memory.sums`. Every thread must call it.
template <int Side, bool Tensor>
__device__ void sum_level(TileMemory<Side>& memory, Feed<Side, Tensor>& feed,
                          const PackedOperands& packed, const TilePlace& place,
                          const Slicing& slicing, int level) {
  constexpr int strips = Side / Brick::lines;
  const int side = feed.warp() / strips;
  // Past the edge of a factor, any strip will do.
  const std::int64_t strip =
      ::min((side == 0 ? place.first[0] : place.first[1]) / Brick::lines + feed.warp() % strips,
            packed.strips[side] - 1);
  WarpSums<Side, Tensor> sums;
#pragma unroll 1
  for (int number = 0; number <= level; ++number) {
    feed.start(
        packed.of(side, place.batch, strip, slicing.piece(level, number, side)) + place.first_step,
        place.steps);
    sums.start(feed.step(0));
#pragma unroll 1
    for (int chunk = 0; chunk < place.steps; chunk += packed.chunk_steps) {
#pragma unroll 1
      for (int left = ::min(packed.chunk_steps, place.steps - chunk); left > 0; --left)
        sums.add(feed);
      sums.flush(memory.sums, number > 0 || chunk > 0);
    }
  }
  __syncthreads();
}

}  // namespace truevec::detail::cuda
