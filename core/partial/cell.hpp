#pragma once

// How a partial result keeps its unrounded sums. A group's cell is a count, and then two words for
// each sum. Those are two doubles, whose exact sum it is; or else they point to a record of digits.

#include <cstdint>

#include "core/ops/formulas.hpp"

namespace truevec::detail {

TRUEVEC_PORTABLE constexpr int cell_words(Fold fold) { return 1 + 2 * sums_of(fold); }

struct KeptSum {
  /// A sum that is not finite is here alone.
  double high;
  /// A NaN if there is a record, with its offset for payload.
  double low;

  TRUEVEC_PORTABLE static KeptSum at_record(std::int64_t offset, int room = 0) {
    return {static_cast<double>(room), bit_cast<double>(Format<double>::quiet_nan | offset)};
  }
  TRUEVEC_PORTABLE static KeptSum load(const std::int64_t* cell, int sum) {
    return {bit_cast<double>(cell[1 + 2 * sum]), bit_cast<double>(cell[2 + 2 * sum])};
  }
  TRUEVEC_PORTABLE void store(std::int64_t* cell, int sum) const {
    cell[1 + 2 * sum] = bit_cast<std::int64_t>(high);
    cell[2 + 2 * sum] = bit_cast<std::int64_t>(low);
  }

  [[nodiscard]] TRUEVEC_PORTABLE bool has_record() const { return !is_finite(low); }
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t offset() const {
    return static_cast<std::int64_t>(bit_cast<std::uint64_t>(low) ^ Format<double>::quiet_nan);
  }
  /// How many digits a backend may write there.
  [[nodiscard]] TRUEVEC_PORTABLE int room() const { return static_cast<int>(high); }
};

/// The first word of a record. Then come `length` digits, of which the i-th counts
/// 2^(32 (place + i)), and neither the first nor the last is zero.
struct RecordHead {
  std::int16_t place;
  std::uint8_t length;
  bool negative;
};

/// Where a backend writes records. In a first run, each sum has room for `usual_digits`, and a
/// longer record gets only its head. In a second, only the sums whose cells say where are written.
struct Spill {
  /// Enough for a sum of squares of doubles that span 35 binades.
  static constexpr int usual_digits = 8;

  std::uint32_t* words;
  bool second_run;

  /// Where the first run writes the record of sum `number` of a cell.
  TRUEVEC_PORTABLE static KeptSum usual_place(Fold fold, std::int64_t cell, int number) {
    return KeptSum::at_record((cell * sums_of(fold) + number) * (1 + usual_digits), usual_digits);
  }
};

}  // namespace truevec::detail
