// Long use gives right results and no growth in memory. Short unless TRUEVEC_SOAK=1.

#include <chrono>
#include <future>
#include <latch>

#include "tests/process/footprint.hpp"
#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using namespace std::chrono_literals;

class Soak : public BackendTest {
 protected:
  static bool full_size() { return is_set("TRUEVEC_SOAK"); }

  /// `work` must have run before, so that caches and pools are full.
  static void expect_no_growth(const std::function<void()>& work) {
    const Footprint before = Footprint::now(on_device());
    work();
    const Footprint after = Footprint::now(on_device());
    // A GPU driver keeps records of its own, and hands out memory in blocks of 2 MiB.
    EXPECT_LE(after.heap - before.heap, on_device() ? 1 << 20 : 16 << 10);
    EXPECT_LE(after.resident - before.resident, 16 << 20);
    EXPECT_LE(after.device - before.device, 2 << 20);
  }

  /// Every kind of call, on data that changes with `turn`.
  static AssertionResult mixed_calls(tv::Context& context, unsigned turn) {
    const Type type = all_types[turn % all_types.size()];
    const Kind kind = format(type).is_real() ? std::array{Kind::uniform, Kind::cancelling,
                                                          Kind::root_ties}[turn / 6 % 3]
                                             : Kind::uniform;
    const Data data = make_data(kind, type, 1 + turn * 7919 % 50'000, turn);
    const auto arrangement = [](unsigned choice) {
      return Arrangement{choice % 2, choice % 5 == 0 ? -2 : 1, static_cast<Place>(choice % 7 % 3)};
    };
    const Arrangements arrangements{arrangement(turn), arrangement(turn / 2),
                                    arrangement(turn / 3)};
    AssertionResult result =
        maps_right(context, data, arrangements, {&all_maps[turn % all_maps.size()], 1});
    if (!result) return result;
    const Problem problem(context, data, Truth(data), arrangements);
    result = problem.reduces_right(turn % 5 == 0 ? Delivery::written : Delivery::returned);
    return result ? problem.accumulates_right(2, turn) : result;
  }
};

TEST_P(Soak, EightThreadsWithAContextEach) {
  const auto run_for = [](std::chrono::milliseconds duration) {
    const auto end = std::chrono::steady_clock::now() + duration;
    // The driver keeps memory for the most streams that ever lived at once, so each run has all.
    std::latch all_used(8);
    std::vector<std::future<void>> threads;
    threads.reserve(8);
    for (int thread = 0; thread < 8; ++thread) {
      threads.push_back(std::async(std::launch::async, [=, &all_used] {
        tv::Context own(GetParam(), {.pipeline_streams = thread % 4});
        AssertionResult right = testing::AssertionSuccess();
        for (unsigned turn = 0; right && (turn < 6 || std::chrono::steady_clock::now() < end);
             ++turn) {
          right = mixed_calls(own, 1001 * thread + turn);
        }
        EXPECT_TRUE(right) << "thread " << thread;
        all_used.arrive_and_wait();
      }));
    }
    for (std::future<void>& thread : threads) thread.get();
  };
  // Every kernel is loaded on first use, into memory that stays.
  for (unsigned turn = 0; turn < (on_device() ? 120 : 6); ++turn)
    ASSERT_TRUE(mixed_calls(context(), turn));
  run_for(full_size() || on_device() ? 5s : 0s);
  expect_no_growth([&] { run_for(full_size() ? 60s : 500ms); });
}

TEST_P(Soak, ManyContextsComeAndGo) {
  const std::vector<float> ones(40'000, 1);
  const auto cycle = [&](int count) {
    for (int i = 0; i < count; ++i) {
      tv::Context brief(GetParam(), {.pipeline_streams = i % 3});
      tv::Buffer<float> x = tv::upload(brief, ones);
      tv::PinnedBuffer<float> pinned(brief, ones.size());
      tv::add(brief, x, ones, pinned);
      ASSERT_EQ(tv::dot(brief, x, pinned), 80'000);
    }
  };
  // The suite's own context comes first, so that it does not count as growth.
  context().synchronize();
  cycle(12);
  expect_no_growth([&] { cycle(full_size() ? 10'000 : 200); });
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Soak);

}  // namespace
}  // namespace test
