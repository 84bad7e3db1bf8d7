#include "tests/support/fixture.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

using Complex = BackendTest;

/// Each part of a result is a real sum, which the oracle works out.
template <class T>
void check_complex(tv::Context& context, Kind kind) {
  constexpr Type type = tv::detail::type_of<T>;
  const Data data = make_data(kind, type, 4002);
  const Bits sign = format(type).sign();
  const auto dot_with = [&](std::size_t swap, Bits odd_sign) {
    Data changed = data;
    for (std::size_t i = 0; i < data.size(); ++i)
      changed.y[i] = data.y[i ^ swap] ^ (i % 2 * odd_sign);
    return Truth(changed)[Op::dot].bits;
  };
  const auto sum_of = [&](std::size_t part) {
    Data changed = data;
    for (std::size_t i = 1 - part; i < data.size(); i += 2) changed.x[i] = 0;
    return Truth(changed)[Op::sum].bits;
  };
  const auto is = [](std::complex<T> z, Bits real, Bits imag) {
    return has_bits(z.real(), real) && has_bits(z.imag(), imag);
  };

  const tv::Buffer<T> xs = tv::upload(context, elements<T>(data.x));
  const tv::Buffer<T> ys = tv::upload(context, elements<T>(data.y));
  for (const int stride : {1, -1}) {
    const auto view = [&](const tv::Buffer<T>& parts) {
      return tv::ComplexView(
          reinterpret_cast<const std::complex<T>*>(parts.data()) + (stride < 0 ? 2000 : 0), 2001,
          stride, parts.memory());
    };
    EXPECT_TRUE(is(tv::sum(context, view(xs)), sum_of(0), sum_of(1))) << data.name;
    EXPECT_TRUE(is(tv::dot(context, view(xs), view(ys)), dot_with(0, sign), dot_with(1, 0)))
        << data.name;
    EXPECT_TRUE(is(tv::vdot(context, view(xs), view(ys)), dot_with(0, 0), dot_with(1, sign)))
        << data.name;
    EXPECT_TRUE(has_bits(tv::norm(context, view(xs)), Truth(data)[Op::norm].bits)) << data.name;
  }
}

TEST_P(Complex, EachPartIsRoundedOnce) {
  for (const Kind kind : {Kind::uniform, Kind::any_bits, Kind::cancelling, Kind::tiny_products}) {
    check_complex<float>(context(), kind);
    check_complex<double>(context(), kind);
  }
}

TEST_P(Complex, TakesContainers) {
  const std::vector<std::complex<double>> x{{1e100, 3}, {3, 1e100}, {-1e100, -1e100}};
  EXPECT_EQ(tv::mean(context(), x), std::complex(1.0, 1.0));
  const std::vector<std::complex<float>> none;
  EXPECT_EQ(tv::dot(context(), none, none), 0.0F);
  EXPECT_THROW(tv::vdot(context(), x, std::span(x).first(1)), tv::Error);
  EXPECT_THROW(tv::dot(context(), x, std::span(x).first(1)), tv::Error);
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Complex);

}  // namespace
}  // namespace test
