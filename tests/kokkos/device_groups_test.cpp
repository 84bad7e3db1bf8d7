// How the kernels for groups and prefixes share out long and skewed work, and what that takes. The
// cpu backend, which the oracle checks, says what is right.

#include <numeric>
#include <random>

#include "core/engine.hpp"
#include "tests/kokkos/device_path.hpp"
#include "tests/support/checks.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Numbers = std::vector<std::int64_t>;

/// Over 256 tiles, and so three levels of the tree, on wide sums too.
constexpr std::int64_t rows = 80'021;

class KokkosDeviceGroups : public testing::Test {
 protected:
  /// The bits that a reduction of 64-bit elements gives, for rows of `width`.
  static std::vector<Bits> reduced(tv::Context& on, Op op, Data data, std::int64_t width,
                                   const tv::detail::RawGrouping& grouping, std::int64_t groups) {
    std::vector<Bits> out(groups * width);
    const Numbers shape{std::ssize(data.x) / width, width};
    const Numbers out_shape{groups, width};
    const Numbers strides{width, 1};
    run(on, tv::detail::ReduceCall{op,
                                   data.type,
                                   facts(op).result_type(data.type),
                                   {data.x.data(), shape, strides, tv::Memory::host},
                                   {data.y.data(), shape, strides, tv::Memory::host},
                                   {out.data(), out_shape, strides, tv::Memory::host},
                                   grouping});
    return out;
  }

  void expect_right(std::int64_t width, const auto& grouping, std::int64_t groups) {
    const auto expect = [&](Op op, Kind kind, Type type) {
      const Data data = make_data(kind, type, rows * width);
      EXPECT_TRUE(reduced(context, op, data, width, raw_grouping(grouping), groups) ==
                  reduced(cpu, op, data, width, raw_grouping(grouping), groups))
          << name(op) << " of " << data.name;
    };
    expect(Op::sum, Kind::whole_numbers, Type::i64);
    expect(Op::argmax, Kind::whole_numbers, Type::f64);
    // Their squares overflow, so every group takes the wide sums.
    expect(Op::norm, Kind::huge_products, Type::f64);
    expect(Op::stddev, Kind::huge_products, Type::f64);
  }

  template <class T>
  std::vector<T> read(const tv::Buffer<T>& buffer) {
    std::vector<T> values(buffer.size());
    tv::copy(context, buffer, values);
    return values;
  }

  tv::Context context = tv::detail::Engine::make_context(device_backend_on_host(), {});
  tv::Context cpu{"cpu"};
};

TEST_F(KokkosDeviceGroups, LongColumns) { expect_right(2, tv::Axes{0}, 1); }

TEST_F(KokkosDeviceGroups, SegmentsBeginAndEndAnywhereInATile) {
  const Numbers offsets{3, 3, 63, 64, 64, 128, 129, 1024, 1025, 2047, 4999, 79'000, 79'000, 80'000};
  expect_right(1, tv::Segments{offsets}, std::ssize(offsets) - 1);
}

TEST_F(KokkosDeviceGroups, SkewedKeys) {
  // With few groups each has several counters, and with many it has one.
  for (const std::int64_t groups : {1, 7, 3000}) {
    std::mt19937 random(groups);
    Numbers keys(rows);
    for (std::int64_t& key : keys)
      key = groups / (1 + static_cast<std::int64_t>(random() % 3000)) - 1;
    keys.back() = groups - 1;
    expect_right(1, tv::Keys{keys}, groups);
  }
}

TEST_F(KokkosDeviceGroups, PrefixesCrossEveryLevelInPlace) {
  for (const Kind kind : {Kind::uniform, Kind::cancelling}) {
    std::vector<double> x;
    for (const Bits bits : make_data(kind, Type::f64, rows).x) x.push_back(decode(Type::f64, bits));
    tv::Buffer<double> there = tv::upload(context, x);
    tv::cumsum(context, there, there);
    tv::cumsum(cpu, x, x);
    EXPECT_TRUE(read(there) == x);
  }
}

TEST_F(KokkosDeviceGroups, ABadIndexIsReportedOnceAndNothingIsWritten) {
  const tv::Buffer<float> x = tv::upload(context, std::vector<float>{1, 2, 4});
  tv::Buffer<float> out = tv::upload(context, std::vector<float>{8, 16});
  const auto expect_refusal = [&] {
    EXPECT_TRUE(fails_with(tv::detail::bad_indices_error().code(), [&] { context.synchronize(); }));
    EXPECT_EQ(read(out), (std::vector<float>{8, 16}));
  };
  for (const std::int64_t bad : {std::int64_t{4}, std::int64_t{1} << 32, INT64_MAX}) {
    const tv::Buffer<std::int64_t> indices = tv::upload(context, Numbers{0, 1, bad});
    tv::sum(context, x, tv::Keys{indices}, out);
    expect_refusal();
    tv::sum(context, x, tv::Segments{indices}, out);
    expect_refusal();
  }
  const tv::Buffer<std::int64_t> falling = tv::upload(context, Numbers{0, -1, 1});
  tv::sum(context, x, tv::Segments{falling}, out);
  expect_refusal();
  tv::index_add(context, falling, x, out);
  expect_refusal();
  tv::sum(context, x, tv::Keys{falling}, out);
  EXPECT_EQ(read(out), (std::vector<float>{1, 4}));
}

TEST_F(KokkosDeviceGroups, ScratchStaysWithinItsBound) {
  constexpr std::size_t groups = 2 * rows;
  const tv::Buffer<double> x = tv::upload(context, std::vector<double>(rows, 1));
  const tv::Buffer<std::int32_t> keys = tv::upload(context, std::vector<std::int32_t>(rows));
  tv::Buffer<double> out(context, groups);
  constexpr std::size_t states = rows * sizeof(double);

  const std::size_t by_keys = peak_bytes([&] { tv::var(context, x, tv::Keys{keys}, out); });
  EXPECT_GT(by_keys, 8 * rows);
  EXPECT_LE(by_keys, states + groups + 8 * rows + 9 * groups);
  tv::Buffer<double> running(context, rows);
  EXPECT_LE(peak_bytes([&] { tv::cumsum(context, x, running); }), states);
}

TEST_F(KokkosDeviceGroups, TheScratchOfSeriesFollowsTheRowsAlone) {
  for (const std::size_t count : {1500, 15'000}) {
    std::vector<std::int32_t> numbers(count);
    std::iota(numbers.begin(), numbers.end(), 0);
    const tv::Buffer<std::int32_t> keys = tv::upload(context, numbers);
    const tv::Buffer<double> x = tv::upload(context, std::vector<double>(count, 1));
    tv::Buffer<double> out(context, count);
    // Every 256 outputs also have two exact sums, until those reach their limit of 32 MiB.
    const auto workers = [&](std::size_t sums) { return (count / 256 + 1) * sums * 2224; };
    for (const std::size_t length : {count / 20, count / 2}) {
      const tv::View some(out.data(), count + 1 - length, 1, out.memory());
      EXPECT_LE(peak_bytes([&] { tv::cov(context, x, x, tv::Windows{length}, some); }),
                12 * count + workers(5));
    }
    EXPECT_LE(peak_bytes([&] { tv::cumsum(context, x, tv::Keys{keys}, out); }),
              35 * count + workers(1));
  }
}

}  // namespace
}  // namespace test
