// The kernels that the kokkos backend runs on a GPU, checked without one.

#include "tests/kokkos/device_path.hpp"

#include <chrono>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <set>
#include <thread>

#include "core/engine.hpp"
#include "tests/support/checks.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

/// Long enough for whole batches and a rest in each of the 256 work items.
constexpr std::size_t long_size = 256 * 35 + 77;

tv::Context device_path_on_host(const tv::ContextOptions& options = {}) {
  return tv::detail::Engine::make_context(device_backend_on_host(), options);
}

/// Holds the first thread that queues work until a second comes, so that both then enter the
/// backend at once. Left alone, the calling thread may do all the work before another wakes.
class Meeting final : public tv::detail::Backend {
 public:
  using Queue = tv::detail::Queue;

  Meeting() : Backend("meeting", true, tv::Memory::device) {}

  /// Whether two threads have met since this was last asked.
  bool took_place() { return std::exchange(threads_, {}).size() > 1; }

  tv::detail::Allocation allocate(tv::detail::Placement placement, std::size_t bytes) override {
    return inner_->allocate(placement, bytes);
  }
  void map(Queue queue, const tv::detail::MapJob& job) override {
    meet();
    inner_->map(queue, job);
  }
  void reduce(const tv::detail::ReduceJob& job) override { inner_->reduce(job); }
  void scan(const tv::detail::ScanJob& job) override { inner_->scan(job); }
  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    meet();
    inner_->copy(queue, to, from, bytes);
  }
  void wait(Queue queue) override { inner_->wait(queue); }

 private:
  void meet() {
    std::unique_lock lock(mutex_);
    if (!threads_.insert(std::this_thread::get_id()).second) return;
    arrived_.notify_all();
    arrived_.wait_for(lock, std::chrono::seconds(10), [&] { return threads_.size() > 1; });
  }

  std::unique_ptr<Backend> inner_ = device_backend_on_host();
  std::mutex mutex_;
  std::condition_variable arrived_;
  std::set<std::thread::id> threads_;
};

class KokkosDevicePath : public testing::Test {
 protected:
  tv::Context context = device_path_on_host();
};

TEST_F(KokkosDevicePath, TakesEveryLengthRoundItsBatches) {
  for (const Type type : all_types) {
    for (const std::size_t size : {0, 1, 2, 3, 5, 255, 256, 257, 1023, 2048, 3841, 4095, 4097}) {
      const Data data = make_data(Kind::uniform, type, size);
      ASSERT_TRUE(maps_right(context, data));
      ASSERT_TRUE(reduces_right(context, data));
    }
  }
}

TEST_F(KokkosDevicePath, FollowsStridesAndWorksInPlace) {
  for (const Type type : all_types) {
    const Data data = make_data(Kind::any_bits, type, 4500);
    const Arrangements arrangements{{.offset = 1, .stride = 3}, {.stride = -1}, {.stride = -2}};
    ASSERT_TRUE(maps_right(context, data, arrangements));
    ASSERT_TRUE(maps_right_in_place(context, data, arrangements.x));
    ASSERT_TRUE(reduces_right(context, data, arrangements));
  }
}

TEST_F(KokkosDevicePath, RoundsEveryKindOfDataExactly) {
  for (const Type type : real_types) {
    for (int kind = 0; kind <= static_cast<int>(Kind::root_ties); ++kind) {
      const bool ties = kind >= static_cast<int>(Kind::sum_ties);
      for (unsigned seed = 0; seed < (ties ? unsigned{sides} : 1U); ++seed) {
        const Data data = make_data(static_cast<Kind>(kind), type, long_size, seed);
        ASSERT_TRUE(reduces_right(context, data));
      }
    }
  }
}

TEST_F(KokkosDevicePath, KeepsNonFiniteTermsOfDifferentItems) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for (const Type type : real_types) {
    // NOLINTNEXTLINE(misc-redundant-expression): the NaN that arithmetic makes
    for (const double other : {-1.0, infinity, -infinity, infinity - infinity}) {
      std::vector<double> x(1000, -1);
      x[3] = other;
      x[700] = -infinity;
      ASSERT_TRUE(reduces_right(context, make_data(type, x)));
    }
  }
}

TEST_F(KokkosDevicePath, TiesGoToTheLowestIndex) {
  for (const Type type : all_types) {
    std::vector<double> x(long_size, 1);
    ASSERT_TRUE(reduces_right(context, make_data(type, x)));
    // The later index belongs to the earlier work item.
    x[255] = x[256] = 2;
    ASSERT_TRUE(reduces_right(context, make_data(type, x)));
  }
}

TEST_F(KokkosDevicePath, StreamsHostArraysThroughItsQueues) {
  const Arrangement host{.place = Place::pageable};
  for (const int streams : {0, 1, 7, 32}) {
    context = device_path_on_host({.pipeline_streams = streams, .memory_budget = 16384});
    for (const Type type : {Type::f32, Type::f64, Type::f16}) {
      for (const Kind kind : {Kind::whole_numbers, Kind::cancelling}) {
        const Data data = make_data(kind, type, long_size);
        ASSERT_TRUE(maps_right(context, data, {host, {.place = Place::pinned}, host}));
        ASSERT_TRUE(reduces_right(context, data, {host, {}, host}));
      }
    }
  }
}

TEST_F(KokkosDevicePath, QueuesWorkFromSeveralThreads) {
  if (std::thread::hardware_concurrency() < 2) GTEST_SKIP() << "one core gets one thread";
  auto backend = std::make_unique<Meeting>();
  Meeting& meeting = *backend;
  // Sixteen streams are issued by two threads, and the budget gives each stream several chunks.
  context = tv::detail::Engine::make_context(std::move(backend),
                                             {.pipeline_streams = 16, .memory_budget = 1 << 18});
  const Arrangement host{.place = Place::pageable};
  // In the first, every element shows in the result. In the second, every chunk takes the exact
  // pass, and each term must meet its opposite from another queue.
  for (const Kind kind : {Kind::uniform, Kind::cancelling}) {
    const Data data = make_data(kind, Type::f64, 100'003);
    const Problem problem(context, data, Truth(data), {host, host, host});
    for (const Op op : {Op::sum, Op::dot, Op::argmax}) {
      EXPECT_TRUE(problem.reduces_right(Delivery::returned, {&op, 1}));
      ASSERT_TRUE(meeting.took_place()) << name(op);
    }
    EXPECT_TRUE(maps_right(context, data, {host, host, host}, std::array{Op::axpby}));
    ASSERT_TRUE(meeting.took_place());
  }
}

TEST_F(KokkosDevicePath, CarriesOnAfterRunningOutOfMemory) {
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory,
                         [&] { tv::Buffer<float>(context, std::size_t{1} << 58); }));
  EXPECT_TRUE(reduces_right(context, make_data(Kind::uniform, Type::f32, 100)));
}

}  // namespace
}  // namespace test
