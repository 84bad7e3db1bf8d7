// Calls with many outputs in CUDA graphs, their deferred errors, and their scratch memory.

#include <iostream>

#include "tests/cuda/fixture.hpp"
#include "tests/groups/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Groups = BackendTest;

/// `samples` are captured on a new context, so that a graph holds its very first call.
void check_replays(const std::string& backend, decltype(&sample_axes) samples) {
  tv::Context fresh(backend);
  const std::vector<Call> first = samples({Mix::plain, 1}, Place::compute);
  const std::array later{samples({Mix::all_hard, 2}, Place::compute), first,
                         samples({Mix::varied, 3}, Place::compute)};
  for (std::size_t i = 0; i < first.size(); ++i) {
    Trial trial(fresh, work_out(first[i]));
    SCOPED_TRACE("captured as " + trial.task().label);
    const auto graph = capture(stream_of(fresh), [&] { trial.run(); });
    ASSERT_TRUE(trial.untouched()) << ", before any replay";
    for (const std::vector<Call>& calls : later) {
      trial.reload(work_out(calls[i]));
      check(cudaGraphLaunch(graph.get(), stream_of(fresh)));
      ASSERT_TRUE(trial.verdict()) << ", replayed";
      trial.reload(trial.task());
      trial.run();
      ASSERT_TRUE(trial.verdict()) << ", between replays";
    }
  }
}

/// Their scratch is more than a context keeps at hand.
std::vector<Call> sample_large(const Contents& contents, Place /*place*/) {
  constexpr std::int64_t rows = 600'000;
  Random random(contents.seed);
  const auto groups = [&](By by) {
    Grouping grouping = make_groups(random, by, Skew::zipf, rows, rows / 3);
    grouping.index_type = Type::i32;
    return grouping;
  };
  return {index_add(Type::f32, Type::f32, {rows}, groups(By::keys), contents),
          reduction({Op::var}, {rows}, groups(By::keys), contents),
          reduction({Op::mean}, {rows}, groups(By::segments), contents),
          reduction({Op::sum}, {rows / 3, 3}, by_axes({1}), contents),
          Scan{Type::f32, Type::f32, c_order({rows}), std::nullopt, 0, contents}};
}

TEST_P(Groups, AxesReplayOnNewData) { check_replays(GetParam(), sample_axes); }
TEST_P(Groups, SegmentsReplayOnNewData) { check_replays(GetParam(), sample_segments); }
TEST_P(Groups, KeysReplayOnNewData) { check_replays(GetParam(), sample_keys); }
TEST_P(Groups, PrefixesReplayOnNewData) { check_replays(GetParam(), sample_prefixes); }
TEST_P(Groups, SeriesReplayOnNewData) { check_replays(GetParam(), sample_series); }
TEST_P(Groups, MapsReplayOnNewData) { check_replays(GetParam(), sample_maps); }
TEST_P(Groups, CallsThatAllocateReplayOnNewData) { check_replays(GetParam(), sample_large); }

TEST_P(Groups, ABadIndexIsReportedOnceByTheNextWait) {
  tv::Context other(GetParam());
  const tv::Buffer<float> x = tv::upload(context(), std::array<float, 3>{1, 2, 3});
  const tv::Buffer<int> bad = tv::upload(context(), std::array{0, 4, 1});
  tv::Buffer<float> out(context(), 2);
  std::array<float, 3> host{};
  const std::array<std::function<void()>, 3> calls{
      [&] { tv::sum(context(), x, tv::Keys{bad}, out); },
      [&] { tv::max(context(), x, tv::Segments{bad}, out); },
      [&] { tv::index_add(context(), bad, x, out); }};
  const std::array<std::function<void()>, 4> waits{
      [&] { context().synchronize(); }, [&] { tv::sum(context(), x); },
      [&] { tv::mean(context(), x); }, [&] { tv::copy(context(), x, host); }};
  for (std::size_t i = 0; i < calls.size() * waits.size(); ++i) {
    SCOPED_TRACE(testing::Message()
                 << "call " << i % calls.size() << ", wait " << i / calls.size());
    calls[i % calls.size()]();
    tv::fill(context(), 0, out);
    EXPECT_EQ(tv::sum(other, x), 6);
    EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, waits[i / calls.size()]));
    EXPECT_EQ(tv::sum(context(), x), 6);
  }
}

TEST_P(Groups, EachReplayChecksItsIndices) {
  tv::Context fresh(GetParam());
  const tv::Buffer<float> x = tv::upload(fresh, std::array<float, 3>{1, 2, 4});
  tv::Buffer<int> keys(fresh, 3);
  tv::Buffer<float> out(fresh, 2);
  const auto graph = capture(stream_of(fresh), [&] { tv::sum(fresh, x, tv::Keys{keys}, out); });
  for (const int key : {2, 1, 9, 1}) {
    tv::copy(fresh, std::array{key, 0, 1}, keys);
    check(cudaGraphLaunch(graph.get(), stream_of(fresh)));
    if (key > 1) {
      EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] { fresh.synchronize(); }));
    } else {
      EXPECT_EQ(tv::max(fresh, out), 5);
    }
  }
}

/// The bytes that `work` allocates, as its graph shows them.
std::int64_t scratch_of(const tv::Context& context, const std::function<void()>& work) {
  const auto graph = record(stream_of(context), work);
  std::size_t count = 0;
  check(cudaGraphGetNodes(graph.get(), nullptr, &count));
  std::vector<cudaGraphNode_t> nodes(count);
  check(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
  std::int64_t bytes = 0;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    check(cudaGraphNodeGetType(node, &type));
    if (type != cudaGraphNodeTypeMemAlloc) continue;
    cudaMemAllocNodeParams allocation{};
    check(cudaGraphMemAllocNodeGetParams(node, &allocation));
    bytes += static_cast<std::int64_t>(allocation.bytesize);
  }
  return bytes;
}

TEST_P(Groups, ScratchWithAHundredMillionGroups) {
  constexpr std::int64_t groups = 100'000'000;
  constexpr std::int64_t rows = 2 * groups;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < std::size_t{12} << 30) GTEST_SKIP() << "it needs 12 GiB of GPU memory";

  // Group g has rows 2 g and 2 g + 1, which hold 1 and 5.
  tv::Context& ctx = context();
  tv::Buffer<int> offsets(ctx, groups + 1);
  tv::Buffer<int> keys(ctx, rows);
  tv::Buffer<double> x(ctx, rows);
  tv::Buffer<double> out(ctx, groups);
  tv::fill(ctx, 1, offsets);
  tv::fill(ctx, 0, tv::View<int>(offsets.data(), 1, 1, ctx.memory()));
  tv::cumsum(ctx, offsets, offsets);
  tv::copy(ctx, tv::NdView(offsets.data(), {groups, 1}, ctx.memory()),
           tv::NdView(keys.view(), {groups, 2}));
  tv::scale(ctx, 2, offsets, offsets);
  const tv::NdView pairs(x.view(), {groups, 2});
  tv::copy(ctx, std::array{1.0, 5.0}, pairs);

  const auto expect = [&](const char* call, double result, std::int64_t bytes,
                          const std::function<void()>& work) {
    const std::int64_t scratch = scratch_of(ctx, work);
    std::cout << call << " took " << scratch << " bytes of scratch\n";
    EXPECT_GT(scratch, 0) << call;
    EXPECT_LE(scratch, bytes + (64 << 20)) << call;
    tv::fill(ctx, 10, out);
    work();
    EXPECT_EQ(tv::min(ctx, out), result) << call;
    EXPECT_EQ(tv::max(ctx, out), result) << call;
  };
  const tv::Keys by_key{keys};
  expect("var along an axis", 4, 8 * groups, [&] { tv::var(ctx, pairs, tv::Axes{1}, out); });
  expect("var by segment", 4, rows + 8 * groups,
         [&] { tv::var(ctx, x, tv::Segments{offsets}, out); });
  expect("var by key", 4, 9 * rows + 16 * groups, [&] { tv::var(ctx, x, by_key, out); });
  expect("mean by key", 3, 9 * rows + 44 * groups, [&] { tv::mean(ctx, x, by_key, out); });
  expect("index_add", 16, 9 * rows + 44 * groups, [&] { tv::index_add(ctx, keys, x, out); });
}

/// A product is captured once, and each replay chooses its moduli, or none, from its own data.
TEST_P(Groups, ProductsReplayOnNewData) {
  constexpr std::int64_t side = 1100;
  tv::Context fresh(GetParam());
  tv::Context cpu("cpu");
  tv::Buffer<float> x(fresh, side * side);
  tv::Buffer<float> out(fresh, side * side);
  const auto square = [](tv::Context& on, auto& matrix, auto& result) {
    const tv::NdView<float> table(tv::View<float>(matrix), {side, side});
    tv::matmul(on, table, table, tv::NdView<float>(tv::View<float>(result), {side, side}));
  };
  const auto graph = capture(stream_of(fresh), [&] { square(fresh, x, out); });
  std::vector<float> values(side * side);
  std::vector<float> found(values.size());
  std::vector<float> expected(values.size());
  for (const int kind : {0, 1, 2, 0}) {
    for (std::int64_t i = 0; i < side * side; ++i) {
      const auto wave = static_cast<float>(std::sin(0.37 * static_cast<double>(i * i % 100'003)));
      const auto away = static_cast<int>(std::abs(i / side - i % side));
      values[i] = kind == 0 ? wave : kind == 1 ? std::round(99 * wave) : std::ldexp(wave, -away);
    }
    tv::copy(fresh, values, x);
    check(cudaGraphLaunch(graph.get(), stream_of(fresh)));
    tv::copy(fresh, out, found);
    square(cpu, values, expected);
    EXPECT_TRUE(found == expected) << "kind " << kind;
  }
}

/// Its lines are equal, so their products reach that of their norms, with up to 2^24 terms.
TEST_P(Groups, ScratchOfAnyProductIsAGibibyte) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend bounds it";
  tv::Context& ctx = context();
  for (const auto& [batches, m, k, n] : {std::array<std::int64_t, 4>{1, 12'000, 5000, 9000},
                                         {300, 700, 700, 700},
                                         {1, 30'000, 16, 20'000},
                                         {1, 300, 1 << 24, 300}}) {
    // Lines overlap, so that they take little memory.
    tv::Buffer<double> x(ctx, k + m + n + batches);
    tv::Buffer<double> out(ctx, batches * m * n);
    tv::fill(ctx, 3, x);
    const auto work = [&, batches = batches, m = m, k = k, n = n] {
      tv::matmul(ctx, tv::NdView(x.data(), {batches, m, k}, {1, 1, 1}, ctx.memory()),
                 tv::NdView(x.data(), {k, n}, {1, 1}, ctx.memory()),
                 tv::NdView(out.view(), {batches, m, n}));
    };
    EXPECT_LE(scratch_of(ctx, work), 1 << 30) << m;
    work();
    EXPECT_EQ(tv::min(ctx, out), 9 * k);
    EXPECT_EQ(tv::max(ctx, out), 9 * k);
  }
}

/// Takes all the GPU's memory that comes in pieces of a mebibyte or more.
std::vector<tv::Buffer<float>> take_all_memory(tv::Context& context) {
  std::vector<tv::Buffer<float>> taken;
  for (std::size_t size = std::size_t{1} << 36; size >= 1 << 18;) {
    try {
      taken.emplace_back(context, size);
    } catch (const tv::Error&) {
      size /= 2;
    }
  }
  return taken;
}

TEST_P(Groups, ACallThatFindsNoScratchWritesNothing) {
  constexpr std::int64_t side = 4096;
  tv::Buffer<double> x(context(), side * side);
  tv::Buffer<double> out(context(), side * side);
  tv::Buffer<int> zeros(context(), side * side);
  tv::Buffer<int> steps(context(), side * side + 1);
  tv::fill(context(), 1, x);
  tv::fill(context(), 0, zeros);
  tv::fill(context(), 1, steps);
  tv::fill(context(), 0, tv::View<int>(steps.data(), 1, 1, context().memory()));
  tv::cumsum(context(), steps, steps);
  const tv::NdView table(x.view(), {side, side});
  const tv::NdView result(out.view(), {side, side});
  const tv::Csr column{steps, zeros, x, side * side};

  // Each with the greatest element that it leaves.
  const auto calls = std::to_array<std::pair<std::function<void(tv::Context&)>, double>>({
      {[&](auto& ctx) {
         tv::sum(ctx, tv::NdView(x.view(), {side * side, 1}), tv::Axes{1}, out);
       },
       1},
      {[&](auto& ctx) { tv::mean(ctx, x, tv::Segments{steps}, out); }, 1},
      {[&](auto& ctx) { tv::sum(ctx, x, tv::Keys{zeros}, out); }, side * side},
      {[&](auto& ctx) { tv::dot(ctx, x, x, tv::Keys{zeros}, out); }, side * side},
      {[&](auto& ctx) { tv::index_add(ctx, zeros, x, out); }, side * side - 7},
      {[&](auto& ctx) { tv::cumsum(ctx, x, out); }, side * side},
      {[&](auto& ctx) { tv::cumsum(ctx, table, tv::Axes{0}, result); }, side},
      {[&](auto& ctx) { tv::matmul(ctx, table, table, result); }, side},
      {[&](auto& ctx) { tv::matmul(ctx, column, x, out); }, 1},
      {[&](auto& ctx) { tv::cdist(ctx, table, table, result); }, 0},
  });
  for (const auto& [call, greatest] : calls) {
    SCOPED_TRACE(testing::Message() << "the call that leaves " << greatest);
    // Loading kernels takes memory too. A new context has no scratch left from earlier calls.
    call(context());
    tv::fill(context(), -7, out);
    context().synchronize();
    tv::Context fresh(GetParam());
    {
      const auto taken = take_all_memory(context());
      EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_memory, [&, &call = call] { call(fresh); }));
    }
    EXPECT_EQ(tv::min(fresh, out), -7);
    EXPECT_EQ(tv::max(fresh, out), -7);
    call(fresh);
    EXPECT_EQ(tv::max(fresh, out), greatest);
  }
}

std::vector<std::string> exact_cuda_backend_names() {
  std::vector<std::string> names = cuda_backend_names();
  const std::vector<std::string> exact = exact_backend_names();
  std::erase_if(names,
                [&](const std::string& name) { return std::ranges::count(exact, name) == 0; });
  return names;
}

TRUEVEC_TEST_ON(Groups, exact_cuda_backend_names());
// A build may have `cub` alone.
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Groups);

}  // namespace
}  // namespace test
