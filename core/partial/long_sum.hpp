#pragma once

// Sums too long for two doubles, on the host.

#include <algorithm>
#include <span>
#include <utility>

#include "core/exact/wide_sum.hpp"
#include "core/partial/cell.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// A finite number whose digit i counts 2^(32 (place + i)).
struct Record {
  int place = 0;
  bool negative = false;
  std::span<const std::uint32_t> digits{};

  static Record at(const std::uint32_t* words) {
    const auto head = bit_cast<RecordHead>(words[0]);
    return {head.place, head.negative, {words + 1, head.length}};
  }

  [[nodiscard]] int end() const { return place + static_cast<int>(digits.size()); }

  /// Of a whole number. Throws if it does not fit.
  [[nodiscard]] std::int64_t as_integer(Type type = Type::i64) const {
    std::uint64_t bits = 0;
    for (int at = std::max(place, 0); at < std::min(end(), 2); ++at)
      bits |= std::uint64_t{digits[at - place]} << 32 * at;
    const auto value = static_cast<std::int64_t>(negative ? -bits : bits);
    if (end() > 2 || (value < 0) != negative ||
        (type == Type::i32 && !std::in_range<std::int32_t>(value)))
      throw overflow_error();
    return value;
  }

  /// Adds it to words, of which the first has this place.
  void add_to(std::int64_t* words, int first_place) const {
    for (std::size_t i = 0; i < digits.size(); ++i) {
      words[place - first_place + static_cast<int>(i)] +=
          (negative ? -1 : 1) * std::int64_t{digits[i]};
    }
  }
};

/// Adds a few numbers, at a cost that follows the places they use and not the whole range.
class LongSum {
 public:
  static constexpr int first_place = WideSum<double>::first_place;
  static constexpr int end_place = first_place + WideSum<double>::digits;

  template <int Count>
  void add(const Digits<Count>& term) {
    add(Record{term.place, term.negative, term.digit});
  }

  void add(const Record& record) {
    if (record.digits.empty()) return;
    cover(record.place, record.end());
    record.add_to(words_, first_place);
  }

  /// Words of either sign, at most 2^62 in magnitude, of which the first has this place.
  void add(std::span<const std::int64_t> words, int place) {
    if (words.empty()) return;
    cover(place, place + static_cast<int>(words.size()));
    for (const std::int64_t word : words) words_[place++ - first_place] += word;
  }

  /// The state of an Accumulator. Returns the sum of its terms that are not finite, or 0.
  double add(Type type, const std::int64_t* state) {
    const WideLayout layout = wide_layout(type);
    add({state, state + layout.digits}, layout.first_place);
    WideSum<float> flags{};
    std::copy_n(state + layout.digits, WideLayout::flags, flags.word + WideSum<float>::digits);
    return flags.non_finite_sum();
  }

  /// Returns the sum, which is valid until the next call of this, and starts again from zero.
  Record take() {
    std::int64_t carried = 0;
    for (int i = begin_; i < end_; ++i) carried = (carried + words_[i]) >> 32;
    const bool negative = carried < 0;

    int length = 0;
    carried = 0;
    for (int i = begin_; i < end_ || carried != 0; ++i, carried >>= 32) {
      carried += negative ? -words_[i] : words_[i];
      words_[i] = 0;
      digits_[length++] = static_cast<std::uint32_t>(carried);
    }
    while (length > 0 && digits_[length - 1] == 0) --length;
    int zeros = 0;
    while (zeros < length && digits_[zeros] == 0) ++zeros;

    const int place = length > 0 ? first_place + begin_ + zeros : 0;
    begin_ = capacity;
    end_ = 0;
    return {place, negative, {digits_ + zeros, digits_ + length}};
  }

 private:
  /// With room for the last carry.
  static constexpr int capacity = end_place - first_place + 1;

  void cover(int place, int end) {
    begin_ = std::min(begin_, place - first_place);
    end_ = std::max(end_, end - first_place);
  }

  int begin_ = capacity;
  int end_ = 0;
  std::int64_t words_[capacity] = {};
  std::uint32_t digits_[capacity] = {};
};

}  // namespace truevec::detail
