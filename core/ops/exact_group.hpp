#pragma once

// The second pass over a group that its bounds left in doubt. It is rare, so one compiled copy
// serves every formula and element type.

#include "core/ops/reducers.hpp"

namespace truevec::detail {

/// An element of any type, exactly: only a 64-bit integer has a second part.
TRUEVEC_PORTABLE Split load_any(Type type, const void* data, std::int64_t at) {
  if (type == Type::i64) return as_doubles(static_cast<const std::int64_t*>(data)[at]);
  if (type == Type::i32)
    return {static_cast<double>(static_cast<const std::int32_t*>(data)[at]), 0};
  return {visit_real(type,
                     [=](auto element) -> double {
                       return widen(static_cast<const decltype(element)*>(data)[at]);
                     }),
          0};
}

/// Returns `visitor(Range{})` for the range that an exact sum of such terms needs.
auto visit_range(Type type, const Epilogue& epilogue, const auto& visitor) {
  const bool wide = facts(type).sum != Type::f32 || (epilogue.onto && epilogue.type == Type::f64);
  return visit_range(wide ? Type::f64 : Type::f32, visitor);
}

/// The unrounded sums of a group's terms, in the range of `Range`, which is `float` or `double`. It
/// touches only its first `words(fold)` words, which start as zeros. Call `carry` at least once in
/// every 2^28 terms.
template <class Range>
struct ExactGroup {
  using Wide = WideSum<Range>;

  /// Of the terms that were not skipped.
  std::int64_t count;
  Wide sum;
  /// For a formula of two sums.
  Wide squares;

  /// Always odd, so that neighbours in a GPU's shared memory start in different banks.
  TRUEVEC_PORTABLE static constexpr int words(Fold fold) { return 1 + Wide::size * sums_of(fold); }

  TRUEVEC_PORTABLE std::int64_t* data() { return reinterpret_cast<std::int64_t*>(this); }

  TRUEVEC_PORTABLE void clear(Fold fold) {
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < words(fold); ++i) data()[i] = 0;
  }

  /// `y` is 0 for a formula with one input.
  TRUEVEC_PORTABLE void add(const Epilogue& epilogue, Split x, double y) {
    const double a = x.rounded;
    if (epilogue.skip_nan && (a != a || y != y)) return;
    ++count;
    const Parts parts = visit_formula(epilogue.fold, Expand{a, y});
    if (!is_finite(a) || !is_finite(y)) return sum.add_non_finite(parts.term);
    if (parts.has_value) {
      add_value(sum, parts.value);
      add_value(sum, x.error);
    }
    // One loop takes them all, to keep the code short. A 64-bit integer a + e comes here only for
    // its statistics, and its square has two more products.
    Product next[] = {parts.product[0], parts.product[1], parts.product[2]};
    if (x.error != 0 && next[0].factor != 0) {
      next[1] = {a, x.error, 2};
      next[2] = {x.error, x.error, 1};
    }
    TRUEVEC_NO_UNROLL
    for (; next[0].factor != 0; next[0] = next[1], next[1] = next[2], next[2] = {}) {
      add_product<Range>(sums_of(epilogue.fold) > 1 ? squares : sum, next[0].a, next[0].b,
                         next[0].factor);
    }
  }

  TRUEVEC_PORTABLE void carry(Fold fold) {
    sum.carry();
    if (sums_of(fold) > 1) squares.carry();
  }

  TRUEVEC_PORTABLE void merge(const ExactGroup& other, Fold fold) {
    count += other.count;
    sum.merge(other.sum);
    if (sums_of(fold) > 1) squares.merge(other.squares);
  }

  /// Writes element `at` of `out`, and leaves the sums spent. It must not be one to spare.
  TRUEVEC_PORTABLE void finish(const Epilogue& epilogue, void* out, std::int64_t at) {
    if (epilogue.onto) {
      const double old = epilogue.load_real(out, at);
      is_finite(old) ? add_value(sum, old) : sum.add_non_finite(old);
    }
    carry(epilogue.fold);
    if (epilogue.form == Form::rounded) return epilogue.store(out, at, round(epilogue));
    if (epilogue.form == Form::wide) {
      TRUEVEC_NO_UNROLL
      for (int i = 0; i < Wide::size; ++i)
        static_cast<std::int64_t*>(out)[i] = i < Wide::digits || sum.word[i] == 0 ? sum.word[i] : 1;
      return;
    }
    std::int64_t* cell = epilogue.open_cell(out, at, count);
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < sums_of(epilogue.fold); ++i) {
      const KeptSum place = epilogue.spill.second_run ? KeptSum::load(cell, i)
                                                      : Spill::usual_place(epilogue.fold, at, i);
      if (place.has_record()) keep(i == 0 ? sum : squares, place, epilogue.spill).store(cell, i);
    }
  }

  /// For Fold::moments: whether some `count` numbers have these finite sums, which are then spent.
  TRUEVEC_PORTABLE bool is_possible() {
    sum.take_sign();
    squares.carry();
    return scale_deviations() && (count > 1 || squares.highest() < 0);
  }

 private:
  struct Product {
    double a;
    double b;
    /// 0 for none.
    int factor;
  };

  /// What one element adds. The value goes to the first sum, and the products to the last.
  struct Parts {
    /// Of the first sum, in plain arithmetic.
    double term;
    bool has_value;
    double value;
    Product product[3];
    int products;
  };

  struct Expand {
    double x;
    double y;

    struct Emit {
      Parts& parts;
      TRUEVEC_PORTABLE void operator()(double value) const {
        parts.has_value = true;
        parts.value = value;
      }
      TRUEVEC_PORTABLE void operator()(double a, double b, int factor) const {
        parts.product[parts.products++] = {a, b, factor};
      }
    };

    template <class F>
    TRUEVEC_PORTABLE Parts operator()(F /*formula*/) const {
      using First = typename F::template Sum<0>;
      Parts parts{};
      parts.term = First::term(x, y);
      First::expand(x, y, Emit{parts});
      if constexpr (F::sums > 1) {
        using Second = typename F::template Sum<1>;
        static_assert(F::sums == 2 && First::degree == 1 && Second::degree == 2);
        Second::expand(x, y, Emit{parts});
      }
      return parts;
    }
  };

  TRUEVEC_PORTABLE static KeptSum keep(Wide& wide, KeptSum place, Spill spill) {
    if (const double special = wide.non_finite_sum(); !is_finite(special)) return {special, 0};
    const bool negative = wide.take_sign();
    const int top = wide.highest();
    if (top < 0) return {};
    int bottom = 0;
    while (wide.word[bottom] == 0) ++bottom;

    const RecordHead head{static_cast<std::int16_t>(Wide::first_place + bottom),
                          static_cast<std::uint8_t>(top + 1 - bottom), negative};
    std::uint32_t* record = spill.words + place.offset();
    record[0] = bit_cast<std::uint32_t>(head);
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < head.length && i < place.room(); ++i)
      record[1 + i] = static_cast<std::uint32_t>(wide.word[bottom + i]);
    return place;
  }

  /// By the count, and for a variance by the count less the correction too. The limits on that make
  /// it a whole multiple of 2^-63, and less than 2^117 of them.
  struct Divide {
    std::int64_t count;
    double correction;
    int times;

    TRUEVEC_PORTABLE void operator()(Dividend& dividend) const {
      const Unpacked parts(correction);
      const Uint128 scaled = Uint128{static_cast<std::uint64_t>(count)} << 63;
      const Uint128 less =
          parts.significand == 0 ? 0 : Uint128{parts.significand} << (parts.exponent + 63);
      TRUEVEC_NO_UNROLL
      for (int step = 0; step < times; ++step)
        dividend.divide(step == 0 ? scaled : parts.negative ? scaled + less : scaled - less, -63);
    }
  };

  TRUEVEC_PORTABLE std::uint64_t round(const Epilogue& epilogue) {
    const bool spread = epilogue.finish >= Finish::variance;
    const double special = sum.non_finite_sum();
    if (epilogue.gives_nan(count, false)) return epilogue.nan();
    if (!is_finite(special)) return epilogue.non_finite(spread ? 0 : special);
    const bool negative = sum.take_sign();
    if (spread) scale_deviations();
    return (spread ? squares : sum)
        .round_magnitude(epilogue.type, negative && !spread, epilogue.takes_root(),
                         Divide{count, epilogue.correction,
                                spread               ? 2
                                : epilogue.divides() ? 1
                                                     : 0});
  }

  /// Turns `squares` into count * squares - sum^2, for a sum that is not negative. With up to 2^62
  /// terms both products are below 2^(2 max_exponent + 126), which fits once the three words of the
  /// flags, now zero, serve as digits. No bit of either lies below the least product of two
  /// elements. False if that is negative, as it is for no numbers.
  TRUEVEC_PORTABLE bool scale_deviations() {
    std::int64_t* word = squares.word;
    Uint128 product = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < Wide::size; ++i, product >>= 32) {
      product += Uint128{static_cast<std::uint32_t>(word[i])} * static_cast<std::uint64_t>(count);
      word[i] = static_cast<std::uint32_t>(product);
    }
    const int top = sum.highest();
    int bottom = 0;
    while (bottom < top && sum.word[bottom] == 0) ++bottom;
    for (int i = bottom; i <= top; ++i) {
      for (int j = i; j <= top && sum.word[i] != 0; ++j) {
        const std::uint64_t both = std::uint64_t{static_cast<std::uint32_t>(sum.word[i])} *
                                   static_cast<std::uint32_t>(sum.word[j]);
        const std::int64_t times = i == j ? 1 : 2;
        word[i + j + Wide::first_place] -= times * static_cast<std::int64_t>(both & 0xffffffff);
        word[i + j + Wide::first_place + 1] -= times * static_cast<std::int64_t>(both >> 32);
      }
    }
    std::int64_t carried = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < Wide::size; ++i, carried >>= 32) {
      carried += word[i];
      word[i] = carried & 0xffffffff;
    }
    return carried >= 0;
  }
};

}  // namespace truevec::detail
