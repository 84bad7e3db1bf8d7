#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/reader.hpp"
#include "io/shape.hpp"

namespace truevec::io {

/// How far a value may be from the expected one. NaN is never close enough, nor is infinity.
struct Tolerance {
  double absolute = 0;
  /// Whether a difference of exactly `absolute` fails when either value is zero.
  bool strict_at_zero = false;
  /// Whether a value also passes if it equals the expected one to the digits, or the type, in which
  /// that was written. The expected file must have been read with `keeps_digits`.
  bool as_written = false;
};

/// The rule of the labs' own checker.
inline constexpr Tolerance lab_tolerance{0.2F, true};

/// A place where a result is too far from what was expected.
struct Mismatch {
  Indices indices;
  /// Each with the fewest digits of its own type.
  std::string expected;
  std::string actual;

  /// "at index 3: expected 1.5 but got 2".
  [[nodiscard]] std::string describe() const;
};

/// Compares a result, as its pieces come, with an expected file of any element type.
class Comparison {
 public:
  /// `expected` must outlive the comparison.
  Comparison(const Reader& expected, ArrayInfo actual, Tolerance tolerance);

  /// The result's next piece, in its order.
  void compare(const Box& box, const void* values);

  /// A row, a column and a vector of one length match. If shapes do not, no values are compared.
  [[nodiscard]] bool shapes_match() const { return shapes_match_; }
  [[nodiscard]] bool passed() const { return shapes_match_ && mismatches_ == 0; }
  [[nodiscard]] std::size_t mismatches() const { return mismatches_; }
  /// NaN if any difference is.
  [[nodiscard]] double largest_difference() const { return static_cast<double>(largest_); }
  [[nodiscard]] const std::optional<Mismatch>& first() const { return first_; }
  [[nodiscard]] const std::optional<Mismatch>& worst() const { return worst_; }

 private:
  const Reader& expected_;
  ArrayInfo actual_;
  Tolerance tolerance_;
  bool shapes_match_;
  std::vector<std::byte> piece_;
  std::size_t position_ = 0;
  std::size_t mismatches_ = 0;
  long double largest_ = 0;
  std::optional<Mismatch> first_;
  std::optional<Mismatch> worst_;
};

}  // namespace truevec::io
