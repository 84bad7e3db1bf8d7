// The arithmetic of products by residues, against big integers. A GPU runs the same functions.

#include <gtest/gtest.h>

#include <boost/multiprecision/cpp_int.hpp>
#include <random>

#include "core/exact/moduli_choice.hpp"
#include "tests/support/group_oracle.hpp"

namespace truevec::detail {
namespace {

using Big = boost::multiprecision::cpp_int;
constexpr Moduli moduli = make_moduli();
constexpr Bases bases = make_bases();

int remainder_of(const Big& number, unsigned modulus) {
  return static_cast<int>((number % modulus + modulus) % modulus);
}

void with_limbs(int count, const auto& visit) {
  if (count > 20) return visit(Rebuilt<5>{});
  if (count > 15) return visit(Rebuilt<4>{});
  count > 10 ? visit(Rebuilt<3>{}) : visit(Rebuilt<2>{});
}

template <bool Long>
void check_whole(double number) {
  double dropped = 0;
  const Whole<Long> whole(number, dropped);
  ASSERT_EQ(dropped, std::fabs(number - std::rint(number)));
  for (const Modulus& by : moduli.modulus) {
    ASSERT_EQ(remainder_of(static_cast<std::int8_t>(whole.residue(by)), by.value),
              remainder_of(Big(std::rint(number)), by.value))
        << number << " modulo " << by.value;
  }
}

TEST(Residues, OfNumbersUpToTheirLimits) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> unit(-1, 1);
  for (int i = 0; i < 3000 && !HasFailure(); ++i) {
    check_whole<false>(std::ldexp(unit(random), i % 2 == 0 ? 51 : i % 52));
    check_whole<true>(std::ldexp(unit(random), i % 2 == 0 ? 90 : i % 91));
  }
}

TEST(Residues, OfSumsUpToTheirLimit) {
  constexpr int most = most_residue_terms * 128 * 128 + 255;
  for (const Modulus& by : moduli.modulus) {
    for (const int start : {-most, -500, most - 1000}) {
      for (int sum = start; sum <= start + 1000; ++sum) {
        ASSERT_LT(by.reduce(sum), 256U) << sum << " modulo " << by.value;
        ASSERT_EQ(by.reduce(sum) % by.value, remainder_of(sum, by.value)) << sum;
      }
    }
  }
}

TEST(Residues, RebuildEveryNumberUpToTheSquareOfTheRoot) {
  std::mt19937_64 random(2);
  for (int count = least_moduli; count <= most_moduli; ++count) {
    const Big most = Big(moduli.root[count]) * Big(moduli.root[count]);
    for (int i = 0; i < 200; ++i) {
      // Each has at most 104 bits, which two words hold.
      const int spare = std::max(static_cast<int>(msb(most)) - 100, 0);
      const Big size = (i < 2 ? most : most * random() >> 64) >> spare << spare >> i / 2 * 2;
      const Big number = i % 2 == 0 ? size : Big(-size);
      with_limbs(count, [&](auto whole) {
        for (int p = 0; p < count; ++p)
          whole.add(bases.of[count], p, remainder_of(number, moduli.modulus[p].value));
        whole.finish(bases.of[count]);
        const Estimate sum = whole.estimate(0);
        EXPECT_TRUE(Big(sum.head) + Big(sum.tail.lower) <= number &&
                    number <= Big(sum.head) + Big(sum.tail.upper));
        EXPECT_LE(sum.tail.upper - sum.tail.lower, 0x1p-100 * std::fabs(sum.head));
        const Interval bounds = whole.enclosing(0);
        EXPECT_TRUE(Big(bounds.lower) <= number && number <= Big(bounds.upper));
        EXPECT_LE(bounds.upper - bounds.lower, 0x1p-49 * std::fabs(sum.head));
      });
    }
  }
}

template <class T>
Line line_of(const std::vector<T>& x) {
  LineStats<T> stats = LineStats<T>::empty();
  for (const T element : x) {
    stats.add(element);
    stats.add_square(element);
  }
  return stats.line();
}

enum class Verdict { right, wrong, in_doubt };

/// One output, the way that a GPU finds it.
template <class T>
struct Output {
  std::vector<T> x;
  std::vector<T> y;
  Op op = Op::dot;
  T bias = 0;

  [[nodiscard]] Verdict by_residues(int count, int missing = 0, double bound_scale = 1) const {
    const double room = room_for(moduli.root[count + missing], std::ssize(x));
    std::vector<Whole<true>> wholes[2];
    const auto scale = [&](const std::vector<T>& line, std::vector<Whole<true>>& whole) {
      const Line facts = line_of(line);
      const Scaler scaler(facts, room);
      ScaledLine scaled{0, scaler.greatest(facts) * bound_scale, scaler.exponent()};
      for (const T element : line) {
        double dropped = 0;
        whole.emplace_back(scaler(element), dropped);
        scaled.dropped += dropped;
      }
      return scaled;
    };
    const ScaledLine a = scale(x, wholes[0]);
    const ScaledLine b = scale(y, wholes[1]);

    T result = 0;
    bool settled = false;
    with_limbs(count, [&](auto whole) {
      for (int p = 0; p < count; ++p) {
        const Modulus& by = moduli.modulus[p];
        int sum = 0;
        for (std::size_t i = 0; i < x.size(); ++i) {
          sum += static_cast<std::int8_t>(wholes[0][i].residue(by)) *
                 static_cast<std::int8_t>(wholes[1][i].residue(by));
        }
        whole.add(bases.of[count], p, by.reduce(sum));
      }
      whole.finish(bases.of[count]);
      Estimate squares = line_of(x).squares;
      squares.merge(line_of(y).squares);
      settled = op == Op::dot ? settle_product(whole, a, b, bias, result)
                              : squared_distance_of(whole, a, b, squares).round(true, result);
    });
    test::GroupTruth truth({op, type_of<T>, type_of<T>});
    for (std::size_t i = 0; i < x.size(); ++i)
      truth.add(bit_cast<Bits<T>>(x[i]), bit_cast<Bits<T>>(y[i]));
    if (op == Op::dot) truth.add_old_value(bit_cast<Bits<T>>(bias));
    if (!settled) return Verdict::in_doubt;
    return truth.result() == bit_cast<Bits<T>>(result) ? Verdict::right : Verdict::wrong;
  }
};

/// Elements are normal numbers times 2^exponent, and up to 2^spread less.
template <class T>
std::vector<T> normal(std::mt19937_64& random, int size, int exponent = 0, int spread = 0) {
  std::normal_distribution<double> number;
  std::vector<T> x(size);
  for (T& element : x) {
    const int less = static_cast<int>(random() % (spread + 1));
    element = static_cast<T>(std::ldexp(number(random), exponent - less));
  }
  return x;
}

template <class T>
void check_any_data() {
  std::mt19937_64 random(3);
  constexpr int reach = std::numeric_limits<T>::max_exponent - 4;
  int settled = 0;
  for (int round = 0; round < 4000; ++round) {
    const int size = 1 + static_cast<int>(random() % 30);
    const auto exponent = [&] {
      return round % 3 == 0 ? 0 : static_cast<int>(random() % (2 * reach + 40)) - reach - 40;
    };
    const int spread = round % 4 == 0 ? static_cast<int>(random() % reach) : round % 20;
    const int own = exponent();
    Output<T> output{normal<T>(random, size, own, spread),
                     normal<T>(random, size, round % 5 == 0 ? own : exponent(), spread),
                     round % 5 == 0 ? Op::distance : Op::dot};
    if (round % 7 == 0) output.bias = normal<T>(random, 1, exponent())[0];
    const Verdict verdict = output.by_residues(least_moduli + round / 5 % 20);
    ASSERT_NE(verdict, Verdict::wrong) << "round " << round;
    settled += verdict == Verdict::right ? 1 : 0;
  }
  EXPECT_GT(settled, 1000);
}

TEST(ScaledLines, SettleNoFloatWrongly) { check_any_data<float>(); }
TEST(ScaledLines, SettleNoDoubleWrongly) { check_any_data<double>(); }

TEST(ScaledLines, SettleDoublesOfAnyScale) {
  std::mt19937_64 random(4);
  for (const auto& [a, b] : {std::pair{-500, -500}, {-1060, 1000}, {510, 505}, {1000, 1000}}) {
    const Output<double> output{normal<double>(random, 100, a), normal<double>(random, 100, b)};
    EXPECT_EQ(output.by_residues(18), Verdict::right) << a << " and " << b;
  }
}

TEST(ScaledLines, SettleTiesAndZerosOfWholeNumbers) {
  for (const int count : {4, 11}) {
    EXPECT_EQ((Output<float>{{4096, 1}, {4096, 1}}.by_residues(count)), Verdict::right);
    EXPECT_EQ((Output<float>{{3, 5}, {-5, 3}}.by_residues(count)), Verdict::right);
    EXPECT_EQ((Output<float>{{0, 0}, {0.1F, 1e-30F}}.by_residues(count)), Verdict::right);
  }
}

/// The product of equal lines reaches that of their norms.
TEST(ScaledLines, WrapWithOneModulusTooFew) {
  std::mt19937_64 random(5);
  const std::vector<float> x = normal<float>(random, 300);
  for (int count = 10; count < most_moduli; ++count) {
    EXPECT_EQ((Output<float>{x, x}.by_residues(count)), Verdict::right);
    EXPECT_EQ((Output<float>{x, x}.by_residues(count, 1)), Verdict::wrong);
  }
}

/// Each small term is rounded away, and with them the sum is just above a tie.
TEST(ScaledLines, NeedTheirWholeBound) {
  std::vector<float> x(130, 0x1.1p-41F);
  x[0] = 1;
  x[1] = 0x1p-24F - 0x1p-34F;
  const std::vector<float> ones(130, 1);
  for (const Output<float>& output : {Output<float>{x, ones}, Output<float>{ones, x}}) {
    EXPECT_EQ(output.by_residues(10), Verdict::in_doubt);
    EXPECT_EQ(output.by_residues(10, 0, 0.9), Verdict::wrong);
  }
}

/// From 64 outputs of 256 terms, at about the costs of a large product.
template <class T>
int chosen_for(const auto& make_line) {
  double doubt[most_moduli + 1]{};
  for (int sample = 0; sample < 64; ++sample) {
    const std::vector<T> x = make_line();
    const std::vector<T> y = make_line();
    const SampledOutput output(line_of(x), line_of(y));
    SampledOutput::Sums sums{};
    for (std::size_t i = 0; i < x.size(); ++i) output.add(sums, x[i], y[i], false);
    for (int count = least_moduli; count <= most_moduli; ++count) {
      double slack = 0;
      for (std::size_t i = 0; i < x.size(); ++i)
        slack += output.slack<T, 1>(moduli.root[count], {x[i]}, {y[i]});
      doubt[count] += chance_of_doubt(slack, sums.value, Format<T>::digits) / 64;
    }
  }
  return ProductCosts{1, 50, 2000}.cheapest(most_moduli, [&](int count) { return doubt[count]; });
}

TEST(ModuliChoice, FollowsTheData) {
  std::mt19937_64 random(6);
  EXPECT_NEAR(chosen_for<float>([&] { return normal<float>(random, 256); }), 10, 1);
  EXPECT_NEAR(chosen_for<double>([&] { return normal<double>(random, 256, -700); }), 17, 1);
  const auto whole = [&] {
    std::vector<float> x = normal<float>(random, 256, 6);
    for (float& element : x) element = std::round(element);
    return x;
  };
  EXPECT_EQ(chosen_for<float>(whole), least_moduli);
  // Each output is far smaller than its lines.
  const auto peaked = [&] {
    std::vector<float> x = normal<float>(random, 256, -120);
    x[random() % 256] = 1;
    return x;
  };
  EXPECT_EQ(chosen_for<float>(peaked), 0);
}

}  // namespace
}  // namespace truevec::detail
