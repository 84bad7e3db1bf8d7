// What is a heading, what is a row, and which columns are read. A table with two likely readings is
// refused, and the message names the option that decides.

#include "tests/io/parsing.hpp"

namespace truevec::tests {
namespace {

TEST(Heading, IsALineWithAName) {
  for (const std::string line : {"Column 1", "PM2.5", "Temp (m/s^2)", "Na", "1st", "x_1.5",
                                 "\"Depth, 2 m\"", "\u6e29\u5ea6", "\xe9t\xe9", "\"two\nlines\""}) {
    expect_all({{"a.csv", line + "\n1.5\n2"}, {"a.txt", line + "\n1.5\n2"}}, {2}, {1.5, 2});
  }
  for (const std::string line :
       {"Na,K", "1st,2nd", "NA,EU", "2theta,counts", "\"2023\",\"2024\""}) {
    expect_all({{"a.csv", line + "\n1.5,2\n3,4"}}, {2, 2}, {1.5, 2, 3, 4});
  }
  EXPECT_EQ(parse("a.csv", "\"a \"\"b\"\"\", c\n1,2").names,
            (std::vector<std::string>{"a \"b\"", "c"}));
}

TEST(Heading, MayHaveTitlesAboveIt) {
  for (const std::string line : {"2024 results", "2024-01-05", "Trial 3.2\nx,y", "Title,\n\nx,y"}) {
    expect_all({{"a.csv", line + "\n1.5,2\n3,4"}}, {2, 2}, {1.5, 2, 3, 4});
  }
  expect_all({{"a.raw", "Trial 3.2\n1\n5"}}, {1}, {5});
  EXPECT_TRUE(contains(refusal_of("a.raw", "3x\n1\n5"), "line 1: the header must be"));
}

TEST(Heading, NeverSwallowsABadRow) {
  for (const std::string bad :
       {"(5.00)", "$5", "\u20ac5", "\u22121.5", "\u22121e5", "\u2212inf", "\uff15", "5%", "5kg",
        "5-", "R$5.00", "USD 5", "ca. 1.5", "n/a", "NA", "#DIV/0!", "-", "\"\"", "\"1,234.5\""}) {
    for (const bool wide : {false, true}) {
      const std::string row = io::concat(bad, wide ? "," : "", wide ? bad : "", '\n');
      const std::string good = wide ? "1.5,2\n" : "1.5\n";
      const std::string names = wide ? "a,b\n" : "a\n";
      const std::string rows = row + good;
      EXPECT_TRUE(contains(refusal_of("a.csv", rows), "a.csv: line 1: ")) << row;
      EXPECT_TRUE(contains(refusal_of("a.csv", names + rows), "a.csv: line 2: ")) << row;
    }
  }
  EXPECT_TRUE(contains(refusal_of("a.csv", "v\nfive\n1"), "line 2: 'five' is not a number"));
  EXPECT_TRUE(contains(refusal_of("a.txt", "NA 1\n2 3"), "line 1: 'NA' marks a missing value"));
}

TEST(Heading, CommentsMayStandAnywhere) {
  expect_all({{"a.csv", "# a,b\n1.5\n#\n2\n\n# total 3.5\n"},
              {"a.tsv", "1,5\n2\n# version 1.0"},
              {"a.raw", "2\n1.5\n2\n # end"}},
             {2}, {1.5, 2});
}

TEST(Layout, RowLabelsAreLeftOut) {
  const std::vector<Sample> samples{{"a.csv", ",x\n0,1.5\n1,2.5"},
                                    {"a.csv", ",0\n0,1.5\n1,2.5"},
                                    {"a.csv", ",,x\na,1,1.5\nb,2,2.5"},
                                    {"a.csv", "\"\",\"x\"\n\"1\",1.5\n\"2\",2.5"},
                                    {"a.csv", "\"\",\"2024\"\n\"a\",1.5\n\"b\",2.5"},
                                    {"a.csv", "\"\";\"x\"\n\"1\";1,5\n\"2\";2,5"},
                                    {"a.tsv", "\tx\n0\t1.5\n1\t2.5"},
                                    {"a.txt", "\"x\"\n\"a\" 1.5\n\"b\" 2.5"}};
  expect_all(samples, {2}, {1.5, 2.5});
  expect_all(samples, {2}, {1.5, 2.5}, with({.skip_nan = true}));
  EXPECT_TRUE(contains(refusal_of("a.csv", ",x\na,1\nb,2\nTotal,3\n"),
                       "line 4: 'Total,3' may be the total"));
}

TEST(Layout, ANamedColumnMayNotBeEmpty) {
  for (const auto& [name, text] : std::vector<Sample>{{"a.csv", "a,b\n1.0,\n2.0,"},
                                                      {"a.csv", "a;b\n1,5;\n2,5;"},
                                                      {"a.csv", "a\tb\n1.0\t\n2.0\t"},
                                                      {"a.csv", "a,b\n1.0,\"\"\n2.0,\"\""},
                                                      {"a.csv", "1.0,2.0\n3.0,"}}) {
    EXPECT_TRUE(contains(refusal_of(name, text), "a.csv: line 2: column 2 is empty")) << text;
  }
  expect_all({{"a.csv", "a,\n1.5,\n2,"}}, {2}, {1.5, 2});
}

TEST(Layout, AnOptionDecidesWhatIsInDoubt) {
  struct Case {
    Sample file;
    std::string option;
    io::TextFlags flags;
    std::string reading;
  };
  const std::vector<Case> cases{
      {{"a.csv", "0\n5\n7\n9"}, "--header", {.header = true}, "3: 5 7 9"},
      {{"a.csv", "0\n5\n7\n9"}, "--no-header", {.header = false}, "4: 0 5 7 9"},
      {{"a.csv", "0,1\n1.5,2.5"}, "--header", {.header = true}, "2: 1.5 2.5"},
      {{"a.csv", "x,2024\n1,2"}, "--header", {.header = true}, "2: 1 2"},
      {{"a.csv", ",2024\n0,1.5\n1,2"}, "--header", {.header = true}, "2: 1.5 2"},
      {{"a.txt", "2\n1.5\n2.5"}, "--header", {.header = true}, "2: 1.5 2.5"},
      {{"-", "2\n1.5\n2.5"}, "--no-header", {.header = false}, "3: 2 1.5 2.5"},
      {{"a.csv", "1,5\n2,5"}, "--decimal", {.decimal = ','}, "2: 1.5 2.5"},
      {{"a.csv", "1,5\n2,5"}, "--decimal", {.decimal = '.'}, "2 x 2: 1 5 2 5"},
      {{"a.csv", "price\n1,5E-01\n3"}, "--decimal", {.decimal = ','}, "2: 0.15 3"},
      {{"a.csv", "price\n3\n1,5"}, "--decimal", {.decimal = ','}, "2: 3 1.5"},
      {{"a.csv", "a;b\n1.234;10\n2.500;20"},
       "--decimal",
       {.decimal = ','},
       "2 x 2: 1234 10 2500 20"},
      {{"a.csv", "a;b\n1.234;10"}, "--decimal", {.decimal = '.'}, "2: 1.234 10"},
      {{"a.csv", "1.234,5;2"}, "--decimal", {.decimal = ','}, "2: 1234.5 2"},
      {{"a.csv", "\"5,000\",1.5"}, "--decimal", {.decimal = '.'}, "2: 5000 1.5"},
      {{"a.txt", "Net total\n1 234\n5 678"}, "--columns", {.columns = {"Net"}}, "2: 1 5"},
      {{"a.csv", "People\n1,234,567"}, "--columns", {.columns = {"3"}}, "1: 567"},
      {{"a.csv", "x\n3,1.5\n7,2.5"}, "--columns", {.columns = {"2"}}, "2: 1.5 2.5"},
      {{"a.csv", "day,a,b\n2026-01-01,1,2"}, "--columns", {.columns = {"b", "a"}}, "2: 2 1"},
      {{"a.csv", "day;a\n01.02.2026;1,5"}, "--columns", {.columns = {"a"}}, "1: 1.5"},
      {{"a.csv", "note,a\n\"x, \"\"y\"\"\n2;z\",1\n5\" pipe,2"},
       "--columns",
       {.columns = {"2"}},
       "2: 1 2"},
      {{"a.csv", "Rate,1000\nUnit,V\nt,v\n1,2"}, "--skip-lines", {.skip_lines = 2}, "2: 1 2"},
      {{"a.csv", "t,v\ns,V\n1,2"}, "--skip-lines", {.skip_lines = 1}, "2: 1 2"},
      {{"a.csv", "v\n***\n1"}, "--missing", {.missing = {"***"}, .skip_nan = true}, "2: nan 1"}};
  for (const auto& [file, option, flags, reading] : cases) {
    EXPECT_TRUE(contains(refusal_of(file.name, file.text), option)) << file.text;
    EXPECT_EQ(shown(file.name, file.text, with(flags)), reading);
  }
}

TEST(Layout, YearsMayStandAmongTheNames) {
  const std::string years = "shop,2023,2024\nshop,1,2\nb,3,4";
  expect_all({{"a.csv", years}, {"a.csv", "Sales\n" + years}}, {2, 2}, {1, 2, 3, 4},
             with({.keys = {"shop"}}));
  EXPECT_TRUE(contains(refusal_of("a.csv", years, with({.columns = {"2", "3"}})), "--no-header"));
  EXPECT_TRUE(contains(refusal_of("a.csv", years, with({.keys = {"1"}})), "--no-header"));
  EXPECT_EQ(shown("a.csv", years, with({.header = true, .columns = {"2"}})), "2: 1 3");
  EXPECT_EQ(shown("a.csv", years, with({.header = false, .columns = {"2"}})), "3: 2023 1 3");
}

TEST(Layout, TextBesideTheNumbersHidesNoRowAndAddsNone) {
  const io::TextOptions values = with({.columns = {"v"}});
  expect_all({{"a.tsv", "k\tv\nSmith, J; K\t1\nb\t2"},
              {"a.csv", "k,v\n\"# of calls\",1\n# checked, twice\nb,2"}},
             {2}, {1, 2}, values);
  EXPECT_TRUE(contains(refusal_of("a.csv", "k,v\n# of calls,1\nb,2", values),
                       "line 2: '# of calls,1' may be a comment or a row"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "id,k,v\n1,a,1\n2,b,2\n,Total,3", values),
                       "line 4: ',Total,3' may be the total"));
}

TEST(Layout, TheLabsReadWhatLibwbReads) {
  EXPECT_EQ(shown("a.csv", "0,1\n2,5", {}), "2 x 2: 0 1 2 5");
  EXPECT_EQ(shown("a.csv", "0\n\n2", {}), "2: 0 2");
}

TEST(Layout, AnOptionThatDoesNotFitIsAnError) {
  const auto refusal = [](const io::TextFlags& flags) {
    return refusal_of("a.csv", "a,b,b\n1.5,2,3", with(flags));
  };
  EXPECT_TRUE(
      contains(refusal({.columns = {"c"}}), "no column 'c'; --columns takes numbers from 1 to 3"));
  EXPECT_TRUE(contains(refusal({.columns = {"0"}}), "no column '0'"));
  EXPECT_TRUE(contains(refusal({.columns = {"b"}}), "several columns are named 'b'"));
  EXPECT_TRUE(contains(refusal({.columns = {"a", "1"}}), "twice"));
  EXPECT_TRUE(contains(refusal({.header = false}), "line 1: 'a' is not a number"));
  EXPECT_TRUE(contains(refusal({.skip_lines = 9}), "empty"));
  EXPECT_TRUE(
      contains(refusal_of("a.csv", "1.5;2", with({.decimal = ','})), "'1.5' is not a number"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "0,1\n", with({.header = true})), "no numbers follow"));
}

}  // namespace
}  // namespace truevec::tests
