#pragma once

// What is made of each group's terms, as run-time data, so that it multiplies no kernel.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/exact/estimate.hpp"
#include "core/exact/rounding.hpp"
#include "core/partial/cell.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// Sets to 1 a flag that other threads may be setting too.
// NOLINTNEXTLINE(readability-non-const-parameter): the builtin writes it
TRUEVEC_PORTABLE void raise_flag(int* flag) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
  *flag = 1;
#else
  __atomic_store_n(flag, 1, __ATOMIC_RELAXED);
#endif
}

struct Epilogue {
  Fold fold;
  Finish finish;
  Form form;
  /// Of the results.
  Type type;
  int size;
  bool skip_nan;
  /// What the output holds is one more term.
  bool onto;
  /// For integers: nothing is stored, so that a first run can show whether all would fit.
  bool checks_only;
  double correction;
  /// A result of so few terms is NaN.
  std::int64_t too_few;
  /// For Form::partial.
  Spill spill;
  /// Set to 1 where an integer result does not fit its type.
  int* overflow;

  Epilogue() = default;
  Epilogue(Op op, Type result, const ReduceOptions& options, bool adds_to_output, Form written)
      : fold(facts(op).fold),
        finish(facts(op).finish),
        form(written),
        type(result),
        size(static_cast<int>(size_of(result))),
        skip_nan(options.skip_nan),
        onto(adds_to_output),
        checks_only(false),
        correction(options.correction),
        too_few(facts(op).is_statistic() ? static_cast<std::int64_t>(std::max(correction, 0.0))
                                         : -1),
        spill{},
        overflow(nullptr) {}

  /// The one rule for missing terms and for counts. `count` terms had no NaN operand.
  template <class Count>
  [[nodiscard]] TRUEVEC_PORTABLE bool gives_nan(Count count, bool any_missing) const {
    return (any_missing & !skip_nan) | (count <= static_cast<Count>(too_few));
  }
  [[nodiscard]] TRUEVEC_PORTABLE bool divides() const { return finish >= Finish::mean; }

  /// Whether a group without terms leaves its output alone, as in `index_add`.
  [[nodiscard]] TRUEVEC_PORTABLE bool spares_empty() const { return onto && fold == Fold::values; }
  /// Whether bounds that are themselves doubles are too coarse to settle a result.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_fine() const { return type == Type::f64; }
  [[nodiscard]] TRUEVEC_PORTABLE int digits() const {
    return visit_real(type, [](auto result) { return Format<decltype(result)>::digits; });
  }
  [[nodiscard]] TRUEVEC_PORTABLE bool takes_root() const {
    return finish == Finish::root || finish == Finish::deviation;
  }
  [[nodiscard]] TRUEVEC_PORTABLE bool wants_index() const { return fold >= Fold::least_index; }
  [[nodiscard]] TRUEVEC_PORTABLE bool wants_greatest() const {
    return fold == Fold::greatest || fold == Fold::greatest_index;
  }

  /// Element `at` of `out` takes the low bytes of `bits`.
  TRUEVEC_PORTABLE void store(void* out, std::int64_t at, std::uint64_t bits) const {
    if (size == 4) {
      put<std::uint32_t>(out, at, bits);
    } else if (size == 8) {
      put<std::uint64_t>(out, at, bits);
    } else {
      put<std::uint16_t>(out, at, bits);
    }
  }

  [[nodiscard]] TRUEVEC_PORTABLE double load_real(const void* out, std::int64_t at) const {
    return visit_real(type, [=](auto element) -> double {
      return widen(static_cast<const decltype(element)*>(out)[at]);
    });
  }

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t load_integer(const void* out, std::int64_t at) const {
    return size == 4 ? static_cast<const std::int32_t*>(out)[at]
                     : static_cast<const std::int64_t*>(out)[at];
  }

  /// The bits of an infinity, or of our one NaN.
  [[nodiscard]] TRUEVEC_PORTABLE std::uint64_t non_finite(double value) const {
    return non_finite_bits(type, value);
  }
  [[nodiscard]] TRUEVEC_PORTABLE std::uint64_t nan() const { return non_finite(0); }

  /// Sets the bits of the estimate's value, or its root, exactly rounded; false if in doubt.
  TRUEVEC_PORTABLE bool round(const Estimate& estimate, std::uint64_t& bits) const {
    const Interval bounds =
        is_fine() ? estimate.nearest(takes_root()) : estimate.enclosing(takes_root());
    const bool same = visit_real(type, [&](auto element) {
      using Result = decltype(element);
      bits = bit_cast<Bits<Result>>(static_cast<Result>(bounds.lower));
      return bits == bit_cast<Bits<Result>>(static_cast<Result>(bounds.upper));
    });
    return same && is_finite(bounds.lower) && is_finite(bounds.upper);
  }

  TRUEVEC_PORTABLE void report_overflow() const { raise_flag(overflow); }

  /// For Form::partial: the cell of element `at`, whose count it sets.
  TRUEVEC_PORTABLE std::int64_t* open_cell(void* out, std::int64_t at, std::int64_t count) const {
    std::int64_t* cell = static_cast<std::int64_t*>(out) + at * cell_words(fold);
    cell[0] = count;
    return cell;
  }

 private:
  template <class Word>
  TRUEVEC_PORTABLE static void put(void* out, std::int64_t at, std::uint64_t bits) {
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
    static_cast<Word*>(out)[at] = static_cast<Word>(bits);
#else
    // The elements have another type, which a host compiler takes seriously.
    const auto word = static_cast<Word>(bits);
    std::memcpy(static_cast<Word*>(out) + at, &word, sizeof word);
#endif
  }
};

}  // namespace truevec::detail
