// --axis, --ddof and --skip-nan, with the statistics and cumsum.

#include "tests/cli/shell.hpp"

namespace truevec::tests {
namespace {

using Cases = std::vector<std::pair<std::string, std::string>>;

class AxesOfFiles : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    save("t.csv", "1,2,9\n5,8,3\n");
  }

  static void expect_prints(const Cases& cases) {
    for (const auto& [arguments, out] : cases) {
      EXPECT_EQ(shell("truevec " + arguments), prints(out)) << arguments;
    }
  }
};

TEST_F(AxesOfFiles, ChooseWhatIsReduced) {
  save("cube.npy", npy_start("<i4", "2, 2, 2", true) + bytes_of<int>({1, 5, 3, 9, 2, 6, 4, 8}));
  expect_prints({{"sum -i t.csv --axis 0", "3\n6\n10\n12\n"},
                 {"mean -i t.csv --axis -2", "3\n3\n5\n6\n"},
                 {"max --axis=-1 -i t.csv", "2\n9\n8\n"},
                 {"dot -i t.csv,t.csv --axis 1", "2\n86\n98\n"},
                 {"var -i t.csv --axis 0", "3\n4\n9\n9\n"},
                 {"var -i t.csv --axis 0 --ddof 1", "3\n8\n18\n18\n"},
                 {"std -i t.csv --axis 0 --ddof 2", "3\nnan\nnan\nnan\n"},
                 {"std -i t.csv --axis 0", "3\n2\n3\n3\n"},
                 {"sum -i t.csv --axis -1,0", "28\n"},
                 {"sum -i cube.npy --axis 2", "2 2\n3 7\n11 17\n"},
                 {"argmax -i cube.npy --axis 2 --axis 1", "2\n3\n2\n"},
                 {"mean -i cube.npy", "4.75\n"},
                 {"cumsum -i t.csv", "6\n1\n3\n12\n17\n25\n28\n"},
                 {"cumsum -i t.csv --axis 0", "2 3\n1 2 9\n6 10 12\n"},
                 {"cumsum -i t.csv --axis -1", "2 3\n1 3 12\n5 13 16\n"}});
}

TEST_F(AxesOfFiles, MultiplyAsMatrices) {
  save("b.txt", "16777216 1\n0.5 0\n-1864135 2\n");
  save("v.raw", "3\n1\n10\n100\n");
  save("f.npy", npy_start("<i4", "2, 2", true) + bytes_of<int>({1, 3, 2, 4}));
  expect_prints({{"matmul -i t.csv,b.txt --type f32", "2 2\n2 19\n78293680 11\n"},
                 {"matmul -i t.csv,v.raw", "2\n921\n385\n"},
                 {"matmul -i v.raw,v.raw", "10101\n"},
                 {"matmul -i f.npy,f.npy", "2 2\n7 10\n15 22\n"}});
}

TEST_F(AxesOfFiles, RoundOnce) {
  save("a.txt", "16777216 1\n1 16777216\n1 1\n");
  save("b.txt", "4503599627370496\n4503599627370497\n4503599627370499\n");
  save("c.txt", "16777216\n1\n1\n-16777216\n");
  expect_prints({{"sum -i a.txt --axis 0 --type f32", "2\n16777218\n16777218\n"},
                 {"var -i b.txt --type f64", "1.5555555555555556\n"},
                 {"var -i b.txt --type i64", "1.5555555555555556\n"},
                 {"cumsum -i c.txt --type f32", "4\n16777216\n16777216\n16777218\n2\n"}});
}

TEST_F(AxesOfFiles, OfATableAreTwoHoweverShortItIs) {
  save("row.csv", "1,2,3");
  save("column.csv", "1\n2\n3");
  save("vector.raw", "3\n1\n2\n3");
  expect_prints({{"sum -i row.csv --axis 0", "3\n1\n2\n3\n"},
                 {"sum -i row.csv --axis 1", "1\n6\n"},
                 {"sum -i column.csv --axis 0", "1\n6\n"},
                 {"sum -i vector.raw --axis 0", "6\n"}});
  EXPECT_TRUE(refuses("truevec dot -i row.csv,column.csv --axis 0",
                      "row.csv has 1 x 3 values, and column.csv has 3 x 1"));
}

TEST_F(AxesOfFiles, MayBeEmpty) {
  save("none.npy", npy_start("<f4", "0, 2"));
  expect_prints({{"sum -i none.npy --axis 0", "2\n0\n0\n"},
                 {"mean -i none.npy --axis 0", "2\nnan\nnan\n"},
                 {"min -i none.npy --axis 1", "0\n"},
                 {"var -i none.npy", "nan\n"},
                 {"cumsum -i none.npy", "0\n"}});
  EXPECT_TRUE(refuses("truevec min -i none.npy --axis 0", "its shape is 0 x 2"));
}

TEST_F(AxesOfFiles, GiveArraysThatAreWrittenAndChecked) {
  save("e.csv", "6,10,13");
  const Outcome outcome = shell("truevec sum -i t.csv --axis 0 --type i32 -e e.csv -o out.npy");
  EXPECT_EQ(outcome.status, 1);
  EXPECT_TRUE(contains(outcome.out, "at index 2: expected 13 but got 12"));
  EXPECT_EQ(load("out.npy"), npy_start("<i8", "3,") + bytes_of<std::int64_t>({6, 10, 12}));
}

TEST_F(AxesOfFiles, MayHaveMissingValues) {
  save("gaps.csv", "1.5,,\nNA,4,\n,NA,\n2.5,nan,7\n");
  expect_prints(
      {{"mean -i gaps.csv --axis 0 --skip-nan", "3\n2\n4\n7\n"},
       {"sum -i gaps.csv --skip-nan", "15\n"},
       {"argmax -i gaps.csv --axis 1 --skip-nan", "4\n0\n1\n-1\n2\n"},
       {"cumsum -i gaps.csv --axis 0 --skip-nan", "4 3\n1.5 0 0\n1.5 4 0\n1.5 4 0\n4 4 7\n"}});
  EXPECT_TRUE(refuses("truevec mean -i gaps.csv", "'NA' marks a missing value; --skip-nan"));
}

TEST_F(AxesOfFiles, MistakesShowTheShapeAndWriteNothing) {
  save("scalar.npy", npy_start("<f4", "") + bytes_of<float>({1}));
  for (const auto& [arguments, message] :
       Cases{{"sum -i t.csv --axis 2", "t.csv has the shape 2 x 3, so --axis must be from -2 to 1"},
             {"cumsum -i t.csv --axis -3", "2 x 3, so --axis must be from -2 to 1, not -3"},
             {"var -i t.csv --axis 1,-1", "2 x 3, and --axis names its axis 1 twice"},
             {"cumsum -i t.csv --axis 0,1", "2 x 3, and cumsum runs along one --axis"},
             {"sum -i scalar.npy --axis 0", "no axis 0"},
             {"sum -i t.csv --axis rows", "--axis takes whole numbers, not 'rows'"},
             {"sum -i t.csv --axis ''", "--axis"},
             {"mean -i t.csv --ddof 0", "--ddof is for var, std and cov, not mean"},
             {"var -i t.csv --axis 0 --ddof nan", "the correction must be"},
             {"var -i t.csv --ddof ''", "--ddof"},
             {"matmul -i t.csv,t.csv", "t.csv by t.csv: a has shape (2, 3) and b has shape (2, 3)"},
             {"add -i t.csv,t.csv --axis 0", "and cumsum, not add"},
             {"add -i t.csv,t.csv --skip-nan", "--skip-nan is for sum, "}}) {
    EXPECT_TRUE(refuses("truevec " + arguments, message)) << arguments;
    EXPECT_TRUE(refuses("truevec " + arguments + " -o out.npy", message)) << arguments;
  }
  EXPECT_EQ(files_here(), (std::set<std::string>{"scalar.npy", "t.csv"}));
}

}  // namespace
}  // namespace truevec::tests
