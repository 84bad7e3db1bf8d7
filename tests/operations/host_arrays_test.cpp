// Host arrays, which a GPU context streams. Other contexts must give the same results.

#include <algorithm>
#include <limits>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

constexpr std::array places{Place::compute, Place::pageable, Place::pinned};
constexpr std::array host_places{Place::pageable, Place::pinned};
constexpr std::array axpby_only{Op::axpby};
/// One of each way to merge the results of chunks.
constexpr std::array merged{Op::dot, Op::argmax};

constexpr Arrangements all_in(Place place) {
  return {{.place = place}, {.place = place}, {.place = place}};
}

class HostArrays : public BackendTest {
 protected:
  /// A map and two reductions.
  static AssertionResult streams_right(tv::Context& context, const Data& data,
                                       const Arrangements& arrangements) {
    AssertionResult result = maps_right(context, data, arrangements, axpby_only);
    if (!result) return result;
    return Problem(context, data, Truth(data), arrangements)
        .reduces_right(Delivery::written, merged);
  }

  /// The bytes that `call` moves to the device and to the host.
  static std::pair<Bits, Bits> moved_by(tv::Context& context, const std::function<void()>& call) {
    const tv::Transfers before = context.transfers();
    call();
    const tv::Transfers after = context.transfers();
    return {after.to_device - before.to_device, after.to_host - before.to_host};
  }
};

TEST_P(HostArrays, EveryOperationAndType) {
  tv::Context streamed(GetParam(), {.pipeline_streams = 3});
  for (const Type type : all_types) {
    const Data data = make_data(Kind::uniform, type, 10'007);
    for (tv::Context* const each : {&context(), &streamed}) {
      for (const Place place : host_places) {
        ASSERT_TRUE(maps_right(*each, data, all_in(place)));
        ASSERT_TRUE(reduces_right(*each, data, all_in(place)));
      }
    }
  }
}

TEST_P(HostArrays, EveryMixOfMemoriesAndStrides) {
  tv::Context chunked(GetParam(), {.memory_budget = 8192});
  const Data data = make_data(Kind::spread, Type::f32, 2003);
  for (tv::Context* const each : {&context(), &chunked}) {
    for (std::size_t mix = 0; mix < 27; ++mix) {
      const Place x = places[mix % 3], y = places[mix / 3 % 3], out = places[mix / 9];
      ASSERT_TRUE(streams_right(*each, data, {{1, 1, x}, {0, 1, y}, {3, 1, out}}));
      ASSERT_TRUE(streams_right(*each, data, {{0, -1, x}, {0, 3, y}, {0, -2, out}}));
    }
  }
}

TEST_P(HostArrays, CopyFromAnyMemoryToAny) {
  constexpr std::array ops{Op::copy, Op::fill};
  const Data data = make_data(Kind::any_bits, Type::f16, 3001);
  for (std::size_t mix = 0; mix < 81; ++mix) {
    constexpr std::array strides{1, -1, 2};
    const Arrangement from{1, strides[mix % 3], places[mix / 3 % 3]};
    const Arrangement to{0, strides[mix / 9 % 3], places[mix / 27]};
    ASSERT_TRUE(maps_right(context(), data, {from, {}, to}, ops));
  }
}

TEST_P(HostArrays, StrideZeroRepeatsAnInput) {
  tv::Context streamed(GetParam(), {.pipeline_streams = 4});
  Data data = make_data(Kind::uniform, Type::f64, 5003);
  data.x.assign(data.size(), data.x[0]);
  for (tv::Context* const each : {&context(), &streamed}) {
    for (const Place place : host_places) {
      ASSERT_TRUE(streams_right(*each, data, {.x = {0, 0, place}}));
    }
  }
}

TEST_P(HostArrays, InPlace) {
  tv::Context chunked(GetParam(), {.pipeline_streams = 2, .memory_budget = 16'384});
  const Data data = make_data(Kind::uniform, Type::f32, 5003);
  for (tv::Context* const each : {&context(), &chunked}) {
    for (const Place place : host_places) {
      ASSERT_TRUE(maps_right_in_place(*each, data, {0, 1, place}));
      ASSERT_TRUE(maps_right_in_place(*each, data, {0, -2, place}));
    }
  }
}

TEST_P(HostArrays, EveryNumberOfStreams) {
  const Data ragged = make_data(Kind::cancelling, Type::f32, 10'007);
  const Data fewer_than_streams = make_data(Kind::uniform, Type::f64, 3);
  for (int streams = 0; streams <= 32; ++streams) {
    tv::Context streamed(GetParam(), {.pipeline_streams = streams});
    ASSERT_TRUE(streams_right(streamed, ragged, all_in(host_places[streams % 2]))) << streams;
    ASSERT_TRUE(streams_right(streamed, fewer_than_streams, all_in(host_places[1 - streams % 2])))
        << streams;
  }
}

TEST_P(HostArrays, TinyBudgets) {
  for (const std::size_t budget : {16, 23, 100, 1000}) {
    for (const int streams : {0, 1, 32}) {
      tv::Context tight(GetParam(), {.pipeline_streams = streams, .memory_budget = budget});
      for (const auto& [type, place] :
           {std::pair{Type::f64, Place::pageable}, {Type::bf16, Place::pinned}}) {
        const Data data = make_data(Kind::spread, type, budget / 4 + 33);
        ASSERT_TRUE(streams_right(tight, data, all_in(place)))
            << budget << " bytes, " << streams << " streams";
      }
    }
  }
}

TEST_P(HostArrays, HardReductionsInManyChunks) {
  tv::Context chunked(GetParam(), {.pipeline_streams = 3, .memory_budget = 16'384});
  unsigned seed = 0;
  for (const Kind kind :
       {Kind::any_bits, Kind::zeros, Kind::tiny_products, Kind::huge_products, Kind::cancelling,
        Kind::exact_zero, Kind::sum_ties, Kind::square_ties, Kind::root_ties}) {
    for (const Type type : {Type::f32, Type::f64}) {
      const Data data = make_data(kind, type, 3001, ++seed);
      ASSERT_TRUE(
          Problem(chunked, data, Truth(data), all_in(host_places[seed / 2 % 2])).reduces_right());
    }
  }
}

TEST_P(HostArrays, TiesAndNansAcrossEveryChunkEdge) {
  tv::Context chunked(GetParam(), {.pipeline_streams = 3, .memory_budget = 256});
  for (const float planted : {-0.0F, std::numeric_limits<float>::quiet_NaN()}) {
    std::vector<float> x(70, 0.0F);
    for (std::int64_t index = std::ssize(x) - 1; index >= 0; --index) {
      x[index] = planted;
      ASSERT_EQ(tv::argmin(chunked, x), index) << planted;
    }
  }
}

TEST_P(HostArrays, AnUploadIsNeverStale) {
  tv::Context chunked(GetParam(), {.memory_budget = 256 << 10});
  std::vector<std::int32_t> x(100'003);
  tv::Buffer<std::int32_t> uploaded(context(), x.size());
  for (std::int32_t round = 1; round <= 200; ++round) {
    tv::Context& each = round % 2 == 0 ? context() : chunked;
    std::ranges::fill(x, round);
    tv::copy(each, x, uploaded);
    std::ranges::fill(x, -round);
    ASSERT_EQ(tv::sum(each, uploaded), round * std::ssize(x));
    ASSERT_EQ(tv::sum(each, x), -round * std::ssize(x));
  }
}

TEST_P(HostArrays, ACallRunsAfterWhatIsQueuedAndHasFinishedOnReturn) {
  for (const int streams : {0, 5}) {
    tv::Context each(GetParam(), {.pipeline_streams = streams});
    tv::Buffer<std::int32_t> x(each, 1 << 20);
    tv::PinnedBuffer<std::int32_t> out(each, x.size());
    for (std::int32_t round = 1; round <= 3; ++round) {
      tv::fill(each, round, x);
      for (int i = 0; i < 10; ++i) tv::add(each, x, x, x);
      tv::add(each, x, x, out);
      ASSERT_EQ(out[out.size() - 1], round << 11);
      ASSERT_EQ(std::ranges::count(out, round << 11), std::ssize(out));
    }
  }
}

TEST_P(HostArrays, TransfersCountEachElementOnce) {
  const Data data = make_data(Kind::uniform, Type::f32, 100'003);
  const Bits array = on_device() ? data.size() * sizeof(float) : 0;
  for (const int streams : {0, 7}) {
    tv::Context each(GetParam(), {.pipeline_streams = streams});
    EXPECT_EQ(each.transfers().to_device + each.transfers().to_host, 0U);
    const Guarded device(each, data.type, data.x);
    for (const Place place : host_places) {
      SCOPED_TRACE(describe(Arrangement{.place = place}) + ", streams " + std::to_string(streams));
      const Guarded x(each, data.type, data.x, {.place = place});
      const Guarded y(each, data.type, data.y, {.stride = 2, .place = place});
      const Guarded out = Guarded::blank(each, data.type, data.size(), {.place = place});
      const auto moved = [&](Op op, const AnyView& a, const AnyView& b, const AnyView& c) {
        return moved_by(each, [&] { map(each, op, a, b, c); });
      };
      EXPECT_EQ(moved(Op::add, x, y, out), std::pair(2 * array, array));
      EXPECT_EQ(moved(Op::add, x, device, device), std::pair(array, Bits{0}));
      EXPECT_EQ(moved(Op::copy, device, {}, out), std::pair(Bits{0}, array));
      EXPECT_EQ(moved(Op::add, device, device, device), std::pair(Bits{0}, Bits{0}));
      const auto [up, down] = moved_by(each, [&] { reduce(each, Op::sum, x); });
      EXPECT_EQ(up, array);
      EXPECT_EQ(down > 0, on_device());
      EXPECT_LE(down, array / 10);
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(HostArrays);

using HugeHostArrays = HostArrays;

TEST_P(HugeHostArrays, EveryStagingSlotIsReused) {
  constexpr std::size_t size = 12'000'017;
  const std::size_t count = on_device() ? size : size / 16;
  tv::Context streamed(GetParam(), {.pipeline_streams = 5, .memory_budget = 20 << 20});
  std::vector<std::int64_t> pageable(count);
  tv::PinnedBuffer<std::int64_t> pinned(context(), count);
  std::vector<std::int64_t> out(count);
  const auto n = static_cast<std::int64_t>(count);
  for (std::int64_t i = 0; i < n; ++i) pageable[i] = i;
  std::int64_t factor = 1;
  for (tv::Context* const each : {&context(), &streamed}) {
    tv::scale(*each, ++factor, pageable, pinned);
    tv::add(*each, pageable, pinned, out);
    std::int64_t i = 0;
    while (i < n && out[i] == (factor + 1) * i) ++i;
    EXPECT_EQ(i, n);
    EXPECT_EQ(tv::sum(*each, out), (factor + 1) * (n * (n - 1) / 2));
    EXPECT_EQ(tv::argmax(*each, pinned), n - 1);
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(HugeHostArrays);

}  // namespace
}  // namespace test
