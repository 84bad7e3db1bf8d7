// Wrong results must be caught, the data must be what it claims, and limits must be applied.

#include <gtest/gtest.h>

#include <cmath>
#include <thread>

#include "perf/peers/peers.hpp"
#include "perf/targets/scorecard.hpp"
#include "truevec/reductions.hpp"

namespace truevec::perf {
namespace {

/// What a race finds wrong with `run`.
std::string fault_of(const Problem& problem, const Call& run, bool exact = true) {
  const Clock clock = [&](const Call& call) { return problem.site().seconds(call); };
  return race(clock, {problem.contender("suspect", run, exact)}, 1)[0].wrong;
}

/// Runs `test` on each backend that is usable here, so on device memory too if there is a GPU.
void on_each_backend(const Case& work, const std::function<void(const Problem&, Context&)>& test) {
  Bench bench;
  for (const std::string& backend : bench.choose_backends({})) {
    SCOPED_TRACE(backend + " " + work.title());
    test(bench.pose(work, bench.site(backend)), bench.context(backend));
  }
}

TEST(PerfChecks, CatchAnElementThatWasNotWritten) {
  for (const TimedOp op : std::vector<TimedOp>{Op::add, axpy, Op::fill}) {
    on_each_backend({op, Type::f32, 1001, -3, {1, 2, 3}},
                    [](const Problem& problem, Context& context) {
                      Operands all_but_last = problem.operands();
                      --all_but_last.size;
                      EXPECT_EQ(fault_of(problem, library_call(context, problem.operands())), "");
                      EXPECT_EQ(fault_of(problem, library_call(context, all_but_last)),
                                "1 of 1001 elements differ");
                    });
  }
}

TEST(PerfChecks, CatchAResultLeftByAnEarlierRun) {
  for (const Op op : {Op::sum, Op::distance, Op::min, Op::argmax}) {
    on_each_backend({op, Type::f16, 1001}, [](const Problem& problem, Context& context) {
      EXPECT_EQ(fault_of(problem, library_call(context, problem.operands()), context.is_exact()),
                "");
      EXPECT_EQ(fault_of(
                    problem, [] {}, false),
                "no result was written");
    });
  }
}

TEST(PerfChecks, PassWorkInPlaceThatTheClockRanTwice) {
  Bench bench;
  const Problem problem = bench.pose({axpy, Type::i32, 100}, bench.pageable());
  const Clock twice = [](const Call& call) { return call(), call(), 1.0; };
  EXPECT_EQ(race(twice, {problem.contender(bench.context("cpu"))}, 1)[0].wrong, "");
}

TEST(PerfChecks, AllowOnlyInexactSumsToBeSlightlyOff) {
  Bench bench;
  const Problem problem = bench.pose({Op::dot, Type::f32, 1001}, bench.pageable());
  auto& result = *static_cast<float*>(problem.operands().out);
  library_call(bench.context("cpu"), problem.operands())();
  const float right = result;

  const Call one_ulp_off = [&] { result = std::nextafter(right, 2 * right); };
  EXPECT_NE(fault_of(problem, one_ulp_off, true), "");
  EXPECT_EQ(fault_of(problem, one_ulp_off, false), "");
  EXPECT_EQ(problem.error_in_ulps(), 1);
  EXPECT_NE(fault_of(
                problem, [&] { result = right * 1.01F; }, false),
            "");
  EXPECT_NE(fault_of(
                problem, [&] { result = NAN; }, false),
            "");
}

TEST(PerfData, ATieIsHalfwayBetweenTwoFloats) {
  Bench bench;
  for (const Op op : {Op::sum, Op::norm}) {
    const Problem problem = bench.pose({op, Type::f32, 1001, 1, {}, Data::ties}, bench.pageable());
    const auto* x = static_cast<const float*>(problem.operands().x);
    long double total = 0;  // Exact: the terms span under 64 bits.
    for (std::size_t i = 0; i < 1001; ++i) total += op == Op::sum ? x[i] : 1.0L * x[i] * x[i];
    const long double result = op == Op::sum ? total : std::sqrt(total);
    const auto rounded = static_cast<float>(result);
    const auto other = static_cast<float>(2 * result - rounded);
    EXPECT_EQ(rounded + 0.0L + other, 2 * result);
    EXPECT_NE(rounded, other);
    EXPECT_EQ(std::nextafter(rounded, other), other);
  }
}

TEST(PerfData, TheWorstSumSpansTheRangeAndCancels) {
  Bench bench;
  const Problem problem =
      bench.pose({Op::sum, Type::f32, 9001, 1, {}, Data::worst}, bench.pageable());
  const View<const float> x(static_cast<const float*>(problem.operands().x), 9001);
  EXPECT_GT(max(bench.context("cpu"), x), 0x1p127F);
  EXPECT_EQ(sum(bench.context("cpu"), x), 0x3p-126F);
}

TEST(PerfRace, TakesTheMedianOfRunsInTurn) {
  std::string order;
  const auto runner = [&](char letter) {
    return Contender{{letter},
                     [&order, letter] { order += letter; },
                     [&] { order += '-'; },
                     [&] { return order += '?', std::string(); }};
  };
  const std::vector<double> readings{99, 99, 5, 10, 30, 1, 2, 20};
  std::size_t read = 0;
  const Clock clock = [&](const Call& call) { return call(), readings.at(read++); };
  const auto timings = race(clock, {runner('a'), runner('b')}, 3);
  EXPECT_EQ(order, "-ababba-a?-b?");
  EXPECT_EQ(timings[0].seconds, 2);
  EXPECT_EQ(timings[1].seconds, 20);
}

TEST(PerfRace, RepeatsNoisyWorkMore) {
  const auto samples = [](double spread) {
    int read = 0;
    const Clock clock = [&](const Call&) { return 1e-3 * (1 + spread * (++read % 3)); };
    const Contender idle{"idle", [] {}, [] {}, [] { return ""; }};
    return race(clock, {idle}, 0)[0].samples.size();
  };
  EXPECT_EQ(samples(0), 21);
  EXPECT_GT(samples(0.1), 300);
}

TEST(PerfScorecard, JudgesByRatioOrSlackAndCarriesOnAfterAnError) {
  Bench bench;
  Scorecard card(bench, {});
  card.begin_group("g");
  const auto judge = [&](const char* work, const Limit& limit, double ours, double peer) {
    card.judge(work, 7, limit, [&] {
      return Outcome{{"", ours, 0, "", {}}, {"", peer, 0, "", {}}};
    });
  };
  judge("within the ratio", {1.02}, 101e-6, 100e-6);
  card.judge("broken", 7, {1}, []() -> Outcome { throw std::runtime_error("on purpose"); });
  judge("within the slack", {1.02, 0.15e-6}, 2.1e-6, 2e-6);
  judge("beyond both", {1.02, 0.15e-6}, 2.2e-6, 2e-6);
  EXPECT_EQ(card.compact(),
            "# g|7\nwithin the ratio|101 1.01\nbroken| ERROR\nwithin the slack|2.1 1.05\n"
            "beyond both|2.2 1.1*\n");
  EXPECT_EQ(card.summary(), "2 of 4 targets met; not met: g 2.");
  EXPECT_EQ(bench.exit_status(), 2);
}

TEST(PerfScorecard, JudgesAgainstTheFastestPeerThatCanDoTheWork) {
  static constexpr auto after = [](int milliseconds, const Operands& operands) -> Call {
    return [milliseconds, run = sequential_call(operands)] {
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      run();
    };
  };
  const Peer slow{"slow", [](const Operands& operands) { return after(50, operands); }};
  const Peer quick{"quick", sequential_call};
  const Peer unable{"unable", not_built};
  const auto limit = [](const Case&) { return Limit{1}; };
  const Grid grid{{Op::sum}, {Type::f32}, {100}};
  Bench bench(3);
  Scorecard card(bench, {});
  card.judge({grid, limit, {unable, slow, quick}}, "cpu");
  card.judge({grid, limit, {slow}, {quick}}, "cpu");
  const std::vector<Table> rows = card.table().split({"peer", "beside"});
  EXPECT_EQ(rows.at(0).title, "quick, slow");
  EXPECT_EQ(rows.at(1).title, "slow, quick");
}

TEST(PerfTargets, ListTheirCasesEvenWithoutAGpu) {
  std::map<std::string, std::size_t> counts;
  for (const TargetGroup& group : target_groups("cuda")) {
    for (const Target& target : group.targets) {
      for (const Case& work : target.grid.cases()) {
        ++counts[group.name];
        EXPECT_LE(work.size * std::abs(work.stride), large) << work.title();
      }
    }
  }
  const decltype(counts) expected{
      {"elementwise", 144}, {"strided", 54}, {"reductions", 128}, {"cpu", 6}, {"kokkos", 4}};
  EXPECT_EQ(counts, expected);
}

TEST(PerfScorecard, AWrongResultMeetsNoTargetAndGivesStatusOne) {
  Bench bench(1);
  Scorecard card(bench, {});
  const Peer idler{"idler", [](const Operands&) -> Call { return [] {}; }};
  const auto any_ratio = [](const Case&) { return Limit{1e99}; };
  card.judge({{{Op::add}, {Type::i32}, {100}}, any_ratio, {idler}}, "cpu");
  const Table table = card.table();
  EXPECT_EQ(table.rows.at(0).at(table.column("verdict")).text, "WRONG");
  EXPECT_EQ(bench.exit_status(), 1);
}

}  // namespace
}  // namespace truevec::perf
