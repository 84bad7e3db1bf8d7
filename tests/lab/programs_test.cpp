// The lab programs, and `truevec generate` and `grade`.

#include <csignal>

#include "tests/cli/on_backend.hpp"

namespace truevec::tests {
namespace {

class Programs : public OnBackend {
 protected:
  static Outcome grade(const std::string& lab, const std::string& program) {
    return shell("truevec generate " + lab + " " + lab +
                 " --sizes 1,9921 && TRUEVEC_BACKEND=" + GetParam().backend +
                 " truevec grade --timeout 60 --tolerance 0.01 " + lab + " -- " + program);
  }
};

INSTANTIATE_TEST_SUITE_P(Lab, Programs, testing::ValuesIn(backends()), backend_name);

TEST_P(Programs, PassGeneratedSets) {
  const Outcome passed = prints("Set 0: Same\nSet 1: Same\n2 of 2 sets passed\n");
  EXPECT_EQ(grade("add", "VectorAdd"), passed);
  EXPECT_EQ(grade("add", "StreamVectorAdd --streams 32"), passed);
  EXPECT_EQ(grade("sum", "ListReduction"), passed);
  if (GetParam().backend == "cuda") {
    EXPECT_EQ(grade("add", "streams_lab"), passed);
  }
}

using Labs = InScratchFolder;

TEST_F(Labs, ProgramsExitAsTruevecDoes) {
  save("a.raw", "2 2\n1 2\n3 4");
  save("e.raw", "2 2\n2 4\n6 8");
  save("v.raw", "1\n10");
  const Outcome right = shell("StreamVectorAdd --streams=3 -i a.raw,a.raw -e e.raw -t matrix");
  EXPECT_EQ(right.status, 0);
  EXPECT_TRUE(contains(right.out, "The number of streams is 3\n"));
  EXPECT_TRUE(contains(right.out, "\n[TIME][Compute]["));
  EXPECT_TRUE(right.out.ends_with("\nThe solution is correct\n"));

  const Outcome wrong = shell("VectorAdd -i a.raw,a.raw -e a.raw -t matrix");
  EXPECT_EQ(wrong.status, 1);
  EXPECT_TRUE(wrong.out.ends_with("\nThe solution is NOT correct\n"));

  EXPECT_EQ(shell("ListReduction -i a.raw -o sum.raw").status, 0);
  EXPECT_EQ(load("sum.raw"), "1\n10.000000\n");
  EXPECT_TRUE(contains(shell("ListReduction --help").out, "Usage: ListReduction -i FILE"));

  for (const auto& [command, message] : std::vector<std::pair<std::string, std::string>>{
           {"VectorAdd", "VectorAdd takes -i FILE,FILE"},
           {"VectorAdd -i a.raw,v.raw", "the inputs differ in shape"},
           {"ListReduction -i a.raw -e no.raw", "no.raw does not exist"},
           {"ListReduction -i a.raw -t histogram", "-t takes vector or matrix"},
           {"StreamVectorAdd -i a.raw,a.raw --streams 33", "from 1 to 32, not '33'"},
           {"StreamVectorAdd -i a.raw,a.raw --streams", "from 1 to 32"}}) {
    EXPECT_TRUE(refuses(command + " >/dev/null", message));
  }
}

TEST_F(Labs, GenerateWritesTheLabsLayout) {
  EXPECT_EQ(shell("truevec generate add d && head -qn1 d/*/output.raw | xargs"),
            prints("16 64 93 112 1120 9921 14000 25365 48000 96000\n"));
  EXPECT_TRUE(load("d/0/input0.raw").starts_with("16\n-0.40\n0.20\n2.40\n"));
  EXPECT_FALSE(load("d/0/input0.raw").ends_with('\n'));

  EXPECT_EQ(shell("truevec generate sum --sizes 3,16 s"), prints(""));
  EXPECT_EQ(load("s/0/output.raw"), "1\n2.20");
  EXPECT_EQ(shell("truevec generate add other --sizes 16 --seed 2"), prints(""));
  EXPECT_NE(load("other/0/input0.raw"), load("d/0/input0.raw"));

  EXPECT_TRUE(refuses("truevec generate sum d", "another lab's inputs"));
  EXPECT_TRUE(refuses("truevec generate add x --sizes -1", "--sizes"));
}

TEST_F(Labs, GradeGivesTheReason) {
  ASSERT_EQ(shell("truevec generate sum 'my-sets,1' --sizes 3"), prints(""));
  // The script is called with -t KIND -e EXPECTED -i INPUTS -o OUTPUT.
  const auto grade = [](const std::string& script, const std::string& options = "") {
    save("lab.sh", script);
    return shell("truevec grade 'my-sets,1' " + options + " -- sh lab.sh");
  };
  EXPECT_EQ(grade("truevec sum \"$@\""), prints("Set 0: Same\n1 of 1 sets passed\n"));

  for (const auto& [script, reason] : std::vector<std::pair<std::string, std::string>>{
           {"echo The solution is correct", "it wrote no file"},
           {"printf '1\\n9' >$8",
            "1 of 1 values differ, the first at index 0: expected 2.2 but got 9"},
           {"printf '1\\nnan' >$8", "1 of 1 values differ"},
           {"cp $6 $8", "it wrote 3 values instead of 1"},
           {"echo 1 >$8", "its output is unreadable"},
           {"cp $4 $8; exit 3", "exit status 3\n"},
           {"while :; do head -c 99999 /dev/zero; done >$8",
            "it wrote more than the limit of 1048640 bytes"},
           {"truncate -s 2M $8", "it wrote more than the limit"},
           {"echo no GPU >&2; exit 2", "exit status 2; it said 'no GPU'"},
           {"echo 3 values; echo Failed to run; exit 255",
            "exit status 255; it said 'Failed to run'"},
           {R"(echo '{"data": {"message": "no room"}}'; exit 1)",
            "exit status 1; it said 'no room'"},
           {"kill -KILL $$", "killed by signal 9"}}) {
    const Outcome outcome = grade(script);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_TRUE(contains(outcome.out, "Set 0: Different or error: " + reason));
  }
  EXPECT_TRUE(contains(grade("sleep 600", "--timeout 0.1").out, "timed out after 0.1 s"));

  EXPECT_TRUE(refuses("truevec grade 'my-sets,1' -- ./absent", "cannot run ./absent"));
  EXPECT_TRUE(refuses("truevec grade 'my-sets,1' VectorAdd", "after '--'"));
  EXPECT_TRUE(refuses("mkdir none; truevec grade none -- true", "has no sets"));
}

TEST_F(Labs, GradeIgnoresNotesInASet) {
  EXPECT_EQ(shell("truevec generate sum d --sizes 3 && echo hello >d/0/input_notes.txt && "
                  "truevec grade d -- truevec sum"),
            prints("Set 0: Same\n1 of 1 sets passed\n"));
}

TEST_F(Labs, GradeLeavesNoProcessBehind) {
  ASSERT_EQ(shell("truevec generate sum d --sizes 3"), prints(""));
  save("worker.sh", "echo $$ >pid; exec sleep 30");
  // Each takes the worker out of the program's process group, as mpirun does. The last ends at
  // once.
  for (const char* script : {"timeout 30 sh worker.sh; true", "setsid -w sh worker.sh; true",
                             "setsid sh worker.sh & until [ -s pid ]; do sleep 0.01; done"}) {
    save("lab.sh", script);
    std::filesystem::remove("pid");
    EXPECT_EQ(shell("truevec grade d --timeout 1 -- sh lab.sh").status, 1);
    EXPECT_NE(kill(std::stoi(load("pid")), 0), 0) << script;
  }
}

TEST_F(Labs, GradeSparesChildrenThatItInherits) {
  ASSERT_EQ(shell("truevec generate sum d --sizes 3"), prints(""));
  EXPECT_EQ(shell("sleep 30 & echo $! >pid; exec truevec grade d -- truevec sum").status, 0);
  EXPECT_EQ(kill(std::stoi(load("pid")), SIGKILL), 0);
}

}  // namespace
}  // namespace truevec::tests
