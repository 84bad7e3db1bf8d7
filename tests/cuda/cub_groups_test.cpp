// The yardstick's sums with many outputs. The data are small whole numbers, which add exactly in
// any order.

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Numbers = std::vector<std::int64_t>;

Numbers drawn(std::size_t count, std::int64_t least, std::int64_t greatest) {
  std::mt19937_64 random(count + greatest);
  std::uniform_int_distribution<std::int64_t> number(least, greatest);
  Numbers numbers(count);
  for (std::int64_t& each : numbers) each = number(random);
  return numbers;
}

class CubGroups : public BackendTest {
 protected:
  template <class T>
  static tv::Buffer<T> uploaded(const Numbers& numbers) {
    return tv::upload(context(), std::vector<T>(numbers.begin(), numbers.end()));
  }

  /// Calls `compute(x, out)` on device arrays. The element after `out` must stay as it was.
  template <class T>
  static void check_as(const Numbers& terms, const Numbers& truth, const auto& compute) {
    tv::Buffer<T> x = uploaded<T>(terms);
    tv::Buffer<T> out = uploaded<T>(Numbers(truth.size() + 1, 77));
    compute(x.view(), tv::View<T>(out.data(), truth.size(), 1, context().memory()));
    std::vector<T> results(out.size());
    tv::copy(context(), out, results);
    EXPECT_EQ(results.back(), 77);
    for (std::size_t i = 0; i < truth.size(); ++i) {
      ASSERT_EQ(results[i], truth[i]) << "output " << i << " of " << truth.size();
      ASSERT_EQ(std::signbit(results[i]), truth[i] < 0) << "output " << i;
    }
  }

  static void check(const Numbers& terms, const Numbers& truth, const auto& compute) {
    check_as<float>(terms, truth, compute);
    check_as<double>(terms, truth, compute);
  }

  static void expect_error(tv::ErrorCode code, const std::string& words, const auto& call) {
    try {
      call();
      context().synchronize();
      ADD_FAILURE() << "no error about " << words;
    } catch (const tv::Error& error) {
      EXPECT_EQ(error.code(), code) << error.what();
      EXPECT_NE(std::string(error.what()).find(words), std::string::npos) << error.what();
    }
  }
};

TEST_P(CubGroups, SumsRows) {
  for (const std::int64_t width : {1, 7, 5000}) {
    const std::int64_t height = 33;
    const std::int64_t pitch = width + 2;
    const Numbers terms = drawn(height * pitch, -9, 9);
    Numbers truth;
    for (auto row = terms.begin(); row != terms.end(); row += pitch) {
      truth.push_back(std::reduce(row, row + width));
    }
    check(terms, truth, [&]<class T>(tv::View<T> x, tv::View<T> out) {
      const tv::NdView<T> table(x.data(), {height, width}, {pitch, 1}, context().memory());
      tv::sum(context(), table, tv::Axes{1}, out);
    });
  }
}

TEST_P(CubGroups, SumsSegments) {
  const Numbers terms = drawn(50000, -9, 9);
  const Numbers offsets{3, 3, 4, 11, 11, 40000, 49999, 49999};
  Numbers truth;
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    truth.push_back(std::reduce(terms.begin() + offsets[i - 1], terms.begin() + offsets[i]));
  }
  const auto narrow = uploaded<std::int32_t>(offsets);
  check(terms, truth, [&](auto x, auto out) { tv::sum(context(), x, tv::Segments{narrow}, out); });
  const auto wide = uploaded<std::int64_t>(offsets);
  check(terms, truth, [&](auto x, auto out) { tv::sum(context(), x, tv::Segments{wide}, out); });
}

TEST_P(CubGroups, SumsByKeyAndSkipsNegativeKeys) {
  for (const std::size_t rows : {0, 100, 300000}) {
    for (const std::int64_t groups : {0, 1, 5, 256, 70000}) {
      const Numbers terms = drawn(rows, -9, 9);
      const Numbers keys = drawn(rows, -1 - groups / 2, groups - 1);
      Numbers truth(groups);
      for (std::size_t i = 0; i < rows; ++i) {
        if (keys[i] >= 0) truth[keys[i]] += terms[i];
      }
      const auto narrow = uploaded<std::int32_t>(keys);
      check(terms, truth, [&](auto x, auto out) { tv::sum(context(), x, tv::Keys{narrow}, out); });
      const auto wide = uploaded<std::int64_t>(keys);
      check(terms, truth, [&](auto x, auto out) { tv::sum(context(), x, tv::Keys{wide}, out); });
    }
  }
}

TEST_P(CubGroups, SumsPrefixes) {
  for (const std::size_t size : {1, 1000, 300001}) {
    const Numbers terms = drawn(size, -9, 9);
    Numbers truth(size);
    std::partial_sum(terms.begin(), terms.end(), truth.begin());
    check(terms, truth, [](auto x, auto out) { tv::cumsum(context(), x, out); });
    check(terms, truth, [](auto x, auto out) {
      tv::copy(context(), x, out);
      tv::cumsum(context(), out, out);
    });
  }
}

TEST_P(CubGroups, ReportsBadIndices) {
  const std::int64_t far = std::int64_t{1} << 40;
  const auto x = uploaded<float>({1, 2, 3, 4});
  tv::Buffer<float> out(context(), 3);
  for (const Numbers& offsets : {Numbers{0, 2, 1, 4}, {0, 1, 2, far}, {-far, 1, 2, 4}}) {
    const auto there = uploaded<std::int64_t>(offsets);
    expect_error(tv::ErrorCode::out_of_range, "offset",
                 [&] { tv::sum(context(), x, tv::Segments{there}, out); });
  }
  for (const Numbers& keys : {Numbers{0, 1, 2, 3}, {0, far, 0, 1}, {-1, 2, 6, 2}}) {
    const auto there = uploaded<std::int64_t>(keys);
    expect_error(tv::ErrorCode::out_of_range, "key",
                 [&] { tv::sum(context(), x, tv::Keys{there}, out); });
  }
}

TEST_P(CubGroups, RefusesTheRestByName) {
  auto x = uploaded<float>({1, 2, 3, 4});
  const tv::NdView<float> table(x.view(), {2, 2});
  const auto keys = uploaded<std::int32_t>({0, 1, 0, 1});
  tv::Buffer<float> out(context(), 2);
  tv::Buffer<double> wider(context(), 2);
  const auto refused = [](const std::string& name, const auto& call) {
    expect_error(tv::ErrorCode::invalid_argument, "the cub backend has no " + name, call);
  };
  refused("mean", [&] { tv::mean(context(), table, tv::Axes{1}, out); });
  refused("sum", [&] { tv::sum(context(), table, tv::Axes{0}, out); });
  refused("sum", [&] { tv::sum(context(), table, tv::Axes{1}, wider); });
  refused("sum", [&] { tv::sum(context(), x, tv::Keys{keys}, out, {.skip_nan = true}); });
  refused("index_add", [&] { tv::index_add(context(), keys, x, out); });
  refused("cumsum", [&] { tv::cumsum(context(), table, tv::Axes{1}, table); });
}

std::vector<std::string> cub_if_built() {
  std::vector<std::string> names = backend_names();
  std::erase_if(names, [](const std::string& name) { return name != "cub"; });
  return names;
}

GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(CubGroups);
TRUEVEC_TEST_ON(CubGroups, cub_if_built());

}  // namespace
}  // namespace test
