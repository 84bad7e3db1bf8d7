#include <bit>
#include <cmath>
#include <random>

#include "io/number.hpp"
#include "io/writer.hpp"
#include "tests/io/parsing.hpp"

namespace truevec::tests {
namespace {

using io::Type;
using namespace std::string_literals;

template <class T>
std::vector<T> values_of(const std::string& text) {
  return std::get<std::vector<T>>(parse("a.csv", text, {io::type_of<T>}).values);
}

TEST(Text, ReadsAVectorHoweverItWasSaved) {
  expect_all({{"a.raw", "3\n1.5\n-2\n300\n"},
              {"a.RAW", "3\r\n1.50\r\n-2.\r\n+3e2"},
              {"a.dat", "3\r1.5\r-2\r300\r"},
              {"a.raw", "\xef\xbb\xbf\n 3 \n\n1.5 \n  \n\t-2\n300\n\n\n"},
              {"a.raw", "3 1\n1.5\n-2\n300"},
              {"a.raw", "1 3\n1.5 -2  300"},
              {"a.raw", "3\n1.5 -2 300"},
              {"a.raw", "Run 7\n3\n1,5\n-2\n300"},
              {"a.csv", "1.5,-2,300"},
              {"a.csv", "1.5\n-2\n300"},
              {"a.csv", "x1\n1.5\n-2\n300"},
              {"a.csv", "# run 7\n1.5\n-2\n300"},
              {"a.csv", "\"1,5\"\n-2\n300"},
              {"a.csv", "1,5;-2;300"},
              {"a.txt", "1.500000000000000000e+00\n-2.000000000000000000e+00\n3.0e+02\n"},
              {"a.dat", "3\n1.5D+00\n-.2d1\n3.D2"},
              {"a.tsv", "1,5\n-2\n300"}},
             {3}, {1.5, -2, 300});
}

TEST(Text, ReadsAMatrixHoweverItWasSaved) {
  expect_all({{"a.raw", "2 2\n1.5 2\n-3\t4\n"},
              {"a.csv", "1.5,2\n-3,4\n"},
              {"a.csv", "1.5, 2 ,\r\n\r\n-3, 4,\r\n,,\r\n"},
              {"a.csv", "\"1.5\",\"2\"\n\"-3\",\"4\""},
              {"a.csv", "1.5 2\n-3 4"},
              {"a.csv", "1.5\t2\n-3\t4"},
              {"a.csv", "sep=;\nleft;right\n1,500;2\n-3;4"},
              {"a.csv", "Results of 2024,\n\nx,y\n1.5,2\n-3,4"},
              {"a.tsv", "1.5\t2\n-3\t4"},
              {"a.txt", "# x y\n1.5e+00 2.0e+00\n-3.0e+00 4.0e+00\n"},
              {"a.txt", "  0.15D+01  0.20D+01\n -0.30D+01  0.40D+01\n"},
              {"a.txt", "1.5,2\n-3,4"},
              {"a.tsv", "1,5\t2\n-3\t4"},
              {"a.tsv", "1.500000,2.000000\n-3.000000,4.000000\n"}},
             {2, 2}, {1.5, 2, -3, 4});
}

TEST(Text, ReadsAnEmptyVector) { expect_all({{"a.raw", "0\n"}}, {0}, {}); }

TEST(Text, ReadsTwoColumnsThatCannotBeOne) {
  expect_all({{"a.csv", "step,loss\n1,5E-01\n2,25E-02"}, {"a.csv", "1,.5\n2,.25"}}, {2, 2},
             {1, 0.5, 2, 0.25});
}

TEST(Text, NamesATypeThatHoldsTheNumber) {
  EXPECT_TRUE(contains(refusal_of("a.csv", "1e39"), "range of f32; --type f64 holds it"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "3e9", with({}, Type::i32)), "--type i64"));
  EXPECT_TRUE(refusal_of("a.csv", "1e309").ends_with("range of f32"));
  EXPECT_TRUE(refusal_of("a.csv", "1e39", {Type::f32}).ends_with("range of f32"));
}

TEST(Text, NamesTheLineAndTheCause) {
  struct Case {
    std::string name, text, message;
    Type type = Type::f32;
  };
  const std::vector<Case> cases{
      {"a.raw", "", "a.raw: the file is empty"},
      {"a.raw", "3\r\n1\r\nabc\r\n3", "a.raw: line 3: 'abc' is not a number"},
      {"a.raw", "2\n1\n2x", "line 3: '2x' is not a number"},
      {"a.raw", "1\n+-1", "'+-1' is not a number"},
      {"a.raw", "1\n\x1b[2J", "'\\x1b[2J' is not a number"},
      {"a.raw", "3\n1\n2", "line 1: the header gives a count of 3, but the file has 2"},
      {"a.raw", "1\n1\n2\n3", "line 3: the header gives a count of 1, but the file has 3"},
      {"a.raw", "2 2\n1 2 3\n4", "line 2: this row has 3 values, but the header gives 2"},
      {"a.raw", "1.5\n2.5", "line 1: the header must be"},
      {"a.raw", "-1\n", "line 1: the header must be"},
      {"a.raw", "1 1 1\n1", "line 1: the header must be"},
      {"a.raw", "1000000000000000000\n1", "but the file has 1"},
      {"a.raw", "4294967296 4294967296\n", "more values than a file can hold"},
      {"a.raw", "99999999999999999999999 0\n", "more values than a file can hold"},
      {"a.raw", "2\n1,234\n5", "line 2: the comma in '1,234' may mark decimals or thousands"},
      {"a.csv", "1", "files cannot hold bf16", Type::bf16},
      {"a.csv", "1,-2\n3", "line 2: this row has 1 value, but the table has 2"},
      {"a.csv", "1,,2", "line 1: column 2 is empty"},
      {"a.csv", "1,-2\n,3", "line 2: column 1 is empty"},
      {"a.csv", "\"5,000\",1.5", "has a comma, but other numbers have a point"},
      {"a.csv", "1\n\u22122", "plain minus sign"},
      {"a.csv", "\u22121\n2", "line 1"},
      {"a.csv", "n/a\n1", "line 1: 'n/a' marks a missing value"},
      {"a.csv", "#DIV/0!\n1", "line 1: '#DIV/0!' marks a missing value"},
      {"a.csv", "\"\"\n1", "line 1"},
      {"a.csv", "ca. 1.5\n2", "line 1: 'ca. 1.5' is not a number; if the line is names"},
      {"a.csv", "x,1\n2,3", "line 1: 'x' is not a number"},
      {"a.csv", "x,y\n0.5,1.5,2", "may hold row labels"},
      {"a.csv", "x,y\n", "no numbers follow"},
      {"a.csv", "1,\"2\n3,4", "line 1: '\"2' is not a number"},
      {"a.csv", "\xff\xfe\x31\0"s, "UTF-16"},
      {"a.csv", "\0\0\x80\x3f"s, "binary data"},
      {"a.csv", "1e39", "line 1: '1e39' is out of the range of f32"},
      {"a.csv", "1e-60", "out of the range of f32"},
      {"a.csv", "1e309", "out of the range of f64", Type::f64},
      {"a.csv", "65520", "out of the range of f16", Type::f16},
      {"a.csv", "1e-9", "out of the range of f16", Type::f16},
      {"a.csv", "2147483648", "out of the range of i32", Type::i32},
      {"a.csv", "-3e9", "out of the range of i32", Type::i32},
      {"a.csv", "9223372036854775808.0", "out of the range of i64", Type::i64},
      {"a.csv", "inf", "out of the range of i64", Type::i64},
      {"a.csv", "1.5", "'1.5' is not a whole number", Type::i32},
      {"a.csv", "nan", "not a whole number", Type::i32},
      {"a.text", "1", "text datasets are not supported"},
      {"a", "1", "unknown file format"}};
  for (const Case& c : cases) {
    EXPECT_TRUE(contains(refusal_of(c.name, c.text, with({}, c.type)), c.message)) << c.text;
  }
}

TEST(Text, KeepsTheWholeRangeOfEachType) {
  EXPECT_EQ(values_of<std::int64_t>("-9223372036854775808,9007199254740993.0,1e3"),
            (std::vector<std::int64_t>{INT64_MIN, 9007199254740993, 1000}));
  EXPECT_EQ(values_of<float>("1e-45,3.4028235e38,-inf"),
            (std::vector<float>{0x1p-149F, 0x1.fffffep127F, -INFINITY}));
  EXPECT_EQ(values_of<double>("5e-324"), std::vector{0x1p-1074});
  EXPECT_TRUE(std::isnan(values_of<float>("NaN\n1").at(0)));
}

TEST(Text, RoundsToFloat16Once) {
  const auto read = [](const char* cell) {
    return static_cast<float>(values_of<float16>(cell).at(0));
  };
  EXPECT_EQ(read("1.00048828125000000001"), 1 + 0x1p-10F);
  EXPECT_EQ(read("1.00048828125"), 1);
  EXPECT_EQ(read("-1.00146484374999999999"), -1 - 0x1p-10F);
  EXPECT_EQ(read("65519.99999999999999999"), 65504);
}

TEST(Text, ReadsOneVeryLongLine) {
  std::string row;
  for (int i = 0; i < 200'000; ++i) row += "0.25,";
  EXPECT_EQ(values_of<float>(row), std::vector<float>(200'000, 0.25));
}

TEST(Number, IsWrittenWithTheFewestDigits) {
  EXPECT_EQ(io::to_text(0.1F), "0.1");
  EXPECT_EQ(io::to_text(0.1 + 0.2), "0.30000000000000004");
  EXPECT_EQ(io::to_text(float16(0.1)), "0.1");
  EXPECT_EQ(io::to_text(float16(0x1p-6)), "0.01563");
  EXPECT_EQ(io::to_text(2e7F), "20000000");
  EXPECT_EQ(io::to_text(1e15F), "1e+15");
  EXPECT_EQ(io::to_text(-0.0F), "-0");
  EXPECT_EQ(io::to_text(-NAN), "nan");
}

template <class T, class Bits>
void expect_round_trip(Bits bits) {
  const auto value = std::bit_cast<T>(bits);
  if (std::isnan(static_cast<double>(value))) return;
  T back{};
  ASSERT_EQ(io::parse_number(io::to_text(value), back), io::Parsed::ok) << io::to_text(value);
  ASSERT_EQ(std::bit_cast<Bits>(back), bits);
}

TEST(Number, ReadsBackToTheSameBits) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 65536; ++i) {
    expect_round_trip<float16>(static_cast<std::uint16_t>(i));
    expect_round_trip<float>(static_cast<std::uint32_t>(random()));
    expect_round_trip<double>(random());
  }
}

using TextWriter = InScratchFolder;

TEST_F(TextWriter, WritesEachFormatFromPieces) {
  const std::vector<float> values{1.5, 2, -3, 0.1F};
  for (const auto& [name, text] : std::vector<Sample>{{"a.raw", "2 2\n1.5 2\n-3 0.1\n"},
                                                      {"a.csv", "1.5,2\n-3,0.1\n"},
                                                      {"a.txt", "1.5 2\n-3 0.1\n"},
                                                      {"a.tsv", "1.5\t2\n-3\t0.1\n"}}) {
    io::Writer writer(name, {Type::f32, {2, 2}});
    writer.write(values.data(), 3);
    writer.write(values.data() + 3, 1);
    writer.commit();
    EXPECT_EQ(load(name), text);
  }
  io::write_array("b.raw", {Type::f32, {2, 1}}, values.data(), io::Digits::six_decimals);
  EXPECT_EQ(load("b.raw"), "2\n1.500000\n2.000000\n");
}

TEST_F(TextWriter, WritesNamesThatReadBackAndStayText) {
  const std::vector<float> values{1, 2};
  const auto written = [&](const std::string& name, const std::vector<std::string>& names) {
    io::Writer writer(name, {Type::f32, {2}}, io::Digits::shortest, names);
    writer.write(values.data(), 2);
    writer.commit();
    return load(name);
  };
  EXPECT_EQ(written("a.csv", {"=cmd()", "a,\"b\""}), "'=cmd(),\"a,\"\"b\"\"\"\n1,2\n");
  EXPECT_EQ(written("a.txt", {"x", "y"}), "# x y\n1 2\n");
  for (const auto& names :
       std::vector<std::vector<std::string>>{{"2024", "x"}, {"a;b", "c\nd"}, {"0"}})
    EXPECT_EQ(parse("a.csv", written("a.csv", names)).names, names);
}

}  // namespace
}  // namespace truevec::tests
