#include "io/comparison.hpp"

#include <cmath>
#include <utility>

#include "io/error.hpp"
#include "io/number.hpp"

namespace truevec::io {
namespace {

/// A long double holds every element type exactly, 64-bit integers included.
long double value_at(Type type, const void* values, std::size_t i) {
  return with_type(type,
                   [&]<class T>(T) -> long double { return static_cast<const T*>(values)[i]; });
}

std::string text_at(Type type, const void* values, std::size_t i) {
  return with_type(type, [&]<class T>(T) { return to_text(static_cast<const T*>(values)[i]); });
}

/// The margin has room for its own rounding, and for that of the written number.
bool agrees(long double actual, Written written) {
  return std::abs(actual - written.value) <=
         written.margin * (1 + 0x1p-30L) + std::abs(written.value) * 0x1p-64L;
}

}  // namespace

std::string Mismatch::describe() const {
  std::string place = indices.empty() ? "0" : "";
  for (const std::size_t index : indices) place += concat(place.empty() ? "" : ", ", index);
  return concat("at index ", place, ": expected ", expected, " but got ", actual);
}

Comparison::Comparison(const Reader& expected, ArrayInfo actual, Tolerance tolerance)
    : expected_(expected),
      actual_(std::move(actual)),
      tolerance_(tolerance),
      shapes_match_(squeezed(actual_.shape) == squeezed(expected.info().shape)) {}

void Comparison::compare(const Box& box, const void* values) {
  if (!shapes_match_) return;
  const std::size_t count = io::count(box.shape);
  const Type expected_type = expected_.info().type;
  piece_.resize(count * size_of(expected_type));
  expected_.read(box, actual_.order, piece_.data());
  const auto mismatch_at = [&](std::size_t i) {
    return Mismatch{indices_of(position_ + i, actual_.shape, actual_.order),
                    text_at(expected_type, piece_.data(), i), text_at(actual_.type, values, i)};
  };

  std::optional<std::size_t> worst;
  for (std::size_t i = 0; i < count; ++i) {
    const long double expected = value_at(expected_type, piece_.data(), i);
    const long double actual = value_at(actual_.type, values, i);
    const long double difference = std::abs(actual - expected);
    const bool is_largest = !std::isnan(largest_) && !(difference <= largest_);
    if (is_largest) largest_ = difference;

    if (tolerance_.as_written && std::isfinite(difference)) {
      const auto rounded = [&]<class T>(T) {
        return std::is_integral_v<T>
                   ? actual
                   : static_cast<long double>(static_cast<T>(static_cast<double>(actual)));
      };
      if (expected_.is_text()
              ? agrees(actual, expected_.written()[position_of(
                                   indices_of(position_ + i, actual_.shape, actual_.order),
                                   actual_.shape, Order::c)])
              : with_type(expected_type, rounded) == expected) {
        continue;
      }
    }
    const bool strict = tolerance_.strict_at_zero && (expected == 0 || actual == 0);
    if (strict ? difference < tolerance_.absolute : difference <= tolerance_.absolute) continue;
    if (++mismatches_ == 1) first_ = mismatch_at(i);
    if (is_largest || mismatches_ == 1) worst = i;
  }
  if (worst) worst_ = mismatch_at(*worst);
  position_ += count;
}

}  // namespace truevec::io
