#include "tests/cuda/own_terms.hpp"

#include "tests/cuda/fixture.hpp"
#include "tests/support/typed.hpp"

namespace test {
namespace {

using OwnTerms = BackendTest;

template <class T>
void check_own_terms(tv::Context& context) {
  for (const Kind kind : telling_kinds) {
    for (const std::size_t size : {0, 33, 9'001, 300'007}) {
      const Data data = make_data(kind, tv::detail::type_of<T>, size);
      const Truth truth(data);
      const tv::Buffer<T> x = tv::upload(context, elements<T>(data.x));
      const tv::Buffer<T> y = tv::upload(context, elements<T>(data.y));
      EXPECT_TRUE(has_bits(own_terms::sum(context, x.data(), size), truth[Op::sum].bits))
          << data.name << size;
      const auto [added, products] = own_terms::accumulated(x.data(), y.data(), size);
      EXPECT_TRUE(has_bits(added, truth[Op::sum].bits)) << data.name << size;
      EXPECT_TRUE(has_bits(products, truth[Op::dot].bits)) << data.name << size;
    }
  }
}

TEST_P(OwnTerms, AreSummedExactlyUnderFastMath) {
  check_own_terms<float>(context());
  check_own_terms<double>(context());
}

TEST_P(OwnTerms, NoTermIsFusedIntoItsSum) {
  const Data data = make_data(Kind::uniform, Type::f64, 2'000'001);
  std::vector<double> x = elements<double>(data.x);
  std::vector<double> y = elements<double>(data.y);
  // The second half takes the rounded products of the first away again.
  for (std::size_t i = 0; i < 1'000'000; ++i)
    x[i + 1'000'001] = -(x[i] * y[i]), y[i + 1'000'001] = 1;
  const double expected = x[1'000'000] * y[1'000'000];
  const tv::Buffer<double> xs = tv::upload(context(), x);
  const tv::Buffer<double> ys = tv::upload(context(), y);
  EXPECT_EQ(own_terms::rounded_products(context(), xs.data(), ys.data(), x.size()), expected);
  tv::Context cpu("cpu");
  EXPECT_EQ(own_terms::rounded_products(cpu, x.data(), y.data(), x.size()), expected);
}

TEST_P(OwnTerms, ResultTypes) {
  const tv::Buffer<float> x = tv::upload(context(), std::vector{0x1p-100F, 0x1p-149F});
  EXPECT_EQ(own_terms::widened_sum(context(), x.data(), 2), 0x1p-100 + 0x1p-149);
  constexpr std::int64_t size = (std::int64_t{1} << 31) + 6;
  EXPECT_EQ(own_terms::sum_of_indices(context(), size), size / 2 * (size - 1));
}

TEST_P(OwnTerms, AGraphReplaysOnNewData) {
  tv::Buffer<float> x(context(), 5000);
  tv::Buffer<float> out(context(), 1);
  const auto graph = capture(stream_of(context()),
                             [&] { own_terms::sum_into(context(), x.data(), x.size(), out); });
  for (const float value : {1.0F, 3.0F}) {
    tv::fill(context(), value, x);
    check(cudaGraphLaunch(graph.get(), stream_of(context())));
    EXPECT_EQ(tv::max(context(), out), 5000 * value);
  }
}

TEST(OwnTermsElsewhere, AreRefusedByName) {
  tv::Context cpu("cpu");
  try {
    own_terms::sum_of_indices(cpu, 1);
    ADD_FAILURE() << "it was not refused";
  } catch (const tv::Error& error) {
    EXPECT_STREQ(error.what(),
                 "transform_sum of a device function needs the cuda backend, not cpu");
  }
}

TRUEVEC_TEST_ON(OwnTerms, std::vector<std::string>{"cuda"});

}  // namespace
}  // namespace test
