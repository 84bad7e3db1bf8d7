// --by, --weights, --with and --window.

#include "tests/cli/shell.hpp"

namespace truevec::tests {
namespace {

class ColumnsByName : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    save("s.csv",
         "shop,day,net,sold\n"
         "b,mon,1e100,1\na,mon,2,3\nb,tue,3,1\na,mon,6,1\nb,tue,-1e100,1\n");
    save("v.csv", "x,w\n4e17,1\n3,1\n-4e17,1\n5,1\n");
  }

  static Outcome truevec(const std::string& arguments) { return shell("truevec " + arguments); }
};

TEST_F(ColumnsByName, GroupRowsInTheOrderOfTheirFirst) {
  EXPECT_EQ(truevec("sum -i s.csv --by shop --columns net,sold"),
            prints("shop,net,sold\nb,3,3\na,8,4\n"));
  EXPECT_EQ(truevec("max -i s.csv --by day,shop"),
            prints("day,shop,net,sold\nmon,b,1e+100,1\nmon,a,6,3\ntue,b,3,1\n"));
  EXPECT_EQ(truevec("argmin -i s.csv --by 1 --columns shop,3"), prints("shop,net\nb,4\na,1\n"));
  EXPECT_EQ(truevec("var -i s.csv --by shop --columns sold --ddof 1 --type i32 --axis 0"),
            prints("shop,sold\nb,0\na,2\n"));
  EXPECT_EQ(truevec("cumsum -i s.csv --by shop --columns net"),
            prints("shop,net\nb,1e+100\na,2\nb,1e+100\na,8\nb,3\n"));
  EXPECT_EQ(shell("printf '7 1\n07 2\n7 4\n' | truevec sum -i - --by 1"), prints("7,5\n07,2\n"));
}

TEST_F(ColumnsByName, PairOneWithTheOthers) {
  EXPECT_EQ(truevec("mean -i v.csv --weights w"), prints("2\n"));
  EXPECT_EQ(truevec("mean -i s.csv --by shop --weights sold --columns sold,net"),
            prints("shop,net\nb,1\na,3\n"));
  EXPECT_EQ(truevec("dot -i s.csv --by shop --with sold --columns net"),
            prints("shop,net\nb,3\na,12\n"));
  save("p.csv", "a,t,b\n2,1,6\n4,2,3\n6,3,0\n");
  EXPECT_EQ(truevec("corr -i p.csv --with t -o -"), prints("a,b\n1,-1\n"));
  EXPECT_EQ(truevec("cov -i p.csv --with t --ddof 1"), prints("2\n2\n-3\n"));
}

TEST_F(ColumnsByName, HaveWindowsThatStayInTheirGroup) {
  EXPECT_EQ(truevec("sum -i v.csv --window 3 -o -"), prints("x,w\n3,3\n-4e+17,3\n"));
  EXPECT_EQ(truevec("mean -i v.csv --window 4 --weights w"), prints("1\n2\n"));
  EXPECT_EQ(truevec("min -i s.csv --by shop --window 2 --columns net"),
            prints("shop,net\nb,3\nb,-1e+100\na,2\n"));
  EXPECT_EQ(truevec("argmin -i s.csv --by shop --window 2 --columns net"),
            prints("shop,net\nb,2\nb,4\na,1\n"));
}

TEST_F(ColumnsByName, KeepRowsWithMissingCells) {
  save("m.csv", "k,v\na,1\n,2\n,\na,NA\nNA,4\na,8\n");
  EXPECT_EQ(truevec("mean -i m.csv --by k --skip-nan"), prints("k,v\na,4.5\n,2\nNA,4\n"));
  EXPECT_EQ(truevec("cumsum -i m.csv --by k --skip-nan"),
            prints("k,v\na,1\n,2\n,nan\na,1\nNA,4\na,9\n"));
  EXPECT_TRUE(refuses("truevec sum -i m.csv --by k", "line 4: column 2 is empty"));
}

TEST_F(ColumnsByName, AreWrittenBackAsTextThatNoSpreadsheetRuns) {
  save(
      "f.csv",
      "=k,v\n=1+1,1\n\" @SUM(A1)\",2\n-2+3,3\n-5,4\n\"a,\"\"b\"\"\",5\n\"two\nlines\",6\n+inf,7\n");
  const std::string written =
      "'=k,v\n'=1+1,1\n'@SUM(A1),2\n'-2+3,3\n-5,4\n\"a,\"\"b\"\"\",5\n\"two\nlines\",6\n'+inf,7\n";
  EXPECT_EQ(truevec("sum -i f.csv --by 1 -o out.csv"), prints(""));
  EXPECT_EQ(load("out.csv"), written);
  EXPECT_EQ(truevec("sum -i out.csv --by 1"), prints(written));
  save("g.csv", "k,v\nNew York,1\n,2\n");
  EXPECT_EQ(truevec("sum -i g.csv --by k -o out.txt"), prints(""));
  EXPECT_EQ(load("out.txt"), "# k v\n\"New York\" 1\n\"\" 2\n");
}

TEST_F(ColumnsByName, AreRefusedWithTheCause) {
  save("a.raw", "2\n1\n2\n");
  const std::pair<std::string, std::string> cases[] = {
      {"sum -i s.csv --by town", "no column 'town'; --by takes"},
      {"sum -i s.csv --by shop", "'mon' is not a number"},
      {"sum -i v.csv --by x,w", "no column is left"},
      {"mean -i v.csv --by w --weights w", "both a key and numbers"},
      {"mean -i v.csv --weights mass", "no column 'mass'"},
      {"sum -i v.csv --weights w", "--weights is for mean, not sum"},
      {"cumsum -i v.csv --window 2", "not cumsum"},
      {"dot -i v.csv,v.csv --by w", "--with"},
      {"sum -i v.csv --window 0", "--window"},
      {"sum -i v.csv --window 5", "no column has the 5 rows"},
      {"sum -i v.csv --window 2 --axis 1", "no other --axis"},
      {"sum -i a.raw --window 2", "one .csv, .tsv or .txt file"},
      {"sum -i v.csv --by w -e v.csv", "has keys"},
      {"sum -i v.csv --by w -o out.npy", "keys are text"}};
  for (const auto& [arguments, cause] : cases)
    EXPECT_TRUE(refuses("truevec " + arguments, cause)) << arguments;
  EXPECT_FALSE(std::filesystem::exists("out.npy"));
}

}  // namespace
}  // namespace truevec::tests
