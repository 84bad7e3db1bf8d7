// Every kernel, with few launches: the suite to run under a race checker. The arrays end with their
// allocations, so that a memory checker sees any access past them.

#include "tests/support/fixture.hpp"

namespace test {
namespace {

using Smoke = BackendTest;

/// Several blocks and a ragged tail.
constexpr std::size_t size = 9001;
constexpr Arrangement aligned{.tight = true};
constexpr Arrangement shifted{.offset = 1, .tight = true};
constexpr Arrangement reversed{.stride = -2, .tight = true};
constexpr std::array<Arrangements, 3> arrangements{
    {{aligned, aligned, aligned}, {shifted, aligned, shifted}, {reversed, shifted, reversed}}};

TEST_P(Smoke, Maps) {
  for (const Type type : all_types) {
    const Data data = make_data(Kind::uniform, type, size);
    for (const Arrangements& arrangement : arrangements)
      ASSERT_TRUE(maps_right(context(), data, arrangement));
    // Enough for a GPU to shift packs.
    const Data more = make_data(Kind::uniform, type, on_device() ? 131'075 : 1);
    ASSERT_TRUE(maps_right(context(), more, {shifted, aligned, shifted}));
  }
}

TEST_P(Smoke, EasyReductions) {
  for (const Type type : all_types) {
    const Data data = make_data(Kind::uniform, type, size);
    const Truth truth(data);
    for (const Arrangements& arrangement : arrangements) {
      ASSERT_TRUE(Problem(context(), data, truth, arrangement).reduces_right(Delivery::written));
    }
    ASSERT_TRUE(Problem(context(), data, truth).accumulates_right(1, 1));
  }
}

TEST_P(Smoke, HardestReductions) {
  constexpr std::array cancelled{Op::sum, Op::dot};
  constexpr std::array roots{Op::norm, Op::distance};
  for (const Type type : real_types) {
    const Data cancelling = make_data(Kind::cancelling, type, size);
    const Data tied = make_data(Kind::root_ties, type, size, far_above);
    for (const Arrangements& arrangement : arrangements) {
      const Problem first(context(), cancelling, Truth(cancelling), arrangement);
      ASSERT_TRUE(first.reduces_right(Delivery::returned, cancelled));
      ASSERT_TRUE(Problem(context(), tied, Truth(tied), arrangement)
                      .reduces_right(Delivery::written, roots));
    }
    ASSERT_TRUE(Problem(context(), cancelling, Truth(cancelling)).accumulates_right(1, 1));
  }
}

TEST_P(Smoke, HostArrays) {
  tv::Context streamed(GetParam(), {.pipeline_streams = 2});
  const Data data = make_data(Kind::spread, Type::f32, size);
  const Arrangements mixed{
      {.place = Place::pageable}, {.place = Place::pinned}, {.place = Place::pinned}};
  for (tv::Context* const each : {&context(), &streamed}) {
    ASSERT_TRUE(maps_right(*each, data, mixed));
    ASSERT_TRUE(Problem(*each, data, Truth(data), mixed).reduces_right());
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Smoke);

}  // namespace
}  // namespace test
