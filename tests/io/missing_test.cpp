// Missing values, which --skip-nan reads as NaN.

#include "tests/io/parsing.hpp"

namespace truevec::tests {
namespace {

io::TextOptions skipping() { return with({.skip_nan = true}); }

std::string read(const std::string& name, const std::string& text) {
  return shown(name, text, skipping());
}

TEST(Missing, ValuesKeepTheirPlaces) {
  for (const auto& [name, text] :
       std::vector<Sample>{{"a.csv", "1.5,\n,\n,4"},
                           {"a.csv", "a,b\r\n1.5,\r\n\r\n,\r\n,4\r\n"},
                           {"a.csv", "1.5,,\n,,\n,4,\n"},
                           {"a.csv", "\"a\",\"b\"\n1.5,NA\n\"\",#N/A\nnull,4"},
                           {"a.csv", "a;b\n1,5;\n;\n;4"},
                           {"a.tsv", "1.5\t\n\t\n\t4"},
                           {"a.txt", "1.5\t\nNA\tNA\n\t4"},
                           {"a.txt", "1.5 NA\n   \nNA nan\nNA 4"},
                           {"a.raw", "3 2\n1.5 NA\nNA NA\nNA 4"}}) {
    EXPECT_EQ(read(name, text), "3 x 2: 1.5 nan nan nan nan 4") << text;
  }
}

TEST(Missing, ValuesMayFillTheFirstRowOrAColumn) {
  EXPECT_EQ(read("a.csv", "a,b\n,\n1.5,2"), "2 x 2: nan nan 1.5 2");
  EXPECT_EQ(read("a.csv", "NA,NA\n1.5,2"), "2 x 2: nan nan 1.5 2");
  EXPECT_EQ(read("a.csv", "a,b\n1.5,\n2,"), "2 x 2: 1.5 nan 2 nan");
  EXPECT_EQ(read("a.csv", "a\n\"\"\n1.5"), "2: nan 1.5");
  EXPECT_EQ(read("a.txt", "1\t\n\t2"), "2 x 2: 1 nan nan 2");
}

TEST(Missing, AnEmptyRowKeepsItsPlaceOrIsAnError) {
  EXPECT_EQ(read("a.csv", "1\n\n2"), "3: 1 nan 2");
  EXPECT_EQ(read("a.csv", "v\n\n2"), "2: nan 2");
  EXPECT_EQ(read("a.csv", "\n1\r\r\n2\n\n"), "2: 1 2");
  EXPECT_EQ(read("a.csv", "1.5,2\n,\n"), "2 x 2: 1.5 2 nan nan");
  EXPECT_TRUE(contains(refusal_of("a.csv", "1\n\n2"), "line 2: column 1 is empty; --skip-nan"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "a,b\n1,1\n,\n3,3"), "line 3: column 1 is empty"));
}

TEST(Missing, TheUserMayNameMoreMarks) {
  const auto marks = with({.missing = {":", ".", "M", "-999"}, .skip_nan = true});
  EXPECT_EQ(shown("a.csv", "M\n:\n.\n-999.0\n1", marks), "5: nan nan nan nan 1");
  EXPECT_TRUE(contains(refusal_of("a.csv", "-999", with({.missing = {"-999"}})), "--skip-nan"));
}

TEST(Missing, ExcusesNoOtherFault) {
  EXPECT_TRUE(contains(refusal_of("a.csv", "1,-2\n3", skipping()), "line 2: this row has 1 value"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "1\ntwo", skipping()), "'two' is not a number"));
  const io::TextOptions integers = with({.skip_nan = true}, io::Type::i32);
  EXPECT_TRUE(contains(refusal_of("a.csv", "1,,2", integers), "NaN, which i32 lacks"));
}

}  // namespace
}  // namespace truevec::tests
