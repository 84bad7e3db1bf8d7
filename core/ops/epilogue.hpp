#pragma once

// What is made of each group's terms, as run-time data, so that it multiplies no kernel.

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "core/exact/estimate.hpp"
#include "core/exact/rounding.hpp"
#include "core/partial/cell.hpp"
#include "truevec/grouping.hpp"

namespace truevec::detail {

/// Returns `visitor(T{})` for the real type that `type` stands for. Device code may call it.
template <class Visitor>
TRUEVEC_PORTABLE auto visit_real(Type type, const Visitor& visitor) {
  if (type == Type::f32) return visitor(float{});
  if (type == Type::f64) return visitor(double{});
  if (type == Type::f16) return visitor(float16{});
  return visitor(bfloat16{});
}
static_assert(std::ranges::count(element_types, true, &ElementFacts::real) == 4);

/// The bits of the real of this type that is nearest to a number.
TRUEVEC_PORTABLE std::uint64_t nearest_bits(Type type, Leading magnitude, bool negative) {
  return visit_real(type, [&](auto element) -> std::uint64_t {
    using Result = decltype(element);
    return round_to_nearest<Result>(magnitude) | (negative ? Format<Result>::sign : 0);
  });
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
  double correction;
  /// For Form::partial.
  Spill spill;

  Epilogue() = default;
  Epilogue(Op op, Type result, const ReduceOptions& options, bool adds_to_output, Form written)
      : fold(facts(op).fold),
        finish(facts(op).finish),
        form(written),
        type(result),
        size(static_cast<int>(size_of(result))),
        skip_nan(options.skip_nan),
        onto(adds_to_output),
        correction(options.correction),
        spill{} {}

  /// Whether a group without terms leaves its output alone, as in `index_add`.
  [[nodiscard]] TRUEVEC_PORTABLE bool spares_empty() const { return onto && fold == Fold::values; }
  /// Whether bounds that are themselves doubles are too coarse to settle a result.
  [[nodiscard]] TRUEVEC_PORTABLE bool is_fine() const { return type == Type::f64; }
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
    return visit_real(type, [=](auto element) -> std::uint64_t {
      using F = Format<decltype(element)>;
      return value > 0 ? F::infinity : value < 0 ? F::sign | F::infinity : F::quiet_nan;
    });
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
