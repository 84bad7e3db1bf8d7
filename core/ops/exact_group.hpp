#pragma once

// The second pass over a group that its bounds left in doubt. It is rare, so one compiled copy
// serves every formula and element type.

#include "core/exact/limbs.hpp"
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
/// every 2^28 terms. A paired formula needs `Room` for `most_sums`.
template <class Range, int Room = 2>
struct ExactGroup {
  using Wide = WideSum<Range>;

  /// Of the terms that were not skipped.
  std::int64_t count;
  /// Until a merge, its flags count the terms that are not finite. So subtracting the words of some
  /// terms leaves those of the others.
  Wide sum;
  Wide others[Room - 1];

  TRUEVEC_PORTABLE Wide& wide(int number) { return number == 0 ? sum : others[number - 1]; }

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
    const bool paired = Room > 2 && is_paired(epilogue.fold);
    const bool finite = is_finite(a) && is_finite(y);
    TRUEVEC_NO_UNROLL
    for (int number = 0; number < sums_of(epilogue.fold); ++number) {
      const Parts parts = visit_formula(epilogue.fold, Expand{a, y, number});
      if (!finite && number == 0) {
        ++sum.word[Wide::flag_for(paired && !is_finite(y) ? 0 : parts.term)];
        if (epilogue.fold == Fold::weighted && is_finite(y)) continue;
        return;
      }
      add_parts(wide(number), parts, x);
    }
  }

  TRUEVEC_PORTABLE void carry(Fold fold) {
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < sums_of(fold); ++i) wide(i).carry();
  }

  TRUEVEC_PORTABLE void merge(const ExactGroup& other, Fold fold) {
    count += other.count;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < sums_of(fold); ++i) wide(i).merge(i == 0 ? other.sum : other.others[i - 1]);
  }

  /// Writes element `at` of `out`, and leaves the sums spent. It must not be one to spare.
  TRUEVEC_PORTABLE void finish(const Epilogue& epilogue, void* out, std::int64_t at) {
    if (epilogue.onto) {
      const double old = epilogue.load_real(out, at);
      is_finite(old) ? add_value(sum, old) : sum.add_non_finite(old);
    }
    if (epilogue.form == Form::rounded) return epilogue.store(out, at, round(epilogue));
    carry(epilogue.fold);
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
      if (place.has_record()) keep(wide(i), place, epilogue.spill).store(cell, i);
    }
  }

  /// For moments or comoments: whether some `count` numbers could have these finite sums, which are
  /// then spent.
  TRUEVEC_PORTABLE bool is_possible(Fold fold) {
    const Signs signs = centre(fold);
    for (int i = 1; i < sums_of(fold); i += 2) {
      if (signs.of(i) || (count < 2 && wide(i).highest() >= 0)) return false;
    }
    if constexpr (Room > 2) {
      if (fold != Fold::comoments || wide(4).highest() < 0) return true;
      if (wide(1).highest() < 0 || wide(3).highest() < 0) return false;
      const Leading square = quotient(false);
      return square.exponent < -127 ||
             (square.exponent == -127 && square.bits << 1 == 0 && !square.inexact);
    }
    return true;
  }

 private:
  struct Product {
    double a;
    double b;
    /// 0 for none.
    int factor;
  };

  /// What one element adds to one sum.
  struct Parts {
    /// In plain arithmetic.
    double term;
    bool has_value;
    double value;
    Product product[3];
    int products;
  };

  struct Expand {
    double x;
    double y;
    int number;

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

    template <class F, int Number = 0>
    TRUEVEC_PORTABLE Parts operator()(F formula) const {
      if constexpr (Number + 1 < F::sums && Number + 1 < Room) {
        if (number != Number) return operator()<F, Number + 1>(formula);
      }
      using Terms = typename F::template Sum<Number>;
      Parts parts{};
      parts.term = Terms::term(x, y);
      Terms::expand(x, y, Emit{parts});
      return parts;
    }
  };

  TRUEVEC_PORTABLE static void add_parts(Wide& to, const Parts& parts, Split x) {
    if (parts.has_value) {
      add_value(to, parts.value);
      add_value(to, x.error);
    }
    // One loop takes them all, to keep the code short. A 64-bit integer a + e comes here only for
    // its statistics, and its square has two more products.
    Product next[] = {parts.product[0], parts.product[1], parts.product[2]};
    if (x.error != 0 && next[0].factor != 0) {
      next[1] = {x.rounded, x.error, 2};
      next[2] = {x.error, x.error, 1};
    }
    TRUEVEC_NO_UNROLL
    for (; next[0].factor != 0; next[0] = next[1], next[1] = next[2], next[2] = {})
      add_product<Range>(to, next[0].a, next[0].b, next[0].factor);
  }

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

  /// Which sums were negative.
  struct Signs {
    unsigned bits;
    [[nodiscard]] TRUEVEC_PORTABLE bool of(int number) const { return (bits >> number & 1) != 0; }
  };

  TRUEVEC_PORTABLE std::uint64_t round(const Epilogue& epilogue) {
    const Fold fold = epilogue.fold;
    const bool spread = fold == Fold::moments || fold == Fold::comoments;
    const double special = sum.non_finite_sum();
    if (epilogue.gives_nan(count, false)) return epilogue.nan();
    if (!is_finite(special) && fold != Fold::weighted)
      return epilogue.non_finite(spread ? 0 : special);
    const Signs signs = centre(fold);
    const int last = sums_of(fold) - 1;
    if constexpr (Room > 2) {
      const bool weighted = fold == Fold::weighted;
      if (weighted || epilogue.finish == Finish::correlation) {
        const bool negative = weighted ? signs.of(0) != signs.of(1) : signs.of(last);
        if (wide(1).highest() < 0 || (!weighted && wide(3).highest() < 0)) return epilogue.nan();
        if (!is_finite(special)) return epilogue.non_finite(signs.of(1) ? -special : special);
        if (wide(weighted ? 0 : last).highest() < 0) return 0;
        const Leading number = quotient(weighted);
        return nearest_bits(epilogue.type, weighted ? number : square_root(number), negative);
      }
    }
    return wide(last).round_magnitude(epilogue.type, signs.of(last), epilogue.takes_root(),
                                      Divide{count, epilogue.correction,
                                             spread               ? 2
                                             : epilogue.divides() ? 1
                                                                  : 0});
  }

  /// Makes every sum its magnitude. Those of squares and products in moments or comoments become
  /// `count` times what the deviations from the means would give.
  TRUEVEC_PORTABLE Signs centre(Fold fold) {
    Signs signs{0};
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < sums_of(fold); ++i) {
      bool negative = wide(i).take_sign();
      const bool cross = i == most_sums - 1;
      if (fold != Fold::weighted && (i % 2 == 1 || cross)) {
        const int a = cross ? 0 : i - 1;
        const int b = cross ? 2 : i - 1;
        const bool opposite = (signs.of(a) != signs.of(b)) != negative;
        negative = negative != scale_deviations(wide(i), wide(a), wide(b), opposite ? 1 : -1);
      }
      signs.bits |= (negative ? 1U : 0U) << i;
    }
    return signs;
  }

  /// Turns `products` into the magnitude of count * products + sign * a * b, and returns whether
  /// that is negative. With up to 2^62 terms both products are below 2^(2 max_exponent + 126),
  /// which fits once the three words of the flags, now zero, serve as digits. No bit of either lies
  /// below the least product of two elements.
  TRUEVEC_PORTABLE bool scale_deviations(Wide& products, const Wide& a, const Wide& b,
                                         int sign) const {
    std::int64_t* word = products.word;
    Uint128 product = 0;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < Wide::size; ++i, product >>= 32) {
      product += Uint128{static_cast<std::uint32_t>(word[i])} * static_cast<std::uint64_t>(count);
      word[i] = static_cast<std::uint32_t>(product);
    }
    const int top = b.highest();
    int bottom = 0;
    while (bottom < top && b.word[bottom] == 0) ++bottom;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < Wide::digits; ++i) {
      TRUEVEC_NO_UNROLL
      for (int j = bottom; j <= top && a.word[i] != 0; ++j) {
        const std::uint64_t both = std::uint64_t{static_cast<std::uint32_t>(a.word[i])} *
                                   static_cast<std::uint32_t>(b.word[j]);
        word[i + j + Wide::first_place] += sign * static_cast<std::int64_t>(both & 0xffffffff);
        word[i + j + Wide::first_place + 1] += sign * static_cast<std::int64_t>(both >> 32);
      }
    }
    // What is negative has a last carry of -1, and goes round again with its words negated.
    TRUEVEC_NO_UNROLL
    for (bool negative = false;; negative = true) {
      std::int64_t carried = 0;
      TRUEVEC_UNROLL_PARTLY
      for (int i = 0; i < Wide::size; ++i, carried >>= 32) {
        carried += negative ? -word[i] : word[i];
        word[i] = carried & 0xffffffff;
      }
      if (negative || carried >= 0) return negative;
    }
  }

  /// After `centre`: the weighted mean, or the square of the correlation, of sums that are not
  /// zero. A centred sum has at most `Wide::size - 2` digits, so a product of two and one more limb
  /// fit the words of a spent sum.
  TRUEVEC_PORTABLE Leading quotient(bool weighted) {
    const auto limbs = [&](int number) {
      return Limbs(wide(number).word, wide(number).highest(), Wide::first_place);
    };
    Limbs above = limbs(weighted ? 0 : 4);
    Limbs below = limbs(1);
    if (!weighted) {
      above = Limbs(above, above, wide(0).word);
      below = Limbs(below, limbs(3), wide(2).word);
    }
    return above.over(below);
  }
};

/// For every formula.
template <class Range>
using AnyExactGroup = ExactGroup<Range, most_sums>;

}  // namespace truevec::detail
