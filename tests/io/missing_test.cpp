// Missing values, which --skip-nan reads as NaN.

#include "io/number.hpp"
#include "tests/io/parsing.hpp"

namespace truevec::tests {
namespace {

constexpr io::TextOptions skipping{io::Type::f32, io::Flag::absent, io::Flag::absent,
                                   io::Flag::given};

/// As in "2 x 2: 1 nan 3 4".
std::string read(const std::string& name, const std::string& text) {
  const io::TextArray array = parse(name, text, skipping);
  std::string shown = io::describe(array.shape) + ':';
  for (const float value : std::get<std::vector<float>>(array.values)) {
    shown += ' ' + io::to_text(value);
  }
  return shown;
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

TEST(Missing, ABlankLineInAColumnGetsANote) {
  EXPECT_EQ(read("a.csv", "1\n\n2"), "2: 1 2");
  EXPECT_TRUE(contains(notes_of("a.csv", "1\n\n2", skipping), "line 2: a blank line is no row"));
  EXPECT_EQ(notes_of("a.csv", "\n1\n2\n\n", skipping), "");
}

TEST(Missing, ARowOfBareSeparatorsGetsANote) {
  EXPECT_EQ(notes_of("a.csv", "1.5,2\n,\n,\n", skipping),
            "a.csv: line 2: bare separators are read as a row of missing values");
  EXPECT_EQ(notes_of("a.csv", "1.5,2\n\nNA,\n", skipping), "");
}

TEST(Missing, ExcusesNoOtherFault) {
  EXPECT_TRUE(contains(refusal_of("a.csv", "1,2\n3", skipping), "line 2: this row has 1 value"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "1\ntwo", skipping), "'two' is not a number"));
  EXPECT_TRUE(contains(refusal_of("a.csv", ",x\n0,1.5", skipping), "row labels"));
  io::TextOptions integers = skipping;
  integers.type = io::Type::i32;
  EXPECT_TRUE(contains(refusal_of("a.csv", "1,,2", integers), "NaN, which i32 lacks"));
}

}  // namespace
}  // namespace truevec::tests
