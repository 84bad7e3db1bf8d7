// What is a heading, what is a row, and what a heading says about the rows.

#include "tests/io/parsing.hpp"

namespace truevec::tests {
namespace {

constexpr io::TextOptions with_header{io::Type::f32, io::Flag::absent, io::Flag::given};

TEST(Heading, IsAnyLineWithAName) {
  for (const std::string line : {"Column 1", "PM2.5", "Temp (m/s^2)", "Na", "1st", "x_1.5",
                                 "\"Depth, 2 m\"", "\u6e29\u5ea6", "\xe9t\xe9", "T\n\"\"\nspeed"}) {
    expect_all({{"a.csv", line + "\n1.5\n2"}, {"a.txt", line + "\n1.5\n2"}}, {2}, {1.5, 2});
  }
  for (const std::string line : {"Na,K", "1st,2nd", "NA,EU", "2theta,counts", "t,v\ns,-", "a;b",
                                 "Date:,2024-01-05\n\nx,y", "Trial 3.2\nx,y"}) {
    expect_all({{"a.csv", line + "\n1.5,2\n3,4"}}, {2, 2}, {1.5, 2, 3, 4});
  }
  EXPECT_EQ(notes_of("a.csv", "speed\n1\n2"), "a.csv: line 1: skipped the heading 'speed'");
  EXPECT_EQ(notes_of("a.csv", "1\n2"), "");
}

TEST(Heading, IsAnyLineNarrowerThanTheTable) {
  for (const std::string line : {"2024 results", "2024-01-05", "Trial 3.2", "x,y\n-----"}) {
    expect_all({{"a.csv", line + "\n1.5,2\n3,4"}}, {2, 2}, {1.5, 2, 3, 4});
  }
  expect_all({{"a.raw", "Trial 3.2\n1\n5"}}, {1}, {5});
  EXPECT_TRUE(contains(refusal_of("a.raw", "3x\n1\n5"), "line 1: the header must be"));
}

TEST(Heading, ABadFirstRowGetsTheErrorOfALaterOne) {
  constexpr io::TextOptions plain;
  for (const std::string bad :
       {"(5.00)", "$5", "\u20ac5", "\u22121.5", "\u22121e5", "\u2212inf", "\uff15", "5%", "5kg",
        "5-", "R$5.00", "ca. 1.5", "n/a", "NA", "#DIV/0!", "-", "\"\"", "\"1,234.5\""}) {
    for (const bool wide : {false, true}) {
      const std::string row = io::concat(bad, wide ? "," : "", wide ? bad : "", '\n');
      const std::string good = wide ? "1.5,2\n" : "1.5\n";
      const std::string names = wide ? "a,b\n" : "a\n";
      const std::string later = refusal_of("a.csv", good + row, plain);
      ASSERT_TRUE(later.starts_with("a.csv: line 2: ")) << later;
      const std::string first = "a.csv: line 1" + later.substr(13);
      EXPECT_EQ(refusal_of("a.csv", row + good, plain), first);
      EXPECT_EQ(refusal_of("a.csv", row + row, plain), first);
      EXPECT_EQ(refusal_of("a.csv", io::concat(names, row, good), plain), later);
    }
  }
  EXPECT_TRUE(contains(refusal_of("a.txt", "NA 1\n2 3"), "line 1: 'NA' is not a number"));
}

TEST(Heading, CommentsMayStandAnywhere) {
  expect_all({{"a.csv", "# a,b\n1.5\n#\n2\n# total 3.5\n"},
              {"a.tsv", "1,5\n2\n# version 1.0"},
              {"a.raw", "2\n1.5\n2\n # end"}},
             {2}, {1.5, 2});
}

TEST(Heading, RowLabelsAreNeverSummed) {
  for (const auto& [name, text] :
       std::vector<Sample>{{"a.csv", "\"\",\"x\"\n\"1\",1.5\n\"2\",2.5"},
                           {"a.csv", "\"\",\"x\"\n\"0\",\"1.5\"\n\"1\",\"2.5\""},
                           {"a.csv", "\"\";\"x\"\n\"1\";1,5\n\"2\";2,5"},
                           {"a.csv", "x\n3,1.5\n7,2.5"},
                           {"a.csv", "x,y\n0.5,1.5,2\n1.5,2.5,3"},
                           {"a.tsv", "\tx\n0\t1.5\n1\t2.5"},
                           {"a.txt", "\"x\" \"y\"\n\"1\" 1.5 2\n\"2\" 2.5 3"}}) {
    EXPECT_TRUE(contains(refusal_of(name, text), "may hold row labels")) << text;
  }
  expect_all({{"a.csv", "Title\n\n1,1.5\n2,2.5"}, {"a.csv", "# Title\n1,1.5\n2,2.5"}}, {2, 2},
             {1, 1.5, 2, 2.5});
}

TEST(Heading, ANamedColumnMayNotBeEmpty) {
  for (const auto& [name, text] : std::vector<Sample>{{"a.csv", "a,b\n1.0,\n2.0,"},
                                                      {"a.csv", "a;b\n1,5;\n2,5;"},
                                                      {"a.csv", "a\tb\n1.0\t\n2.0\t"},
                                                      {"a.csv", "a,b\n1.0,\"\"\n2.0,\"\""},
                                                      {"a.csv", "1.0,2.0\n3.0,"}}) {
    EXPECT_EQ(refusal_of(name, text), "a.csv: line 2: column 2 is empty") << text;
  }
  expect_all({{"a.csv", "a,\n1.5,\n2,"}}, {2}, {1.5, 2});
}

TEST(Heading, NumbersAsNamesGetANoteAndAFlag) {
  EXPECT_EQ(notes_of("a.csv", "0,1\n1.0,2.0\n3.0,4.0"),
            "a.csv: line 1: '0,1' is read as values; if it names the columns, add --header");
  EXPECT_TRUE(contains(notes_of("a.csv", "0\n1.5\n2.5"), "--header"));
  EXPECT_EQ(notes_of("a.csv", "0\n1\n2"), "");
  EXPECT_TRUE(contains(refusal_of("a.csv", "x,2024\n1,2"), "--header"));

  expect_all({{"a.csv", "0,1\n1.0,2.0\n3.0,4.0"},
              {"a.csv", "a,b\n1,2\n3,4"},
              {"a.txt", "# made today\n\n2023 2024\n1 2\n3 4"},
              {"a.raw", "2 2\n1 2\n3 4"}},
             {2, 2}, {1, 2, 3, 4}, with_header);
  EXPECT_EQ(notes_of("a.csv", "0,1\n1.0,2.0", with_header), "");
  EXPECT_TRUE(contains(refusal_of("a.csv", ",0\n0,1.5", with_header), "row labels"));
  EXPECT_TRUE(contains(refusal_of("a.csv", "0,1\n", with_header), "no numbers follow"));
}

}  // namespace
}  // namespace truevec::tests
