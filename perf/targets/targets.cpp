// The project's speed targets: what is raced against what, and the limit of each.

#include "perf/peers/peers.hpp"
#include "perf/targets/scorecard.hpp"

namespace truevec::perf {
namespace {

auto at_most(double ratio) {
  return [ratio](const Case&) { return Limit{ratio}; };
}

auto add_and_others(double for_add, double for_others) {
  return [=](const Case& work) { return Limit{work.op == Op::add ? for_add : for_others}; };
}

Limit elementwise_limit(const Case& work) {
  const bool must_win = work.op == Op::add && work.type == Type::f32 && work.offsets == Offsets{} &&
                        (work.size == small || work.size == 1 << 20);
  return must_win ? Limit{0.97} : Limit{1.02, 0.15e-6};
}

Limit reduction_limit(const Case& work) {
  return {work.size < large ? 1.05 : work.op->is_sum() && work.op != Op::sum ? 1.10 : 1.02};
}

Outcome race_against_uniform(Scorecard& card, const Case& work) {
  Bench& bench = card.bench();
  Context& context = bench.context(card.backend());
  Site& site = bench.site(card.backend());
  // In this order, because working out a right result overwrites the host's problem 0.
  const Contender peer =
      bench.pose({work.op, work.type, work.size}, site, 1).contender(context, "uniform data");
  const Contender ours = bench.pose(work, site).contender(context);
  const auto timings = bench.race(work.title(), site, {ours, peer});
  return {timings[0], timings[1]};
}

void data_targets(Scorecard& card) {
  for (const Type type : {Type::f64, Type::f32}) {
    for (const std::size_t size : card.sizes({small, 1 << 24, large})) {
      for (const Data data :
           {Data::whole, Data::decimal, Data::ties, Data::zeros, Data::wide, Data::worst}) {
        const double limit = data == Data::worst ? 10 : data == Data::wide ? 2 : 1.15;
        for (const Op op : {Op::sum, Op::dot, Op::norm, Op::squared_distance, Op::distance}) {
          const Case work{op, type, size, 1, {}, data};
          card.judge(work.label(), size, {limit}, [&] { return race_against_uniform(card, work); });
        }
      }
    }
  }
}

}  // namespace

std::vector<TargetGroup> target_groups(const std::string& backend) {
  using enum Op;
  using enum Type;
  // The widest first, so that memory is allocated once.
  const std::vector all_types{f64, f32, i64, i32, f16, bf16};
  const std::vector<std::size_t> sizes{small, 1 << 20, 1 << 24, large};
  // clang-format off
  return {
      {"elementwise", {backend, "cub"}, {
          {{{add}, all_types, {1000, small, 1 << 20, 1 << 24, large}, {1}, {{0, 0, 0}, {1, 2, 3}}},
           elementwise_limit, {cub_backend}},
          {{{subtract, multiply, squared_difference, scale, axpby, fill, copy}, all_types,
            {small, large}},
           elementwise_limit, {cub_backend}}}},
      {"strided", {backend, "cuda"}, {
          {{.ops = {add, axpby, axpy}, .types = {f32}, .sizes = {small, large},
            .strides = {-1, 2, 3, 4, 8, 16, 32, 128, 1024}, .max_span = large},
           at_most(1.02), {per_thread, cublas}}}},
      {"reductions", {backend, "cub"}, {
          {{{sum, dot, norm, squared_distance, distance, min, max, argmin, argmax},
            {f64, f32}, sizes},
           reduction_limit, {cub_backend, cub_direct}, {cublas}},
          {{{sum, dot, distance, argmax}, {i64, i32, f16, bf16}, sizes},
           reduction_limit, {cub_backend}}}},
      {"data", {backend}, {}, data_targets},
      {"overhead", {backend, "cuda"}, {}, overhead_targets},
      {"host", {backend, "cuda"}, {}, host_targets},
      {"cpu", {"cpu"}, {
          {{{add, sum, dot}, {f64, f32}, {large}}, add_and_others(1.03, 1.3), {native_loop}}}},
      {"kokkos", {"kokkos"}, {
          {{{add, sum}, {f64, f32}, {large}}, add_and_others(1.03, 1.5), {plain_kokkos}}}}};
  // clang-format on
}

}  // namespace truevec::perf
