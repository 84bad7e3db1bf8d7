#include "tests/support/group_oracle.hpp"

#include <bit>

#include "tests/support/big_numbers.hpp"

namespace test {
namespace {

using Columns = GroupTruth::Columns;

/// A finite element: `magnitude` times 2^`exponent`, with a sign.
struct Factor {
  bool negative;
  Bits magnitude;
  int exponent;
};

constexpr Factor one{false, 1, 0};

Factor factor(Type type, Bits bits) {
  const Format& f = format(type);
  if (f.is_real()) {
    const Parts parts(f, bits);
    return {parts.negative, parts.significand, f.lowest + static_cast<int>(parts.shift)};
  }
  const std::int64_t value = decode_integer(type, bits);
  return {value < 0, value < 0 ? -static_cast<Bits>(value) : static_cast<Bits>(value), 0};
}

void add_word(Columns& sum, bool negative, Bits word, int exponent) {
  if (word == 0) return;
  const int place = exponent - Columns::least;
  const __int128 term = static_cast<__int128>(word) << place % 32;
  sum.column[place / 32] += negative ? -term : term;
  sum.first = std::min(sum.first, place / 32);
  sum.last = std::max(sum.last, place / 32);
}

void add_product(Columns& sum, const Factor& a, const Factor& b) {
  const Wide product = Wide{a.magnitude} * b.magnitude;
  const int exponent = a.exponent + b.exponent;
  add_word(sum, a.negative != b.negative, static_cast<Bits>(product), exponent);
  add_word(sum, a.negative != b.negative, static_cast<Bits>(product >> 64), exponent + 64);
}

void empty(Columns& sum) {
  for (; sum.first <= sum.last; --sum.last) sum.column[sum.last] = 0;
  sum.first = Columns::count;
  sum.last = -1;
}

/// `value` times 2^`exponent`, which is even.
struct Number {
  Integer value;
  int exponent = 0;
};

Number total(const Columns& sum) {
  Number number;
  int reached = sum.last;
  for (int c = sum.last; c >= sum.first; --c) {
    if (sum.column[c] == 0) continue;
    number.value *= Integer(1) << 32 * (reached - c);
    number.value += sum.column[c];
    reached = c;
  }
  number.exponent = number.value == 0 ? 0 : Columns::least + 32 * reached;
  return number;
}

Integer whole(const Number& number) {
  const Integer scale = Integer(1) << std::abs(number.exponent);
  return number.exponent < 0 ? Integer(number.value / scale) : Integer(number.value * scale);
}

Number minus(const Number& a, const Number& b) {
  const int exponent = std::min(a.exponent, b.exponent);
  const auto aligned = [&](const Number& n) {
    return n.value * (Integer(1) << (n.exponent - exponent));
  };
  return {aligned(a) - aligned(b), exponent};
}

Number times(const Number& a, const Number& b) {
  return {a.value * b.value, a.exponent + b.exponent};
}

Number exactly(double value) {
  const Factor parts = factor(Type::f64, std::bit_cast<Bits>(value));
  if (parts.magnitude == 0) return {};
  const Integer magnitude = parts.magnitude << (parts.exponent & 1);
  return {parts.negative ? -magnitude : magnitude, parts.exponent & ~1};
}

/// |a| / b to 130 bits or more, with a last bit that is set if others were dropped. It lies between
/// the same rounding boundaries as the true quotient, and so do their roots.
Number quotient(const Number& a, const Number& b) {
  if (a.value == 0) return {};
  const int shift = (132 + static_cast<int>(msb(b.value))) & ~1;
  Integer floor;
  Integer rest;
  divide_qr(abs(a.value) << shift, b.value, floor, rest);
  return {4 * floor + (rest != 0 ? 1 : 0), a.exponent - b.exponent - shift - 2};
}

bool is_of_pairs(Op op) { return op == Op::weighted_mean || op == Op::cov || op == Op::corr; }

bool has_two_inputs(Op op) {
  return is_of_pairs(op) || op == Op::dot || op == Op::squared_distance || op == Op::distance;
}

bool is_extreme(Op op) {
  return op == Op::min || op == Op::max || op == Op::argmin || op == Op::argmax;
}

template <class T>
T term(Op op, T x, T y) {
  if (op == Op::dot) return x * y;
  return has_two_inputs(op) || op == Op::norm ? (x - y) * (x - y) : x;
}

}  // namespace

void GroupTruth::clear() {
  for (Columns* sum : {&sum_, &squares_, &y_sum_, &y_squares_, &products_}) empty(*sum);
  count_ = 0;
  non_finite_ = 0;
  best_index_ = -1;
}

void GroupTruth::add(Bits x, Bits y, std::int64_t index) {
  const Op op = formula_.op;
  const Type type = formula_.type;
  const Format& f = format(type);
  if (!has_two_inputs(op)) y = 0;
  if (formula_.skip_nan && (f.is_nan(x) || f.is_nan(y))) return;
  ++count_;
  if (is_extreme(op)) return add_extreme(x, index);
  if (is_of_pairs(op)) return add_pair(x, y);
  if (f.is_real() && !(f.is_finite(x) && f.is_finite(y))) {
    non_finite_ += term(op, decode(type, x), decode(type, y));
    return;
  }

  const Factor a = factor(type, x);
  const Factor b = factor(type, y);
  switch (op) {
    case Op::var:
    case Op::stddev:
      add_product(squares_, a, a);
      [[fallthrough]];
    case Op::sum:
    case Op::mean:
      return add_product(sum_, a, one);
    case Op::dot:
      return add_product(sum_, a, b);
    case Op::norm:
    case Op::squared_distance:
    case Op::distance:
      add_product(sum_, a, a);
      add_product(sum_, a, {!b.negative, b.magnitude, b.exponent + 1});
      return add_product(sum_, b, b);
    default:
      not_covered("the oracle", name(op));
  }
}

void GroupTruth::add_pair(Bits x, Bits y) {
  const Type type = formula_.type;
  if (!format(type).is_finite(y)) {
    non_finite_ = NAN;
    return;
  }
  const Factor b = factor(type, y);
  add_product(y_sum_, b, one);
  if (!format(type).is_finite(x)) {
    non_finite_ += decode(type, x) * decode(type, y);
    return;
  }
  const Factor a = factor(type, x);
  add_product(products_, a, b);
  add_product(sum_, a, one);
  add_product(squares_, a, a);
  add_product(y_squares_, b, b);
}

void GroupTruth::add_old_value(Bits old) {
  const Type type = formula_.out_type;
  if (!format(type).is_real() || format(type).is_finite(old)) {
    add_product(sum_, factor(type, old), one);
  } else {
    non_finite_ += decode(type, old);
  }
}

void GroupTruth::add_extreme(Bits x, std::int64_t index) {
  const Format& f = format(formula_.type);
  const auto rank = [&](Bits bits) {
    return f.is_real() && (bits & f.sign()) != 0 ? bits ^ f.mask() : bits ^ f.sign();
  };
  const bool least = formula_.op == Op::min || formula_.op == Op::argmin;
  const bool beats = f.is_nan(x) || (least ? rank(x) < rank(best_) : rank(x) > rank(best_));
  if (best_index_ >= 0 && (f.is_nan(best_) || !beats)) return;
  best_ = x;
  best_index_ = index;
}

Bits GroupTruth::extreme() const {
  const Format& f = format(formula_.type);
  if (formula_.op == Op::argmin || formula_.op == Op::argmax) return best_index_;
  if (count_ > 0) return f.is_nan(best_) ? f.quiet_nan() : best_;
  return f.is_real() ? f.quiet_nan() : formula_.op == Op::min ? f.sign() - 1 : f.sign();
}

Bits GroupTruth::spread() const {
  const Format& f = format(formula_.out_type);
  const Number freedom = minus({count_}, exactly(formula_.correction));
  if (count_ == 0 || non_finite_ != 0 || freedom.value <= 0) return f.quiet_nan();
  const auto centred = [&](const Columns& products, const Columns& a, const Columns& b) {
    return minus(times(total(products), {count_}), times(total(a), total(b)));
  };
  const Op op = formula_.op;
  const Number of_x = centred(squares_, sum_, sum_);
  const Number both = is_of_pairs(op) ? centred(products_, sum_, y_sum_) : of_x;
  const Number divisor =
      op == Op::corr ? times(of_x, centred(y_squares_, y_sum_, y_sum_)) : times(freedom, {count_});
  if (divisor.value == 0) return f.quiet_nan();
  const Number result = quotient(op == Op::corr ? times(both, both) : both, divisor);
  const auto round = op == Op::stddev || op == Op::corr ? round_root_to : round_to;
  return (both.value < 0 ? f.sign() : 0) | round(f, result.value, result.exponent);
}

Bits GroupTruth::weighted_mean() const {
  const Format& f = format(formula_.out_type);
  const Number weights = total(y_sum_);
  if (std::isnan(non_finite_) || weights.value == 0) return f.quiet_nan();
  if (non_finite_ != 0) return encode(formula_.out_type, non_finite_ * weights.value.sign());
  const Number products = total(products_);
  const Number mean = quotient(products, {abs(weights.value), weights.exponent});
  const bool negative = products.value.sign() * weights.value.sign() < 0;
  return (negative ? f.sign() : 0) | round_to(f, mean.value, mean.exponent);
}

bool GroupTruth::overflows() const {
  const Format& f = format(formula_.out_type);
  if (is_extreme(formula_.op) || f.is_real()) return false;
  const Integer sum = whole(total(sum_));
  return sum >= f.sign() || sum < -Integer(f.sign());
}

Bits GroupTruth::result() const {
  const Op op = formula_.op;
  const Format& f = format(formula_.out_type);
  if (is_extreme(op)) return extreme();
  if (!f.is_real()) return static_cast<Bits>(Integer(whole(total(sum_)) & f.mask()));
  if (op == Op::weighted_mean) return weighted_mean();
  if (op == Op::var || op == Op::stddev || is_of_pairs(op)) return spread();
  if (std::isnan(non_finite_) || (op == Op::mean && count_ == 0)) return f.quiet_nan();
  if (non_finite_ != 0) return encode(formula_.out_type, non_finite_);

  Number sum = total(sum_);
  if (op == Op::norm || op == Op::distance) return round_root_to(f, sum.value, sum.exponent);
  const Bits sign = sum.value < 0 ? f.sign() : 0;
  if (op == Op::mean) sum = quotient(sum, {count_});
  return sign | round_to(f, abs(sum.value), sum.exponent);
}

}  // namespace test
