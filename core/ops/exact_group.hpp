#pragma once

// The second pass over a group that its bounds left in doubt. It is rare, so one compiled copy
// serves every formula and element type.

#include "core/exact/long_division.hpp"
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
  return wide ? visitor(double{}) : visitor(float{});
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
  /// For Fold::moments.
  Wide squares;

  /// Always odd, so that neighbours in a GPU's shared memory start in different banks.
  TRUEVEC_PORTABLE static constexpr int words(Fold fold) {
    return 1 + Wide::size * (fold == Fold::moments ? 2 : 1);
  }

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
    const Fold fold = epilogue.fold;
    if (!is_finite(a) || !is_finite(y)) {
      return sum.add_non_finite(fold == Fold::products ? a * y
                                : fold == Fold::squares || fold == Fold::squared_differences
                                    ? (a - y) * (a - y)
                                    : a);
    }
    if (fold == Fold::values || fold == Fold::moments) {
      add_value(sum, a);
      add_value(sum, x.error);
      if (fold == Fold::values) return;
    }
    // The other terms are a b, (a - b)^2 or (a + b)^2.
    const double b = fold == Fold::moments ? x.error : y;
    Wide& target = fold == Fold::moments ? squares : sum;
    const int products = fold == Fold::products || b == 0 ? 1 : 3;
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < products; ++i) {
      add_product<Range>(target, i < 2 ? a : b, i > 0 || fold == Fold::products ? b : a,
                         i != 1                  ? 1
                         : fold == Fold::moments ? 2
                                                 : -2);
    }
  }

  TRUEVEC_PORTABLE void carry(Fold fold) {
    sum.carry();
    if (fold == Fold::moments) squares.carry();
  }

  TRUEVEC_PORTABLE void merge(const ExactGroup& other, Fold fold) {
    count += other.count;
    sum.merge(other.sum);
    if (fold == Fold::moments) squares.merge(other.squares);
  }

  /// Writes element `at` of `out`, and leaves the sums spent. It must not be one to spare.
  TRUEVEC_PORTABLE void finish(const Epilogue& epilogue, void* out, std::int64_t at) {
    if (epilogue.onto) add(epilogue, {epilogue.load_real(out, at), 0}, 1);
    carry(epilogue.fold);
    if (epilogue.form == Form::rounded) return epilogue.store(out, at, round(epilogue));

    std::int64_t* cell = static_cast<std::int64_t*>(out) + at * cell_words(epilogue.fold);
    cell[0] = count;
    const int sums = sums_in_cell(epilogue.fold);
    TRUEVEC_NO_UNROLL
    for (int i = 0; i < sums; ++i) {
      const KeptSum place = epilogue.spill.second_run
                                ? KeptSum::load(cell, i)
                                : KeptSum::at_record((at * sums + i) * (1 + Spill::usual_digits),
                                                     Spill::usual_digits);
      if (place.has_record()) keep(i == 0 ? sum : squares, place, epilogue.spill).store(cell, i);
    }
  }

  /// For Fold::moments: whether some `count` numbers have these finite sums, which are then spent.
  TRUEVEC_PORTABLE bool is_possible() {
    carry(Fold::moments);
    if (sum.word[Wide::digits - 1] < 0) sum.carry(-1);
    return scale_deviations() && (count > 1 || highest(squares) < 0);
  }

 private:
  TRUEVEC_PORTABLE static KeptSum keep(Wide& wide, KeptSum place, Spill spill) {
    if (const double special = wide.non_finite_sum(); !is_finite(special)) return {special, 0};
    const bool negative = wide.word[Wide::digits - 1] < 0;
    if (negative) wide.carry(-1);
    const int top = highest(wide);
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

  TRUEVEC_PORTABLE std::uint64_t round(const Epilogue& epilogue) {
    const bool spread = epilogue.fold == Fold::moments;
    const bool divides = spread || epilogue.finish == Finish::mean;
    const bool above = sum.word[Wide::plus_infinity] != 0;
    const bool below = sum.word[Wide::minus_infinity] != 0;
    if (sum.word[Wide::nan] != 0 || (divides && count == 0)) return epilogue.nan();
    if (above || below)
      return spread || above == below ? epilogue.nan() : epilogue.non_finite(above ? 1 : -1);

    // The limits on a correction make it a whole multiple of 2^-63, and less than 2^117 of them.
    const Unpacked correction(epilogue.correction);
    const Uint128 scaled_count = Uint128{static_cast<std::uint64_t>(count)} << 63;
    const Uint128 less = correction.significand == 0
                             ? 0
                             : Uint128{correction.significand} << (correction.exponent + 63);
    if (spread && !correction.negative && less >= scaled_count) return epilogue.nan();

    const bool negative = sum.word[Wide::digits - 1] < 0;
    if (negative) sum.carry(-1);
    if (spread) scale_deviations();
    const Wide& magnitude = spread ? squares : sum;
    const int top = highest(magnitude);
    if (top < 0) return 0;

    Dividend dividend(magnitude.word, top, Wide::first_place);
    TRUEVEC_NO_UNROLL
    for (int step = 0; step < (spread ? 2 : divides ? 1 : 0); ++step) {
      dividend.divide(step == 0             ? scaled_count
                      : correction.negative ? scaled_count + less
                                            : scaled_count - less,
                      -63);
    }
    Leading number = dividend.leading();
    if (epilogue.takes_root()) number = square_root(number);
    return nearest_bits(epilogue.type, number, negative && !spread);
  }

  /// The last word that is not zero, or -1.
  TRUEVEC_PORTABLE static int highest(const Wide& wide) {
    int top = -1;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < Wide::size; ++i) top = wide.word[i] != 0 ? i : top;
    return top;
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
    const int top = highest(sum);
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
