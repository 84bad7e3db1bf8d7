// The pipeline on a pretend GPU that delays, reorders and fails its work.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "tests/core/delaying_backend.hpp"
#include "truevec/truevec.hpp"

namespace truevec::test {
namespace {

using Value = std::int64_t;
using Values = std::vector<Value>;

enum class Home { pageable, pinned, strided, device };
constexpr Home homes[] = {Home::pageable, Home::pinned, Home::strided, Home::device};

Values numbers(std::size_t size, unsigned seed) {
  std::mt19937 random(seed);
  Values values(size);
  for (Value& value : values) value = static_cast<Value>(random() % 2000001) - 1000000;
  return values;
}

Values added(const Values& x, const Values& y) {
  Values sums(x.size());
  std::transform(x.begin(), x.end(), y.begin(), sums.begin(), std::plus{});
  return sums;
}

/// An array in one kind of memory. Pretend device memory can be read and written in place.
class Placed {
 public:
  Placed(Context& context, Home home, const Values& values) {
    const std::size_t size = values.size();
    if (home == Home::pinned) {
      view = pinned_ = PinnedBuffer<Value>(context, size);
    } else if (home == Home::device) {
      view = device_ = Buffer<Value>(context, size);
    } else {
      const int stride = home == Home::strided ? -3 : 1;
      pageable_.resize(3 * size);
      view = {stride < 0 ? &pageable_.back() : pageable_.data(), size, stride};
    }
    set(values);
  }

  void set(const Values& values) const {
    for (std::size_t i = 0; i < values.size(); ++i) at(i) = values[i];
  }

  [[nodiscard]] Values values() const {
    Values all(view.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = at(i);
    return all;
  }

  View<Value> view;

 private:
  [[nodiscard]] Value& at(std::size_t i) const {
    return view.data()[static_cast<std::ptrdiff_t>(i) * view.stride()];
  }

  Values pageable_;
  PinnedBuffer<Value> pinned_;
  Buffer<Value> device_;
};

/// Adds and reduces, and says whether every result was right when its call returned.
bool computes_right(Context& context, std::size_t size, Home x_home, Home y_home, Home out_home) {
  const Values x = numbers(size, 1);
  const Values y = numbers(size, 2);
  const Placed a(context, x_home, x);
  const Placed b(context, y_home, y);
  const Placed c(context, out_home, Values(size));
  add(context, a.view, b.view, c.view);
  if (x_home == Home::device && y_home == x_home && out_home == x_home) context.synchronize();
  return c.values() == added(x, y) &&
         dot(context, a.view, b.view) ==
             std::inner_product(x.begin(), x.end(), y.begin(), Value{}) &&
         argmax(context, a.view) == std::max_element(x.begin(), x.end()) - x.begin();
}

TEST(Pipeline, TakesEveryMixOfMemory) {
  for (const int streams : {0, 1, 5}) {
    PretendDevice device(streams);
    Context context = device.context({.pipeline_streams = streams, .memory_budget = 200000});
    for (int mix = 0; mix < 64; ++mix) {
      EXPECT_TRUE(
          computes_right(context, 30011, homes[mix / 16], homes[mix / 4 % 4], homes[mix % 4]))
          << streams << " streams, mix " << mix;
    }
  }
}

TEST(Pipeline, KeepsToItsStreamsAndBudget) {
  for (int streams = 1; streams <= 32; ++streams) {
    for (const std::size_t budget : {16, 1000, 1 << 20}) {
      for (const std::size_t size : {3, 1003}) {
        PretendDevice device(streams);
        Context context = device.context({.pipeline_streams = streams, .memory_budget = budget});
        const Home home = homes[streams % 3];
        SCOPED_TRACE(testing::Message() << streams << " streams, " << budget << " bytes, " << size);
        EXPECT_TRUE(computes_right(context, size, home, home, home));
        EXPECT_LE(device.peak_device_bytes, budget);
        if (budget < 1000) continue;
        // A single stream is the context's own.
        EXPECT_EQ(std::count(device.queue_used.begin() + 1, device.queue_used.end(), true),
                  streams > 1 ? std::min<std::size_t>(streams, size) : 0);
      }
    }
  }
}

TEST(Pipeline, SendsEveryKindOfCallOnceAndWithinTheBudget) {
  constexpr std::size_t budget = 1 << 20;
  constexpr std::size_t size = 1'200'000;
  const Values values = numbers(size, 1);
  Context cpu("cpu");
  for (const std::size_t rows : {std::size_t{1}, std::size_t{3}, std::size_t{1000}, size / 4}) {
    const NdView<const Value> table(values.data(), {rows, size / rows});
    const std::function<void(Context&, Values&)> calls[] = {
        [&](Context& context, Values& out) { out[0] = std::bit_cast<Value>(var(context, table)); },
        [&](Context& context, Values& out) {
          sum(context, table, Axes{0}, View(out.data(), size / rows));
        },
        [&](Context& context, Values& out) {
          argmin(context, table, Axes{1}, View(out.data(), rows));
        },
        [&](Context& context, Values& out) {
          cumsum(context, table, Axes{0}, NdView(out.data(), {rows, size / rows}));
        },
        [&](Context& context, Values& out) {
          cumsum(context, table, Axes{1}, NdView(out.data(), {rows, size / rows}));
        }};
    for (const auto& call : calls) {
      SCOPED_TRACE(testing::Message() << rows << " rows, call " << &call - calls);
      PretendDevice device;
      Context context = device.context({.memory_budget = budget});
      Values got(size);
      Values expected(size);
      call(context, got);
      call(cpu, expected);
      EXPECT_TRUE(got == expected);
      // Carries and partial results are scratch, of a few outputs at a time.
      EXPECT_LE(device.peak_device_bytes, budget + budget / 2);
      EXPECT_LE(context.transfers().to_device, 1.5 * sizeof(Value) * size);
    }
  }
}

TEST(Pipeline, WorksInPlaceOnManyChunks) {
  const Values x = numbers(1'000'003, 1);
  const Values y = numbers(x.size(), 2);
  for (const int streams : {0, 3}) {
    PretendDevice device;
    Context context = device.context({.pipeline_streams = streams});
    Values in_place = y;
    add(context, x, in_place, in_place);
    EXPECT_EQ(in_place, added(x, y));
    EXPECT_EQ(context.transfers().to_device, 2 * sizeof(Value) * x.size());
    EXPECT_EQ(context.transfers().to_host, sizeof(Value) * x.size());
  }
}

TEST(Pipeline, RunsAfterQueuedWork) {
  for (const std::size_t size : {10, 100000}) {
    PretendDevice device;
    device.eager = false;
    Context context = device.context();
    Buffer<Value> sevens(context, size);
    Values copied(size);
    fill(context, 7, sevens);
    ASSERT_FALSE(device.idle());
    copy(context, sevens, copied);
    EXPECT_EQ(copied, Values(size, 7));
  }
}

TEST(Pipeline, ReadsItsInputsOnlyAfterQueuedWorkHasWrittenThem) {
  for (const int streams : {0, 1, 3}) {
    for (const std::size_t size : {1, 100, 8192, 100000}) {
      for (const Home home : homes) {
        SCOPED_TRACE(testing::Message() << streams << " streams, " << size << " elements, home "
                                        << static_cast<int>(home));
        PretendDevice device;
        device.eager = false;
        Context context = device.context({.pipeline_streams = streams});
        const Placed ones(context, Home::device, Values(size, 1));
        const Placed x(context, home, Values(size));
        const auto queue_fill = [&](Value value) {
          device.queue_on_main([&x, size, value] { x.set(Values(size, value)); });
        };
        Values out(size);

        queue_fill(2);
        EXPECT_EQ(sum(context, x.view), 2 * std::ssize(out));
        queue_fill(3);
        EXPECT_EQ(dot(context, ones.view, x.view), 3 * std::ssize(out));
        queue_fill(4);
        add(context, ones.view, x.view, out);
        EXPECT_TRUE(out == Values(size, 5));
        queue_fill(6);
        copy(context, x.view, ones.view);
        context.synchronize();
        EXPECT_TRUE(ones.values() == Values(size, 6));
      }
    }
  }
}

TEST(Pipeline, DoesNotStagePinnedArrays) {
  for (const int streams : {0, 4}) {
    PretendDevice device;
    Context context = device.context({.pipeline_streams = streams});
    const Placed array(context, Home::pinned, numbers(100000, 1));
    const std::size_t pinned = device.pinned_bytes;
    add(context, array.view, array.view, array.view);
    EXPECT_EQ(device.pinned_bytes, pinned);
    EXPECT_EQ(device.count[PretendDevice::copy], streams * 3);
  }
}

TEST(Pipeline, DoesWithoutPinnedMemory) {
  PretendDevice device;
  device.has_pinned_memory = false;
  Context context = device.context();
  for (const Home home : homes) EXPECT_TRUE(computes_right(context, 100003, home, home, home));
}

TEST(Pipeline, FitsInWhatMemoryIsLeft) {
  PretendDevice device;
  device.capacity = 300000;
  Context context = device.context({.pipeline_streams = 2});
  EXPECT_TRUE(computes_right(context, 1'000'000, Home::pinned, Home::pageable, Home::pinned));
}

TEST(Pipeline, SurvivesAnyOneFailure) {
  const auto attempt = [](Context& context) {
    return computes_right(context, 40000, Home::pageable, Home::pinned, Home::strided);
  };
  for (const int streams : {0, 3}) {
    for (const auto step :
         {PretendDevice::allocation, PretendDevice::copy, PretendDevice::launch}) {
      bool reached = true;
      for (int which = 0; reached; ++which) {
        SCOPED_TRACE(testing::Message() << streams << " streams, step " << step << " #" << which);
        PretendDevice device(which);
        device.broken[step] = which;
        {
          Context context = device.context({.pipeline_streams = streams});
          bool threw = false;
          try {
            EXPECT_TRUE(attempt(context));
          } catch (const Error&) {
            threw = true;
          }
          reached = device.count[step] > which;
          // A failed allocation can often be worked round.
          EXPECT_TRUE(threw == reached || step == PretendDevice::allocation);
          device.broken[step] = -1;
          EXPECT_TRUE(attempt(context));
        }
        EXPECT_EQ(device.device_bytes + device.pinned_bytes, 0U);
      }
    }
  }
}

TEST(Pipeline, DrainsItsQueuesBeforeThrowing) {
  const Values x = numbers(1000, 1);
  Values out(x.size());
  for (int which = 0; which < 8; ++which) {
    PretendDevice device;
    device.eager = false;
    device.broken[PretendDevice::launch] = which;
    Context context = device.context({.pipeline_streams = 8});
    EXPECT_THROW(add(context, x, x, out), Error);
    EXPECT_TRUE(device.idle());
  }
}

// The pretend device earns its keep only if it notices a pipeline that forgets to wait.
TEST(PretendDevice, CatchesEveryRemovedWait) {
  const Values y = numbers(1000, 2);
  const auto is_right = [&](PretendDevice& device) {
    device.eager = false;
    Context context = device.context({.pipeline_streams = 3, .memory_budget = 2048});
    Buffer<Value> x(context, y.size());
    Values out(y.size());
    fill(context, 7, x);
    add(context, x, y, out);
    return out == added(Values(y.size(), 7), y);
  };
  PretendDevice whole;
  ASSERT_TRUE(is_right(whole));
  ASSERT_GT(whole.count[PretendDevice::wait], 4);
  for (int which = 0; which < whole.count[PretendDevice::wait]; ++which) {
    PretendDevice device;
    device.broken[PretendDevice::wait] = which;
    EXPECT_FALSE(is_right(device)) << "wait " << which;
  }
}

}  // namespace
}  // namespace truevec::test
