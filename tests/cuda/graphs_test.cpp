#include "tests/cuda/fixture.hpp"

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
