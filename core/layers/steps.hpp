#pragma once

// The elementwise steps that layers are made of. Each is a few IEEE operations in the types that it
// names, or a correctly rounded function. Compositions and fused kernels run these same functions.

#include <limits>
#include <tuple>

#include "core/ops/functions/exp.hpp"
#include "core/ops/functions/log.hpp"

namespace truevec::detail::steps {

inline constexpr float minus_infinity = -std::numeric_limits<float>::infinity();

struct Same {
  TRUEVEC_PORTABLE static double apply(double x) { return x; }
};

struct Product {
  TRUEVEC_PORTABLE static double apply(double x, double y) { return x * y; }
};

struct FloatProduct {
  TRUEVEC_PORTABLE static float apply(double x, double y) { return static_cast<float>(x * y); }
};

struct Quotient {
  TRUEVEC_PORTABLE static double apply(double x, double y) { return x / y; }
};

/// 0 for 0.
struct Inverse {
  TRUEVEC_PORTABLE static double apply(double x) { return x == 0 ? 0 : 1 / x; }
};

/// To 32 significant bits, with ties away from zero. That is ample for a result that ends as a
/// float, and bounds in plain doubles can settle it.
struct Shortened {
  TRUEVEC_PORTABLE static double apply(double x) {
    return bit_cast<double>((functions::bits(x) + (1U << 20)) >> 21 << 21);
  }
};

// Softmax.

struct Power {
  TRUEVEC_PORTABLE static float apply(float x, float top) {
#ifdef __CUDA_ARCH__
    // The limits of `functions::exp`, which cost less in floats.
    const float above = x - top < -110 ? -110 : x - top;
    return static_cast<float>(functions::Exponential::of(above > 90 ? 90 : above).value());
#else
    return static_cast<float>(functions::exp(x - top));
#endif
  }
};

struct FloatInverse {
  TRUEVEC_PORTABLE static float apply(float x) { return 1 / x; }
};

struct Share {
  TRUEVEC_PORTABLE static float apply(float power, float inverse) { return power * inverse; }
};

struct Log {
  TRUEVEC_PORTABLE static float apply(float x) { return static_cast<float>(functions::log(x)); }
};

struct LogShare {
  TRUEVEC_PORTABLE static float apply(float x, float top, float log_total) {
    return x - top - log_total;
  }
};

struct SoftmaxSlope {
  TRUEVEC_PORTABLE static double apply(double gradient, double share, double mean) {
    return (gradient - mean) * share;
  }
};

struct LogSoftmaxSlope {
  TRUEVEC_PORTABLE static double apply(double gradient, float log_share, double total) {
    return std::fma(-double{Power::apply(log_share, 0)}, total, gradient);
  }
};

// The norms.

struct SquaredDeviation {
  TRUEVEC_PORTABLE static double apply(double x, double mean) { return (x - mean) * (x - mean); }
};

struct InverseDeviation {
  TRUEVEC_PORTABLE static double apply(double squares, double count, double eps) {
    return 1 / std::sqrt(squares / count + eps);
  }
};

struct Standardised {
  TRUEVEC_PORTABLE static double apply(double x, double mean, double factor) {
    return (x - mean) * factor;
  }
};

struct Normalised {
  TRUEVEC_PORTABLE static double apply(double x, double mean, double factor, double weight,
                                       double bias) {
    return std::fma(Standardised::apply(x, mean, factor), weight, bias);
  }
};

struct NormSlope {
  TRUEVEC_PORTABLE static double apply(double gradient, double standard, double mean, double along,
                                       double factor) {
    return std::fma(-standard, along, gradient - mean) * factor;
  }
};

// Attention. A pair of a query and a key is hidden if its bias is -infinity. Its weights are then
// -0, as no others are.

/// Dividing a row by this makes its magnitudes add to at most 1 / sqrt(5). So neither its product
/// with a row of floats nor the difference of two such can overflow. The 5 also fills the
/// quotients' digits, so that those products are seldom ties.
struct Unit {
  TRUEVEC_PORTABLE static double apply(double squares, double count) {
    return std::sqrt(std::fma(5 * count, squares, 0x1p-400));
  }
};

/// `edge` is the causal mask's: 0 or -infinity.
struct AddedMask {
  TRUEVEC_PORTABLE static float apply(float mask, float least, float edge) {
    return (mask <= least) | (edge < 0) ? minus_infinity : mask + 0.0F;
  }
};

struct FlagMask {
  TRUEVEC_PORTABLE static float apply(float flag, float edge) {
    return flag == 0 ? minus_infinity : edge;
  }
};

/// In bits: a key's weight is 2 to this power.
struct Score {
  TRUEVEC_PORTABLE static double apply(double product, double unit, float bias) {
    return functions::select(bias == minus_infinity, minus_infinity,
                             std::fma(product, unit, double{bias}) * (1 / functions::ln2));
  }
};

/// The nearest whole number, with ties to even.
TRUEVEC_PORTABLE double whole(double x) {
#ifdef __CUDA_ARCH__
  return rint(x);
#else
  const double shift = std::copysign(0x1p52, x);
  return functions::select(std::fabs(x) < 0x1p52, x + shift - shift, x);
#endif
}

/// A score so far below the greatest has no weight.
inline constexpr double deepest_drop = -200;

TRUEVEC_PORTABLE bool is_hidden(float weight) {
  return bit_cast<std::uint32_t>(weight) == 1U << 31;
}

TRUEVEC_PORTABLE float unless_hidden(bool hidden, float weight) {
  const std::uint32_t mask = -std::uint32_t{hidden};
  return bit_cast<float>((bit_cast<std::uint32_t>(weight + 0.0F) & ~mask) | mask << 31);
}

/// The greatest score only scales it by a power of two, so a kernel need not know that in advance.
struct ScorePower {
  TRUEVEC_PORTABLE static float apply(double score, double top, float bias) {
    using functions::bits, functions::shifter;
    const auto rest = static_cast<float>((score - whole(score)) * functions::ln2);
    // This is `functions::exp`, which has nothing to take off so small an argument.
    const auto fraction = static_cast<float>(functions::Exponential(shifter, rest).value());
    const double drop = whole(score) - whole(top);
    // 2^(drop + 100) is a normal float, so only the second product rounds.
    const auto lifted = static_cast<std::uint32_t>(bits(drop + shifter) + 227) << 23;
    const auto power = bit_cast<std::uint32_t>(fraction * bit_cast<float>(lifted) * 0x1p-100F);
    const std::uint32_t kept = std::uint32_t{drop < deepest_drop} - 1;
    return unless_hidden(bias == minus_infinity, bit_cast<float>(power & kept));
  }
};

struct Probability {
  TRUEVEC_PORTABLE static float apply(float power, float total) {
    return unless_hidden(is_hidden(power), power / total);
  }
};

struct ScoreSlope {
  TRUEVEC_PORTABLE static float apply(float probability, float product, float mean, double unit) {
    const double slope = static_cast<double>(probability * (product - mean)) * unit;
    return unless_hidden(is_hidden(probability), static_cast<float>(slope));
  }
};

struct IfVisible {
  TRUEVEC_PORTABLE static float apply(float weight, float value) {
    return is_hidden(weight) ? 0 : value;
  }
};

/// A step's place here is its number in a StepJob.
using All =
    std::tuple<Same, Product, FloatProduct, Quotient, Inverse, Shortened, Power, FloatInverse,
               Share, Log, LogShare, SoftmaxSlope, LogSoftmaxSlope, SquaredDeviation,
               InverseDeviation, Standardised, Normalised, NormSlope, Unit, AddedMask, FlagMask,
               Score, ScorePower, Probability, ScoreSlope, IfVisible>;

/// Every NaN becomes our one NaN.
template <Real T, class Value>
TRUEVEC_PORTABLE T stored(Value value) {
  T rounded;
  if constexpr (std::is_same_v<Value, float> && sizeof(T) <= sizeof(float)) {
    rounded = narrow<T>(value);
  } else {
    rounded = from_double<T>(value);
  }
  return bit_cast<T>(is_number(value) ? bit_cast<Bits<T>>(rounded) : Bits<T>{Format<T>::quiet_nan});
}

}  // namespace truevec::detail::steps
