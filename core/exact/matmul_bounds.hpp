#pragma once

// How a tile of a matrix product is summed in plain `double` arithmetic, and how far that can err.
// docs/exactness.md derives the bounds. u is 2^-53.

#include <cmath>

#include "core/ops/epilogue.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

inline constexpr std::int64_t most_tiled_terms = 1 << 24;

/// Of one row or column.
struct LineFacts {
  /// Only for distances.
  Estimate squares;
  /// For narrow reals, at least the Euclidean norm. NaN if the line has one.
  double norm;
  /// A power of two above every magnitude; 0 if all are. Infinity for a line so near the ends of
  /// the range that its slices might leave it, which spoils all its sums.
  double top;
  /// A power of two that every element is a multiple of.
  double grain;
};

class RowStats {
 public:
  TRUEVEC_PORTABLE static RowStats empty() {
    RowStats survey{};
    survey.grain_ = INFINITY;
    return survey;
  }

  TRUEVEC_PORTABLE void add(double element, bool for_distances) {
    if (for_distances) squares_.add_product(element, element);
    plain_ += element * element;
    const double magnitude = std::fabs(element);
    const auto bits = bit_cast<std::uint64_t>(magnitude);
    const double lowest = magnitude - (bits << 12 != 0 ? bit_cast<double>(bits & (bits - 1)) : 0);
    greatest_ = magnitude > greatest_ ? magnitude : greatest_;
    grain_ = lowest > 0 && lowest < grain_ ? lowest : grain_;
  }

  TRUEVEC_PORTABLE void merge(const RowStats& other) {
    squares_.merge(other.squares_);
    plain_ += other.plain_;
    greatest_ = other.greatest_ > greatest_ ? other.greatest_ : greatest_;
    grain_ = other.grain_ < grain_ ? other.grain_ : grain_;
  }

  /// The plain sum of at most 2^24 squares errs by 2^-29 of itself.
  [[nodiscard]] TRUEVEC_PORTABLE LineFacts facts() const {
    const bool tame = greatest_ == 0 || (greatest_ > 0x1p-300 && greatest_ < 0x1p300);
    const auto power =
        bit_cast<double>(bit_cast<std::uint64_t>(greatest_) & Format<double>::infinity);
    return {squares_, std::sqrt(plain_) * (1 + 0x1p-28), tame ? 2 * power : INFINITY, grain_};
  }

 private:
  Estimate squares_;
  double plain_;
  double greatest_;
  double grain_;
};

/// What is left of an operand after `cuts` slices are taken off its top, or else the last of those.
struct Piece {
  int cuts;
  bool is_slice;
};

/// Cuts each factor into slices of `bits` places below its line's top. Level l sums l + 1 products
/// of pieces. All but the last are exact, and the last takes all that remains.
class Slicing {
 public:
  /// Sums run through at most `chunk` terms before they are added to that of their level. The
  /// chunks may be dealt evenly to `parts`, whose sums are then added up.
  TRUEVEC_PORTABLE Slicing(int level_count, std::int64_t terms, int chunk, double bound_scale,
                           int parts = 1)
      : levels(level_count), bits_(26) {
    // An exact level has at most (levels - 1) terms products, each at most 2^(2 bits) of its unit.
    while ((levels - 1) * terms > std::int64_t{1} << (53 - 2 * bits_)) --bits_;
    greatest_ = static_cast<double>(levels * terms) * power_of_two(-(levels - 1) * bits_);
    // No term meets more roundings than this. Four more cover the second order, the rounding of
    // the bound itself, and any underflow.
    const std::int64_t depth = (terms < chunk ? terms : chunk) +
                               levels * divide_up(terms, std::int64_t{chunk} * parts) + parts - 1;
    error_ = static_cast<double>(depth + 4) * 0x1p-53 * bound_scale;
  }

  /// One level is enough for most `float` results of exact products, and three for a `double`.
  TRUEVEC_PORTABLE static int first_levels(Type type, const Epilogue& epilogue) {
    return type == Type::f64 || epilogue.is_fine() ? 3 : 1;
  }

  /// The levels to try next on a tile of so many outputs, or 0 to leave those in doubt to wide
  /// sums. One of those costs about 256 times what a product of pieces does for one output.
  [[nodiscard]] TRUEVEC_PORTABLE int next_levels(int doubts, int outputs) const {
    const int next = levels == 1 ? 3 : levels == 3 ? 6 : 0;
    return 256 * doubts > next * (next + 1) / 2 * outputs ? next : 0;
  }

  /// Of x (`side` 0) or y, in product `number` of a level.
  [[nodiscard]] TRUEVEC_PORTABLE Piece piece(int level, int number, int side) const {
    const int before = side == 0 ? number : level - number;
    const bool is_slice = level < levels - 1 || (side == 0 && number < level);
    return {before + (is_slice ? 1 : 0), is_slice};
  }

  /// Step `step` of a piece's cuts, from 1. Adding the pivot rounds to the slice's last place.
  [[nodiscard]] TRUEVEC_PORTABLE double cut(double rest, double top, Piece piece, int step) const {
    const double pivot = 1.5 * power_of_two(52 - step * bits_) * top;
    const double slice = (rest + pivot) - pivot;
    return piece.is_slice && step == piece.cuts ? slice : rest - slice;
  }

  /// The most by which the last level errs. `most` bounds the sum of its terms' magnitudes. They
  /// are all multiples of the product of the grains, so below 2^53 of that nothing is rounded.
  [[nodiscard]] TRUEVEC_PORTABLE double slack(const LineFacts& a, const LineFacts& b) const {
    const double most = levels == 1 ? a.norm * b.norm : greatest_ * a.top * b.top;
    return most < 0x1p53 * a.grain * b.grain ? 0 : error_ * most;
  }

  int levels;

 private:
  int bits_;
  double greatest_;
  double error_;
};

/// Rounds a sum of one level to a `float` with no directed arithmetic; false if that cannot tell.
/// `old` is the bias. Each margin is at least twice the roundings here, u of each magnitude for
/// each.
TRUEVEC_PORTABLE bool settle_quickly(const Epilogue& epilogue, const LineFacts& a,
                                     const LineFacts& b, double sum, double slack, double old,
                                     float& result) {
  double middle = sum + old;
  double reach = slack + 0x1p-51 * std::fabs(middle);
  if (epilogue.fold != Fold::products) {
    const double squares =
        (a.squares.head + a.squares.tail.lower) + (b.squares.head + b.squares.tail.lower);
    middle = squares - 2 * sum;
    reach = 2 * slack + 0x1p-48 * squares;
  }
  const bool root = epilogue.takes_root();
  result = static_cast<float>(root ? std::sqrt(middle - reach) : middle - reach);
  const auto other = static_cast<float>(root ? std::sqrt(middle + reach) : middle + reach);
  return result == other && bit_cast<std::uint32_t>(result) == bit_cast<std::uint32_t>(other) &&
         is_finite(middle);
}

/// Writes element `at` of `out`, unless the sum of all levels leaves it in doubt.
TRUEVEC_PORTABLE bool settle(const Epilogue& epilogue, const Slicing& slicing, const LineFacts& a,
                             const LineFacts& b, Estimate sum, void* out, std::int64_t at) {
  const bool products = epilogue.fold == Fold::products;
  if (epilogue.onto) sum.add(epilogue.load_real(out, at));
  std::uint64_t bits = 0;
  if (std::isnan(a.norm + b.norm)) {
    bits = epilogue.nan();
  } else if (products && slicing.levels == 1 && !is_finite(sum.head)) {
    // These terms are too small to overflow the head, which is their plain sum.
    bits = epilogue.non_finite(sum.head);
  } else {
    const double slack = slicing.slack(a, b);
    sum.tail.add({-slack, slack});
    if (!products) {
      const Estimate cross{-2 * sum.head, {-2 * sum.tail.upper, -2 * sum.tail.lower}};
      sum = a.squares;
      sum.merge(b.squares);
      sum.merge(cross);
      sum = sum.normalised();
    }
    if (!epilogue.round(sum, bits)) return false;
  }
  epilogue.store(out, at, bits);
  return true;
}

}  // namespace truevec::detail
