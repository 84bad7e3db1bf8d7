// The C interface. tests/packaging compiles its header as C99.

#include <cmath>

#include "tests/support/fixture.hpp"
#include "tests/support/typed.hpp"
#include "truevec/truevec.h"

namespace test {
namespace {

class FromC : public BackendTest {
 protected:
  void SetUp() override {
    BackendTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    ASSERT_EQ(truevec_context_create(GetParam().c_str(), &c), TRUEVEC_OK);
  }
  void TearDown() override { truevec_context_destroy(c); }

  static truevec_memory memory() { return on_device() ? TRUEVEC_DEVICE : TRUEVEC_HOST; }

  template <class T>
  static tv::Buffer<T> placed(const std::vector<T>& values) {
    tv::Buffer<T> buffer = tv::upload(context(), values);
    context().synchronize();
    return buffer;
  }

  truevec_context* c = nullptr;
};

#define EXPECT_GIVES(function, expected, ...)              \
  do {                                                     \
    decltype(expected) result{};                           \
    EXPECT_EQ(function(__VA_ARGS__, &result), TRUEVEC_OK); \
    EXPECT_EQ(result, expected);                           \
  } while (false)

#define EXPECT_REDUCTIONS(S, T)                                                                    \
  do {                                                                                             \
    const Data data = make_data(Kind::spread, tv::detail::type_of<T>, 3000);                       \
    const tv::Buffer<T> xs = placed(elements<T>(data.x));                                          \
    const tv::Buffer<T> ys = placed(elements<T>(data.y));                                          \
    const tv::View<const T> x(xs.data(), 1000, 3, xs.memory());                                    \
    const tv::View<const T> y(ys.data() + 999, 1000, -1, ys.memory());                             \
    tv::Context& on = context();                                                                   \
    EXPECT_GIVES(truevec_sum_##S, tv::sum(on, x), c, 1000, x.data(), 3, memory());                 \
    EXPECT_GIVES(truevec_norm_##S, tv::norm(on, x), c, 1000, x.data(), 3, memory());               \
    EXPECT_GIVES(truevec_mean_##S, tv::mean(on, x), c, 1000, x.data(), 3, memory());               \
    EXPECT_GIVES(truevec_min_##S, tv::min(on, x), c, 1000, x.data(), 3, memory());                 \
    EXPECT_GIVES(truevec_max_##S, tv::max(on, x), c, 1000, x.data(), 3, memory());                 \
    EXPECT_GIVES(truevec_argmin_##S, tv::argmin(on, y), c, 1000, y.data(), -1, memory());          \
    EXPECT_GIVES(truevec_argmax_##S, tv::argmax(on, y), c, 1000, y.data(), -1, memory());          \
    EXPECT_GIVES(truevec_var_##S, tv::var(on, x, {.correction = 1}), c, 1000, x.data(), 3,         \
                 memory(), 1);                                                                     \
    EXPECT_GIVES(truevec_stddev_##S, tv::stddev(on, x), c, 1000, x.data(), 3, memory(), 0);        \
    EXPECT_GIVES(truevec_dot_##S, tv::dot(on, x, y), c, 1000, x.data(), 3, y.data(), -1,           \
                 memory());                                                                        \
    EXPECT_GIVES(truevec_distance_##S, tv::distance(on, x, y), c, 1000, x.data(), 3, y.data(), -1, \
                 memory());                                                                        \
    EXPECT_GIVES(truevec_squared_distance_##S, tv::squared_distance(on, x, y), c, 1000, x.data(),  \
                 3, y.data(), -1, memory());                                                       \
  } while (false)

TEST_P(FromC, FloatReductionsHaveTheBitsOfCpp) { EXPECT_REDUCTIONS(f32, float); }
TEST_P(FromC, DoubleReductionsHaveTheBitsOfCpp) { EXPECT_REDUCTIONS(f64, double); }

TEST_P(FromC, AddAndAxpby) {
  const tv::Buffer<float> x = placed<float>({1, 2, 3, 4});
  tv::Buffer<float> out = placed<float>({0, 0, 0, 0});
  EXPECT_EQ(truevec_add_f32(c, 2, x.data(), 2, x.data() + 3, -1, out.data(), 2, memory()),
            TRUEVEC_OK);
  EXPECT_EQ(
      truevec_axpby_f32(c, 2, 10, x.data(), 1, -1, x.data() + 3, 0, out.data() + 1, 2, memory()),
      TRUEVEC_OK);
  EXPECT_EQ(truevec_context_synchronize(c), TRUEVEC_OK);
  std::vector<float> results(4);
  tv::copy(context(), out, results);
  EXPECT_EQ(results, (std::vector<float>{5, 6, 6, 16}));
}

TEST_P(FromC, AnAccumulatorTakesBothTypes) {
  const tv::Buffer<float> narrow = placed<float>({-0x1p100F, -0x1p-149F});
  const tv::Buffer<double> wide = placed<double>({0x1p50, 3});
  truevec_accumulator sum = TRUEVEC_ACCUMULATOR_ZERO;
  truevec_accumulator other = TRUEVEC_ACCUMULATOR_ZERO;
  truevec_accumulator_add_array_f32(&sum, c, 2, narrow.data(), 1, memory());
  truevec_accumulator_add_products_f64(&other, c, 2, wide.data(), 1, wide.data(), 1, memory());
  truevec_accumulator_merge(&sum, &other);
  EXPECT_GIVES(truevec_accumulator_root_f32, 3.0F, &sum);
  truevec_accumulator_add(&sum, -5);
  truevec_accumulator_add_product(&sum, -2, 2);
  EXPECT_GIVES(truevec_accumulator_value_f64, -0x1p-149, &sum);

  const tv::Buffer<float> infinite = placed<float>({-INFINITY});
  truevec_accumulator_add_array_f32(&sum, c, 1, infinite.data(), 1, memory());
  EXPECT_GIVES(truevec_accumulator_value_f32, -INFINITY, &sum);
}

TEST_P(FromC, BadArgumentsGiveACodeAndAMessage) {
  const auto refused = [](int status, const char* cause) {
    EXPECT_EQ(status, TRUEVEC_INVALID_ARGUMENT) << cause;
    EXPECT_NE(std::string(truevec_last_error()).find(cause), std::string::npos)
        << truevec_last_error();
  };
  double x[] = {1, 2};
  double result = 7;
  refused(truevec_sum_f64(nullptr, 1, x, 1, TRUEVEC_HOST, &result), "context is a null");
  refused(truevec_sum_f64(c, 1, nullptr, 1, TRUEVEC_HOST, &result), "x is a null");
  refused(truevec_mean_f64(c, 1, nullptr, 1, TRUEVEC_HOST, &result), "is a null");
  refused(truevec_sum_f64(c, 1, x, 1, TRUEVEC_HOST, nullptr), "result is a null");
  refused(truevec_sum_f64(c, -1, x, 1, TRUEVEC_HOST, &result), "negative");
  refused(truevec_sum_f64(c, INT64_MAX, x, 1, TRUEVEC_HOST, &result), "more than 2^62 elements");
  refused(truevec_sum_f64(c, 1, x, 1, 2, &result), "memory is 2");
  refused(truevec_max_f64(c, 0, x, 1, TRUEVEC_HOST, &result), "empty");
  refused(truevec_add_f64(c, 2, x, 1, x, 1, x, 0, TRUEVEC_HOST), "out may overlap itself");
  refused(truevec_accumulator_add(nullptr, 1), "sum is a null");
  refused(truevec_accumulator_value_f64(nullptr, &result), "sum is a null");
  refused(truevec_context_create("cpu", nullptr), "context is a null");
  EXPECT_EQ(result, 7);

  truevec_context* none = nullptr;
  EXPECT_EQ(truevec_context_create("abacus", &none), TRUEVEC_BACKEND_NOT_BUILT);
  EXPECT_EQ(truevec_context_create("cpu:3", &none), TRUEVEC_NO_DEVICE);
  EXPECT_EQ(none, nullptr);
}

TEST_P(FromC, MultipliesMatrices) {
  // By rows, a is (1e30, 1, -1e30) and (1, 2, 3). By columns, b is (1, 5, 1) and (0, 1, 0).
  const tv::Buffer<float> a = placed<float>({1e30F, 1, -1e30F, 1, 2, 3});
  const tv::Buffer<float> b = placed<float>({1, 5, 1, 0, 1, 0});
  const tv::Buffer<std::int32_t> offsets = placed<std::int32_t>({0, 3, 4});
  const tv::Buffer<std::int32_t> columns = placed<std::int32_t>({0, 1, 2, 1});
  tv::Buffer<float> out = placed<float>({9, 9, 9, 9});
  const auto results = [&] {
    EXPECT_EQ(truevec_context_synchronize(c), TRUEVEC_OK);
    std::array<float, 4> found{};
    tv::copy(context(), out, found);
    return found;
  };
  const auto dense = [&](std::int64_t k, const float* left) {
    return truevec_matmul_f32(c, 2, 2, k, left, 3, 1, b.data(), 1, 3, out.data(), 2, 1, 0,
                              memory());
  };
  EXPECT_EQ(dense(3, a.data()), TRUEVEC_OK);
  EXPECT_EQ(results(), (std::array<float, 4>{5, 1, 14, 2}));
  EXPECT_EQ(truevec_csr_matmul_f32(c, 2, 2, 3, 4, offsets.data(), columns.data(), a.data(),
                                   b.data(), 1, 3, out.data(), 2, 1, 1, memory()),
            TRUEVEC_OK);
  EXPECT_EQ(dense(-3, a.data()), TRUEVEC_INVALID_ARGUMENT);
  EXPECT_EQ(dense(3, nullptr), TRUEVEC_INVALID_ARGUMENT);
  EXPECT_EQ(results(), (std::array<float, 4>{10, 2, 19, 3}));

  const double values[] = {2, 3};
  const std::int64_t rows[] = {0, 2};
  std::int64_t places[] = {1, 0};
  double product = 0;
  const auto sparse = [&] {
    return truevec_csr64_matmul_f64(c, 1, 1, 2, 2, rows, places, values, values, 1, 1, &product, 1,
                                    1, 0, TRUEVEC_HOST);
  };
  EXPECT_EQ(sparse(), TRUEVEC_OK);
  places[1] = 2;
  EXPECT_EQ(sparse(), TRUEVEC_INVALID_ARGUMENT);
  EXPECT_EQ(product, 12);
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(FromC);

}  // namespace
}  // namespace test
