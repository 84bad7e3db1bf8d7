#pragma once

#include "backends/cuda/primitives/block_merge.cuh"
#include "core/ops/reducers.hpp"

namespace truevec::detail::cuda {

/// Whether a ProductSum can keep a job's sums. Those of `float`s cannot settle a `double` result.
inline bool suits_product_sum(const ReduceJob& job) {
  const Epilogue& epilogue = job.epilogue;
  return (job.type == Type::f64 || (job.type == Type::f32 && !epilogue.is_fine())) &&
         epilogue.fold == Fold::products && !epilogue.skip_nan && epilogue.form == Form::rounded;
}

/// Bounds on a sum of products, for kernels that keep many in each thread. Those of `float`s take
/// two instructions a term, and are too wide to settle a `double` result.
template <class T>
struct ProductSum {
  static constexpr bool narrow = std::is_same_v<T, float>;

  std::conditional_t<narrow, Interval, Estimate> bounds;

  __device__ void add(double x, double y) { bounds.add_product(x, y); }

  __device__ void merge(const ProductSum& other) { bounds.merge(other.bounds); }

  __device__ Estimate estimate() const {
    if constexpr (narrow) {
      return {bounds.lower, {0, Up::add(bounds.upper, -bounds.lower)}};
    } else {
      return bounds;
    }
  }
};

}  // namespace truevec::detail::cuda
