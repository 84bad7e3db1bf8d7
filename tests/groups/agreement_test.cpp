// Each output depends only on its own terms, so every way to give the same groups must give the
// same bits. These tests compare the library with itself.

#include <numeric>

#include "tests/groups/support/fixture.hpp"

namespace test {
namespace {

/// `count` groups of `length` terms, one after another.
Contents listed_groups(const Formula& formula, std::int64_t count, std::int64_t length,
                       Random& random) {
  Contents contents;
  for (std::int64_t group = 0; group < count; ++group) {
    const Data terms = make_terms(Mix::varied, formula, length, random);
    contents.x.insert(contents.x.end(), terms.x.begin(), terms.x.end());
    contents.y.insert(contents.y.end(), terms.y.begin(), terms.y.end());
  }
  for (auto* terms : {&contents.x, &contents.y}) {
    for (Bits& term : *terms) term = tamed(term, formula.type, formula, {}, terms->size() + 1);
  }
  return contents;
}

/// Row i of the result is row `order[i]`.
template <class T>
std::vector<T> reordered(const std::vector<T>& values, const Numbers& order) {
  const std::size_t width = values.size() / order.size();
  std::vector<T> result;
  for (const std::int64_t row : order) {
    result.insert(result.end(), values.begin() + row * width, values.begin() + (row + 1) * width);
  }
  return result;
}

class Agreement : public GroupsTest {
 protected:
  struct Outcome {
    std::string label;
    std::vector<Bits> bits;
  };

  static Outcome outcome(const Reduction& reduction) {
    const Trial trial(context(), work_out(reduction));
    trial.run();
    return {trial.task().label, trial.results()};
  }

  static AssertionResult same(const Outcome& a, const Outcome& b) {
    if (a.bits == b.bits) return testing::AssertionSuccess();
    return testing::AssertionFailure()
           << "output " << std::ranges::mismatch(a.bits, b.bits).in1 - a.bits.begin()
           << " differs between\n"
           << a.label << "\n"
           << b.label;
  }
};

TEST_P(Agreement, AnAxisSegmentsKeysAndEachRowAlone) {
  Bits seed = 0;
  for (const Formula& plain : all_formulas()) {
    SCOPED_TRACE("seed " + std::to_string(++seed));
    Random random(seed);
    const Formula formula = random.coin() ? plain : with_any_options(plain, random);
    const std::int64_t count = random.between(2, 9);
    const std::int64_t length = random.between(1, random.coin() ? 12 : 700);
    const Contents contents = listed_groups(formula, count, length, random);
    const Reduction rows = reduction(formula, {count, length}, by_axes({1}), contents);
    const Outcome by_axis = outcome(rows);

    Reduction transposed = rows;
    transposed.x = transposed.y = fortran_order({count, length});
    ASSERT_TRUE(same(outcome(transposed), by_axis));

    Numbers offsets{0};
    Numbers keys;
    for (std::int64_t group = 0; group < count; ++group) {
      offsets.push_back(offsets.back() + length);
      keys.resize(offsets.back(), group);
    }
    for (const Grouping& grouping : {by_segments(offsets), by_keys(keys, count)}) {
      Outcome grouped = outcome(reduction(formula, {count * length}, grouping, contents));
      for (std::int64_t group = 0; facts(formula.op).is_index() && group < count; ++group) {
        if (grouped.bits[group] != ~Bits{0}) grouped.bits[group] -= offsets[group];
      }
      ASSERT_TRUE(same(grouped, by_axis));
    }

    const auto& operation = facts(formula.op);
    if (operation.is_statistic() || formula.skip_nan ||
        formula.out_type != operation.result_type(formula.type)) {
      continue;
    }
    const Guarded x(context(), formula.type, contents.x);
    const Guarded y(context(), formula.type, contents.y);
    Outcome alone{"each row as a vector", {}};
    for (std::int64_t group = 0; group < count; ++group) {
      alone.bits.push_back(reduce(context(), formula.op, x.view().slice(offsets[group], length),
                                  y.view().slice(offsets[group], length)));
    }
    ASSERT_TRUE(same(alone, by_axis));
  }
}

TEST_P(Agreement, ShuffledRows) {
  for (Bits seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    const Formula formula = any_formula(random);
    if (facts(formula.op).is_index()) continue;
    const Numbers shape{random.between(1, 2000), random.coin() ? 1 : random.between(2, 5)};
    const Grouping keys = make_groups(random, By::keys, random.pick(all_skews), shape[0],
                                      random.between(1, 50), random.coin());
    Reduction r = reduction(formula, shape, keys, {.seed = seed});
    const Outcome in_order = outcome(r);

    Numbers order(shape[0]);
    std::iota(order.begin(), order.end(), 0);
    random.shuffle(order);
    const Task task = work_out(r);
    r.contents.x = reordered(task.arrays.x.values(), order);
    r.contents.y = reordered(task.arrays.y.values(), order);
    r.grouping.numbers = reordered(keys.numbers, order);
    ASSERT_TRUE(same(outcome(r), in_order));
  }
}

TEST_P(Agreement, AnyNumberOfThreads) {
  if (on_device()) GTEST_SKIP() << "a GPU does not use OpenMP's threads";
  Random random(1);
  for (const Numbers& shape : {Numbers{150'001}, {9001, 17}}) {
    const auto groups = [&](By by) { return make_groups(random, by, Skew::zipf, shape[0], 300); };
    const Layout layout = c_order(shape);
    for (const Call& call : std::initializer_list<Call>{
             reduction({Op::var}, shape, by_axes({0})),
             reduction({Op::argmax, Type::f32, Type::i64}, shape, groups(By::segments)),
             reduction({Op::sum, Type::f64, Type::f64}, shape, groups(By::segments)),
             reduction({Op::mean}, shape, groups(By::keys)),
             index_add(Type::f32, Type::f32, shape, groups(By::keys)),
             Scan{Type::f32, Type::f32, layout, std::nullopt, 0, {Mix::all_hard}}}) {
      const Task task = work_out(call);
      for (const int threads : {1, 3, 7}) {
        const ThreadCount count(threads);
        ASSERT_TRUE(comes_out_right(context(), task)) << ", on " << threads << " threads";
      }
    }
  }
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Agreement);

}  // namespace
}  // namespace test
