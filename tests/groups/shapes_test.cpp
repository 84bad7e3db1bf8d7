// Backends choose their code by the shape of a call, so these sweep the shapes against the oracle.

#include "tests/groups/support/fixture.hpp"

namespace test {
namespace {

constexpr auto lengths = std::to_array<std::int64_t>(
    {1, 2, 3, 4, 5, 8, 31, 32, 33, 128, 1000, 4097, 100'000, 1'000'000});

/// The commonest calls, which have the most code of their own.
constexpr auto favourites = std::to_array<Formula>({{Op::sum, Type::f32, Type::f32},
                                                    {Op::sum, Type::f64, Type::f64},
                                                    {Op::var, Type::f32, Type::f32},
                                                    {Op::argmax, Type::f32, Type::i64},
                                                    {Op::mean, Type::f32, Type::f32, true},
                                                    {Op::dot, Type::f32, Type::f32},
                                                    {Op::sum, Type::bf16, Type::f32},
                                                    {Op::stddev, Type::f64, Type::f64, false, 1},
                                                    {Op::sum, Type::i32, Type::i64}});

class Shapes : public GroupsTest {
 protected:
  /// How many calls to make with that many elements and outputs: none if it is too large.
  static int rounds(std::int64_t elements, std::int64_t outputs) {
    const std::int64_t cost = elements + (has_time() ? 1 : 6) * outputs + 1;
    if (has_time()) {
      return cost > 13'000'000 ? 0 : static_cast<int>(std::clamp(800'000 / cost, 2L, 10L));
    }
    return cost > 900'000 ? 0 : static_cast<int>(std::clamp(100'000 / cost, 1L, 6L));
  }

  /// A shape with several rounds starts with a sum of floats.
  Formula next_formula(int round, int count) {
    if (round == 0 && count > 1) return favourites[0];
    return random_.one_in(3) ? any_formula(random_) : random_.pick(favourites);
  }

  Contents next_contents() { return {random_.pick(all_mixes), ++seed_}; }

  /// Mostly dense and aligned, since the fastest code asks for that.
  Layout next_layout(const Numbers& shape, Role role) {
    Layout layout = c_order(shape);
    if (random_.one_in(6)) layout.arrangement.offset = 1 + random_.below(3);
    return product(shape) < 300'000 && random_.one_in(6) ? any_layout(random_, shape, role)
                                                         : layout;
  }

  void sweep(const Numbers& shape, const Numbers& axes) {
    const Grouping grouping = by_axes(axes);
    const int count = rounds(product(shape), product(result_shape(shape, grouping)));
    for (int round = 0; round < count; ++round) {
      Reduction r = reduction(next_formula(round, count), shape, grouping, next_contents());
      if (round > 0) r.x = next_layout(shape, Role::input);
      if (round > 0 && random_.one_in(4)) r.y = c_order({shape.back()});
      check(r);
    }
  }

  /// `width` 0 stands for single values.
  void sweep(By by, Skew skew, std::int64_t rows, std::int64_t groups, std::int64_t width) {
    const Numbers shape = width == 0 ? Numbers{rows} : Numbers{rows, width};
    const int count = rounds(product(shape), groups * std::max<std::int64_t>(width, 1));
    for (int round = 0; round < count; ++round) {
      const Formula formula = next_formula(round, count);
      const bool onto = by == By::keys && formula.op == Op::sum && random_.one_in(3);
      const Grouping grouping =
          make_groups(random_, by, skew, rows, groups, !onto && random_.one_in(4));
      Reduction r = onto ? index_add(formula.type, formula.type, shape, grouping, next_contents())
                         : reduction(formula, shape, grouping, next_contents());
      if (round > 0) r.x = next_layout(shape, Role::input);
      check(r);
    }
  }

  void sweep_values(By by) {
    for (const std::int64_t groups : {1, 16, 1000, 100'000, 1'000'000}) {
      for (const Skew skew : all_skews) {
        if (groups == 1 && skew != Skew::even) continue;
        for (const std::int64_t rows : {5003, 100'000}) sweep(by, skew, rows, groups, 0);
        if (skew <= Skew::one_group) sweep(by, skew, 1'000'000, groups, 0);
      }
    }
    sweep(by, Skew::even, 20'000, 20'000, 0);
    sweep(by, Skew::zipf, 6'000'001, 5'000'000, 0);
  }

  void sweep_rows(By by) {
    for (const std::int64_t width : {1, 3, 16, 64, 1024}) {
      for (const std::int64_t groups : {1, 16, 1000, 100'000}) {
        if (groups * width > 2'000'000) continue;
        for (const std::int64_t elements : {40'000, 1'500'000}) {
          sweep(by, Skew::zipf, elements / width + 1, groups, width);
          if (groups > 1) sweep(by, random_.pick(all_skews), elements / width, groups, width);
        }
      }
    }
  }

  void sweep_prefixes(const Numbers& shape, std::optional<std::int64_t> axis) {
    const int count = rounds(product(shape), product(shape));
    for (int round = 0; round < count; ++round) {
      const Type type = round == 0 && count > 1 ? Type::f32
                        : random_.coin()        ? random_.pick(std::array{Type::f32, Type::f64})
                                                : random_.pick(all_types);
      Scan scan{type, type, c_order(shape), std::nullopt, axis, next_contents()};
      if (!random_.one_in(3)) {
        if (round > 0 && random_.coin()) scan.out_type = random_.pick(running_types(type));
        scan.x = next_layout(shape, Role::input);
        scan.out = next_layout(shape, Role::output);
      }
      check(scan);
    }
  }

  /// Few lines, some, and as many as fill a GPU.
  static Numbers counts_for(std::int64_t length) {
    if (length >= 100'000) return {1, 3, 8, 33};
    return {1, 3, 70, 20'000 / length + 5, 1'200'000 / length / 4 * 4};
  }

  Random random_{1};
  Bits seed_ = 0;
};

TEST_P(Shapes, LastAxis) {
  for (const std::int64_t length : lengths) {
    for (const std::int64_t count : counts_for(length)) sweep({count, length}, {1});
  }
}

TEST_P(Shapes, FirstAxis) {
  for (const std::int64_t length : lengths) {
    for (const std::int64_t count : counts_for(length)) sweep({length, count}, {0});
  }
}

TEST_P(Shapes, MiddleAxisAndOuterAxes) {
  for (const std::int64_t length : lengths) {
    for (const auto& [before, after] : {std::pair{2, 3}, {3, 64}, {50, 2}, {37, 36}}) {
      if (before * length * after > 7'000'000) continue;
      sweep({before, length, after}, {1});
      if (before * length * after < 2'000'000) sweep({before, length, after}, {0, 2});
    }
  }
}

TEST_P(Shapes, SegmentsOfValues) { sweep_values(By::segments); }
TEST_P(Shapes, KeysOfValues) { sweep_values(By::keys); }
TEST_P(Shapes, SegmentsOfRows) { sweep_rows(By::segments); }
TEST_P(Shapes, KeysOfRows) { sweep_rows(By::keys); }

// On a CPU these are added into a table, by one thread or by several.
TEST_P(Shapes, SumsByManyKeys) {
  for (const Formula& formula : std::to_array<Formula>({{Op::sum},
                                                        {Op::sum, Type::f16, Type::f64},
                                                        {Op::sum, Type::i32, Type::i64},
                                                        {Op::mean, Type::i64, Type::f64},
                                                        {Op::mean, Type::f64, Type::f64, true},
                                                        {Op::dot, Type::f32, Type::f32, true},
                                                        {Op::dot, Type::f64, Type::f64}})) {
    for (const Mix mix : all_mixes) {
      const Numbers shape = random_.coin() ? Numbers{35'001} : Numbers{3001, 3};
      const Grouping keys = make_groups(random_, By::keys, Skew::uniform, shape[0], 1100, true);
      Reduction r = reduction(formula, shape, keys, {mix, ++seed_});
      r.x = next_layout(shape, Role::input);
      check(r);
    }
  }
  for (const Mix mix : all_mixes) {
    for (const Type type : {Type::f32, Type::f64}) {
      check(index_add(type, type, {35'001},
                      make_groups(random_, By::keys, Skew::zipf, 35'001, 9000), {mix, ++seed_}));
    }
  }
}

// The sums of so many groups outgrow a GPU's L2 cache, so it reads the rows several times.
TEST_P(Shapes, MillionsOfKeys) {
  if (!has_time()) GTEST_SKIP() << "it is meant for a GPU; TRUEVEC_SOAK=1 runs it";
  const auto keys = [&](Skew skew, std::int64_t groups) {
    return make_groups(random_, By::keys, skew, 2 * groups + 1, groups);
  };
  check(index_add(Type::f32, Type::f32, {8'000'001}, keys(Skew::uniform, 4'000'000),
                  {Mix::some_hard}));
  check(reduction({Op::mean, Type::f64, Type::f64, true}, {6'000'001}, keys(Skew::zipf, 3'000'000),
                  {Mix::varied}));
}

// With so many rows, a GPU keeps a larger table of sums in each block.
TEST_P(Shapes, ThousandsOfKeys) {
  if (!has_time()) GTEST_SKIP() << "it is meant for a GPU; TRUEVEC_SOAK=1 runs it";
  constexpr std::int64_t rows = 4'200'001;
  check(reduction({Op::sum}, {rows}, make_groups(random_, By::keys, Skew::uniform, rows, 3000),
                  {Mix::some_hard}));
  check(reduction({Op::mean, Type::f64, Type::f64, true}, {rows},
                  make_groups(random_, By::keys, Skew::zipf, rows, 20'000), {Mix::varied}));
}

TEST_P(Shapes, LargeHostArrays) {
  if (!on_device()) GTEST_SKIP() << "on this backend every test uses host arrays";
  const Numbers shape{30'001, 70};
  for (const Place place : {Place::pageable, Place::pinned}) {
    const Layout whole = c_order(shape, place);
    const Layout block{shape, {75, 1}, whole.arrangement};
    Reduction r = index_add(Type::f32, Type::f32, shape,
                            make_groups(random_, By::keys, Skew::zipf, shape[0], 9000));
    r.x = block;
    r.out.arrangement = r.grouping.arrangement = whole.arrangement;
    check(r);
    check(Scan{Type::f64, Type::f64, block, std::nullopt, 0, next_contents()});
    check(Map{Op::subtract, Type::f32, whole, c_order({shape[1]}), block});
  }
}

TEST_P(Shapes, PrefixesOfOneLine) {
  for (const std::int64_t length : lengths) sweep_prefixes({length}, std::nullopt);
  for (const std::int64_t length :
       {2047, 2048, 4096, 8191, 8192, 8193, 16'385, 30'000, 300'001, 1 << 21, 6'000'001}) {
    sweep_prefixes({length}, 0);
  }
}

TEST_P(Shapes, PrefixesAlongAnAxis) {
  for (const std::int64_t length : lengths) {
    for (const std::int64_t count : {3L, 70L, 600'000 / length}) {
      if (count < 2 || count * length > 3'000'000) continue;
      sweep_prefixes({count, length}, 1);
      sweep_prefixes({length, count}, 0);
    }
    sweep_prefixes({3, length, 5}, 1);
  }
  // Few lines, each with more parts than one block adds up.
  sweep_prefixes({300'001, 2}, 0);
  for (const std::int64_t count : {3, 5, 7, 8}) sweep_prefixes({65'500 + 10'000 * count, count}, 0);
}

TEST_P(Shapes, Elementwise) {
  for (const std::int64_t length : lengths) {
    for (const std::int64_t count : {3L, 70L, 600'000 / length}) {
      const Numbers shape{count, length};
      if (count < 2 || product(shape) > (has_time() ? 3'000'000 : 80'000)) continue;
      for (const Layout& y : {c_order({length}), c_order({count, 1}), fortran_order(shape),
                              Layout{shape, {length + 4, 1}}}) {
        const bool common = random_.coin();
        check(Map{common ? Op::subtract : random_.pick(all_maps),
                  common ? Type::f32 : random_.pick(all_types),
                  random_.one_in(4) ? y : next_layout(shape, Role::input), y,
                  next_layout(shape, Role::output), ++seed_});
      }
    }
  }
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Shapes);

}  // namespace
}  // namespace test
