#pragma once

// Sums of products of large whole numbers, from those of their one-byte residues, by the Chinese
// remainder theorem. M is the product of the moduli in use. The arithmetic is on doubles that hold
// whole numbers exactly.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/exact/estimate.hpp"

namespace truevec::detail {

inline constexpr int least_moduli = 4;
inline constexpr int most_moduli = 23;
/// So many products of residues, and one earlier residue, add to less than 2^26 + 2^8.
inline constexpr std::int64_t most_residue_terms = 1 << 12;

struct Modulus {
  int value;
  /// 2^32 over it, rounded, and what moves a remainder to the middle of a byte.
  int magic;
  std::int64_t offset;
  /// 2^48 modulo it, from -128 to 127.
  double carry;
  double inverse;

  /// A byte that is congruent to such a sum. The quotient is that of sum - (255 - value) / 2,
  /// rounded down. Rounding `magic` moves the remainder by at most 2^-6 |2^32 - magic value|, which
  /// for each of our moduli is less than the room at either end of the byte.
  [[nodiscard]] TRUEVEC_PORTABLE unsigned reduce(int sum) const {
    return sum - static_cast<int>((std::int64_t{sum} * magic + offset) >> 32) * value;
  }
};

struct Moduli {
  Modulus modulus[most_moduli];
  /// By their count: just under the root of M / 2.
  double root[most_moduli + 1];
};

constexpr Moduli make_moduli() {
  Moduli table{};
  double product = 1;
  int count = 0;
  for (const int value : {256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217,
                          211, 199, 197, 193, 191, 181, 179, 173, 167, 163, 157}) {
    const auto rest = static_cast<int>((std::int64_t{1} << 48) % value);
    const auto magic = static_cast<int>(((std::int64_t{1} << 32) + value / 2) / value);
    table.modulus[count] = {value, magic, -std::int64_t{magic} * (255 - value) / 2,
                            static_cast<double>(rest > 127 ? rest - value : rest), 1.0 / value};
    product *= value;
    double root = 16 * (count > 0 ? table.root[count] : 1);
    for (int step = 0; step < 8; ++step) root = (root + 0.49 * product / root) / 2;
    table.root[++count] = root;
  }
  return table;
}

/// The remainder lies from (255 - value) / 2 up to (255 + value) / 2, and is a whole number. So it
/// may be moved by less than (257 - value) / 2.
static_assert(std::ranges::all_of(make_moduli().modulus, [](const Modulus& by) {
  const std::int64_t error = (std::int64_t{1} << 32) - std::int64_t{by.magic} * by.value;
  return (error < 0 ? -error : error) < 32 * (257 - by.value) - 1;
}));

/// A number rounded to a whole one, as high 2^48 + low. Without `Long` it is below 2^51 in
/// magnitude and has no high part, and with it below 2^90.
template <bool Long>
class Whole {
 public:
  Whole() = default;

  TRUEVEC_PORTABLE explicit Whole(double number, double& dropped) {
    if constexpr (Long) {
      high_ = std::fma(number, 0x1p-48, pivot) - pivot;
      number = std::fma(high_, -0x1p48, number);
    }
    pivoted_ = number + pivot;
    dropped = std::fabs(number - (pivoted_ - pivot));
  }

  /// In its low byte, as a signed one. `small` is congruent and below 2^51, so rounding the inverse
  /// moves its remainder by less than 1 / 4. That is then at most 127 in magnitude, or for 256 its
  /// low byte is right anyway.
  [[nodiscard]] TRUEVEC_PORTABLE unsigned residue(const Modulus& modulus) const {
    const double small = Long ? std::fma(high_, modulus.carry, pivoted_) : pivoted_;
    return low_word(small) -
           low_word(std::fma(small - pivot, modulus.inverse, pivot)) * modulus.value;
  }

 private:
  /// Adding it rounds to a whole number, whose two's complement is then in the low bits.
  static constexpr double pivot = 0x1.8p52;

  TRUEVEC_PORTABLE static unsigned low_word(double value) {
    return static_cast<unsigned>(bit_cast<std::uint64_t>(value));
  }

  double high_ = 0;
  double pivoted_ = 0;
};

/// With more moduli, numbers may be `Long`.
inline constexpr int most_short_moduli = 13;
static_assert(make_moduli().root[most_short_moduli] < 0x1p51 &&
              make_moduli().root[most_moduli] < 0x1p90);

/// A limb has 40 bits, and so holds five moduli.
inline constexpr int most_limbs = (most_moduli + 4) / 5;

/// What rebuilds a number from its residues, in limbs from the least. Weight i is 1 modulo modulus
/// i, and 0 modulo the others.
struct Basis {
  /// Times 2^974: a residue's bits are then used as they are, as a subnormal double.
  double weights[most_moduli][most_limbs];
  /// M, times 2^-100 as those products are, and its inverse.
  double product[most_limbs];
  double inverse;
};

constexpr Basis make_basis(int count) {
  constexpr Moduli moduli = make_moduli();
  const auto multiply = [](std::uint64_t(&limbs)[most_limbs], std::uint64_t factor) {
    std::uint64_t carry = 0;
    for (std::uint64_t& limb : limbs) {
      carry += limb * factor;
      limb = carry % (std::uint64_t{1} << 40);
      carry >>= 40;
    }
  };
  Basis basis{.weights = {}, .product = {}, .inverse = 0x1p100};
  // The last turn leaves out no modulus.
  for (int i = 0; i <= count; ++i) {
    const unsigned own = i < count ? moduli.modulus[i].value : 1;
    std::uint64_t limbs[most_limbs]{1};
    unsigned rest = 1;
    for (int j = 0; j < count; ++j) {
      if (j == i) continue;
      multiply(limbs, moduli.modulus[j].value);
      rest = rest * moduli.modulus[j].value % own;
    }
    unsigned inverse = 1;
    while (i < count && inverse * rest % own != 1) ++inverse;
    multiply(limbs, inverse);
    for (int s = 0; s < most_limbs; ++s) {
      (i < count ? basis.weights[i] : basis.product)[s] =
          static_cast<double>(limbs[s]) * (i < count ? 0x1p974 : 0x1p-100);
    }
    basis.inverse /= own;
  }
  return basis;
}

/// A constant of its own for each count, since nvcc limits the steps that one may take.
template <int Count>
inline constexpr Basis basis_of = make_basis(Count);

struct Bases {
  Basis of[most_moduli + 1];
};

template <int... Count>
constexpr Bases make_bases(std::integer_sequence<int, Count...> /*counts*/) {
  return {{basis_of<Count>...}};
}
constexpr Bases make_bases() {
  return make_bases(std::make_integer_sequence<int, most_moduli + 1>{});
}

/// The whole number of at most 0.49 M in magnitude that has some residues. There are at most five
/// moduli for each limb.
template <int Limbs>
class Rebuilt {
 public:
  /// Each limb stays below 23 * 2^8 * 2^40 < 2^53, so nothing is rounded.
  TRUEVEC_PORTABLE void add(const Basis& basis, int modulus, unsigned residue) {
    const auto tiny = bit_cast<double>(std::uint64_t{residue});
    TRUEVEC_UNROLL
    for (int s = 0; s < Limbs; ++s) limb_[s] = std::fma(tiny, basis.weights[modulus][s], limb_[s]);
  }

  /// Takes away the nearest multiple of M. The quotient is below 2^13, errs by less than 2^-35, and
  /// is 0.01 or more from a half.
  TRUEVEC_PORTABLE void finish(const Basis& basis) {
    double total = limb_[Limbs - 1];
    TRUEVEC_UNROLL
    for (int s = Limbs - 2; s >= 0; --s) total = std::fma(total, 0x1p40, limb_[s]);
    const double turns = std::fma(total, basis.inverse, 0x1.8p52) - 0x1.8p52;
    TRUEVEC_UNROLL
    for (int s = 0; s < Limbs; ++s)
      limb_[s] = std::fma(-turns, basis.product[s], limb_[s]) * 0x1p100;
  }

  /// Doubles below and above every number within `slack` of it.
  [[nodiscard]] TRUEVEC_PORTABLE Interval enclosing(double slack) const {
    Interval bounds{limb_[Limbs - 1], limb_[Limbs - 1]};
    TRUEVEC_UNROLL
    for (int s = Limbs - 2; s >= 0; --s) {
      bounds = {Down::fma(bounds.lower, 0x1p40, limb_[s]), Up::fma(bounds.upper, 0x1p40, limb_[s])};
    }
    bounds.add({-slack, slack});
    return bounds;
  }

  /// The same in two words.
  [[nodiscard]] TRUEVEC_PORTABLE Estimate estimate(double slack) const {
    Estimate sum{limb_[Limbs - 1] * power_of_two(40 * (Limbs - 1)), {-slack, slack}};
    TRUEVEC_UNROLL
    for (int s = Limbs - 2; s >= 0; --s) sum.add(limb_[s] * power_of_two(40 * s));
    return sum;
  }

 private:
  double limb_[Limbs]{};
};

}  // namespace truevec::detail
