// Axes, matrices and counts of outputs past 2^31 elements, and offsets past 2^32.

#include <unistd.h>

#include <cmath>

#include "tests/groups/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Half = tv::bfloat16;
using Doubles = std::vector<double>;

constexpr std::int64_t huge_rows = (1 << 16) + 1;
constexpr std::int64_t huge_columns = 1 << 15;
constexpr std::int64_t huge_size = huge_rows * huge_columns;
/// 2^31 + 1.
constexpr std::int64_t past = (huge_rows - 1) * huge_columns + 1;

class Huge : public GroupsTest {
 protected:
  /// Runs `body`, unless it finds too little memory. On the host it touches up to `gib` GiB.
  static void with_memory(std::int64_t gib, const std::function<void()>& body) {
    if (!on_device() && sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < (gib + 2) << 30) {
      GTEST_SKIP() << "it needs " << gib << " GiB of memory";
    }
    try {
      body();
    } catch (const tv::Error& error) {
      if (error.code() != tv::ErrorCode::out_of_memory) throw;
      GTEST_SKIP() << error.what();
    }
  }

  /// Gives `body` zeros, but for 1 at index 2, 2 at `past` and 4 at the end.
  static void with_marks(std::int64_t gib, const std::function<void(tv::View<Half>)>& body) {
    if (!has_time()) GTEST_SKIP() << "it takes a CPU minutes; TRUEVEC_SOAK=1 runs it";
    with_memory(gib, [&] {
      tv::Buffer<Half> x(context(), huge_size);
      tv::fill(context(), 0, x);
      tv::fill(context(), 1, element(x, 2));
      tv::fill(context(), 2, element(x, past));
      tv::fill(context(), 4, element(x, huge_size - 1));
      body(x);
    });
  }

  static tv::View<Half> element(tv::View<Half> x, std::int64_t index) {
    return {x.data() + index, 1, 1, x.memory()};
  }

  static tv::NdView<Half> shaped(tv::View<Half> x, const Numbers& extents, const Numbers& strides) {
    return {x.data(), extents, strides, x.memory()};
  }

  static Doubles sums(const auto& x, const auto& groups, std::size_t count) {
    Doubles out(count, NAN);
    tv::sum(context(), x, groups, out);
    return out;
  }

  static Numbers greatest(const auto& x, const auto& groups, std::size_t count) {
    Numbers out(count, -7);
    tv::argmax(context(), x, groups, out);
    return out;
  }

  /// Full of NaNs, so that an element that is not written spoils `total`.
  static tv::Buffer<Half> blank() {
    tv::Buffer<Half> out(context(), huge_size);
    tv::fill(context(), NAN, out);
    return out;
  }

  static double total(tv::View<Half> x) { return sums(x, tv::Axes{0}, 1)[0]; }
};

TEST_P(Huge, OffsetsPast32Bits) {
  constexpr std::int64_t stride = (std::int64_t{1} << 31) + 3;
  with_memory(0, [] {
    tv::Buffer<Half> memory(context(), 2 * stride + 2);
    const tv::NdView x = shaped(memory, {3, 2}, {stride, 1});
    std::array values{Half(1), Half(2), Half(3), Half(4), Half(5), Half(6)};
    tv::copy(context(), tv::NdView(values.data(), {3, 2}), x);
    EXPECT_EQ(sums(x, tv::Axes{0}, 2), (Doubles{9, 12}));
    EXPECT_EQ(sums(x, tv::Axes{1}, 3), (Doubles{3, 7, 11}));
    const tv::View<Half> column(memory.data() + 1, 3, stride, memory.memory());
    EXPECT_EQ(sums(column, tv::Segments{std::array{0, 1, 3}}, 2), (Doubles{2, 10}));
    EXPECT_EQ(sums(column, tv::Keys{std::array{0, 0, 0}}, 1), Doubles{12});

    tv::index_add(context(), std::array{2}, tv::NdView(values.data(), {1, 2}), x);
    tv::cumsum(context(), x, tv::Axes{0}, x);
    tv::cumsum(context(), x, tv::Axes{1}, x);
    tv::add(context(), x, x, x);
    EXPECT_EQ(sums(column, tv::Axes{}, 3), (Doubles{6, 20, 48}));
  });
}

TEST_P(Huge, ALongAxis) {
  with_marks(5, [](tv::View<Half> x) {
    const tv::NdView twice = shaped(x, {2, huge_size}, {0, 1});
    EXPECT_EQ(greatest(twice, tv::Axes{1}, 2), Numbers(2, huge_size - 1));
    Doubles means(2);
    tv::mean(context(), twice, tv::Axes{1}, means);
    EXPECT_EQ(means, Doubles(2, 7.0 / huge_size));

    const tv::NdView pairs = shaped(x, {huge_size / 2, 2}, {2, 1});
    EXPECT_EQ(sums(pairs, tv::Axes{0}, 2), (Doubles{1, 6}));

    // Terms that cancel from end to end send the sum to the second pass.
    for (int i = 0; i < 4; ++i) {
      tv::fill(context(), std::ldexp(1, 120 - 70 * i), element(x, 10 + i * 100'000));
      tv::fill(context(), -std::ldexp(1, 120 - 70 * i), element(x, huge_size - 10 - i));
    }
    EXPECT_EQ(total(x), 7);
  });
}

TEST_P(Huge, AMatrix) {
  with_marks(5, [](tv::View<Half> x) {
    const tv::NdView table(x, {huge_rows, huge_columns});
    Doubles across(huge_rows);
    across.front() = 1;
    across.back() = 6;
    EXPECT_TRUE(sums(table, tv::Axes{1}, huge_rows) == across);
    Doubles down(huge_columns);
    down[2] = 1;
    down[1] = 2;
    down.back() = 4;
    EXPECT_TRUE(sums(table, tv::Axes{0}, huge_columns) == down);
    EXPECT_EQ(
        greatest(shaped(x, {huge_rows, huge_columns - 1}, {huge_columns, 1}), tv::Axes{0, 1}, 1),
        Numbers{(huge_rows - 1) * (huge_columns - 1) + 1});
  });
}

TEST_P(Huge, ManyRows) {
  with_marks(22, [](tv::View<Half> x) {
    const Numbers offsets{1, past + 1, past + 1, huge_size};
    EXPECT_EQ(sums(x, tv::Segments{offsets}, 3), (Doubles{3, 0, 4}));
    EXPECT_EQ(greatest(x, tv::Segments{offsets}, 3), (Numbers{past, -1, huge_size - 1}));

    const tv::Buffer<int> one = tv::upload(context(), std::array{1});
    const tv::Keys keys{tv::View<const int>(one.data(), huge_size, 0, one.memory())};
    EXPECT_EQ(sums(x, keys, 2), (Doubles{0, 7}));
    EXPECT_EQ(greatest(x, keys, 2), (Numbers{-1, huge_size - 1}));
  });
}

TEST_P(Huge, ManyOutputs) {
  with_marks(9, [](tv::View<Half> x) {
    tv::Buffer<Half> out = blank();
    tv::sum(context(), shaped(x, {huge_size, 3}, {1, 0}), tv::Axes{1}, out);
    tv::axpby(context(), -3, x, 1, out, out);
    EXPECT_EQ(tv::norm(context(), out), 0);
  });
}

TEST_P(Huge, ManyGroups) {
  with_marks(22, [](tv::View<Half> x) {
    tv::index_add(context(), Numbers{past, 2, past}, std::array{Half(8), Half(16), Half(32)}, x);
    EXPECT_EQ(tv::sum(context(), element(x, past)), 42);
    EXPECT_EQ(tv::sum(context(), x), 63);
  });
}

TEST_P(Huge, Elementwise) {
  with_marks(9, [](tv::View<Half> x) {
    tv::Buffer<Half> out = blank();
    const tv::View<Half> first_row(x.data(), huge_columns, 1, x.memory());
    tv::add(context(), tv::NdView(x, {huge_rows, huge_columns}), first_row,
            shaped(out, {huge_rows, huge_columns}, {huge_columns, 1}));
    EXPECT_EQ(tv::sum(context(), out), 7 + huge_rows);
    tv::copy(context(), shaped(x, {huge_columns, huge_rows}, {1, huge_columns}),
             shaped(out, {huge_columns, huge_rows}, {huge_rows, 1}));
    EXPECT_EQ(tv::sum(context(), out), 7);
    EXPECT_EQ(tv::sum(context(), element(out, 2 * huge_rows - 1)), 2);
    EXPECT_EQ(tv::argmax(context(), out), huge_size - 1);
  });
}

TEST_P(Huge, Prefixes) {
  with_marks(9, [](tv::View<Half> x) {
    tv::Buffer<Half> out = blank();
    tv::cumsum(context(), x, out);
    EXPECT_EQ(total(out), (huge_size - 2) + 2 * (huge_size - past) + 4);
    const tv::NdView table(x, {huge_rows, huge_columns});
    const tv::NdView results(out.view(), {huge_rows, huge_columns});
    tv::cumsum(context(), table, tv::Axes{0}, results);
    EXPECT_EQ(total(out), huge_rows + 2 + 4);
    tv::cumsum(context(), table, tv::Axes{1}, results);
    EXPECT_EQ(total(out), (huge_columns - 2) + 2 * (huge_columns - 1) + 4);
  });
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Huge);

}  // namespace
}  // namespace test
