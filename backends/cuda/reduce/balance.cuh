#pragma once

// The running state of the rolling kernel: bounds on the sum of some rows less that of others.

#include "core/ops/pair_sums.hpp"

namespace truevec::detail::cuda {

/// With their squares if `Sums` is 2. `Number` is an Estimate, or for `float` an Interval, which
/// takes a quarter of the arithmetic and settles nearly as much.
template <class T, int Sums, class Number>
struct Balance {
  static constexpr bool is_rough = std::is_same_v<Number, Interval>;

  Number sums[Sums];
  /// The NaNs, which are left out.
  int missing;

  template <int Sign>
  __device__ void add(T element) {
    const bool number = is_number(element);
    const double x = number ? element : T{};
    missing += number ? 0 : Sign;
    sums[0].add(Sign * x);
    if constexpr (Sums > 1 && !is_rough && Format<T>::has_exact_products) {
      sums[1].add(Sign * x * x);
    } else if constexpr (Sums > 1) {
      sums[1].add_product(Sign * x, x);
    }
  }

  template <class Other>
  __device__ void merge(const Balance<T, Sums, Other>& other) {
#pragma unroll
    for (int i = 0; i < Sums; ++i) {
      if constexpr (std::is_same_v<Other, Number>) {
        sums[i].merge(other.sums[i]);
      } else {
        sums[i].merge(other.sums[i].enclosing(false));
      }
    }
    missing += other.missing;
  }

  __device__ void negate() {
#pragma unroll
    for (Number& sum : sums) {
      if constexpr (is_rough) {
        sum = {-sum.upper, -sum.lower};
      } else {
        sum = {-sum.head, {-sum.tail.upper, -sum.tail.lower}};
      }
    }
    missing = -missing;
  }
};

/// Rounds one window after another. Its divisor changes only when the number of NaNs does.
template <class T, int Sums>
class BalanceRounder {
 public:
  __device__ BalanceRounder(const Epilogue& epilogue, int length)
      : epilogue_(epilogue), length_(length) {}

  /// False if it is in doubt, as it is whenever a sum is not finite.
  template <class Number>
  __device__ bool round(const Balance<T, Sums, Number>& window, T& result) {
    if (window.missing != missing_) recount(window.missing);
    if (!gives_nan_) return settle(window.sums, result);
    result = bit_cast<T>(Bits<T>{Format<T>::quiet_nan});
    return true;
  }

 private:
  __device__ void recount(int missing) {
    missing_ = missing;
    count_ = length_ - missing;
    gives_nan_ = epilogue_.gives_nan(std::int64_t{length_ - missing}, missing > 0);
    if (epilogue_.divides())
      divisor_ = Divisor(Sums > 1 ? count_ * (count_ - epilogue_.correction) : count_);
  }

  [[nodiscard]] __device__ bool takes_root() const { return Sums > 1 && epilogue_.takes_root(); }

  __device__ bool settle(const Interval (&sums)[Sums], T& result) const {
    Interval total = sums[0];
    if constexpr (Sums > 1) {
      // The magnitude of the sum lies between these.
      const bool negative = total.upper < 0;
      const double least = negative ? total.upper : total.lower > 0 ? total.lower : 0;
      const double most = -total.lower > total.upper ? total.lower : total.upper;
      total = {Down::fma(count_, sums[1].lower, Down::fma(-most, most, 0)),
               Up::fma(count_, sums[1].upper, Up::fma(-least, least, 0))};
    }
    return Estimate{0, epilogue_.divides() ? divisor_.divide(total) : total}.round(takes_root(),
                                                                                   result);
  }

  __device__ bool settle(const Estimate (&sums)[Sums], T& result) const {
    Estimate total = sums[0];
    if constexpr (Sums > 1) total = scaled_deviations(sums[0], sums[1], count_);
    if (epilogue_.divides()) total = divisor_.divide(total, true);
    if constexpr (std::is_same_v<T, double>) {
      return total.round(takes_root(), result);
    } else {
      // Bounds that are doubles would leave one result in 2^28 in doubt, as the rough ones did.
      const TwoWords words = as_two_words(total);
      const Verdict verdict = round_to<T>(takes_root() ? root(words) : words);
      result = bit_cast<T>(static_cast<Bits<T>>(verdict.bits));
      return verdict.doubt == 0;
    }
  }

  const Epilogue& epilogue_;
  int length_;
  int missing_ = -1;
  double count_ = 0;
  bool gives_nan_ = false;
  Divisor divisor_{1};
};

}  // namespace truevec::detail::cuda
