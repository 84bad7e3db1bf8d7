#include "tests/groups/support/samples.hpp"

#include <algorithm>
#include <utility>

#include "tests/groups/support/choices.hpp"

namespace test {
namespace {

/// One of each kind of state that a group can have, and each size of element.
constexpr auto formulas = std::to_array<Formula>({{Op::sum, Type::f32, Type::f32},
                                                  {Op::var, Type::f64, Type::f64, true, 1},
                                                  {Op::argmin, Type::f16, Type::i64},
                                                  {Op::mean, Type::f64, Type::f32, true},
                                                  {Op::distance, Type::f32, Type::f32},
                                                  {Op::dot, Type::i32, Type::i64},
                                                  {Op::stddev, Type::i64, Type::f64},
                                                  {Op::corr, Type::f64, Type::f64, true},
                                                  {Op::weighted_mean, Type::f32, Type::f32}});

Layout placed(Layout layout, Place place) {
  layout.arrangement = {.place = place, .tight = true};
  return layout;
}

Reduction placed(Reduction r, Place place) {
  for (Layout* layout : {&r.x, &r.y, &r.out}) *layout = placed(*layout, place);
  r.grouping.arrangement = r.x.arrangement;
  return r;
}

/// The first formula, and two others that change from one list to the next.
void add_reductions(std::vector<Call>& calls, const Numbers& shape, const Grouping& grouping,
                    const Contents& contents, Place place) {
  calls.emplace_back(placed(reduction(formulas[0], shape, grouping, contents), place));
  const std::size_t turn = 2 * (calls.size() / 3);
  for (const std::size_t i : {turn, turn + 1}) {
    const Formula& formula = formulas[1 + i % (formulas.size() - 1)];
    calls.emplace_back(placed(reduction(formula, shape, grouping, contents), place));
  }
}

std::vector<Call> sample_rows(By by, const Contents& contents, Place place) {
  struct Case {
    Numbers shape;
    std::int64_t groups;
    Skew skew;
  };
  std::vector<Call> calls;
  Random random(contents.seed);
  for (const Case& c : {Case{{20'001}, 7, Skew::one_giant}, Case{{9001}, 2000, Skew::zipf},
                        Case{{701}, 2000, Skew::uniform}, Case{{9001, 3}, 40, Skew::one_giant},
                        Case{{301, 70}, 20, Skew::zipf}}) {
    Grouping grouping = make_groups(random, by, c.skew, c.shape[0], c.groups);
    grouping.index_type = c.groups % 1000 == 0 ? Type::i32 : Type::i64;
    add_reductions(calls, c.shape, grouping, contents, place);
    if (by != By::keys) continue;
    for (const Type type : {Type::f32, Type::f64, Type::i32}) {
      calls.emplace_back(placed(index_add(type, type, c.shape, grouping, contents), place));
    }
  }
  return calls;
}

/// The most windows that a call has are about `many`.
std::vector<Call> series_of(std::int64_t many, const Contents& contents, Place place) {
  std::vector<Call> calls;
  add_reductions(calls, {many}, by_window(3, many), contents, place);
  add_reductions(calls, {2200 + many / 20}, by_window(2200, 2200 + many / 20), contents, place);
  add_reductions(calls, {70 + many / 10, 3}, by_window(70, 70 + many / 10), contents, place);
  const Formula rolling{Op::var, Type::f64, Type::f64};
  calls.emplace_back(
      placed(reduction(rolling, {2000 + many}, by_window(2000, 2000 + many), contents), place));
  Random random(contents.seed);
  Numbers begins(4 + many / 60);
  for (std::int64_t& begin : begins) begin = random.between(0, 1000);
  std::ranges::sort(begins);
  Numbers ends = begins;
  for (std::int64_t& end : ends) end *= 3;
  add_reductions(calls, {3001, 2}, by_windows(begins, ends), contents, place);

  for (const By by : {By::keys, By::segments}) {
    const Layout layout = placed(c_order({many, 2}), place);
    Grouping groups = make_groups(random, by, Skew::one_giant, many, many / 8, true);
    for (std::int64_t& key : groups.numbers) key = std::max<std::int64_t>(key, -1);
    groups.index_type = by == By::keys ? Type::i32 : Type::i64;
    groups.arrangement = layout.arrangement;
    calls.emplace_back(Scan{Type::f64, Type::f64, layout, std::nullopt, 0, contents, groups, true});
    calls.emplace_back(Scan{Type::i32, Type::i64, layout, layout, 0, contents, groups});
  }
  return calls;
}

}  // namespace

std::vector<Call> sample_axes(const Contents& contents, Place place) {
  std::vector<Call> calls;
  for (const Numbers& shape : {Numbers{1001, 3}, {33, 301}, {2, 20'001}, {9001, 2}}) {
    for (const std::int64_t axis : {0, 1}) {
      if (shape[axis] > 2) add_reductions(calls, shape, by_axes({axis}), contents, place);
    }
  }
  add_reductions(calls, {9, 31, 37}, by_axes({0, 2}), contents, place);
  add_reductions(calls, {9, 31, 37}, by_axes({1}), contents, place);
  return calls;
}

std::vector<Call> sample_segments(const Contents& contents, Place place) {
  return sample_rows(By::segments, contents, place);
}

std::vector<Call> sample_keys(const Contents& contents, Place place) {
  return sample_rows(By::keys, contents, place);
}

std::vector<Call> sample_prefixes(const Contents& contents, Place place) {
  std::vector<Call> calls;
  for (const auto& [shape, axis] :
       {std::pair{Numbers{24'001}, 0}, {{300, 41}, 1}, {{2100, 3}, 0}, {{9, 300}, 0}}) {
    const Layout layout = placed(c_order(shape), place);
    calls.emplace_back(Scan{Type::f32, Type::f32, layout, layout, axis, contents});
    calls.emplace_back(Scan{Type::f64, Type::f64, layout, std::nullopt, axis, contents});
    calls.emplace_back(Scan{Type::f16, Type::f32, layout, layout, axis, contents});
    calls.emplace_back(Scan{Type::i32, Type::i64, layout, layout, axis, contents});
  }
  const Layout tall = placed(c_order({66'001, 3}), place);
  calls.emplace_back(Scan{Type::f32, Type::f32, tall, tall, 0, contents});
  calls.emplace_back(Scan{Type::f32, Type::f32, placed(fortran_order({30, 41}), place),
                          placed(c_order({30, 41}), place), std::nullopt, contents});
  return calls;
}

std::vector<Call> sample_series(const Contents& contents, Place place) {
  return series_of(2501, contents, place);
}

std::vector<Call> sample_short_series(const Contents& contents, Place place) {
  return series_of(41, contents, place);
}

std::vector<Call> sample_maps(const Contents& contents, Place place) {
  std::vector<Call> calls;
  for (const Numbers& shape : {Numbers{37, 301}, {301, 3}, {5, 7, 33}}) {
    const Layout out = placed(c_order(shape), place);
    const Layout row = placed(c_order({shape.back()}), place);
    const Layout transposed = placed(fortran_order(shape), place);
    calls.emplace_back(Map{Op::subtract, Type::f32, out, row, out, contents.seed});
    calls.emplace_back(Map{Op::axpby, Type::f64, out, transposed, std::nullopt, contents.seed});
    calls.emplace_back(Map{Op::copy, Type::bf16, transposed, row, out, contents.seed});
  }
  return calls;
}

}  // namespace test
