#include "tests/support/data.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "tests/support/random.hpp"

namespace test {
namespace {

using Wide = unsigned __int128;

constexpr std::size_t tie_terms = 32;

class Generator {
 public:
  Generator(Type type, std::size_t size, Bits seed)
      : type_(type), f_(format(type)), size_(size), random_(seed), data_{"", type, {}, {}} {
    data_.x.reserve(size);
    data_.y.reserve(size);
  }

  Data make(Kind kind, unsigned seed) && {
    const auto side = static_cast<Side>(seed % sides);
    if (kind == Kind::sum_ties) {
      add_sum_tie(side);
    } else if (kind == Kind::square_ties || kind == Kind::root_ties) {
      add_square_tie(kind == Kind::root_ties, side);
    } else if (kind == Kind::cancelling || kind == Kind::exact_zero) {
      const std::size_t left_over = kind == Kind::cancelling ? 2 - size_ % 2 : 0;
      while (data_.size() < left_over) push(power(f_.lowest, f_.lowest + 30), power(0, 10));
      add_opposites(f_.lowest, f_.highest);
    } else {
      while (data_.size() < size_) add_independent(kind, seed);
    }
    data_.x.resize(size_);
    data_.y.resize(size_);
    return std::move(data_);
  }

 private:
  void push(Bits x, Bits y) {
    data_.x.push_back(x);
    data_.y.push_back(y);
  }

  Bits power(int low, int high) { return random_.real(f_, low, high); }

  Bits element(Kind kind) {
    switch (kind) {
      case Kind::uniform:
        if (!f_.is_real()) return random_.bits() & f_.mask();
        return encode(type_, static_cast<double>(random_.bits() >> 11) * 0x1p-52 - 1);
      case Kind::whole_numbers:
        return encode(type_, random_.between(-1000, 1000));
      case Kind::two_decimals:
        return encode(type_, random_.between(0, 9999) / 100.0);
      case Kind::zeros:
        return random_.bits() & f_.sign();
      case Kind::spread:
        return power(-60, 60);
      case Kind::whole_range:
        return power(f_.lowest, f_.highest);
      case Kind::huge_products:
        return power(f_.highest / 2 + 1, f_.highest * 3 / 4);
      case Kind::tiny_products:
        return power(f_.lowest / 2 - 8, f_.lowest / 2 - 2);
      default:
        return random_.bits() & f_.mask();
    }
  }

  void add_independent(Kind kind, unsigned seed) {
    if (kind == Kind::subnormals) {
      const int largest = f_.lowest + f_.fraction - 1;
      const Bits x = power(f_.lowest, largest);
      push(x, seed % 2 == 1 ? power(f_.lowest, largest) : power(-2, 2));
    } else if (kind == Kind::close_pairs) {
      const Bits x = power(-10, 14);
      push(x, x + random_.below(7) - 3);
    } else {
      const Bits x = element(kind);
      push(x, element(kind));
    }
  }

  /// Fills up with terms that cancel in `sum` and in `dot`, each far from its opposite.
  void add_opposites(int low, int high) {
    const std::size_t first = data_.size();
    const std::size_t pairs = size_ > first ? (size_ - first) / 2 : 0;
    for (std::size_t i = 0; i < pairs; ++i) {
      const Bits x = power(low, high);
      push(x, power(low, high));
    }
    for (std::size_t i = first; i < first + pairs; ++i) push(data_.x[i] ^ f_.sign(), data_.y[i]);
  }

  /// Powers of two that add up to halfway between two results, hidden among opposites.
  void add_sum_tie(Side side) {
    const int digits = format(sum_type(type_)).fraction + 1;
    const int top =
        random_.between(std::max(f_.lowest + digits + 8, -40), std::min(f_.highest, 40));
    const int half_ulp = top - digits;
    const double sign = random_.coin() ? 1 : -1;
    const auto add_power = [&](double factor, int exponent) {
      push(encode(type_, std::ldexp(sign * factor, exponent)), encode(type_, 1));
    };
    add_power(1, top);
    add_power(random_.coin() ? 1 : 0, half_ulp + 1);
    add_power(1, random_.between(half_ulp + 2, top - 1));
    add_power(1, half_ulp);
    const int near = std::max(half_ulp - random_.between(1, 2 * digits), f_.lowest);
    add_power(std::array{0, 1, -1, 1, -1}[side], side < far_above ? near : f_.lowest);
    const int reach = std::array{0, 3, 60, 2000}[random_.below(4)];
    add_opposites(top - reach, top + reach);
  }

  /// Whole numbers, all scaled by one power of two, whose squares add up to a chosen integer.
  /// Each y is 0 or 2x, so that the distance is the norm of x.
  void add_square_tie(bool of_root, Side side) {
    const int digits = format(sum_type(type_)).fraction + 1;
    const Wide midpoint = Wide{1} << digits | random_.bits() >> (64 - digits) | 1;
    const int scale = random_.between(std::max(f_.lowest + 2, -digits - 30),
                                      std::min(f_.highest - digits - 2, 0));
    Wide rest = of_root ? midpoint * midpoint : midpoint << digits;
    rest += std::array{0, 1, -1, 0, 0}[side];

    const auto add_root_of = [&](Wide square) {
      auto root = static_cast<Bits>(std::sqrt(static_cast<double>(square)) * (1 - 0x1p-50));
      const int excess = std::max(63 - __builtin_clzll(root | 1) - f_.fraction, 0);
      root = square > 0 ? std::max<Bits>(root >> excess << excess, 1) : 0;
      rest -= Wide{root} * root;
      const double x = std::ldexp(static_cast<double>(root), scale) * (random_.coin() ? 1 : -1);
      push(encode(type_, x), random_.coin() ? encode(type_, 2 * x) : 0);
    };
    const Wide share = rest / std::max(size_, tie_terms) >> 10;
    while (data_.size() + tie_terms < size_) add_root_of(share * random_.below(1024));
    const std::size_t largest = data_.size();
    while (rest > 0) add_root_of(rest);

    if (side == far_above) push(1, 0);
    if (side == far_below) data_.y[largest] = (data_.x[largest] & f_.sign()) | 1;
  }

  Type type_;
  Format f_;
  std::size_t size_;
  Random random_;
  Data data_;
};

}  // namespace

Data make_data(Kind kind, Type type, std::size_t size, unsigned seed) {
  constexpr std::array names{"uniform",     "whole numbers", "any bits",      "two decimals",
                             "zeros",       "spread",        "whole range",   "subnormals",
                             "close pairs", "huge products", "tiny products", "cancelling",
                             "exact zero",  "sum ties",      "square ties",   "root ties"};
  const Bits stream = kind >= Kind::sum_ties ? seed / sides : seed;
  Data data = Generator(type, size, stream << 32 ^ size).make(kind, seed);
  data.name = names[static_cast<std::size_t>(kind)] + (", seed " + std::to_string(seed));
  return data;
}

Data make_data(Type type, const std::vector<double>& x, const std::vector<double>& y) {
  Data data{"listed", type, {}, {}};
  for (std::size_t i = 0; i < x.size(); ++i) {
    data.x.push_back(encode(type, x[i]));
    data.y.push_back(encode(type, y.empty() ? 1 : y.at(i)));
  }
  return data;
}

Data shuffled(Data data, unsigned seed) {
  Random random(seed);
  for (std::size_t i = data.size(); i > 1; --i) {
    const std::size_t other = random.below(i);
    std::swap(data.x[i - 1], data.x[other]);
    std::swap(data.y[i - 1], data.y[other]);
  }
  data.name += ", shuffled";
  return data;
}

}  // namespace test
