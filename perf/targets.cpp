// The project's speed targets: what is raced against what, and the limit of each.

#include "perf/targets.hpp"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include "perf/cuda/targets.hpp"
#include "perf/kokkos_peer.hpp"

namespace truevec::perf {
namespace {

constexpr std::size_t small = 96'000;
constexpr std::size_t large = 1 << 28;

// The widest first, so that memory is allocated once.
constexpr Type all_types[] = {Type::f64, Type::f32, Type::i64, Type::i32, Type::f16, Type::bf16};
constexpr Op summations[] = {Op::sum, Op::dot, Op::norm, Op::squared_distance, Op::distance};

auto against(Peer peer) {
  return [peer](const Problem& problem) { return std::vector{problem.contender(peer)}; };
}

void elementwise_targets(Scorecard& card) {
  const auto judge = [&](const Case& work) {
    const bool must_win = work.op == Op::add && work.type == Type::f32 &&
                          work.offsets == Offsets{} && (work.size == small || work.size == 1 << 20);
    card.judge(work, card.backend(), must_win ? Limit{0.97} : Limit{1.02, 0.15e-6},
               [&](const Problem& problem) {
                 return std::vector{problem.contender(card.bench().context("cub"))};
               });
  };
  for (const Type type : all_types) {
    for (const Offsets offsets : {Offsets{}, Offsets{1, 2, 3}}) {
      for (const std::size_t size : card.sizes({1000, small, 1 << 20, 1 << 24, large})) {
        judge({Op::add, type, size, 1, offsets});
      }
    }
  }
  for (const Type type : all_types) {
    for (const std::size_t size : card.sizes({small, large})) {
      for (const Op op : {Op::subtract, Op::multiply, Op::squared_difference, Op::scale, Op::axpby,
                          Op::fill, Op::copy}) {
        judge({op, type, size});
      }
    }
  }
}

void strided_targets(Scorecard& card) {
  for (const std::ptrdiff_t stride : {-1, 2, 3, 4, 8, 16, 32, 128, 1024}) {
    for (const std::size_t wanted : card.sizes({small, large})) {
      const std::size_t size = std::min(wanted, large / std::abs(stride));
      for (const Op op : {Op::add, Op::axpby, Op::axpy}) {
        card.judge({op, Type::f32, size, stride}, card.backend(), {1.02},
                   against(op == Op::axpy ? Peer::cublas : Peer::per_thread));
      }
    }
  }
}

/// Against the faster of the cub backend and CUB's own entry point, with cuBLAS beside them.
Outcome race_reduction(Scorecard& card, const Case& work) {
  Bench& bench = card.bench();
  const Problem problem = bench.pose(work, bench.site(card.backend()));
  std::vector contenders{problem.contender(bench.context(card.backend())),
                         problem.contender(bench.context("cub"))};
  for (const Peer peer : {Peer::cub_direct, Peer::cublas}) {
    if (Contender contender = problem.contender(peer); contender.run)
      contenders.push_back(contender);
  }
  auto timings = bench.race(work.title(), problem.site(), contenders);
  if (timings.size() == 2) return {timings[0], timings[1]};
  if (timings[2].name == name(Peer::cub_direct) && is_faster(timings[2], timings[1])) {
    std::swap(timings[1], timings[2]);
  }
  return {timings[0], timings[1], timings[2]};
}

void reduction_targets(Scorecard& card) {
  for (const Type type : all_types) {
    std::vector ops{Op::sum, Op::dot, Op::distance, Op::argmax};
    if (is_float_or_double(type)) {
      ops.insert(ops.end(), {Op::norm, Op::squared_distance, Op::min, Op::max, Op::argmin});
    }
    std::sort(ops.begin(), ops.end());
    for (const std::size_t size : card.sizes({small, 1 << 20, 1 << 24, large})) {
      for (const Op op : ops) {
        const Case work{op, type, size};
        if (!work.objection().empty()) continue;
        const double limit = size < large ? 1.05 : is_summation(op) && op != Op::sum ? 1.10 : 1.02;
        card.judge(work.label(), size, {limit}, [&] { return race_reduction(card, work); });
      }
    }
  }
}

Outcome race_against_uniform(Scorecard& card, const Case& work) {
  Bench& bench = card.bench();
  Context& context = bench.context(card.backend());
  Site& site = bench.site(card.backend());
  // In this order, because working out a right result overwrites the host's problem 0.
  Contender uniform = bench.pose({work.op, work.type, work.size}, site, 1).contender(context);
  uniform.name = "uniform data";
  const Contender ours = bench.pose(work, site).contender(context);
  const auto timings = bench.race(work.title(), site, {ours, uniform});
  return {timings[0], timings[1]};
}

void data_targets(Scorecard& card) {
  for (const Type type : {Type::f64, Type::f32}) {
    for (const std::size_t size : card.sizes({small, 1 << 24, large})) {
      for (const Data data :
           {Data::whole, Data::decimal, Data::ties, Data::zeros, Data::wide, Data::worst}) {
        const double limit = data == Data::worst ? 10 : data == Data::wide ? 2 : 1.15;
        for (const Op op : summations) {
          const Case work{op, type, size, 1, {}, data};
          card.judge(work.label(), size, {limit}, [&] { return race_against_uniform(card, work); });
        }
      }
    }
  }
}

void cpu_targets(Scorecard& card) {
  for (const Type type : {Type::f64, Type::f32}) {
    for (const std::size_t size : card.sizes({large})) {
      for (const Op op : {Op::add, Op::sum, Op::dot}) {
        card.judge({op, type, size}, "cpu", {op == Op::add ? 1.03 : 1.3},
                   against(Peer::native_loop));
      }
    }
  }
}

#ifdef TRUEVEC_PERF_KOKKOS
void kokkos_targets(Scorecard& card) {
  const auto plain = [&](const Problem& problem) {
    const Call call = plain_kokkos_call(card.bench().context("kokkos"), problem.operands());
    return std::vector{problem.contender("plain Kokkos", call, false)};
  };
  for (const Type type : {Type::f64, Type::f32}) {
    for (const std::size_t size : card.sizes({large})) {
      for (const Op op : {Op::add, Op::sum}) {
        card.judge({op, type, size}, "kokkos", {op == Op::add ? 1.03 : 1.5}, plain);
      }
    }
  }
}
#else
constexpr auto kokkos_targets = nullptr;
#endif

std::string objection(const Bench& bench, const TargetGroup& group) {
  for (const std::string& backend : group.needs) {
    if (std::string why = bench.objection(backend); !why.empty()) return why;
  }
  return {};
}

}  // namespace

std::vector<TargetGroup> target_groups(const std::string& backend) {
  return {
      {"elementwise", {backend, "cub"}, elementwise_targets},
      {"strided", {backend, "cuda"}, strided_targets},
      {"reductions", {backend, "cub"}, reduction_targets},
      {"data", {backend}, data_targets},
      {"overhead", {backend, "cuda"}, overhead_targets},
      {"host", {backend, "cuda"}, host_targets},
      {"cpu", {"cpu"}, cpu_targets},
      {"kokkos", {"kokkos"}, kokkos_targets},
  };
}

Table measure_targets(Bench& bench, const TargetOptions& options) {
  Scorecard card(bench, options);
  std::string skipped;
  for (const TargetGroup& group : target_groups(options.backend)) {
    const bool named = std::count(options.groups.begin(), options.groups.end(), group.name) > 0;
    if (!named && !options.groups.empty()) continue;
    const std::string why = objection(bench, group);
    if (!why.empty() && !named) {
      skipped.append(" Skipped ").append(group.name).append(": ").append(why).append(".");
      continue;
    }
    card.begin_group(group.name);
    const double seconds = wall_seconds([&] {
      bench.attempt("the group " + group.name, [&] {
        if (!why.empty()) throw std::runtime_error(why);
        group.run(card);
      });
    });
    if (options.compact) {
      std::printf("%s# %s took %.1f s\n", card.compact().c_str(), group.name.c_str(), seconds);
      std::fflush(stdout);
    }
  }
  Table table = card.table();
  if (table.rows.empty() && bench.failures().empty()) {
    throw std::invalid_argument("no target's name contains what --only asks for." + skipped);
  }
  table.note += skipped;
  return table;
}

}  // namespace truevec::perf
