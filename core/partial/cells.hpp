#pragma once

// The inside of a RawPartial, for the files of this folder.

#include <cmath>

#include "core/exact/two_words.hpp"
#include "core/ops/reducers.hpp"
#include "core/partial/long_sum.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {

/// Whether the cells are those of cell.hpp. Any other is a GroupExtreme.
constexpr bool keeps_exact_sums(Op op) { return !facts(op).is_extreme(); }

/// The most terms of a group, as ExactGroup allows.
inline constexpr std::int64_t most_terms = std::int64_t{1} << 62;

/// The places at which a digit is a normal double.
constexpr bool has_plain_digits(const Record& record) {
  return record.place >= -31 && record.end() <= 31;
}

/// The record to within its slack. Five digits hold more bits than two doubles do.
inline TwoWords approximate(const Record& record) {
  if (!has_plain_digits(record)) return {0, 0, INFINITY};
  const auto unit = [](int place) {
    return bit_cast<double>(std::int64_t{1023 + 32 * place} << 52);
  };
  const int last = std::max(record.place, record.end() - 5);
  TwoWords number{0, 0, last > record.place ? unit(last) : 0};
  for (int place = record.end() - 1; place >= last; --place) {
    number.add((record.negative ? -unit(place) : unit(place)) *
               record.digits[place - record.place]);
  }
  return number;
}

/// The state of an Accumulator that holds `special` if that is not finite, and else the record.
inline AnyAccumulation as_accumulation(Type type, double special, const Record& record) {
  const auto [first_place, digits] = wide_layout(type);
  AnyAccumulation words{};
  record.add_to(words.data(), first_place);
  if (!is_finite(special))
    words[digits + WideSum<float>::flag_for(special) - WideSum<float>::digits] = 1;
  return words;
}

class Cells {
 public:
  static std::span<std::int64_t> of(RawPartial& partial) { return partial.cells_; }
  static std::span<const std::int64_t> of(const RawPartial& partial) { return partial.cells_; }

  static Record record(const RawPartial& partial, KeptSum sum) {
    return Record::at(&partial.records_[sum.offset()]);
  }

  static TwoWords bounds(const RawPartial& partial, KeptSum sum) {
    // Adding zero turns -0 into +0.
    return sum.has_record() ? approximate(record(partial, sum))
                            : TwoWords{sum.high + 0, sum.low, 0};
  }

  /// For a finite sum.
  static void add(LongSum& total, const RawPartial& partial, KeptSum sum) {
    if (sum.has_record()) return total.add(record(partial, sum));
    add_value(total, sum.high);
    add_value(total, sum.low);
  }

  /// The digits of a finite sum, valid until `scratch` is used again.
  static Record digits(const RawPartial& partial, KeptSum sum, LongSum& scratch) {
    if (sum.has_record()) return record(partial, sum);
    add(scratch, partial, sum);
    return scratch.take();
  }

  /// Two doubles if they can hold the number, and else a new record. The caller sets the
  /// floating-point mode.
  static KeptSum keep(RawPartial& partial, const Record& number) {
    if (const TwoWords pair = approximate(number); pair.is_exact()) return {pair.high, pair.low};
    std::vector<std::uint32_t>& records = partial.records_;
    const auto offset = static_cast<std::int64_t>(records.size());
    records.push_back(bit_cast<std::uint32_t>(
        RecordHead{static_cast<std::int16_t>(number.place),
                   static_cast<std::uint8_t>(number.digits.size()), number.negative}));
    records.insert(records.end(), number.digits.begin(), number.digits.end());
    return KeptSum::at_record(offset);
  }
};

/// Calls `step(cell, sum)` for each exact sum of a partial.
void for_each_sum(auto& partial, const auto& step) {
  const Fold fold = facts(partial.op()).fold;
  const auto cells = Cells::of(partial);
  for (std::size_t at = 0; at < cells.size(); at += cell_words(fold)) {
    for (int sum = 0; sum < sums_of(fold); ++sum) step(&cells[at], sum);
  }
}

/// Calls `step(state, at)` for each group of a partial without exact sums, with a copy of the state
/// that lies at word `at`.
void for_each_state(const RawPartial& partial, const auto& step) {
  visit_type(partial.type(), [&]<class T>(T) {
    GroupExtreme<T> state{};
    const auto cells = Cells::of(partial);
    for (std::size_t at = 0; at < cells.size(); at += sizeof state / sizeof(std::int64_t)) {
      std::memcpy(&state, &cells[at], sizeof state);
      step(state, at);
    }
  });
}

}  // namespace truevec::detail
