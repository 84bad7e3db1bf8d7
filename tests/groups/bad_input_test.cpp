// A bad call gets an error that shows its cause, and a bad index reaches nothing outside the
// arrays.

#include <climits>
#include <cmath>

#include "tests/groups/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using FloatView = tv::NdView<float>;

class BadInput : public GroupsTest {
 protected:
  /// In C order, from element `first` of the memory that `refuses` watches.
  FloatView array(const tv::detail::PerAxis& extents, std::size_t first) {
    return array(extents, extents.c_order(), first);
  }

  FloatView array(const tv::detail::PerAxis& extents, const tv::detail::PerAxis& strides,
                  std::size_t first) {
    if (!memory_) memory_.emplace(context(), Type::f32, before_);
    const AnyView view = memory_->view().slice(first, 1);
    return {static_cast<float*>(view.data), extents, strides, view.memory};
  }

  /// The message holds all the `words`, and nothing is written.
  AssertionResult refuses(const std::function<void()>& call,
                          std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words) {
      const AssertionResult result = fails_with(tv::ErrorCode::invalid_argument, call, word);
      if (!result) return result;
    }
    if (memory_ && memory_->read() != before_) return testing::AssertionFailure() << "it wrote";
    return testing::AssertionSuccess();
  }

  static tv::Context& ctx() { return context(); }

 private:
  std::vector<Bits> before_ = make_data(Kind::uniform, Type::f32, 3000).x;
  std::optional<Guarded> memory_;
};

TEST_P(BadInput, Axes) {
  const FloatView x = array({2, 3}, 0);
  const FloatView out = array({2}, 100);
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), x, tv::Axes{2}, out); }, {"axis 2", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::var(ctx(), x, tv::Axes{-3}, out); }, {"axis -3", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::max(ctx(), x, tv::Axes{1, -1}, out); }, {"twice", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::cumsum(ctx(), x, tv::Axes{2}, x); }, {"axis 2", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::cumsum(ctx(), x, tv::Axes{0, 1}, x); }, {"one axis", "(0, 1)"}));
  EXPECT_TRUE(refuses(
      [&] {
        tv::min(ctx(), array({2, 0}, 0), tv::Axes{1}, out);
      },
      {"empty", "(2, 0)"}));
}

TEST_P(BadInput, ShapesThatDoNotBroadcast) {
  const FloatView x = array({2, 3}, 0);
  const FloatView y = array({2}, 50);
  const FloatView out = array({2, 3}, 100);
  EXPECT_TRUE(refuses([&] { tv::add(ctx(), x, y, out); }, {"(2,)", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::copy(ctx(), x, array({1, 3}, 100)); }, {"(1, 3)", "(2, 3)"}));
  EXPECT_TRUE(
      refuses([&] { tv::dot(ctx(), x, y, tv::Axes{0}, array({3}, 100)); }, {"(2,)", "(2, 3)"}));

  const tv::View<float> three(x.data(), 3, 1, x.memory());
  const tv::View<float> one(y.data(), 1, 1, y.memory());
  EXPECT_TRUE(refuses([&] { tv::add(ctx(), three, one, three); }, {"3", "1"}));
  EXPECT_TRUE(refuses([&] { tv::dot(ctx(), three, one, {.skip_nan = true}); }, {"3", "1"}));
}

TEST_P(BadInput, AnOutputOfTheWrongShape) {
  const FloatView x = array({2, 3}, 0);
  const FloatView out = array({3, 2}, 100);
  const std::array indices{0, 1};
  const auto shows_both = [&](const std::function<void()>& call) {
    return refuses(call, {"(3, 2)", "(2, 3)"});
  };
  EXPECT_TRUE(shows_both([&] { tv::sum(ctx(), x, tv::Axes{1}, out); }));
  EXPECT_TRUE(shows_both([&] { tv::mean(ctx(), x, out); }));
  EXPECT_TRUE(shows_both([&] { tv::sum(ctx(), x, tv::Segments{indices}, out); }));
  EXPECT_TRUE(shows_both([&] { tv::sum(ctx(), x, tv::Keys{indices}, out); }));
  EXPECT_TRUE(shows_both([&] { tv::index_add(ctx(), indices, x, out); }));
  EXPECT_TRUE(shows_both([&] { tv::cumsum(ctx(), x, out); }));
  EXPECT_TRUE(
      refuses([&] { tv::cumsum(ctx(), x, tv::Axes{0}, array({6}, 100)); }, {"(6,)", "(2, 3)"}));
}

TEST_P(BadInput, Overlap) {
  const FloatView x = array({3, 3}, 0);
  for (const FloatView& out : {array({3, 3}, {0, 1}, 100), array({3, 3}, {2, 1}, 100)}) {
    EXPECT_TRUE(refuses([&] { tv::fill(ctx(), 1, out); }, {"overlap itself", "(3, 3)"}));
    EXPECT_TRUE(refuses([&] { tv::cumsum(ctx(), x, out); }, {"overlap itself", "(3, 3)"}));
    EXPECT_TRUE(refuses([&] { tv::sum(ctx(), x, tv::Axes{}, out); }, {"overlap itself"}));
  }
  for (const FloatView& out : {array({3, 3}, 1), array({3, 3}, {1, 3}, 0)}) {
    EXPECT_TRUE(refuses([&] { tv::copy(ctx(), x, out); }, {"overlap x", "(3, 3)"}));
    EXPECT_TRUE(refuses([&] { tv::cumsum(ctx(), x, out); }, {"overlap x"}));
    EXPECT_TRUE(refuses([&] { tv::cumsum(ctx(), x, tv::Axes{1}, out); }, {"overlap x"}));
  }
  const FloatView row = array({3}, 0);
  EXPECT_TRUE(refuses([&] { tv::subtract(ctx(), x, row, x); }, {"overlap y", "(3, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), x, tv::Axes{0}, row); }, {"overlap x", "(3,)"}));
  EXPECT_TRUE(refuses([&] { tv::index_add(ctx(), std::array{1, 2, 0}, x, x); }, {"overlap x"}));

  std::array keys{1, 0};
  EXPECT_TRUE(refuses(
      [&] {
        tv::index_add(ctx(), keys, std::array{1, 1}, keys);
      },
      {"overlap keys"}));
  EXPECT_EQ(keys, (std::array{1, 0}));
}

TEST_P(BadInput, KeysAndOffsetsOfTheWrongLengthOrType) {
  static_assert(!std::constructible_from<tv::Keys, std::vector<float>&>);
  static_assert(!std::constructible_from<tv::Segments, std::vector<std::int16_t>&>);
  const FloatView x = array({2, 3}, 0);
  const FloatView out = array({2, 3}, 100);
  const std::array keys{0, 1, 1};
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), x, tv::Keys{keys}, out); }, {"3 keys", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::index_add(ctx(), keys, x, out); }, {"3 keys", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), x, tv::Segments{Numbers{}}, out); }, {"offsets"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), array({}, 0), tv::Keys{keys}, out); }, {"no rows"}));
}

TEST_P(BadInput, Corrections) {
  const FloatView x = array({2, 3}, 0);
  const FloatView out = array({2}, 100);
  for (const double correction : {0x1p-12, -0x1p54, double{NAN}, double{INFINITY}}) {
    EXPECT_TRUE(refuses([&] { tv::var(ctx(), x, tv::Axes{1}, out, {correction}); }, {"2^-11"}));
  }
  EXPECT_TRUE(refuses([&] { tv::mean(ctx(), x, tv::Axes{1}, out, {1}); }, {"no correction"}));
}

TEST_P(BadInput, ViewsThatCannotBe) {
  EXPECT_TRUE(refuses([&] { array({2, 3}, {1}, 0); }, {"2 extents", "1 strides"}));
  EXPECT_TRUE(refuses([&] { array(Numbers(33, 1), 0); }, {"32 axes"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), array({2, -3}, 0)); }, {"(2, -3)"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), FloatView(nullptr, {2, 3})); }, {"null", "(2, 3)"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), array({1L << 32, 1L << 32}, {0, 0}, 0)); }, {"2^62"}));
  EXPECT_TRUE(refuses([&] { tv::sum(ctx(), array({2, 3}, {INT64_MIN, 1}, 0)); }, {"address"}));
  const FloatView nine = array(Numbers(9, 2), {1, 3, 7, 15, 31, 63, 127, 255, 511}, 0);
  EXPECT_TRUE(refuses([&] { tv::fill(ctx(), 1, nine); }, {"8 axes"}));
  EXPECT_TRUE(refuses([&] { tv::mean(ctx(), nine, array({}, 2000)); }, {"8 axes"}));
}

class BadIndices : public GroupsTest {
 protected:
  /// Runs `r` with its indices spoilt by each of `spoilers`, and then as it is.
  static void check_spoilt(Reduction r, const std::vector<std::function<void(Image&)>>& spoilers) {
    for (const Place place : {Place::pageable, Place::compute}) {
      if (place == Place::compute && !on_device()) continue;
      r.grouping.arrangement.place = place;
      const Task good = work_out(r);
      Trial trial(context(), good);
      for (std::size_t i = 0; i < spoilers.size(); ++i) {
        SCOPED_TRACE(good.label + "\n  spoilt in way " + std::to_string(i));
        Task bad = good;
        spoilers[i](bad.arrays.indices);
        trial.reload(std::move(bad));
        if (place == Place::compute) trial.run();
        ASSERT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] {
          place == Place::compute ? context().synchronize() : trial.run();
        }));
        ASSERT_TRUE(place == Place::compute ? trial.stayed_in_bounds() : trial.untouched());
      }
      trial.reload(good);
      trial.run();
      ASSERT_TRUE(trial.verdict()) << ", after bad indices";
    }
  }

  /// Puts `value` at index `at`, which counts from the end if it is negative.
  static std::function<void(Image&)> put(std::int64_t at, std::int64_t value) {
    return [=](Image& indices) {
      indices[at < 0 ? at + indices.layout.extents[0] : at] = value & format(indices.type).mask();
    };
  }

  /// Single values and rows, with few groups and many; easy and hard; in both types of index.
  static void for_each_reduction(By by, const std::function<void(Reduction)>& visit) {
    Random random(1);
    for (const Numbers& shape : {Numbers{9}, {20'001}, {2001, 5}, {300, 0}}) {
      for (const std::int64_t groups : {3, 12'000}) {
        for (const Formula& formula : {Formula{}, {Op::argmax, Type::f64, Type::i64}}) {
          if (testing::Test::HasFailure()) return;
          Reduction r =
              reduction(formula, shape, make_groups(random, by, Skew::one_giant, shape[0], groups),
                        {Mix::all_hard});
          for (Layout* layout : {&r.x, &r.out}) layout->arrangement.tight = groups > 3;
          visit(r);
        }
      }
    }
  }

  static std::int64_t greatest(const Grouping& grouping) {
    return static_cast<std::int64_t>(format(grouping.index_type).sign() - 1);
  }

  /// Its low 32 bits alone would be in range.
  static std::int64_t far(const Grouping& grouping) {
    return grouping.index_type == Type::i64 ? (std::int64_t{1} << 32) + 1 : 1 << 30;
  }
};

TEST_P(BadIndices, Keys) {
  for_each_reduction(By::keys, [](Reduction r) {
    const Grouping& keys = r.grouping;
    check_spoilt(r, {put(0, keys.groups), put(-1, greatest(keys)), put(5, far(keys))});
    if (r.formula.op != Op::sum) return;
    r.onto = true;
    check_spoilt(r, {put(-1, keys.groups), put(0, -1), put(5, ~greatest(keys))});
  });
}

TEST_P(BadIndices, Offsets) {
  for_each_reduction(By::segments, [](const Reduction& r) {
    const std::int64_t rows = r.x.extents[0];
    // Every other segment then claims all the rows.
    const auto zigzag = [rows](Image& offsets) {
      for (std::int64_t i = 0; i < offsets.layout.extents[0]; ++i) offsets[i] = i % 2 * rows;
    };
    check_spoilt(r, {put(0, -1), put(-1, rows + 1), put(1, greatest(r.grouping)),
                     put(2, ~greatest(r.grouping)), put(-1, far(r.grouping)), zigzag});
  });
}

TEST_P(BadIndices, Windows) {
  for (const Numbers& shape : {Numbers{3000}, {3000, 0}}) {
    const Grouping windows = by_windows({0, 5, 5, 900}, {5, 5, 2900, 2950});
    for (const Formula& formula : {Formula{}, {Op::argmax, Type::f64, Type::i64}}) {
      check_spoilt(reduction(formula, shape, windows, {Mix::all_hard}),
                   {put(0, -1), put(2, 4), put(1, 6), put(3, 2951), put(-1, 3001), put(-1, 2899),
                    put(-2, far(windows))});
    }
  }
}

TEST_P(BadIndices, OffsetsOfPrefixes) {
  const tv::Buffer<float> x = tv::upload(context(), std::array<float, 3>{1, 2, 3});
  const tv::Buffer<int> offsets = tv::upload(context(), std::array{0, 1 << 30, 3});
  tv::Buffer<float> out(context(), 3);
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] {
    tv::cumsum(context(), x, tv::Segments{offsets}, out);
    context().synchronize();
  }));
}

TEST_P(BadIndices, TheMessageNamesTheFirstOnTheHost) {
  const std::array<float, 3> x{};
  std::array<float, 2> out{};
  const auto says = [&](const auto& groups, std::string_view words) {
    return fails_with(
        tv::ErrorCode::out_of_range, [&] { tv::sum(context(), x, groups, out); }, words);
  };
  EXPECT_TRUE(says(tv::Keys{std::array{0, 2, 9}}, "keys[1] is 2"));
  EXPECT_TRUE(says(tv::Segments{std::array{0, 2, 4}}, "offsets[2] is 4"));
  EXPECT_TRUE(says(tv::Segments{std::array{0, 2, 1}}, "offsets[1] is 2 and offsets[2] is 1"));
  EXPECT_TRUE(says(tv::Windows{std::array{1, 0}, std::array{2, 3}}, "begins fall"));
  EXPECT_TRUE(says(tv::Windows{std::array{0, 1}, std::array{2, 4}}, "ends[1] is 4"));
  EXPECT_TRUE(
      says(tv::Windows{std::array{0, 2}, std::array{1, 1}}, "begins[1] is 2 and ends[1] is 1"));
}

TEST_P(BadIndices, OnTheDeviceTheyLeaveAHostOutputAlone) {
  const tv::Buffer<int> keys = tv::upload(context(), std::array{0, 1, 2});
  std::array<float, 2> out{7, 7};
  EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] {
    tv::sum(context(), std::array<float, 3>{1, 2, 3}, tv::Keys{keys}, out);
  }));
  EXPECT_EQ(out, (std::array<float, 2>{7, 7}));
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(BadInput);
TRUEVEC_TEST_ON_EXACT_BACKENDS(BadIndices);

}  // namespace
}  // namespace test
