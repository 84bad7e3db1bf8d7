#include <cmath>

#include "backends/cuda/kernels.hpp"
#include "core/engine.hpp"
#include "tests/cuda/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Graphs = BackendTest;

TEST_P(Graphs, ReductionsReplayOnNewData) {
  for (const Type type : all_types) {
    for (const std::size_t size : {100, 100'003}) {
      // A new context, so that the capture holds its very first reductions.
      tv::Context fresh(GetParam());
      QueuedReductions reductions(fresh, make_data(Kind::whole_numbers, type, size));
      const auto graph = capture(stream_of(fresh), [&] { reductions.queue(); });

      std::vector kinds{Kind::uniform, Kind::any_bits, Kind::whole_numbers};
      if (format(type).is_real())
        kinds.insert(kinds.begin() + 1, {Kind::cancelling, Kind::root_ties, Kind::sum_ties});
      for (const Kind kind : kinds) {
        const Data data = make_data(kind, type, size, far_above);
        reductions.replace(data);
        check(cudaGraphLaunch(graph.get(), stream_of(fresh)));
        check(cudaGraphLaunch(graph.get(), stream_of(fresh)));
        ASSERT_TRUE(reductions.right()) << data.name << ", replayed";
        reductions.queue();
        ASSERT_TRUE(reductions.right()) << data.name << ", between replays";
      }
    }
  }
}

/// Sums that take a second pass, and on an exact backend sums of columns and prefixes.
class Workload {
 public:
  Workload(tv::Context& context, int seed)
      : x_(tv::upload(context, values(seed))), results_(context, size + 1 + columns) {
    queue(context);
    expected_ = read(context);
    tv::fill(context, 0, results_);
    context.synchronize();
  }

  void queue(tv::Context& context) {
    const auto part = [&](std::size_t first, std::size_t count) {
      return tv::View<double>(results_.data() + first, count, 1, tv::Memory::device);
    };
    for (int i = 0; i < 8; ++i) tv::sum(context, x_, part(size, 1));
    if (!context.is_exact()) return;
    const tv::NdView<double> table(x_.data(), {size / columns, columns}, tv::Memory::device);
    tv::sum(context, table, tv::Axes{0}, part(size + 1, columns));
    tv::cumsum(context, x_, part(0, size));
  }

  bool right(tv::Context& context) const { return read(context) == expected_; }

 private:
  static constexpr std::size_t size = 1 << 18;
  static constexpr std::size_t columns = 4;

  std::vector<double> read(tv::Context& context) const {
    std::vector<double> found(results_.size());
    tv::copy(context, results_, found);
    return found;
  }

  static std::vector<double> values(int seed) {
    std::vector<double> x(size);
    for (std::size_t i = 0; i < size; ++i) x[i] = std::ldexp(i < size / 2 ? seed : -seed, i % 512);
    x.front() = 0.1 * seed;
    return x;
  }

  tv::Buffer<double> x_;
  tv::Buffer<double> results_;
  std::vector<double> expected_;
};

TEST_P(Graphs, TwoFromOneStreamReplayAtOnceBesideItsCalls) {
  tv::Context shared(GetParam());
  Workload loads[] = {{shared, 1}, {shared, 3}, {shared, 5}};
  const Stream streams[] = {make_stream(), make_stream()};
  const auto first = capture(stream_of(shared), [&] { loads[0].queue(shared); });
  const auto second = capture(stream_of(shared), [&] { loads[1].queue(shared); });
  for (int round = 0; round < 100; ++round) {
    check(cudaGraphLaunch(first.get(), streams[0].get()));
    check(cudaGraphLaunch(second.get(), streams[1].get()));
    loads[2].queue(shared);
    check(cudaDeviceSynchronize());
    for (const Workload& load : loads) ASSERT_TRUE(load.right(shared)) << "round " << round;
  }
}

TEST_P(Graphs, OutliveTheirContext) {
  if (GetParam() == "kokkos") GTEST_SKIP() << "a kokkos graph needs its context";
  Workload load(context(), 1);
  std::optional<tv::Context> brief(GetParam());
  const auto graph = capture(stream_of(*brief), [&] { load.queue(*brief); });
  brief.reset();
  tv::Buffer<float> reusing_its_memory(context(), 1 << 19);
  tv::fill(context(), 1, reusing_its_memory);
  check(cudaGraphLaunch(graph.get(), stream_of(context())));
  EXPECT_TRUE(load.right(context()));
  EXPECT_EQ(tv::sum(context(), reusing_its_memory), 1 << 19);
}

TEST_P(Graphs, LeaveTheirScratchToLaterOnes) {
  if (GetParam() == "kokkos") GTEST_SKIP() << "a kokkos graph has no fixed scratch";
  Workload load(context(), 1);
  const auto free_after = [&](int graphs) {
    for (int i = 0; i < graphs; ++i) record(stream_of(context()), [&] { load.queue(context()); });
    return free_device_memory();
  };
  const std::size_t before = free_after(20);
  // They would take 650 MiB. CUDA reports a graph's end a little later, so a few may.
  EXPECT_GE(free_after(500) + (64 << 20), before);
}

TEST_P(Graphs, AndCallsWorkOnAGpuWithoutPools) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only cuda is made without them here";
#ifdef TRUEVEC_HAS_OWN_KERNELS
  namespace cuda = tv::detail::cuda;
  tv::Context plain = tv::detail::Engine::make_context(
      cuda::create_backend(cuda::own_kernels, std::nullopt, {}, false), {});
  // In place, it takes a copy of 8 MiB.
  tv::Buffer<double> x = tv::upload(plain, std::vector<double>(1 << 20, 1));
  tv::cumsum(plain, x, x);
  EXPECT_EQ(tv::max(plain, x), 1 << 20);
  const auto graph = capture(stream_of(plain), [&] { tv::cumsum(plain, x, x); });
  check(cudaGraphLaunch(graph.get(), stream_of(plain)));
  EXPECT_EQ(tv::max(plain, x), 0x1p39 + 0x1p19);
#endif
}

TEST_P(Graphs, MapsRunOnlyWhenReplayed) {
  const Stream stream = make_stream();
  tv::Context borrowed(GetParam(), {.stream = stream.get()});
  const Data data = make_data(Kind::uniform, Type::f32, 10'001);
  const Scalars scalars = awkward_scalars(data.type);
  const Guarded x(borrowed, data.type, data.x);
  const Guarded y(borrowed, data.type, data.y);
  for (const Op op : all_maps) {
    for (const std::ptrdiff_t stride : {1, -2}) {
      const Guarded out(borrowed, data.type, data.y, {.stride = stride});
      const auto graph = capture(stream.get(), [&] { map(borrowed, op, x, y, out, scalars); });
      ASSERT_TRUE(same_elements(op, data.type, out.read(), data.y));
      check(cudaGraphLaunch(graph.get(), stream.get()));
      ASSERT_TRUE(same_elements(op, data.type, out.read(), true_map(op, data, scalars)));
    }
  }
}

TRUEVEC_TEST_ON_CUDA_BACKENDS(Graphs);

}  // namespace
}  // namespace test
