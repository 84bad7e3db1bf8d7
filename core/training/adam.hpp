#pragma once

// Adam, as one fixed sequence of operations that each round once. 16-bit types compute in float,
// and are rounded only when they are stored.

#include <cmath>

#include "core/ops/arithmetic.hpp"
#include "core/training/job.hpp"

namespace truevec::detail {

/// By repeated squaring, because each platform's `pow` has its own last bit.
TRUEVEC_PORTABLE double whole_power(double base, double exponent) {
  double result = 1;
  const double count = std::fmin(std::fmax(exponent, 0.0), 0x1p62);
  for (auto rest = static_cast<std::uint64_t>(count); rest != 0; rest /= 2, base *= base) {
    if (rest % 2 != 0) result *= base;
  }
  return result;
}

template <Real T, bool AmsGrad>
class Adam {
  using V = Compute<T>;

 public:
  struct Loaded {
    T weight, gradient, mean, square, greatest;
  };
  static constexpr bool vectorises = true;

  TRUEVEC_PORTABLE explicit Adam(const AdamStep& step)
      : weights_(static_cast<T*>(step.weights)),
        gradient_(static_cast<const T*>(step.gradient)),
        means_(static_cast<T*>(step.means)),
        squares_(static_cast<T*>(step.squares)),
        greatest_(static_cast<T*>(step.greatest_squares)),
        idle_(step.skip.get() != 0),
        sign_(step.maximize ? -1 : 1),
        penalty_(static_cast<V>(step.decoupled ? 0 : step.decay)),
        kept_(static_cast<V>(step.decoupled ? 1 - step.rate.get() * step.decay : 1)),
        beta1_(static_cast<V>(step.beta1)),
        rest1_(static_cast<V>(1 - step.beta1)),
        beta2_(static_cast<V>(step.beta2)),
        rest2_(static_cast<V>(1 - step.beta2)),
        eps_(static_cast<V>(step.eps)),
        stride_(static_cast<V>(step.rate.get() / (1 - whole_power(step.beta1, step.step.get())))),
        unbias_(static_cast<V>(1 / std::sqrt(1 - whole_power(step.beta2, step.step.get())))) {}

  [[nodiscard]] TRUEVEC_PORTABLE bool is_idle() const { return idle_; }

  [[nodiscard]] TRUEVEC_PORTABLE Loaded load(std::int64_t i) const {
    return {weights_[i], gradient_[i], means_[i], squares_[i], AmsGrad ? greatest_[i] : T{}};
  }

  TRUEVEC_PORTABLE void update(std::int64_t i, Loaded in) const {
    const V weight = widen(in.weight);
    // Without a penalty, an infinite weight must not make its gradient NaN.
    const V gradient = sign_ * widen(in.gradient) + penalty_ * (penalty_ != 0 ? weight : 0);
    const V mean = beta1_ * widen(in.mean) + rest1_ * gradient;
    V square = beta2_ * widen(in.square) + rest2_ * gradient * gradient;
    means_[i] = narrow<T>(mean);
    squares_[i] = narrow<T>(square);
    if constexpr (AmsGrad) {
      const V greatest = widen(in.greatest);
      square = greatest > square || !is_number(greatest) ? greatest : square;
      greatest_[i] = narrow<T>(square);
    }
    weights_[i] = narrow<T>(kept_ * weight - stride_ * mean / (std::sqrt(square) * unbias_ + eps_));
  }

 private:
  T* weights_;
  const T* gradient_;
  T* means_;
  T* squares_;
  T* greatest_;
  bool idle_;
  V sign_, penalty_, kept_, beta1_, rest1_, beta2_, rest2_, eps_, stride_, unbias_;
};

}  // namespace truevec::detail
