// Results, from a real process on every backend.

#include <cmath>
#include <map>

#include "cli/job.hpp"
#include "tests/cli/on_backend.hpp"

namespace truevec::tests {
namespace {

class Operations : public OnBackend {
 protected:
  static Outcome truevec(const std::string& arguments) {
    return shell("truevec " + arguments + " --backend " + GetParam().backend);
  }
};

INSTANTIATE_TEST_SUITE_P(Cli, Operations, testing::ValuesIn(backends()), backend_name);

TEST_P(Operations, EachSubcommandPrintsItsResultAlone) {
  save("a.raw", "3\n3\n-4\n12");
  save("b.csv", "1,-1,6");
  const std::map<std::string, std::string> cases{{"add -i a.raw,b.csv", "3\n4\n-5\n18\n"},
                                                 {"sum -i a.raw", "11\n"},
                                                 {"dot -i a.raw,b.csv --type i32", "79\n"},
                                                 {"norm -i a.raw --type f16", "13\n"},
                                                 {"squared-distance -i a.raw,b.csv", "49\n"},
                                                 {"distance -i a.raw,b.csv --type f64", "7\n"},
                                                 {"min -i a.raw --type i64", "-4\n"},
                                                 {"max -i a.raw --streams 32", "12\n"},
                                                 {"argmin -i a.raw", "1\n"},
                                                 {"argmax -i a.raw", "2\n"}};
  for (const auto& [arguments, out] : cases) EXPECT_EQ(truevec(arguments), prints(out));
}

TEST_P(Operations, StatsCountTheBytesMoved) {
  save("a.raw", "3\n1\n2\n3");
  save("b.raw", "3\n1\n2\n4");
  const Outcome outcome = truevec("add -i a.raw,b.raw --streams 2 --stats");
  EXPECT_EQ(outcome.out, "3\n2\n4\n7\n");
  EXPECT_TRUE(contains(outcome.err, "backend:   " + GetParam().backend + "\n"));
  EXPECT_TRUE(contains(outcome.err, GetParam().gpu ? "to device: 24 bytes\nto host:   12 bytes"
                                                   : "to device: 0 bytes\nto host:   0 bytes"));
}

TEST_P(Operations, PiecesGiveTheResultOfOneCall) {
  const std::size_t piece = cli::Job{}.piece_bytes / sizeof(double);
  std::vector<double> x(piece + 3);
  x[0] = x[piece + 1] = 0x1p100;
  x[1] = 1;
  x[piece] = -0x1p101;
  const std::string start = npy_start("<f8", std::to_string(x.size()) + ",");
  save("x.npy", start + bytes_of(x));

  if (GetParam().exact) {
    EXPECT_EQ(truevec("sum -i x.npy"), prints("1\n"));
  }
  EXPECT_EQ(truevec("argmax -i x.npy"), prints("0\n"));
  EXPECT_EQ(truevec("argmin -i x.npy"), prints(std::to_string(piece) + "\n"));
  EXPECT_EQ(truevec("add -i x.npy,x.npy -o x.npy"), prints(""));
  for (double& value : x) value *= 2;
  EXPECT_TRUE(load("x.npy") == start + bytes_of(x));

  x.back() = NAN;
  save("x.npy", start + bytes_of(x));
  EXPECT_EQ(truevec("max -i x.npy"), prints("nan\n"));
}

}  // namespace
}  // namespace truevec::tests
