#pragma once

// Two words settle a variance of `double`s only if the terms differ by more than about 2^-18 of
// themselves. Where the first and a later one are close, all are therefore measured from the first.

#include "backends/cuda/reduce/quick_batches.cuh"

namespace truevec::detail::cuda {

/// Other reducers have none.
template <Reducer R>
struct Centre {
  using T = typename R::Element;

  __device__ Centre(const Epilogue& /*epilogue*/, std::int64_t /*count*/, const auto& /*term*/) {}
  __device__ bool add(R& /*state*/, T /*x*/) const { return false; }
  __device__ bool add(R& /*state*/, const Batch<R>& /*batch*/) const { return false; }
};

template <>
class Centre<GroupMoments<double>> {
 public:
  using R = GroupMoments<double>;

  /// All threads of an output must give the same terms.
  __device__ Centre(const Epilogue& epilogue, std::int64_t count, const auto& term) {
    if (epilogue.form != Form::rounded || count == 0) return;
    first_ = term(0);
    last_ = term(count - 1);
  }

  /// These return false, and do nothing, if the terms are to be added as they are.
  __device__ bool add(R& state, double x) const {
    if (!is_used()) return false;
    state.add_shifted(x, first_);
    return true;
  }

  __device__ bool add(R& state, Batch<R> batch) const {
    if (!is_used()) return false;
#pragma unroll 1
    for (int left = batch.count; left > 0; --left) {
      state.add_shifted(batch.x[0].element[0], first_);
#pragma unroll
      for (int i = 1; i < batch.terms; ++i)
        batch.x[(i - 1) / 2].element[(i - 1) % 2] = batch.x[i / 2].element[i % 2];
    }
    return true;
  }

 private:
  __device__ bool is_used() const {
    // Asking as late as this lets a batch's loads start before those of these two have ended.
    double first = first_;
    asm volatile("" : "+d"(first));
    return fabs(last_ - first) < 0x1p-16 * fabs(first);
  }

  double first_ = 0;
  double last_ = 0;
};

}  // namespace truevec::detail::cuda
