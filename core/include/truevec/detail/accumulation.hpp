#pragma once

// The state of an Accumulator, and the arithmetic that is compiled into its user's program. That
// uses only integers, so no compiler flag or floating-point mode can change it.

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// A sum is `digits` words, of which the i-th counts 2^(32 (first_place + i)). Then come flags
/// for NaN, +inf and -inf. A word may have either sign, and is at most 2^61 in magnitude.
struct WideLayout {
  static constexpr int flags = 3;
  int first_place;
  int digits;

  [[nodiscard]] constexpr int words() const { return digits + flags; }
};

/// Integers fit within the places of `float`s.
constexpr WideLayout wide_layout(Type type) {
  return type == Type::f64 ? WideLayout{-68, 135} : WideLayout{-11, 23};
}

/// Room for the state of any Accumulator. All zero is the sum of nothing.
using AnyAccumulation = std::array<std::int64_t, wide_layout(Type::f64).words()>;

/// A real number taken apart. If it is finite, it is significand * 2^exponent.
template <Real T>
class RealBits {
 public:
  TRUEVEC_PORTABLE explicit RealBits(T value) : bits_(bit_cast<typename Traits<T>::Bits>(value)) {}

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t significand() const {
    return stored() | std::int64_t{field() != 0} << fraction;
  }
  [[nodiscard]] TRUEVEC_PORTABLE int exponent() const {
    return field() + int{field() == 0} - bias - fraction;
  }
  [[nodiscard]] TRUEVEC_PORTABLE bool negative() const { return bits_ >> (8 * sizeof(T) - 1) != 0; }
  [[nodiscard]] TRUEVEC_PORTABLE bool finite() const { return field() != 2 * bias + 1; }
  [[nodiscard]] TRUEVEC_PORTABLE bool nan() const { return !finite() && stored() != 0; }

 private:
  static constexpr int fraction = std::numeric_limits<T>::digits - 1;
  static constexpr int bias = std::numeric_limits<T>::max_exponent - 1;

  [[nodiscard]] TRUEVEC_PORTABLE int field() const {
    return static_cast<int>(bits_ >> fraction) & (2 * bias + 1);
  }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t stored() const {
    return static_cast<std::int64_t>(bits_ & ((std::uint64_t{1} << fraction) - 1));
  }

  std::uint64_t bits_;
};

/// The exact sum of terms in the range of `Range`, which is `float` or `double`, or their products.
template <class Range>
struct RealAccumulation {
  static constexpr int first_place = wide_layout(type_of<Range>).first_place;
  static constexpr int digits = wide_layout(type_of<Range>).digits;

  std::int64_t word[digits + WideLayout::flags];

  template <Real T>
  TRUEVEC_PORTABLE void add(T value) {
    const RealBits term(value);
    if (!term.finite()) [[unlikely]]
      return flag(term.nan(), term.negative());
    add_scaled(term.significand(), term.exponent(), term.negative());
  }

  template <std::integral T>
  TRUEVEC_PORTABLE void add(T value) {
    const auto wide =
        static_cast<std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>>(value);
    add_scaled(static_cast<std::int64_t>(wide & 0xffffffff), 0, false);
    add_scaled(static_cast<std::int64_t>(wide >> 32), 32, false);
  }

  template <Real A, Real B>
  TRUEVEC_PORTABLE void add_product(A first, B second) {
    const RealBits a(first);
    const RealBits b(second);
    const bool negative = a.negative() != b.negative();
    if (!a.finite() || !b.finite()) [[unlikely]] {
      const bool nan = a.nan() || b.nan() || a.significand() == 0 || b.significand() == 0;
      return flag(nan, negative);
    }
    const int exponent = a.exponent() + b.exponent();
    if constexpr (std::numeric_limits<A>::digits + std::numeric_limits<B>::digits <= 53) {
      add_scaled(a.significand() * b.significand(), exponent, negative);
    } else {
      const auto product = static_cast<__uint128_t>(static_cast<std::uint64_t>(a.significand())) *
                           static_cast<std::uint64_t>(b.significand());
      add_scaled(static_cast<std::int64_t>(product & ((std::uint64_t{1} << 53) - 1)), exponent,
                 negative);
      add_scaled(static_cast<std::int64_t>(product >> 53), exponent + 53, negative);
    }
  }

  template <std::integral A, std::integral B>
  TRUEVEC_PORTABLE void add_product(A a, B b) {
    const auto magnitude = [](auto value) {
      return is_negative(value) ? -static_cast<std::uint64_t>(value)
                                : static_cast<std::uint64_t>(value);
    };
    __uint128_t product = static_cast<__uint128_t>(magnitude(a)) * magnitude(b);
    for (int exponent = 0; product != 0; exponent += 48, product >>= 48) {
      add_scaled(static_cast<std::int64_t>(product & 0xffffffffffff), exponent,
                 is_negative(a) != is_negative(b));
    }
  }

  /// `Other` may be volatile, as Kokkos 3 has it.
  template <class Other>
  TRUEVEC_PORTABLE void merge(const Other& other) {
    for (int i = 0; i < digits; ++i) word[i] += other.word[i];
    for (int i = digits; i < digits + WideLayout::flags; ++i)
      word[i] = (word[i] | other.word[i]) != 0 ? 1 : 0;
    carry();
  }

  TRUEVEC_PORTABLE void negate() {
    for (int i = 0; i < digits; ++i) word[i] = -word[i];
    const std::int64_t above = word[digits + 1];
    word[digits + 1] = word[digits + 2];
    word[digits + 2] = above;
  }

  /// Multiplies by `sign`, and brings every word but the last into [0, 2^32).
  TRUEVEC_PORTABLE void carry(std::int64_t sign = 1) {
    std::int64_t carried = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < digits - 1; ++i, carried >>= 32) {
      carried += sign * word[i];
      word[i] = carried & 0xffffffff;
    }
    word[digits - 1] = sign * word[digits - 1] + carried;
  }

 private:
  template <std::integral T>
  TRUEVEC_PORTABLE static bool is_negative(T value) {
    return std::is_signed_v<T> && static_cast<std::int64_t>(value) < 0;
  }

  TRUEVEC_PORTABLE void flag(bool nan, bool negative) {
    word[digits + (nan ? 0 : negative ? 2 : 1)] = 1;
  }

  /// For at most 53 bits.
  TRUEVEC_PORTABLE void add_scaled(std::int64_t magnitude, int exponent, bool negative) {
    const std::int64_t sign = -std::int64_t{negative};
    const std::int64_t value = (magnitude ^ sign) - sign;
    const auto position = static_cast<unsigned>(exponent - 32 * first_place);
    std::int64_t* at = word + position / 32;
    add_to(at[0], static_cast<std::uint32_t>(static_cast<std::uint32_t>(value) << position % 32));
    add_to(at[1], value >> (32 - position % 32));
  }

  /// A word changes by at most 2^53, so it cannot overflow before it is found past 2^61; and that
  /// takes at least 256 terms. A test after each word also keeps compilers from storing two as one
  /// vector, which would stall the next term if that starts a word away.
  TRUEVEC_PORTABLE void add_to(std::int64_t& place, std::int64_t change) {
    place += change;
    if ((place + (std::int64_t{1} << 61)) >> 62 != 0) [[unlikely]]
      carry();
  }
};

template <Element T>
using Accumulation = RealAccumulation<std::conditional_t<std::same_as<T, double>, double, float>>;

/// A number that a sum of `T` takes without rounding it.
template <class Term, class T>
concept TermOf = (std::integral<Term> && sizeof(Term) <= 8) ||
                 (Real<T> && Real<Term> && sizeof(Term) <= sizeof(Sum<T>));

/// Gives the library's other headers the state of an Accumulator or a Partial.
struct Inside {
  static auto& of(auto& holder) { return holder.state_; }
};

/// The exact sum of an operation's terms. `y` is ignored by one with one input.
template <Element T>
Accumulation<T> accumulate(Context& context, Op op, const RawView& x, const RawView& y) {
  if (facts(op).inputs > 1) check_same_length("x", x, "y", y);
  Accumulation<T> sum{};
  run(context, ReduceCall{.op = op,
                          .type = type_of<T>,
                          .out_type = type_of<Sum<T>>,
                          .x = x.array(),
                          .y = y.array(),
                          .out = {sum.word},
                          .form = Form::wide});
  return sum;
}

void merge_accumulations(Type type, std::int64_t* into, const std::int64_t* other);

/// Writes the sum, or its root, rounded to any type that it can give. Throws on overflow.
void round_accumulation(Type type, const std::int64_t* words, bool root, Type out_type, void* out);

std::vector<std::byte> accumulation_to_bytes(Type type, const std::int64_t* words);
/// Refuses damaged bytes.
std::pair<Type, AnyAccumulation> accumulation_from_bytes(std::span<const std::byte> bytes);
/// Throws unless the bytes, which held `found`, were to hold `wanted`.
void check_stored_type(Type found, Type wanted);

}  // namespace truevec::detail
