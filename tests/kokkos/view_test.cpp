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

class KokkosView : public WhereKokkosRuns {};

struct Number {
  Kokkos::View<double*> x;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { x(i) = i; }
};

struct Double {
  Kokkos::View<double*> x;
  KOKKOS_INLINE_FUNCTION void operator()(int i) const { x(i) *= 2; }
};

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

}  // namespace test
