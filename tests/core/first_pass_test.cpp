// The two passes of a sum as a GPU makes them, run on the host beside the cpu backend, which has
// another method.

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "core/ops/reducers.hpp"
#include "truevec/truevec.hpp"

namespace truevec::detail {
namespace {

template <class T>
struct Arrays {
  std::vector<T> x;
  std::vector<T> y;
};

/// Full-length significands, with exponents from `lowest` to `highest`.
template <class T>
Arrays<T> random_arrays(std::mt19937& random, std::size_t size, int lowest, int highest) {
  std::uniform_real_distribution<double> significand(-1, 1);
  std::uniform_int_distribution<int> exponent(lowest, highest);
  Arrays<T> arrays{std::vector<T>(size), std::vector<T>(size)};
  for (auto* array : {&arrays.x, &arrays.y}) {
    for (T& value : *array)
      value = static_cast<T>(std::ldexp(significand(random), exponent(random)));
  }
  return arrays;
}

/// Seven threads take packs of four in turn, and merge.
template <Op Which, class T>
auto first_pass(const Arrays<T>& in) {
  std::vector threads(7, vector_reducer<facts(Which).fold, T>());
  for (std::size_t i = 0; i < in.x.size(); i += 4) {
    add_all<4>(threads[i % 7], &in.x[i], &in.y[i], 0, 1);
  }
  for (std::size_t i = 1; i < threads.size(); ++i) threads[0].merge(threads[i]);
  return threads[0];
}

template <Op Which, class T>
T exact(const Arrays<T>& in) {
  Context cpu("cpu");
  T result{};
  run(cpu,
      ReduceCall{Which, type_of<T>, type_of<T>, raw(in.x).array(), raw(in.y).array(), {&result}});
  return result;
}

/// Checks whatever the first pass claims, and the second pass. Returns whether the first settled.
template <Op Which, class T>
bool check_both_passes(const Arrays<T>& in) {
  const auto expected = bit_cast<Bits<T>>(exact<Which>(in));
  const auto state = first_pass<Which>(in);
  T result{};
  const Epilogue epilogue(Which, type_of<T>, {}, false, Form::rounded);
  const bool settled = state.finish(epilogue, 0, &result, 0);
  EXPECT_TRUE(!settled || bit_cast<Bits<T>>(result) == expected) << "from the bounds";

  if (state.estimate.is_exact()) {
    WideSum<T> sum{};
    state.add_estimate(sum);
    write_sum(sum, epilogue, &result);
    EXPECT_EQ(bit_cast<Bits<T>>(result), expected) << "from an exact estimate";
  }

  WideSum<T> sum{};
  for (std::size_t i = 0; i < in.x.size(); ++i) state.add_exactly(sum, in.x[i], in.y[i]);
  write_sum(sum, epilogue, &result);
  EXPECT_EQ(bit_cast<Bits<T>>(result), expected) << "from the second pass";
  return settled;
}

/// How many of the five reductions the first pass settled.
template <class T>
int check_all(const Arrays<T>& in) {
  return check_both_passes<Op::sum>(in) + check_both_passes<Op::dot>(in) +
         check_both_passes<Op::norm>(in) + check_both_passes<Op::squared_distance>(in) +
         check_both_passes<Op::distance>(in);
}

template <class T>
class FirstPass : public testing::Test {
 protected:
  std::mt19937 random_{2026};
};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(FirstPass, Reals);

TYPED_TEST(FirstPass, SettlesOrdinaryData) {
  for (const int spread : {0, 10, 60}) {
    EXPECT_EQ(check_all(random_arrays<TypeParam>(this->random_, 4000, -spread, spread)), 5);
  }
}

TYPED_TEST(FirstPass, SettlesExactZerosAndTies) {
  using T = TypeParam;
  EXPECT_EQ(check_all(Arrays<T>{{0, 0, 0, 0}, {0, 0, 0, 0}}), 5);
  const T big = std::ldexp(T{1}, Format<T>::digits);
  EXPECT_EQ(check_all(Arrays<T>{{big, 3, -1, -1}, {1, 1, 1, 1}}), 5);

  auto cancelling = random_arrays<T>(this->random_, 4000, -8, 8);
  std::transform(&cancelling.x[0], &cancelling.x[2000], &cancelling.x[2000], std::negate{});
  std::shuffle(cancelling.x.begin(), cancelling.x.end(), this->random_);
  EXPECT_TRUE(check_both_passes<Op::sum>(cancelling));
}

TYPED_TEST(FirstPass, ClaimsNothingFalseAtAnyExponent) {
  using F = Format<TypeParam>;
  std::uniform_int_distribution<int> exponent(F::min_exponent - F::digits, F::max_exponent);
  for (int trial = 0; trial < 3000; ++trial) {
    const int highest = exponent(this->random_);
    SCOPED_TRACE(trial);
    check_all(random_arrays<TypeParam>(this->random_, 4 * (1 + trial % 5), highest - trial % 200,
                                       highest));
  }
}

// Without its second pass, a backend would give wrong answers here.
TYPED_TEST(FirstPass, LeavesCancellationOverTheWholeRangeToTheSecond) {
  using T = TypeParam;
  auto in = random_arrays<T>(this->random_, 4000, -100, 100);
  std::transform(&in.x[0], &in.x[2000], &in.x[2000], std::negate{});
  in.x[0] = in.x[2000] = 0x1p-120;
  std::shuffle(in.x.begin(), in.x.end(), this->random_);

  EXPECT_FALSE(check_both_passes<Op::sum>(in));
  const Estimate estimate = first_pass<Op::sum>(in).estimate;
  EXPECT_FALSE(estimate.is_exact());
  EXPECT_EQ(exact<Op::sum>(in), 0x1p-119);
  EXPECT_NE(static_cast<T>(estimate.head + estimate.tail.lower), 0x1p-119);
}

}  // namespace
}  // namespace truevec::detail
