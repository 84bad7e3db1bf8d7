#include "tests/groups/support/terms.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace test {
namespace {

class Terms {
 public:
  Terms(const Formula& formula, std::size_t size, Random& random)
      : op_(formula.op),
        type_(formula.type),
        f_(format(formula.type)),
        out_(format(formula.out_type)),
        size_(size),
        random_(random) {}

  Data plain() {
    Data data = blank("plain");
    const auto next = [&] {
      const auto value = static_cast<double>(random_.bits() >> 11) * 0x1p-52 - 1;
      return encode(type_, f_.is_real() ? value : std::round(value * 1000));
    };
    for (Bits& x : data.x) x = next();
    for (Bits& y : data.y) y = facts(op_).inputs > 1 ? next() : 0;
    return data;
  }

  Data hard() {
    if (facts(op_).is_extreme()) return few_values();
    if (op_ == Op::var || op_ == Op::stddev) return spread_tie();
    if (op_ == Op::weighted_mean) return weighted_tie();
    if (op_ == Op::cov || op_ == Op::corr) return random_.coin() ? mirrored_tie() : unrelated();
    if (!f_.is_real()) return op_ == Op::mean ? integer_mean_tie() : of_kind(Kind::any_bits);
    if (op_ == Op::sum || op_ == Op::mean || op_ == Op::dot) return sum_tie();
    if (size_ < 32 || random_.coin()) return difference_tie();
    return of_kind(op_ == Op::squared_distance ? Kind::square_ties : Kind::root_ties);
  }

  Data any() {
    switch (random_.below(f_.is_real() ? 14 : 7)) {
      case 0:
      case 1:
        return hard();
      case 2:
        return few_values();
      case 3:
        return clustered();
      case 4:
        return with_extremes();
      case 5:
        return plain();
      case 6:
        return of_kind(Kind::any_bits);
      case 7:
      case 8:
        return with_nans();
      default:
        return of_kind(static_cast<Kind>(random_.below(static_cast<Bits>(Kind::root_ties) + 1)));
    }
  }

 private:
  [[nodiscard]] Data blank(const char* name) const {
    return {name, type_, std::vector<Bits>(size_), std::vector<Bits>(size_)};
  }

  Data of_kind(Kind kind) { return make_data(kind, type_, size_, random_.below(1 << 20)); }

  Bits finite() {
    return f_.is_real() ? random_.real(f_, f_.lowest, f_.highest) : random_.bits() & f_.mask();
  }

  /// In their order, neighbours cancel, which keeps the prefixes hard too.
  Data perhaps_shuffled(Data data) {
    if (random_.one_in(3)) return data;
    std::string name = data.name;
    data.name.clear();
    data = shuffled(std::move(data), random_.below(1 << 20));
    data.name = std::move(name);
    return data;
  }

  /// An exponent that both types hold, with the result's digits below it if there is room.
  int top_exponent() {
    const int highest = std::min({f_.highest, out_.highest, 40}) - 1;
    return random_.between(std::min(std::max(f_.lowest + out_.fraction + 8, -12), highest),
                           highest);
  }

  /// Nothing, or a number of either sign that is far below 2^`exponent`.
  Bits nudge(int exponent) {
    if (random_.one_in(3)) return 0;
    const int near = std::max(exponent - random_.between(1, 110), f_.lowest);
    return random_.coin() ? random_.real(f_, near, near) : (random_.bits() & f_.sign()) | 1;
  }

  /// Halfway between two results, hidden among opposites.
  Data sum_tie() {
    Data data = blank("sum tie");
    const auto count = op_ == Op::mean ? static_cast<double>(size_) : 1;
    const int top = top_exponent() - (type_ == Type::f16 && size_ > 0 ? std::ilogb(count) : 0);
    const int half_ulp = top - out_.fraction - 1;
    const double scale = random_.coin() ? count : -count;
    const std::array first{encode(type_, std::ldexp(scale, top)),
                           encode(type_, std::ldexp(scale * (random_.coin() ? 1 : 3), half_ulp)),
                           nudge(half_ulp)};
    std::size_t i = 0;
    for (; i < std::min(size_, first.size()); ++i) {
      data.x[i] = first[i];
      data.y[i] = encode(type_, 1);
    }
    const int reach = random_.pick(std::array{3, 60, 200, 2000});
    for (; i + 1 < size_; i += 2) {
      data.x[i] = random_.real(f_, top - reach, top + reach);
      data.x[i + 1] = data.x[i] ^ f_.sign();
      data.y[i] = data.y[i + 1] = random_.real(f_, -reach, reach);
    }
    return perhaps_shuffled(std::move(data));
  }

  /// Two numbers whose difference, or else its square, is halfway between two results.
  std::array<Bits, 2> tied_pair(bool of_square) {
    const int digits = of_square ? out_.fraction / 2 + 1 : out_.fraction + 1;
    const int top = f_.is_real() ? top_exponent() / (of_square ? 2 : 1) : digits;
    if (top > f_.highest) return {finite(), finite()};
    const auto odd = static_cast<double>(2 * random_.below(8) + 1);
    return {encode(type_, std::ldexp(1, top)), encode(type_, -std::ldexp(odd, top - digits))};
  }

  Data difference_tie() {
    Data data = blank("distance tie");
    if (size_ == 0) return data;
    for (std::size_t i = 0; op_ != Op::norm && i < size_; ++i) data.x[i] = data.y[i] = finite();
    const auto [a, b] = tied_pair(op_ == Op::squared_distance);
    data.x.back() = nudge(-60);
    data.y.back() = 0;
    data.x[0] = a;
    data.y[0] = b;
    return perhaps_shuffled(std::move(data));
  }

  /// Two values, as often each, have half their difference as their standard deviation.
  Data spread_tie() {
    Data data = blank("spread tie");
    const std::array<Bits, 2> pair = tied_pair(op_ != Op::stddev);
    for (std::size_t i = 0; i < size_; ++i) data.x[i] = pair[i % 2];
    if (size_ > 2 && random_.coin()) data.x[1] ^= 1;
    return perhaps_shuffled(std::move(data));
  }

  /// The weights are those of a sum's tie, but that they add up to a power of two, or to 0.
  Data weighted_tie() {
    Data data = sum_tie();
    data.name = "weighted tie";
    // Opposite values become equal ones with opposite weights.
    for (std::size_t i = 0; i < size_; ++i) {
      if (data.y[i] == encode(type_, 1) || (data.x[i] & f_.sign()) == 0) continue;
      data.x[i] ^= f_.sign();
      data.y[i] ^= f_.sign();
    }
    const auto idle = std::ranges::find(data.y, 0);
    if (idle != data.y.end()) *idle = encode(type_, random_.pick(std::array{1, -1, -7, -3}));
    return data;
  }

  /// A variance's tie, with y the same as x or its negative.
  Data mirrored_tie() {
    Data data = spread_tie();
    const Bits flip = random_.bits() & f_.sign();
    for (std::size_t i = 0; i < size_; ++i) data.y[i] = data.x[i] ^ flip;
    return data;
  }

  /// Two values of x meet two of y in all four ways, so the covariance is 0, or for a last few rows
  /// or a nudge not quite.
  Data unrelated() {
    Data data = blank("unrelated");
    const std::array values{finite(), finite(), finite(), finite()};
    for (std::size_t i = 0; i < size_; ++i) {
      data.x[i] = values[i % 2];
      data.y[i] = values[2 + i / 2 % 2];
    }
    if (size_ > 0 && random_.coin()) data.y[0] ^= 1;
    return perhaps_shuffled(std::move(data));
  }

  Data integer_mean_tie() {
    Data data = blank("mean tie");
    const int top = random_.between(std::min(out_.fraction + 1, f_.highest - 1), f_.highest - 1);
    const Bits middle = Bits{1} << top | Bits{1} << std::max(top - out_.fraction - 1, 0);
    Bits step = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      step = i % 2 == 1 ? -step : i + 1 < size_ ? random_.below(middle) : 0;
      data.x[i] = middle + step;
    }
    if (size_ > 0) data.x[0] += random_.between(-1, 1);
    return perhaps_shuffled(std::move(data));
  }

  /// One value or a few, so that extremes tie and variances vanish.
  Data few_values() {
    Data data = blank("few values");
    const std::array values{random_.coin() ? finite() : 0, f_.sign(), finite()};
    const Bits count = 1 + random_.below(values.size());
    for (Bits& x : data.x) x = values[random_.below(count)];
    for (Bits& y : data.y) y = values[random_.below(count)];
    return data;
  }

  /// Far from zero, and a few steps apart.
  Data clustered() {
    Data data = blank("clustered");
    const Bits centre = finite() & ~Bits{7};
    for (Bits& x : data.x) x = centre + random_.below(8);
    for (Bits& y : data.y) y = centre + random_.below(8);
    return data;
  }

  /// Plain but for a few of the greatest values of either sign, and infinities.
  Data with_extremes() {
    Data data = plain();
    data.name = "with extremes";
    const Bits greatest = f_.is_real() ? f_.infinity() - 1 : f_.sign() - 1;
    for (int left = random_.between(1, 6); size_ > 0 && left > 0; --left) {
      const Bits value = (greatest + (random_.one_in(5) ? 1 : 0)) ^ (random_.bits() & f_.sign());
      (random_.one_in(4) ? data.y : data.x)[random_.below(size_)] = value;
    }
    return data;
  }

  /// With one NaN, or some, or nothing else.
  Data with_nans() {
    Data data = random_.coin() ? plain() : hard();
    data.name = "with NaNs";
    const auto nan = [&] { return (random_.bits() & f_.mask()) | f_.infinity() | 1; };
    const Bits rarity = random_.pick(std::array<Bits, 4>{1, 3, 100, 1 << 30});
    for (std::size_t i = 0; i < size_; ++i) {
      if (random_.one_in(rarity)) (rarity > 1 && random_.coin() ? data.y : data.x)[i] = nan();
    }
    if (size_ > 0) data.x[random_.below(size_)] = nan();
    return data;
  }

  Op op_;
  Type type_;
  Format f_;
  Format out_;
  std::size_t size_;
  Random& random_;
};

}  // namespace

std::string_view name(Mix mix) {
  return std::array{"plain", "some hard", "all hard", "varied"}[static_cast<std::size_t>(mix)];
}

Data make_terms(Mix mix, const Formula& formula, std::size_t size, Random& random) {
  Terms terms(formula, size, random);
  if (mix == Mix::varied) return terms.any();
  const bool hard = mix == Mix::all_hard || (mix == Mix::some_hard && random.one_in(8));
  return hard ? terms.hard() : terms.plain();
}

}  // namespace test
