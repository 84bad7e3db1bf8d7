#pragma once

// Exact running sums of gradients, in 16 bytes a weight.

#include "core/exact/directed.hpp"
#include "core/training/job.hpp"

namespace truevec::detail {

/// A head takes floats that span 29 binary orders without rounding, so a tail is seldom even read.
/// With it they may span about 80.
template <Real T>
class Collector {
 public:
  struct Loaded {
    T term;
    double head;
  };
  static constexpr bool vectorises = false;

  TRUEVEC_PORTABLE explicit Collector(const CollectStep& step) : step_(step) {}

  [[nodiscard]] TRUEVEC_PORTABLE bool is_idle() const { return false; }

  [[nodiscard]] TRUEVEC_PORTABLE Loaded load(std::int64_t i) const {
    return {static_cast<const T*>(step_.gradient)[i], step_.heads[i]};
  }

  TRUEVEC_PORTABLE void update(std::int64_t i, Loaded in) const {
    const double term = to_double(in.term);
    const Split head = two_sum(in.head, term);
    // Infinities and NaNs add up in the head. An overflow makes both errors NaN, and is refused.
    if (head.error != 0 && is_finite(term) && is_finite(in.head)) {
      const Split tail = two_sum(step_.tails[i], head.error);
      if (tail.error != 0) return refuse(i);
      step_.tails[i] = tail.rounded;
    }
    step_.heads[i] = head.rounded;
  }

 private:
  TRUEVEC_PORTABLE void refuse(std::int64_t i) const {
    std::uint32_t* word = step_.refused + i / 32;
    const std::uint32_t bit = 1U << i % 32;
#ifdef __CUDA_ARCH__
    atomicOr(word, bit);
#else
    __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
#endif
  }

  CollectStep step_;
};

}  // namespace truevec::detail
