// Kokkos::View as an argument.

#include <vector>

#include "tests/kokkos/usable.hpp"
#include "truevec/kokkos.hpp"

namespace tv = truevec;

namespace test {

using tv::detail::Array;
using tv::detail::OutputOf;

static_assert(Array<Kokkos::View<const std::int64_t*>> && Array<Kokkos::View<tv::float16[3]>>);
static_assert(Array<Kokkos::View<float**>> && !Array<Kokkos::View<char*>>);
// As in Kokkos, the elements decide what is writable, not the handle.
static_assert(OutputOf<const Kokkos::View<float*>, float>);
static_assert(!OutputOf<Kokkos::View<const float*>, float>);
static_assert(std::convertible_to<Kokkos::View<float**>, tv::NdView<const float>>);
static_assert(!std::convertible_to<Kokkos::View<const float**>, tv::NdView<float>>);
static_assert(!std::convertible_to<Kokkos::View<float**>, tv::NdView<double>>);

class KokkosView : public WhereKokkosRuns {};

struct Number {
  Kokkos::View<double*> x;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { x(i) = i; }
};

struct Double {
  Kokkos::View<double*> x;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { x(i) *= 2; }
};

struct Cancelling {
  KOKKOS_INLINE_FUNCTION void operator()(int i, tv::Accumulator<double>& sum) const {
    sum += i % 2 == 0 ? 1e300 : -1e300;
    sum.add_product(static_cast<double>(i), 0.5);
  }
};

TEST_F(KokkosView, AnAccumulatorIsTheResultOfParallelReduce) {
  const tv::Context starts_kokkos{"kokkos"};
  tv::Accumulator<double> sum;
  Kokkos::parallel_reduce(100'000, Cancelling{}, sum);
  EXPECT_EQ(sum.value(), 2'499'975'000);
}

TEST_F(KokkosView, CallsRunInOrderWithTheProgramsOwnKernels) {
  tv::Context context{"kokkos"};
  constexpr int size = 1'000'000;
  const Kokkos::View<double*> x("x", size);
  const Kokkos::View<double*> total("total", 1);

  Kokkos::parallel_for(size, Number{x});
  tv::add(context, x, x, x);
  Kokkos::parallel_for(size, Double{x});
  tv::sum(context, Kokkos::View<const double*>(x), total);
  Kokkos::parallel_for(1, Double{total});
  EXPECT_EQ(context.transfers().to_device + context.transfers().to_host, 0U);

  EXPECT_EQ(tv::sum(context, total), 4.0 * size * (size - 1));
  EXPECT_EQ(tv::argmax(context, x), size - 1);
}

TEST_F(KokkosView, AColumnIsAStridedArray) {
  tv::Context context{"kokkos"};
  const Kokkos::View<double**, Kokkos::LayoutRight> table("table", 4, 3);
  const Kokkos::View<double*> cells(table.data(), table.size());
  const auto column = [&](int index) { return Kokkos::subview(table, Kokkos::ALL, index); };
  Kokkos::parallel_for(cells.size(), Number{cells});

  tv::multiply(context, column(0), column(1), column(2));
  std::vector<double> got(cells.size());
  tv::copy(context, cells, got);
  EXPECT_EQ(got, (std::vector<double>{0, 1, 0, 3, 4, 12, 6, 7, 42, 9, 10, 90}));
  EXPECT_EQ(tv::sum(context, column(1)), 22);
  EXPECT_EQ(tv::sum(context, Kokkos::subview(table, 1, Kokkos::ALL)), 19);
}

TEST_F(KokkosView, AHostViewWorksOnAnyContext) {
  for (const char* backend : {"kokkos", "cpu"}) {
    tv::Context context{backend};
    const Kokkos::View<double*, Kokkos::HostSpace> x("x", 3);
    tv::fill(context, 7, x);
    EXPECT_EQ(x(2), 7);
    EXPECT_EQ(tv::dot(context, x, std::vector<double>{0x1p200, 1, -0x1p200}), 7);
    EXPECT_EQ(tv::sum(context, Kokkos::View<double*, Kokkos::HostSpace>()), 0);
  }
}

TEST_F(KokkosView, ItsDefaultMemoryIsTheContexts) {
  tv::Context context{"kokkos"};
  const Kokkos::View<double*> x("x", 3);
  EXPECT_EQ(tv::detail::as_view(x).memory(), context.memory());
  EXPECT_EQ(tv::detail::as_view(x).data(), x.data());
}

using Numbers = std::vector<std::int64_t>;

template <class A>
void expect_converts(const A& array, tv::Memory memory, const Numbers& extents,
                     const Numbers& strides) {
  static_assert(std::same_as<decltype(tv::NdView(array)), tv::NdView<typename A::value_type>>);
  const tv::NdView<const double> view = array;
  EXPECT_EQ(view.data(), array.data());
  EXPECT_EQ(view.memory(), memory);
  EXPECT_EQ(Numbers(view.extents().begin(), view.extents().end()), extents);
  EXPECT_EQ(Numbers(view.strides().begin(), view.strides().end()), strides);
}

TEST_F(KokkosView, OfAnyRankAndLayoutConvertsToAnNdView) {
  using Left = Kokkos::LayoutLeft;
  using Right = Kokkos::LayoutRight;
  const tv::Memory memory = tv::Context{"kokkos"}.memory();
  const Kokkos::View<double***, Right> cube("cube", 2, 3, 4);

  expect_converts(Kokkos::View<double>("one"), memory, {}, {});
  expect_converts(Kokkos::subview(cube, 1, Kokkos::ALL, 2), memory, {3}, {4});
  expect_converts(Kokkos::subview(cube, Kokkos::ALL, 1, std::pair(1, 3)), memory, {2, 2}, {12, 1});
  expect_converts(cube, memory, {2, 3, 4}, {12, 4, 1});
  expect_converts(Kokkos::View<const double* [4], Left, Kokkos::MemoryUnmanaged>(cube.data(), 6),
                  memory, { 6, 4 }, {1, 6});
  expect_converts(Kokkos::View<double********, Left>("eight", 2, 2, 2, 2, 2, 2, 2, 3), memory,
                  {2, 2, 2, 2, 2, 2, 2, 3}, {1, 2, 4, 8, 16, 32, 64, 128});
  expect_converts(Kokkos::View<double**, Right, Kokkos::HostSpace>("host", 5, 7), tv::Memory::host,
                  {5, 7}, {7, 1});
}

TEST_F(KokkosView, IsReducedAlongItsOwnAxes) {
  tv::Context context{"kokkos"};
  // Element (i, j, k) is i + 2j + 6k.
  const Kokkos::View<double***, Kokkos::LayoutLeft> cube("cube", 2, 3, 4);
  Kokkos::parallel_for(cube.size(), Number{Kokkos::View<double*>(cube.data(), cube.size())});
  const Kokkos::View<double**, Kokkos::LayoutRight> sums("sums", 2, 4);
  const Kokkos::View<double> total("total");

  tv::sum(context, cube, tv::Axes{1}, sums);
  tv::sum(context, sums, tv::Axes{0, 1}, total);
  EXPECT_EQ(context.transfers().to_device + context.transfers().to_host, 0U);
  std::vector<double> got(sums.size());
  tv::copy(context, sums, tv::NdView<double>(got, {2, 4}));
  EXPECT_EQ(got, (std::vector<double>{6, 24, 42, 60, 9, 27, 45, 63}));
  EXPECT_EQ(tv::sum(context, total), 276);
}

}  // namespace test
