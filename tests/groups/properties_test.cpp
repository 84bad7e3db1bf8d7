// Seeded calls of every kind, on small arrays of any rank and layout, against the oracle.

#include "tests/core/delaying_backend.hpp"
#include "tests/groups/support/fixture.hpp"

namespace test {
namespace {

constexpr std::int64_t most_elements = 3000;

Contents any_contents(Random& random, Bits seed) {
  return {.mix = random.coin() ? Mix::varied : random.pick(all_mixes),
          .seed = seed,
          .may_overflow = seed % 7 < 2};
}

Grouping any_groups(Random& random, By by, std::int64_t rows, bool may_leave_out) {
  if (by == By::windows) return make_windows(random, rows, random.coin() ? 8 : rows);
  const std::int64_t groups =
      1 + static_cast<std::int64_t>(random.below(random.coin() ? 8 : rows + rows / 2 + 1));
  return make_groups(random, by, random.pick(all_skews), rows, groups,
                     may_leave_out && random.one_in(3));
}

/// With rows enough to group.
Numbers any_table(Random& random) {
  const std::int64_t rows = random.one_in(40) ? 0 : random.between(1, random.coin() ? 40 : 1000);
  Numbers shape = random.one_in(3) ? Numbers{} : any_shape(random, 1, most_elements / (rows + 20));
  shape.insert(shape.begin(), rows);
  return shape;
}

Reduction any_reduction(Random& random, By by, Formula formula, Bits seed) {
  const Numbers shape = by == By::axes ? any_shape(random, 0, most_elements) : any_table(random);
  const Grouping grouping =
      by == By::axes ? any_axes(random, shape.size()) : any_groups(random, by, shape[0], true);
  if (by == By::axes && product(shape) == 0 && facts(formula.op).is_extreme()) formula = {};
  Reduction r = reduction(formula, shape, grouping, any_contents(random, seed));
  r.out.extents = result_shape(shape, grouping, random.one_in(4));
  if (facts(formula.op).inputs > 1 && random.one_in(3)) {
    (random.coin() ? r.x : r.y).extents = any_part_of(random, shape);
  }
  return with_any_layouts(r, random);
}

Scan any_scan(Bits seed) {
  Random random(seed);
  const Type type = all_types[seed % all_types.size()];
  const Numbers shape = any_shape(random, 0, most_elements);
  const bool in_place = random.one_in(4);
  Scan scan{type,
            in_place || random.coin() ? type : random.pick(running_types(type)),
            any_layout(random, shape, in_place ? Role::output : Role::input),
            std::nullopt,
            std::nullopt,
            any_contents(random, seed)};
  const auto rank = static_cast<int>(shape.size());
  if (rank > 0 && !random.one_in(4)) scan.axis = random.between(-rank, rank - 1);
  const bool flat = !scan.axis && random.coin();
  scan.skip_nan = random.one_in(4);
  if (!in_place)
    scan.out = any_layout(random, flat ? Numbers{product(shape)} : shape, Role::output);
  return scan;
}

Scan any_grouped_scan(Bits seed) {
  Scan scan = any_scan(seed);
  Random random(~seed);
  const Numbers shape = any_table(random);
  scan.x = any_layout(random, shape, scan.out ? Role::input : Role::output);
  if (scan.out) scan.out = any_layout(random, shape, Role::output);
  scan.axis = 0;
  scan.grouping = any_groups(random, random.coin() ? By::keys : By::segments, shape[0], true);
  scan.grouping.arrangement = any_layout(random, {}, Role::input).arrangement;
  scan.grouping.arrangement.stride = random.pick(std::array{1, 1, -1, 3});
  return scan;
}

Map any_map(Bits seed) {
  Random random(seed);
  const Numbers shape = any_shape(random, 0, most_elements);
  const auto input = [&] {
    return any_layout(random, random.coin() ? shape : any_part_of(random, shape), Role::input);
  };
  const Layout out = any_layout(random, shape, Role::output);
  const bool in_place = random.one_in(5);
  return {all_maps[seed % all_maps.size()],
          all_types[seed / all_maps.size() % all_types.size()],
          in_place ? out : input(),
          input(),
          in_place ? std::nullopt : std::optional(out),
          random.below(1000)};
}

/// Calls whose inputs are in host memory, and far larger than the context's budget.
void check_streams(tv::Context& context, Bits first_seed, Bits count) {
  for (Bits seed = first_seed; seed < first_seed + count; ++seed) {
    Random random(seed);
    Reduction r =
        any_reduction(random, By::axes,
                      with_any_options(all_formulas()[seed % all_formulas().size()], random), seed);
    Scan scan = any_scan(seed);
    Map map = any_map(seed);
    for (Layout* x : {&r.x, &scan.x, &map.x})
      x->arrangement.place = random.coin() ? Place::pageable : Place::pinned;
    for (const Call& call : {Call(r), Call(scan), Call(map)})
      ASSERT_TRUE(comes_out_right(context, work_out(call)));
  }
}

TEST(Streams, ComeOutRightOnAPretendGpu) {
  for (const std::size_t budget : {200, 3000, 20000}) {
    truevec::test::PretendDevice device(budget);
    device.has_pinned_memory = budget != 3000;
    tv::Context context = device.context({.memory_budget = budget});
    check_streams(context, budget, 300);
  }
}

class Properties : public GroupsTest {
 protected:
  /// Every formula in turn, several times over.
  void check_reductions(By by, Bits rounds = 8) {
    for (Bits seed = 0; seed < rounds * all_formulas().size(); ++seed) {
      Random random(seed << 2 | static_cast<Bits>(by));
      const Formula formula = all_formulas()[seed % all_formulas().size()];
      check(any_reduction(random, by, with_any_options(formula, random), seed));
    }
  }
};

TEST_P(Properties, Axes) { check_reductions(By::axes); }
TEST_P(Properties, Segments) { check_reductions(By::segments); }
TEST_P(Properties, Keys) { check_reductions(By::keys); }
TEST_P(Properties, Windows) { check_reductions(By::windows, has_time() ? 8 : 3); }

TEST_P(Properties, IndexAdd) {
  for (Bits seed = 0; seed < 600; ++seed) {
    Random random(seed);
    const Type type = all_types[seed % all_types.size()];
    const Type out_type = random.coin() ? type : random.pick(running_types(type));
    const Numbers shape = any_table(random);
    const Grouping keys = any_groups(random, By::keys, shape[0], false);
    check(with_any_layouts(index_add(type, out_type, shape, keys, any_contents(random, seed)),
                           random));
  }
}

TEST_P(Properties, Cumsum) {
  for (Bits seed = 0; seed < 600; ++seed) {
    check(any_scan(seed));
  }
}

TEST_P(Properties, CumsumByGroups) {
  for (Bits seed = 0; seed < 400; ++seed) check(any_grouped_scan(seed));
}

TEST_P(Properties, Elementwise) {
  for (Bits seed = 0; seed < 15 * all_maps.size() * all_types.size(); ++seed) {
    check(any_map(seed));
  }
}

TEST_P(Properties, HostArraysInBlocks) {
  if (!on_device()) GTEST_SKIP() << "this backend computes on host arrays where they are";
  for (const std::size_t budget : {1000, 5000}) {
    tv::Context small(GetParam(), {.memory_budget = budget});
    check_streams(small, budget, 200);
  }
}

TEST_P(Properties, EightAxesThatDoNotMerge) {
  const Numbers shape{2, 3, 2, 2, 3, 2, 2, 3};
  const Layout x{shape, {1, 3, 10, 21, 43, 130, 261, 523}};
  for (Bits seed = 0; seed < 24; ++seed) {
    Random random(seed);
    Reduction r =
        reduction(any_formula(random), shape, any_axes(random, shape.size()), {.seed = seed});
    r.x = x;
    check(r);
    check(Map{random.pick(all_maps), random.pick(all_types), x, c_order(shape), c_order(shape)});
    check(Scan{Type::f32, Type::f32, x, c_order(shape), seed % shape.size(), {.seed = seed}});
  }
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Properties);

}  // namespace
}  // namespace test
