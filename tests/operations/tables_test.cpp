// The other tests take their cases from the library's tables, so a wrong row could hide a case.
// Here the rows are held against the oracle.

#include <gtest/gtest.h>

#include "tests/support/oracle.hpp"

namespace test {
namespace {

TEST(Tables, TypesAreAsTheOracleKnowsThem) {
  for (const Type type : all_types) {
    EXPECT_EQ(facts(type).size, format(type).bytes) << name(type);
    EXPECT_EQ(facts(type).real, format(type).is_real()) << name(type);
    EXPECT_EQ(facts(type).sum, sum_type(type)) << name(type);
  }
}

TEST(Tables, ReductionsTakeAndGiveTheTypesThatTheOracleDoes) {
  for (const Type type : all_types) {
    const Truth truth(make_data(type, {1, 2}));
    for (const auto& row : tv::detail::reductions) {
      SCOPED_TRACE(testing::Message() << row.name << " of " << name(type));
      if (row.takes(type)) {
        EXPECT_EQ(row.result_type(type), truth[row.op].type);
      } else {
        EXPECT_THROW(static_cast<void>(truth[row.op]), std::logic_error);
      }
    }
  }
}

}  // namespace
}  // namespace test
