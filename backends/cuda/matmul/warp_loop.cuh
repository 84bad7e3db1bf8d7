#pragma once

// The main loop of a direct tile. Each warp fetches its own operands, some steps of 16 terms ahead,
// and widens them in its registers. No warp waits for another.

#include "backends/cuda/matmul/neighbours.cuh"
#include "backends/cuda/matmul/quick_sums.cuh"

namespace truevec::detail::cuda {

template <class Sums>
class WarpLoop {
  using T = typename Sums::Element;
  static constexpr bool square = Sums::kind == DirectPlan::Sums::square;
  using Wide = Neighbours<T, 4, 32, Sums::kind != DirectPlan::Sums::thin>;
  using Narrow = Neighbours<T, square ? 4 : 1, DirectPlan::warp_lines(Sums::kind), true>;

  struct Stage {
    typename Wide::Stage wide;
    typename Narrow::Stage narrow;
  };
  static_assert(sizeof(Stage) == DirectPlan::stage_bytes(Sums::kind, sizeof(T)));

#if __CUDA_ARCH__ >= 800
  static constexpr int stages = DirectPlan::stages(Sums::kind, sizeof(T));
#else
  static constexpr int stages = 1;
#endif

 public:
  /// For the terms from `first` up to `end` of the lines from these on. `memory` is the block's.
  __device__ WarpLoop(const MatmulJob& product, std::int64_t batch, int wide_side,
                      std::int64_t wide_line, std::int64_t narrow_line, int first, int end,
                      void* memory)
      : wide_(product, batch, wide_side, wide_line),
        narrow_(product, batch, 1 - wide_side, narrow_line),
        ring_(static_cast<Stage*>(memory) + threadIdx.x / warp_size * stages),
        first_(first),
        end_(end) {}

  /// Calls `visit(narrow line, wide line, sum, whether there were earlier ones)` for each chunk,
  /// until one is not fit for quick sums.
  template <class Visit>
  __device__ void sum_quickly(int digits, const Visit& visit) {
    start();
    while (first_ < end_) {
      QuickSums<Sums> sums;
      const int end = ::min(first_ + most_chunk_terms, end_);
#pragma unroll 1
      for (int at = first_; at < end; at += 16) {
        step(
            at, [&](auto value, int line, bool wide) { return sums.take(value, line, wide); },
            [&](const auto& x, const auto& y) { sums.add(x, y, at == first_); });
      }
      if (!sums.finish(end - first_, digits,
                       [&](int i, int j, auto sum) { visit(i, j, sum, started_); }))
        return;
      started_ = true;
      first_ = end;
    }
  }

  /// The same for all that is left.
  template <class Visit>
  __device__ void sum_carefully(const Visit& visit) {
    if (started_ && first_ >= end_) return;
    start();
    Sums sums;
#pragma unroll 1
    for (int at = first_; at < end_; at += 16) {
      step(
          at, [](double value, int /*line*/, bool /*wide*/) { return value; },
          [&](const auto& x, const auto& y) { sums.add(x, y); });
    }
    sums.for_each([&](int i, int j, auto sum) { visit(i, j, sum, started_); });
  }

 private:
  __device__ static int lane() { return threadIdx.x % warp_size; }
  __device__ Stage& stage_of(int at) const {
    return ring_[static_cast<unsigned>(at) / 16 % stages];
  }

  __device__ void fetch(int at) const {
    if (at < end_) {
      wide_.fetch(at, end_, stage_of(at).wide);
      narrow_.fetch(at, end_, stage_of(at).narrow);
    }
    close_copies();
  }

  __device__ void start() const {
    finish_copies<0>();
    __syncwarp();
#pragma unroll 1
    for (int i = 0; i < stages; ++i) fetch(first_ + 16 * i);
  }

  template <class Convert, class Add>
  __device__ void step(int at, const Convert& convert, const Add& add) const {
    const Stage& stage = stage_of(at);
    double wide[4][4];
    double narrow[Sums::lines][4];
    finish_copies<stages - 1>();
    __syncwarp();
    if constexpr (Sums::kind == DirectPlan::Sums::plain) {
      // Every lane needs all four narrow lines, and has fetched one.
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        narrow_.unpack(stage.narrow, 4 * i + lane() % 4, narrow + i,
                       [&](auto value, int /*line*/) { return convert(value, i, false); });
      }
    } else {
      narrow_.unpack(stage.narrow, lane(), narrow,
                     [&](auto value, int line) { return convert(value, line, false); });
    }
    wide_.unpack(stage.wide, lane(), wide,
                 [&](auto value, int line) { return convert(value, line, true); });
    __syncwarp();
    fetch(at + 16 * stages);
    add(wide, narrow);
  }

  Wide wide_;
  Narrow narrow_;
  Stage* ring_;
  int first_;
  int end_;
  bool started_ = false;
};

}  // namespace truevec::detail::cuda
