// Every kernel, with few launches: the suite to run under a race checker or a memory checker.

#include "tests/groups/support/fixture.hpp"

namespace test {
namespace {

class Smoke : public GroupsTest {
 protected:
  void check_all(const std::vector<Call>& calls) {
    for (const Call& call : calls) check(call);
  }

  void check_easy_and_hard(decltype(&sample_axes) samples) {
    for (const Mix mix : {Mix::plain, Mix::all_hard}) check_all(samples({mix}, Place::compute));
  }
};

TEST_P(Smoke, Axes) { check_easy_and_hard(sample_axes); }
TEST_P(Smoke, Segments) { check_easy_and_hard(sample_segments); }
TEST_P(Smoke, Keys) { check_easy_and_hard(sample_keys); }
TEST_P(Smoke, Prefixes) { check_easy_and_hard(sample_prefixes); }
TEST_P(Smoke, Series) { check_all(sample_series({Mix::plain})); }
TEST_P(Smoke, SeriesInDoubt) { check_all(sample_short_series({Mix::all_hard})); }
TEST_P(Smoke, Elementwise) { check_all(sample_maps({})); }

TEST_P(Smoke, KernelsForLargeJobsAndForNoOutputs) {
  if (!has_time()) GTEST_SKIP() << "it is meant for a GPU; TRUEVEC_SOAK=1 runs it";
  Random random(1);
  const auto keys = [&](std::int64_t rows, std::int64_t groups) {
    return make_groups(random, By::keys, Skew::uniform, rows, groups);
  };
  check(index_add(Type::f32, Type::f32, {3000, 64}, keys(3000, 9000), {}));
  check(reduction({Op::max}, {70'000}, keys(70'000, 50), {}));
  check(reduction({Op::sum}, {50, 0}, keys(50, 4), {}));
}

TEST_P(Smoke, HostArrays) {
  for (const auto samples : all_samples) check_all(samples({Mix::varied}, Place::pageable));
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Smoke);

}  // namespace
}  // namespace test
