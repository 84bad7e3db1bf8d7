// The -e check, the other options, and `devices`.

#include "tests/cli/shell.hpp"
#include "truevec/devices.hpp"
#include "truevec/version.hpp"

namespace truevec::tests {
namespace {

class Options : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    save("a.raw", "3\n1\n2\n3");
  }

  static Outcome check(const std::string& expected, const std::string& options = "") {
    save("e.csv", expected);
    return shell("truevec add -i a.raw,a.raw -e e.csv " + options);
  }
};

TEST_F(Options, ExpectedPassesWithinTheTolerance) {
  EXPECT_EQ(check("2,4.125,6", "-t MATRIX --tolerance 0.2"),
            prints("Largest difference: 0.125\nThe solution is correct\n"));
  EXPECT_EQ(check("2,4,6", "--tolerance 0").status, 0);
  EXPECT_EQ(check("2,4.125,6", "--tolerance 0.1").status, 1);
}

TEST_F(Options, AMismatchSaysWhereAndStillWritesTheOutput) {
  EXPECT_EQ(check("2.5,5,6", "-o out.csv"),
            (Outcome{1,
                     "Largest difference: 1 at index 1: expected 5 but got 4\n"
                     "Unequal in the digits written: 2 of 3 values\n"
                     "The solution is NOT correct\n",
                     ""}));
  EXPECT_EQ(load("out.csv"), "2\n4\n6\n");

  const Outcome shorter = check("2,4");
  EXPECT_EQ(shorter.status, 1);
  EXPECT_TRUE(contains(shorter.out, "the result has 3 values, and e.csv has 2"));
}

TEST_F(Options, NanAndInfinityNeverPass) {
  EXPECT_TRUE(contains(check("nan,4,600").out, "nan at index 0: expected nan but got 2"));
  for (const std::string value : {"nan", "inf"}) {
    save("a.raw", "2\n" + value + "\n1");
    EXPECT_EQ(check(value + ",2", "--tolerance 1e300").status, 1);
    EXPECT_EQ(check("2,2", "--tolerance 1e300").status, 1);
  }
}

TEST_F(Options, LargeIntegersAreComparedExactly) {
  save("a.raw", "1\n2305843009213693952");
  EXPECT_EQ(check("4611686018427387904", "--type i64").status, 0);
  EXPECT_EQ(check("4611686018427387905", "--type i64").status, 1);
}

TEST_F(Options, HeaderSaysThatTheFirstRowIsNames) {
  save("frame.csv", "0,1\n1.0,2.0\n3.0,4.0\n");
  EXPECT_TRUE(refuses("truevec sum -i frame.csv", "--header"));
  EXPECT_EQ(shell("truevec sum -i frame.csv --no-header"), prints("11\n"));
  EXPECT_EQ(shell("truevec sum -i frame.csv --header"), prints("10\n"));
  save("e.csv", "10");
  EXPECT_EQ(shell("truevec sum -i frame.csv --header -e e.csv").status, 0);
}

TEST_F(Options, TypeSaysHowTextIsRead) {
  save("big.txt", "16777217\n-16777216\n");
  EXPECT_EQ(shell("truevec sum -i big.txt --type f32"), prints("0\n"));
  EXPECT_EQ(shell("truevec sum -i big.txt"), prints("1\n"));
}

TEST_F(Options, MistakesAreNamed) {
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "Usage"},
           {"total", "there is no subcommand 'total'"},
           {"sum", "--input is required"},
           {"add -i a.raw", "add takes two input files"},
           {"sum -i a.raw,a.raw", "sum takes one input file"},
           {"sum -i a.raw --fast", "--fast"},
           {"sum -i a.raw --type f8", "--type must be"},
           {"sum -i a.raw --type bf16", "--type must be"},
           {"sum -i a.raw --header", "--header is for"},
           {"fill", "there is no subcommand 'fill'"},
           {"sum -i a.raw -t image", "image"},
           {"sum -i a.raw --streams 33", "--streams"},
           {"sum -i a.raw --tolerance nan", "--tolerance must be"},
           {"sum -i a.raw --tolerance -1", "--tolerance must be"},
           {"sum -i a.raw --backend abacus", "abacus"},
           {"sum -i a.raw -e ''", "empty"},
           {"sum -i a.raw -o ''", "empty"},
           {"sum -i a.raw -o out.xlsx", "out.xlsx: unknown file format"}}) {
    EXPECT_TRUE(refuses("truevec " + arguments, message)) << arguments;
  }
}

TEST_F(Options, VersionIsTheLibrarys) {
  EXPECT_EQ(shell("truevec --version"), prints("truevec " + std::string(version()) + "\n"));
}

TEST_F(Options, DevicesListsEveryBackend) {
  const Outcome text = shell("truevec devices");
  const Outcome json = shell("truevec devices --json");
  for (const Device& device : devices()) {
    EXPECT_TRUE(contains(
        text.out,
        device.id + ": " + (device.usable ? device.name : "cannot run: " + device.reason)));
    EXPECT_TRUE(contains(json.out, "\"id\": \"" + device.id + '"'));
    if (!device.gpu) continue;
    const std::string memory = std::to_string(device.gpu->global_memory);
    EXPECT_TRUE(contains(text.out, memory + " bytes"));
    EXPECT_TRUE(contains(json.out, "\"global_memory\": " + memory));
  }
}

}  // namespace
}  // namespace truevec::tests
