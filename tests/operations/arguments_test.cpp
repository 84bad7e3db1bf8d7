// What calls refuse, and the overlaps that they allow.

#include <limits>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

template <class X, class Y, class Out>
concept Addable = requires(tv::Context& context, X x, Y y, Out out) {
  tv::add(context, x, y, out);
};
template <class X>
concept Normable = requires(tv::Context& context, X x) {
  tv::norm(context, x);
};
static_assert(Addable<const std::vector<float>, tv::Buffer<float>, tv::PinnedBuffer<float>>);
static_assert(!Addable<tv::View<float>, tv::View<double>, tv::View<float>>);
static_assert(!Addable<tv::View<float>, tv::View<float>, tv::View<const float>>);
static_assert(!Addable<tv::View<float>, tv::View<float>, const tv::Buffer<float>>);
static_assert(Normable<tv::View<tv::float16>> && !Normable<tv::View<std::int32_t>>);

/// Calls take slices of one array, which a refused call must leave as it was.
class Arguments : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    array_ = std::make_unique<Guarded>(context(), data_.type, data_.x);
  }

  [[nodiscard]] AnyView at(std::size_t first, std::size_t count, std::ptrdiff_t step = 1) const {
    return array_->view().slice(first, count, step);
  }

  [[nodiscard]] AssertionResult refused(const std::function<void()>& call) const {
    AssertionResult result = fails_with(tv::ErrorCode::invalid_argument, call);
    if (array_->read() != data_.x) return testing::AssertionFailure() << "something was written";
    return result;
  }
  [[nodiscard]] AssertionResult refused(Op op, AnyView x, AnyView y, AnyView out) const {
    if (!facts(op).is_reduction()) return refused([&] { map(context(), op, x, y, out); });
    return refused([&] { reduce_into(context(), op, x, y, out); });
  }

  const Data data_ = make_data(Kind::uniform, Type::i64, 100);
  std::unique_ptr<Guarded> array_;
};

TEST_P(Arguments, UnequalLengths) {
  for (const Op op : all_maps) {
    if (op == Op::fill) continue;
    EXPECT_TRUE(refused(op, at(0, 10), at(20, 10), at(40, 9))) << name(op);
    EXPECT_TRUE(refused(op, at(0, 0), at(20, 10), at(40, 10))) << name(op);
  }
  EXPECT_TRUE(refused(Op::add, at(0, 10), at(20, 11), at(40, 10)));
  EXPECT_TRUE(refused(Op::add, at(0, 10), at(20, 10), at(40, 0)));
  EXPECT_TRUE(refused(Op::dot, at(0, 10), at(20, 1), at(40, 1)));
  EXPECT_TRUE(refused(Op::squared_distance, at(0, 0), at(20, 1), at(40, 1)));
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument, [&] { reduce(context(), Op::dot, at(0, 17), at(20, 29)); },
      "29"));
}

TEST_P(Arguments, AReductionWritesOneElement) {
  for (const Op op : reductions_of(data_.type)) {
    EXPECT_TRUE(refused(op, at(0, 10), at(20, 10), at(40, 0))) << name(op);
    EXPECT_TRUE(refused(op, at(0, 10), at(20, 10), at(40, 2))) << name(op);
  }
}

TEST_P(Arguments, ExtremesOfNothing) {
  for (const Op op : extremes) {
    EXPECT_TRUE(refused(op, at(0, 0), {}, at(40, 1))) << name(op);
    EXPECT_TRUE(refused([&] { reduce(context(), op, at(0, 0)); })) << name(op);
  }
}

TEST_P(Arguments, EmptyArraysMayBeNull) {
  for (const Type type : all_types) {
    for (const tv::Memory memory : {tv::Memory::host, context().memory()}) {
      const AnyView nothing{type, nullptr, 0, 1, memory};
      for (const Op op : all_maps) map(context(), op, nothing, nothing, nothing);
      for (const Op op : sums_of(type)) EXPECT_EQ(reduce(context(), op, nothing, nothing), 0U);
    }
  }
  EXPECT_NO_THROW(context().synchronize());
}

TEST_P(Arguments, OtherArraysMayNot) {
  AnyView null = at(0, 1);
  null.data = nullptr;
  EXPECT_TRUE(refused(Op::add, null, at(20, 1), at(40, 1)));
  EXPECT_TRUE(refused(Op::add, at(0, 1), null, at(40, 1)));
  EXPECT_TRUE(refused(Op::fill, {}, {}, null));
  EXPECT_TRUE(refused(Op::sum, null, {}, at(40, 1)));
  EXPECT_TRUE(refused(Op::sum, at(0, 1), {}, null));
}

TEST_P(Arguments, APointerBetweenElements) {
  AnyView askew = at(0, 10);
  askew.data = static_cast<std::byte*>(askew.data) + 4;
  EXPECT_TRUE(refused(Op::copy, askew, {}, at(40, 10)));
  EXPECT_TRUE(refused(Op::copy, at(40, 10), {}, askew));
}

TEST_P(Arguments, ASpanBeyondTheAddressSpace) {
  constexpr std::ptrdiff_t most = std::numeric_limits<std::ptrdiff_t>::max();
  EXPECT_TRUE(refused(Op::copy, at(0, 3, most), {}, at(40, 3)));
  EXPECT_TRUE(refused(Op::copy, at(0, 3, -most - 1), {}, at(40, 3)));
  EXPECT_TRUE(refused(Op::fill, {}, {}, at(0, std::numeric_limits<std::size_t>::max())));
}

TEST_P(Arguments, AnOutputWithStrideZero) {
  for (const Op op : all_maps) {
    EXPECT_TRUE(refused(op, at(0, 2), at(20, 2), at(40, 2, 0))) << name(op);
  }
}

TEST_P(Arguments, OverlapsThatAreRefused) {
  for (const AnyView& out : {at(21, 10), at(19, 10), at(29, 10), at(11, 10), at(29, 10, -1),
                             at(20, 10, 2), at(38, 10, -1), at(2, 10, 3)}) {
    EXPECT_TRUE(refused(Op::add, at(20, 10), at(60, 10), out));
    EXPECT_TRUE(refused(Op::add, at(60, 10), at(20, 10), out));
    EXPECT_TRUE(refused(Op::copy, at(20, 10), {}, out));
  }
  EXPECT_TRUE(refused(Op::copy, at(20, 10, 2), {}, at(22, 10, 2)));
  EXPECT_TRUE(refused(Op::copy, at(20, 10, 2), {}, at(22, 10, 4)));
  EXPECT_TRUE(refused(Op::copy, at(25, 10, 0), {}, at(20, 10)));
  EXPECT_TRUE(refused(Op::sum, at(20, 10), {}, at(25, 1)));
  EXPECT_TRUE(refused(Op::dot, at(0, 10), at(20, 10), at(29, 1)));
}

TEST_P(Arguments, ArraysMayTouchAndInputsMayOverlap) {
  map(context(), Op::add, at(0, 10), at(1, 10), at(11, 10));
  map(context(), Op::copy, at(50, 10), {}, at(49, 10, -1));
  std::vector<Bits> expected = data_.x;
  for (std::size_t i = 0; i < 10; ++i) {
    expected[11 + i] = data_.x[i] + data_.x[i + 1];
    expected[49 - i] = data_.x[50 + i];
  }
  EXPECT_EQ(array_->read(), expected);
}

TEST_P(Arguments, ArraysMayInterleave) {
  constexpr std::size_t rows = 5001;
  const Data data = make_data(Kind::uniform, Type::i64, 3 * rows);
  std::vector<Bits> expected = data.x;
  for (std::size_t i = 0; i < data.size(); i += 3) expected[i + 1] = data.x[i] + data.x[i + 2];
  for (const Place place : {Place::compute, Place::pageable, Place::pinned}) {
    for (const std::ptrdiff_t step : {3, -3}) {
      const Guarded table(context(), data.type, data.x, {.place = place});
      const auto column = [&](std::size_t index) {
        return table.view().slice(step > 0 ? index : data.size() - 3 + index, rows, step);
      };
      map(context(), Op::add, column(0), column(2), column(1));
      EXPECT_TRUE(same_elements(Op::add, data.type, table.read(), expected));
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Arguments);

TEST(CpuArguments, DeviceViewsAreRefused) {
  tv::Context cpu("cpu");
  std::array x{1.0F, 2.0F};
  const tv::View<float> device(x.data(), x.size(), 1, tv::Memory::device);
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument, [&] { tv::sum(cpu, device); }, "device"));
  EXPECT_TRUE(fails_with(
      tv::ErrorCode::invalid_argument, [&] { tv::fill(cpu, 0, device); }, "device"));
  EXPECT_EQ(x, (std::array{1.0F, 2.0F}));
}

}  // namespace
}  // namespace test
