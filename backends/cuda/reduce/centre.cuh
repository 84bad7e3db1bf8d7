#pragma once

// Two words settle a variance of `double`s only if the terms differ by more than about 2^-18 of
// themselves. Where the first and the last are close, all are therefore measured from the first.

#include "backends/cuda/reduce/quick_batches.cuh"

namespace truevec::detail::cuda {

template <Reducer R>
class Centre {
 public:
  using T = typename R::Element;
  static constexpr bool exists = std::is_same_v<R, GroupMoments<double>>;

  /// All threads of an output must give the same terms.
  __device__ Centre(const Epilogue& epilogue, std::int64_t count, const auto& term) {
    if constexpr (exists) {
      if (epilogue.form != Form::rounded || count == 0) return;
      first_ = term(0);
      last_ = __double2hiint(term(count - 1));
    }
  }

  /// If not, the terms may be added as they are. Lanes without a centre measure from 0 beside those
  /// with one, which is quicker than parting ways.
  __device__ bool is_used() const { return exists && __any_sync(__activemask(), is_near()); }

  __device__ void add(R& state, T x) const {
    if constexpr (exists) state.add_shifted(x, is_near() ? first_ : 0);
  }

  /// It spends the batch.
  __device__ void add(R& state, Batch<R>& batch) const {
    constexpr int size = Batch<R>::size;
#pragma unroll 1
    for (; batch.count > 0; --batch.count) {
      add(state, batch.x[0].element[0]);
#pragma unroll
      for (int i = 1; i < batch.terms; ++i)
        batch.x[(i - 1) / size].element[(i - 1) % size] = batch.x[i / size].element[i % size];
    }
  }

 private:
  __device__ bool is_near() const {
    // Asking as late as this lets a batch's loads start before those of these two have ended.
    unsigned high = __double2hiint(first_);
    asm volatile("" : "+r"(high));
    // A unit of a high word is about 2^-20 of its number.
    return high - last_ + 16 <= 32 && high << 1 != 0 && high << 1 < 0xffe00000;
  }

  double first_ = 0;
  unsigned last_ = 0;
};

}  // namespace truevec::detail::cuda
