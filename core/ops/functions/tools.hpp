#pragma once

// What the functions are written with. None of it branches.

#include "core/ops/arithmetic.hpp"

namespace truevec::detail::functions {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Each constant is the sum of its two parts.
constexpr double ln2 = 0x1.62e42fefa39efp-1;
constexpr double ln2_rest = 0x1.abc9e3b39803fp-56;
constexpr double half_pi = 0x1.921fb54442d18p+0;
constexpr double half_pi_rest = 0x1.1a62633145c07p-54;

/// Adding this rounds a number below 2^51 to a whole one, which then stands in the last bits.
constexpr double shifter = 0x1.8p52;

TRUEVEC_PORTABLE std::uint64_t bits(double x) { return bit_cast<std::uint64_t>(x); }

template <class T = double>
TRUEVEC_PORTABLE T select(bool first, std::type_identity_t<T> a, std::type_identity_t<T> b) {
#ifdef __CUDA_ARCH__
  return first ? a : b;
#else
  // A mask, because compilers do not vectorise a branch round floating-point arithmetic.
  const Bits<T> mask = -Bits<T>{first};
  return bit_cast<T>((bit_cast<Bits<T> >(a) & mask) | (bit_cast<Bits<T> >(b) & ~mask));
#endif
}

/// x < bound, for a positive bound of up to 21 significant bits. NaN may give either answer.
TRUEVEC_PORTABLE bool is_below(double x, double bound) {
#ifdef __CUDA_ARCH__
  return __double2hiint(x) < __double2hiint(bound);  // Integers compare twice as fast.
#else
  return x < bound;
#endif
}

/// NaN stays.
TRUEVEC_PORTABLE double at_most(double x, double most) { return select(x > most, most, x); }
TRUEVEC_PORTABLE double clamp(double x, double least, double most) {
  return select(x < least, least, at_most(x, most));
}

/// -x if the last bit of `count` is set, else x.
TRUEVEC_PORTABLE double negated(double x, std::uint64_t count) {
  return bit_cast<double>(bits(x) ^ count << 63);
}

/// For the arguments `hard`, whose result `y` is just on the wrong side of the middle of two
/// floats. These move its magnitude up or down by the bits below a float's last.
template <class... Hard>
TRUEVEC_PORTABLE double raised_at(double y, double x, Hard... hard) {
  return select((int{x == hard} | ...) != 0, bit_cast<double>(bits(y) | 0x18000000U), y);
}
template <class... Hard>
TRUEVEC_PORTABLE double lowered_at(double y, double x, Hard... hard) {
  return select((int{x == hard} | ...) != 0, bit_cast<double>(bits(y) & ~0x10000000ULL), y);
}

/// How near a GPU's quotient is to IEEE's, which the host always gives.
enum class Quotient {
  /// Within two units in the last place.
  rough,
  /// The same, unless it is within 2^-104 of a tie.
  close,
  same
};

/// a / b, for numbers far from overflow and underflow. A zero may lose its sign.
template <Quotient Wanted = Quotient::close>
TRUEVEC_PORTABLE double divide(double a, double b) {
#ifdef __CUDA_ARCH__
  // The steps of CUDA's own division, without its branch for the other numbers. That would keep a
  // thread's elements from sharing the loads of their coefficients.
  double inverse;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(b));
  inverse = __hiloint2double(__double2hiint(inverse), 1);
  const double error = std::fma(-b, inverse, 1.0);
  inverse = std::fma(inverse, std::fma(error, error, error), inverse);
  if (Wanted == Quotient::same) inverse = std::fma(inverse, std::fma(-b, inverse, 1.0), inverse);
  const double quotient = a * inverse;
  if (Wanted == Quotient::rough) return quotient;
  return std::fma(inverse, std::fma(-b, quotient, a), quotient);
#else
  return a / b;
#endif
}

/// The root of a positive normal number, within two units in the last place.
TRUEVEC_PORTABLE double rough_sqrt(double x) {
#ifdef __CUDA_ARCH__
  double inverse;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"(x));
  const double root = x * inverse;
  const double error = std::fma(-root, inverse, 1.0);
  return std::fma(root * error, std::fma(error, 0.375, 0.5), root);
#else
  return std::sqrt(x);
#endif
}

/// The same as `from_double`, in a way that vectorises.
template <Real T>
TRUEVEC_PORTABLE T rounded(double x) {
#ifndef __CUDA_ARCH__
  if constexpr (sizeof(T) == 2) {
    // Rounded to odd at 13 bits, it is on the same side of every tie. A float holds that exactly
    // from 2^-137 on, and anything less gives zero.
    constexpr std::uint64_t dropped = (std::uint64_t{1} << 40) - 1;
    return T(static_cast<float>(
        bit_cast<double>((bits(x) | ((bits(x) & dropped) + dropped)) & ~dropped)));
  }
#endif
  return from_double<T>(x);
}

/// first + x * (second + x * ...)
template <class... Rest>
TRUEVEC_PORTABLE double polynomial([[maybe_unused]] double x, double first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return first;
  } else {
    return std::fma(polynomial(x, rest...), x, first);
  }
}

}  // namespace truevec::detail::functions
