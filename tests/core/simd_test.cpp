// The other tests run the widest vectors that the processor has. These hold the rest to its bits.

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <vector>

#include "backends/cpu/map/map.hpp"
#include "backends/cpu/reduce/reduce.hpp"
#include "backends/cpu/reduce/vector.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail {
namespace {

constexpr std::int64_t size = 5003;

/// Random numbers for reals, of which sums neither overflow nor turn into NaN.
std::vector<std::uint64_t> random_elements(Type type, unsigned seed) {
  std::vector<std::uint64_t> bytes(size);
  std::mt19937 random(seed);
  std::normal_distribution<double> normal(0, 100);
  visit_type(type, [&]<class T>(T) {
    for (std::size_t i = 0; i < std::size_t{size}; ++i) {
      const auto value = static_cast<T>(normal(random));
      std::memcpy(reinterpret_cast<char*>(bytes.data()) + i * sizeof(T), &value, sizeof(T));
    }
  });
  return bytes;
}

class NarrowerVectors : public testing::TestWithParam<Simd> {
 protected:
  void SetUp() override {
    if (GetParam() >= best_simd()) GTEST_SKIP() << "this processor has no wider vectors to compare";
  }

  void for_each_type(const auto& check) {
    for (const ElementFacts& element : element_types) {
      const Type type = element.type;
      auto x = random_elements(type, 1);
      auto y = random_elements(type, 2);
      SCOPED_TRACE(element.name);
      check(type, RawView{x.data(), size}, RawView{y.data(), size});
    }
  }
};

TEST_P(NarrowerVectors, MapToTheSameBits) {
  for_each_type([](Type type, RawView x, RawView y) {
    Scalar three;
    visit_type(type, [&]<class T>(T) { three = Scalar(static_cast<T>(3)); });
    for (const Operation& row : maps) {
      if (!row.takes(type)) continue;
      const auto result = [&](Simd simd) {
        std::vector<std::uint64_t> out(size);
        map_on_host({row.op,
                     type,
                     x.data,
                     y.data,
                     out.data(),
                     three,
                     three,
                     {1, size, {{size, {1, 1, 1}}}}},
                    {}, simd);
        return out;
      };
      EXPECT_EQ(result(GetParam()), result(best_simd())) << row.name;
    }
  });
}

TEST_P(NarrowerVectors, ReduceToTheSameBits) {
  for_each_type([](Type type, RawView x, RawView y) {
    for (const Operation& row : reductions) {
      if (!row.takes(type)) continue;
      const auto result = [&](Simd simd) {
        std::array<AnyAccumulation, 2> written{};
        for (const Form form : {Form::rounded, Form::wide}) {
          if (form == Form::wide && row.is_extreme()) continue;
          reduce_vector({row.op,
                         type,
                         x,
                         y,
                         written[static_cast<int>(form)].data(),
                         {row.op, row.result_type(type), {}, false, form}},
                        {}, simd);
        }
        return written;
      };
      EXPECT_EQ(result(GetParam()), result(best_simd())) << row.name;
    }
  });
}

TEST_P(NarrowerVectors, ReduceSeriesToTheSameBits) {
  for_each_type([](Type type, RawView x, RawView y) {
    if (facts(type).sum != type || !is_real(type)) return;
    constexpr std::int64_t length = 3000;
    for (const Operation& row : statistics) {
      for (const By by : {By::axes, By::windows}) {
        const auto result = [&](Simd simd) {
          std::vector<double> out(size);
          ReduceJob job{};
          job.op = row.op;
          job.type = type;
          job.x = x.data;
          job.y = row.inputs > 1 ? y.data : nullptr;
          job.out = out.data();
          job.epilogue = {row.op, Type::f64, {}, false, Form::rounded};
          job.by = by;
          job.window_length = by == By::windows ? length : 0;
          job.groups = by == By::windows ? size + 1 - length : 1;
          job.group_stride = 1;
          job.outer = make_walk({}, Pace::inputs);
          job.inner = {1, size, {{size, {1, 1, 0}}}};
          reduce_on_host(job, {}, simd);
          return out;
        };
        EXPECT_EQ(result(GetParam()), result(best_simd())) << row.name;
      }
    }
  });
}

TEST_P(NarrowerVectors, MultiplyToTheSameBits) {
  for_each_type([](Type type, RawView x, RawView y) {
    if (!is_real(type)) return;
    // Lines overlap, so that 29 by 37 of them have several chunks.
    const Axis outer[] = {{29, {101, 0, 37}}, {37, {0, 1, 1}}};
    const Axis inner[] = {{300, {1, 15, 0}}};
    for (const Op op : {Op::dot, Op::distance}) {
      const auto result = [&](Simd simd) {
        std::vector<std::uint64_t> out(std::size_t{29} * 37);
        ReduceJob job{};
        job.op = op;
        job.type = type;
        job.x = x.data;
        job.y = y.data;
        job.out = out.data();
        job.epilogue = {op, facts(type).sum, {}, false, Form::rounded};
        job.by = By::axes;
        job.groups = 1;
        job.outer = make_walk(outer, Pace::inputs);
        job.inner = make_walk(inner, Pace::inputs);
        matmul_on_host(as_matmul(job).value(), {}, simd);
        return out;
      };
      EXPECT_EQ(result(GetParam()), result(best_simd())) << name(op);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(Simd, NarrowerVectors, testing::Values(Simd::baseline, Simd::avx2));

}  // namespace
}  // namespace truevec::detail
