#pragma once

// The elementwise steps that layers are made of. Each is a few IEEE operations in the types that it
// names, or a correctly rounded function. Compositions and fused kernels run these same functions.

#include <limits>
#include <numbers>
#include <tuple>

#include "core/ops/functions/erf.hpp"
#include "core/ops/functions/exp.hpp"
#include "core/ops/functions/log.hpp"
#include "core/ops/functions/sigmoid.hpp"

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

/// The gradient of batch and group norm, from what is worked out for each channel.
struct ChannelSlope {
  TRUEVEC_PORTABLE static double apply(double gradient, double x, double mean, double scale,
                                       double slope, double level) {
    return std::fma(gradient, scale, std::fma(x - mean, slope, level));
  }
};

struct WeightedSum {
  TRUEVEC_PORTABLE static double apply(double x, double of_x, double y, double of_y) {
    return x * of_x + y * of_y;
  }
};

// Activations. Each is x times a gate, and `rise` is the gate's derivative.

struct SiluGate {
  TRUEVEC_PORTABLE static float at(float x) { return static_cast<float>(functions::sigmoid(x)); }
  TRUEVEC_PORTABLE static float rise(float /*x*/, float gate) { return (1 - gate) * gate; }
};

/// (1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel.
struct TanhGeluGate {
  static constexpr double linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  static constexpr double cubic = 0.044715 * linear;

  TRUEVEC_PORTABLE static float at(float x) {
    return SiluGate::at((x * x * static_cast<float>(cubic) + static_cast<float>(linear)) * x);
  }
  TRUEVEC_PORTABLE static float rise(float x, float gate) {
    return SiluGate::rise(x, gate) *
           (x * x * static_cast<float>(3 * cubic) + static_cast<float>(linear));
  }
};

struct GeluGate {
  static constexpr auto root_half = static_cast<float>(std::numbers::sqrt2 / 2);
  static constexpr auto peak = static_cast<float>(std::numbers::inv_sqrtpi / std::numbers::sqrt2);

  TRUEVEC_PORTABLE static float at(float x) {
    return (static_cast<float>(functions::erf(x * root_half)) + 1) * 0.5F;
  }
  TRUEVEC_PORTABLE static float rise(float x, float /*gate*/) {
    return Power::apply(x * x * -0.5F, 0) * peak;
  }
};

template <class Gate>
struct Gated {
  TRUEVEC_PORTABLE static float apply(float x) { return Gate::at(x) * x; }
};

template <class Gate>
struct GatedSlope {
  TRUEVEC_PORTABLE static float apply(float gradient, float x) {
    const float gate = Gate::at(x);
    return gradient * (Gate::rise(x, gate) * x + gate);
  }
};

// Activations in straight pieces. A NaN takes the branch that it takes in PyTorch.

/// Leaky ReLU if `value` is x, and otherwise its gradient.
struct Leaky {
  TRUEVEC_PORTABLE static float apply(float value, float x, float slope) {
    return functions::select<float>(x > 0, value, value * slope);
  }
};

/// Of two zeros it is the limit.
struct Clamped {
  TRUEVEC_PORTABLE static float apply(float x, float least, float greatest) {
    const auto raised = functions::select<float>((x > least) | !is_number(x), x, least);
    return functions::select<float>((raised < greatest) | !is_number(raised), raised, greatest);
  }
};

struct ClampedSlope {
  TRUEVEC_PORTABLE static float apply(float gradient, float x, float least, float greatest) {
    return functions::select<float>((x <= least) | (x >= greatest), 0, gradient);
  }
};

struct HardSwish {
  TRUEVEC_PORTABLE static float apply(float x) { return x * Clamped::apply(x + 3, 0, 6) / 6; }
};

struct HardSwishSlope {
  TRUEVEC_PORTABLE static float apply(float gradient, float x) {
    const auto above = functions::select<float>(x < 3, gradient * (x / 3 + 0.5F), gradient);
    return functions::select<float>(x <= -3, 0, above);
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
               Score, ScorePower, Probability, ScoreSlope, IfVisible, ChannelSlope, WeightedSum,
               Gated<SiluGate>, Gated<GeluGate>, Gated<TanhGeluGate>, GatedSlope<SiluGate>,
               GatedSlope<GeluGate>, GatedSlope<TanhGeluGate>, Leaky, Clamped, ClampedSlope,
               HardSwish, HardSwishSlope>;

/// Every NaN becomes our one NaN.
template <Real T, class Value>
TRUEVEC_PORTABLE T stored(Value value) {
  T rounded;
  if constexpr (std::is_same_v<Value, float> && sizeof(T) <= sizeof(float)) {
    rounded = narrow<T>(value);
  } else {
    rounded = functions::rounded<T>(value);
  }
  return bit_cast<T>(is_number(value) ? bit_cast<Bits<T>>(rounded) : Bits<T>{Format<T>::quiet_nan});
}

}  // namespace truevec::detail::steps
