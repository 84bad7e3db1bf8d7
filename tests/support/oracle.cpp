#include "tests/support/oracle.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "tests/support/big_numbers.hpp"

namespace test {
namespace {

template <class T>
T apply(Op op, T x, T y, T alpha, T beta) {
  switch (op) {
    case Op::add:
      return x + y;
    case Op::subtract:
      return x - y;
    case Op::multiply:
      return x * y;
    case Op::squared_difference:
      return (x - y) * (x - y);
    case Op::scale:
      return alpha * x;
    case Op::axpby:
      if constexpr (std::is_integral_v<T>) {
        return alpha * x + beta * y;
      } else {
        return std::fma(alpha, x, beta * y);
      }
    default:
      not_covered("the oracle", name(op));
  }
}

template <class T>
std::vector<Bits> map_reals(Op op, const Data& data, Scalars scalars) {
  const auto value = [&](Bits bits) { return static_cast<T>(decode(data.type, bits)); };
  const T alpha = value(scalars.alpha);
  const T beta = value(scalars.beta);
  std::vector<Bits> out(data.size());
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = encode(data.type, apply(op, value(data.x[i]), value(data.y[i]), alpha, beta));
  }
  return out;
}

/// Adds terms up by sign and exponent, so that big integers are needed only at the end.
class Buckets {
 public:
  explicit Buckets(const Format& f) : buckets_(2 * (f.highest - f.lowest) + 64) {}

  void add(const Parts& a) { buckets_[a.shift][a.negative] += a.significand; }

  void add(const Parts& a, const Parts& b) {
    const Wide product = Wide{a.significand} * b.significand;
    buckets_[a.shift + b.shift][a.negative != b.negative] += static_cast<Bits>(product);
    buckets_[a.shift + b.shift + 64][a.negative != b.negative] += product >> 64;
  }

  /// The sum of the positive terms, and the magnitude of the sum of the negative ones.
  [[nodiscard]] std::array<Integer, 2> totals() const {
    std::array<Integer, 2> totals;
    for (std::size_t shift = 0; shift < buckets_.size(); ++shift) {
      for (const int sign : {0, 1}) {
        const Wide bucket = buckets_[shift][sign];
        if (bucket == 0) continue;
        const Integer high = static_cast<Bits>(bucket >> 64);
        totals[sign] += ((high << 64) + static_cast<Bits>(bucket)) << shift;
      }
    }
    return totals;
  }

 private:
  std::vector<std::array<Wide, 2>> buckets_;
};

/// The terms of one reduction.
struct Terms {
  /// Of the finite terms, in units of 2^`exponent`.
  std::array<Integer, 2> totals;
  int exponent;
  /// The IEEE sum of the others; 0 if there are none.
  double non_finite;
};

/// A tree of additions errs by at most its depth times the unit roundoff times the sum of the
/// magnitudes. The depth allows for 4096 threads or more, each adding its share in turn. Forming a
/// term and taking a root round up to four times more, and a product may underflow.
double slack_of(const Format& f, const Terms& terms, std::size_t count, bool root) {
  const Integer magnitudes = terms.totals[0] + terms.totals[1];
  const double size = decode(Type::f64, round_to(format(Type::f64), magnitudes, terms.exponent));
  if (size > std::ldexp(1.0, f.highest)) return std::numeric_limits<double>::infinity();
  if (magnitudes == 0 || terms.non_finite != 0) return 0;
  const auto depth = static_cast<double>(std::min(count, 64 + count / 4096) + 4);
  const double relative = std::ldexp(depth, -f.fraction - 1);
  const double underflow = std::ldexp(static_cast<double>(count), f.lowest);
  return root ? relative * std::sqrt(size) + 2 * std::sqrt(underflow) : relative * size + underflow;
}

Expected finish(Type type, const Terms& terms, std::size_t count, bool root) {
  const Format& f = format(type);
  const Integer total = terms.totals[0] - terms.totals[1];
  const Bits bits = std::isnan(terms.non_finite) ? f.quiet_nan()
                    : terms.non_finite != 0      ? encode(type, terms.non_finite)
                    : root                       ? round_root_to(f, total, terms.exponent)
                           : round_to(f, abs(total), terms.exponent) | (total < 0 ? f.sign() : 0);
  return {type, bits, slack_of(f, terms, count, root)};
}

}  // namespace

std::vector<Bits> true_map(Op op, const Data& data, Scalars scalars) {
  if (op == Op::copy) return data.x;
  std::vector<Bits> out(data.size(), scalars.alpha);
  if (op == Op::fill) return out;
  if (data.type == Type::f64) return map_reals<double>(op, data, scalars);
  if (format(data.type).is_real()) return map_reals<float>(op, data, scalars);
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] =
        apply(op, data.x[i], data.y[i], scalars.alpha, scalars.beta) & format(data.type).mask();
  }
  return out;
}

Truth::Truth(const Data& data) {
  if (format(data.type).is_real()) {
    add_real_sums(data);
  } else {
    add_integer_sums(data);
  }
  if (!data.x.empty()) add_extremes(data);
}

const Expected& Truth::operator[](Op op) const {
  const auto found = results_.find(op);
  if (found == results_.end()) not_covered("the oracle", name(op));
  return found->second;
}

Expected& Truth::operator[](Op op) { return const_cast<Expected&>(std::as_const(*this)[op]); }

void Truth::add_real_sums(const Data& data) {
  const Format& f = format(data.type);
  Buckets x(f), xx(f), xy(f), yy(f);
  double odd_sum = 0, odd_dot = 0, odd_norm = 0, odd_distance = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    const bool x_finite = f.is_finite(data.x[i]);
    const bool y_finite = f.is_finite(data.y[i]);
    if (!x_finite || !y_finite) {
      const double a = decode(data.type, data.x[i]);
      const double b = decode(data.type, data.y[i]);
      odd_sum += x_finite ? 0 : a;
      odd_norm += x_finite ? 0 : a * a;
      odd_dot += a * b;
      odd_distance += (a - b) * (a - b);
    }
    const Parts a(f, x_finite ? data.x[i] : 0);
    const Parts b(f, y_finite ? data.y[i] : 0);
    x.add(a);
    xx.add(a, a);
    xy.add(a, b);
    yy.add(b, b);
  }

  const Terms sum{x.totals(), f.lowest, odd_sum};
  const Terms dot{xy.totals(), 2 * f.lowest, odd_dot};
  const Terms norm{xx.totals(), 2 * f.lowest, odd_norm};
  const Terms distance{{norm.totals[0] + yy.totals()[0] - 2 * (dot.totals[0] - dot.totals[1]), 0},
                       2 * f.lowest,
                       odd_distance};
  const Type type = sum_type(data.type);
  results_[Op::sum] = finish(type, sum, data.size(), false);
  results_[Op::dot] = finish(type, dot, data.size(), false);
  results_[Op::norm] = finish(type, norm, data.size(), true);
  results_[Op::squared_distance] = finish(type, distance, data.size(), false);
  results_[Op::distance] = finish(type, distance, data.size(), true);
}

void Truth::add_integer_sums(const Data& data) {
  // In halves, so that each word takes 2^60 terms.
  std::array<std::array<__int128, 2>, 3> halves{};
  const auto add = [&](int number, Wide magnitude, bool negative) {
    for (const int half : {0, 1})
      halves[number][half] +=
          (negative ? -1 : 1) * __int128{static_cast<Bits>(magnitude >> 64 * half)};
  };
  const auto size = [](__int128 value) { return static_cast<Wide>(value < 0 ? -value : value); };
  for (std::size_t i = 0; i < data.size(); ++i) {
    const __int128 x = decode_integer(data.type, data.x[i]);
    const __int128 y = decode_integer(data.type, data.y[i]);
    add(0, size(x), x < 0);
    add(1, size(x) * size(y), (x < 0) != (y < 0));
    add(2, size(x - y) * size(x - y), false);
  }
  for (int number = 0; const Op op : {Op::sum, Op::dot, Op::squared_distance}) {
    const auto [low, high] = halves[number++];
    const Integer total = Integer(high) * (Integer(1) << 64) + low;
    results_[op] = {Type::i64, static_cast<Bits>(low)};
    if (total == static_cast<std::int64_t>(low)) continue;
    results_[op].too_large =
        total.sign() * decode(Type::f64, round_to(format(Type::f64), abs(total), 0));
  }
}

void Truth::add_extremes(const Data& data) {
  const Format& f = format(data.type);
  const auto rank = [&](Bits bits) {
    return f.is_real() && (bits & f.sign()) != 0 ? bits ^ f.mask() : bits ^ f.sign();
  };
  std::size_t least = 0;
  std::size_t greatest = 0;
  for (std::size_t i = 0; i < data.size(); ++i) {
    if (f.is_nan(data.x[i])) {
      least = greatest = i;
      break;
    }
    if (rank(data.x[i]) < rank(data.x[least])) least = i;
    if (rank(data.x[i]) > rank(data.x[greatest])) greatest = i;
  }
  const auto value = [&](std::size_t i) { return f.is_nan(data.x[i]) ? f.quiet_nan() : data.x[i]; };
  results_[Op::min] = {data.type, value(least)};
  results_[Op::max] = {data.type, value(greatest)};
  results_[Op::argmin] = {Type::i64, least};
  results_[Op::argmax] = {Type::i64, greatest};
}

}  // namespace test
