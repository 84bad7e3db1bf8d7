#pragma once

// The exact pass over a sum's input, made in the same launch when the first leaves it in doubt.
// The blocks that are still there share out the work, so it does not matter which have left.

#include "backends/cuda/reduce/vector/block_results.cuh"
#include "backends/cuda/reduce/vector/first_pass.cuh"
#include "core/ops/sums.hpp"

namespace truevec::detail::cuda {

/// A block's exact sum in shared memory: one fixed-point number for each lane, so that a warp's
/// atomic additions never meet in a bank, whatever the data. Digits are 32 bits, the widest that
/// shared memory adds natively, and start half full, so that a carry or borrow soon dies out.
template <class Wide>
class Columns {
 public:
  __device__ void clear() {
    for (int i = threadIdx.x; i < Wide::size * warp_size; i += blockDim.x) {
      digit_[i / warp_size][i % warp_size] = half;
    }
  }

  template <int Count>
  __device__ void add(const Digits<Count>& term) {
    int index = term.place - Wide::first_place;
    // A negative term is its complement, plus one below and minus one above.
    const unsigned flip = term.negative ? ~0U : 0U;
    std::uint64_t carried = term.negative ? 1 : 0;
#pragma unroll
    for (int i = 0; i < Count; ++i, ++index) {
      carried += term.digit[i] ^ flip;
      carried = (carried + atomicAdd(&mine(index), static_cast<unsigned>(carried))) >> 32;
    }
    for (int ripple = static_cast<int>(carried + flip); ripple != 0; ++index) {
      if (atomicAdd(&mine(index), ripple) != (ripple > 0 ? ~0U : 0U)) break;
    }
  }

  __device__ void add_non_finite(double term) { atomicOr(&mine(Wide::flag_for(term)), 1); }

  /// Adds all columns to the words of a WideSum in global memory.
  __device__ void flush(unsigned long long* words) const {
    for (int index = threadIdx.x; index < Wide::size; index += blockDim.x) {
      unsigned long long sum = 0;
      for (int i = 0; i < warp_size; ++i) sum += digit_[index][(index + i) % warp_size];
      sum -= warp_size * std::uint64_t{half};
      if (sum != 0) atomicAdd(words + index, sum);
    }
  }

 private:
  static constexpr unsigned half = 1U << 31;

  __device__ unsigned& mine(int index) { return digit_[index][threadIdx.x % warp_size]; }

  unsigned digit_[Wide::size][warp_size];
};

/// What the blocks share. Between launches `words` and `shares_done` are zero.
class SecondPass {
 public:
  /// Takes shares of the input, one for each block of the grid, until none is left.
  template <class From, class R = typename From::Reduction>
  __device__ void work(const From& source, Epoch epoch) {
    __shared__ Columns<typename R::Exact> columns;
    columns.clear();
    unsigned taken = 0;
    for (int share = take_share(epoch); share < gridDim.x; share = take_share(epoch), ++taken) {
      constexpr int batch = 4;
      for_each_batch<batch>(source, share * blockDim.x + threadIdx.x, gridDim.x * blockDim.x,
                            [&](auto& x, auto& y, auto /*first*/, int count) {
#pragma unroll
                              for (int k = 0; k < batch; ++k) {
                                if (k < count) R::add_exactly(columns, x[k], y[k]);
                              }
                            });
    }
    columns.flush(words_);
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0 && taken > 0) atomicAdd(&shares_done_, taken);
  }

  /// For the finisher: waits for all shares and moves their total into `sum`.
  template <class Wide>
  __device__ void collect(Wide& sum) {
    if (threadIdx.x == 0) {
      while (atomicCAS(&shares_done_, gridDim.x, 0) != gridDim.x) __nanosleep(100);
      __threadfence();
    }
    __syncthreads();
    for (int i = threadIdx.x; i < Wide::size; i += blockDim.x) {
      sum.word[i] = static_cast<std::int64_t>(atomicExch(words_ + i, 0));
    }
  }

 private:
  /// Also a barrier. The counter starts anew in each launch, because a late block may still draw
  /// from it after the finisher is done.
  __device__ int take_share(Epoch epoch) {
    __shared__ int share;
    __syncthreads();
    if (threadIdx.x == 0) {
      const unsigned long long start = epoch * (2 * BlockResults::max_blocks);
      atomicMax(&next_share_, start);
      share = static_cast<int>(atomicAdd(&next_share_, 1) - start);
    }
    __syncthreads();
    return share;
  }

  unsigned long long words_[WideSum<double>::size];
  unsigned long long next_share_;
  unsigned shares_done_;
};

}  // namespace truevec::detail::cuda
