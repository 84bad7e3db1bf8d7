// <gputk.h> and <wb.h>, through the labs in sample_lab.cpp.

#include "tests/cli/shell.hpp"

namespace truevec::tests {
namespace {

class LabLibrary : public InScratchFolder {
 protected:
  void SetUp() override {
    InScratchFolder::SetUp();
    save("a-1.raw", "2\r\n1.\r\n-0.40");
    save("b.raw", "2\n2\n0.40\n\n");
    save("e.raw", "2\n3.1\n0");
  }

  /// Hands in `actual` as the solution, and prints the JSON verdict's message.
  static Outcome hand_in(const std::string& type, const std::string& kind,
                         const std::string& actual, const std::string& expected) {
    save("actual.csv", actual);
    save("expected.csv", expected);
    return shell("TRUEVEC_LAB_FORMAT=json sample_lab " + type +
                 " -i actual.csv -e expected.csv -o out.raw -t " + kind);
  }

  /// The command's output, with what differs from run to run made constant.
  static std::string steady(const std::string& command) {
    return shell(command + R"( | sed -E 's/[0-9a-f-]{36}/UUID/g; s/[^["]*sample_lab/LAB/g;)" +
                 R"( s/(time"?: )[0-9.e-]+/\1T/g')")
        .out;
  }
};

TEST_F(LabLibrary, PrintsTextAndWritesSixDecimals) {
  EXPECT_EQ(steady("sample_lab add -x -type Matrix -s 4 -e no.raw -expected e.raw "
                   "-input a-1.raw,b.raw -o out.raw"),
            "Unexpected program option -x\n"
            "[TIME][Generic][Importing 2 files][LAB.cpp: 11-14] Elapsed time: T ms\n"
            "The \"input\" length is 2,0.5\n"
            "The solution is correct\n");
  EXPECT_EQ(load("out.raw"), "2\n3.000000\n0.000000\n");
}

TEST_F(LabLibrary, PrintsJsonLines) {
  EXPECT_EQ(
      steady("TRUEVEC_LAB_FORMAT=json sample_lab add -i a-1.raw,b.raw -e e.raw -t vector"),
      R"({"data": {"elapsed_time": T, "end_file": "LAB.cpp", "end_function": "add", )"
      R"("end_line": 14, "end_time": T, "id": "UUID", "idx": 0, "kind": "Generic", )"
      R"("message": "Importing 2 files", "mpi_rank": 0, "parent_id": -1, )"
      R"("session_id": "session_id_disabled", "start_file": "LAB.cpp", "start_function": "add", )"
      R"("start_line": 11, "start_time": T, "stopped": true}, "id": "UUID", )"
      R"("session_id": "session_id_disabled", "type": "timer"})"
      "\n"
      R"({"data": {"file": "LAB.cpp", "function": "add", "id": "UUID", "level": "Debug", )"
      R"("line": 15, "message": "The \"input\" length is 2,0.5", "mpi_rank": 0, )"
      R"("session_id": "session_id_disabled", "time": T}, "id": "UUID", )"
      R"("session_id": "session_id_disabled", "type": "logger"})"
      "\n"
      R"({"data": {"correctq": true, "message": "The solution is correct"}, "type": "solution"})"
      "\n");
}

TEST_F(LabLibrary, StopClosesTheNewestMatchingTimer) {
  EXPECT_EQ(shell("sample_lab timers | cut -d']' -f2,3").out,
            "[Copy][second\n[GPU][outer\n[Copy][first\n");
  EXPECT_EQ(shell("TRUEVEC_LAB_FORMAT=json sample_lab timers | grep -o 'parent_id[^,]*'").out,
            "parent_id\": 1\nparent_id\": -1\nparent_id\": 0\n");
}

TEST_F(LabLibrary, ChecksAsTheLabsDo) {
  struct Case {
    std::string type, kind, actual, expected, message;
  };
  const std::string pass = "The solution is correct";
  for (const Case& c : std::vector<Case>{
           {"Real", "vector", "0.4,1", "0.2\n1", pass},
           {"Real", "vector", "1,0.2", "1,0", "at row 1. Expecting 0 but got 0.2."},
           {"Real", "vector", "nan", "nan", "at row 0. Expecting nan but got nan."},
           {"Real", "vector", "inf", "inf", "Expecting inf but got inf."},
           {"Real", "matrix", "1,2\n3.1415927,9", "1,2\n4,4",
            "at column 0 and row 1. Expecting 4 but got 3.14159."},
           {"Real", "vector", "1,2", "1,2,3", "The number of rows in the solution did not match"},
           {"Real", "matrix", "1,2\n3,4", "1,2,3\n4,5,6", "The number of columns"},
           {"Real", "image", "1", "1", "images are not supported"},
           {"Real", "tensor", "1", "1", "unknown kind 'tensor'"},
           {"Integer", "integral_vector", "16777217", "16777216",
            "Expecting 16777216 but got 16777217."},
           {"histogram", "histogram", "", "0,255", pass},
           {"Integer", "integral_vector/sorted", "3,1,2", "1,2,3", pass}}) {
    const Outcome outcome = hand_in(c.type, c.kind, c.actual, c.expected);
    EXPECT_TRUE(contains(outcome.out, c.message));
    EXPECT_EQ(outcome.status, c.message == pass ? 7 : 8) << c.message;
  }
  EXPECT_EQ(load("out.raw"), "3\n1\n2\n3\n");
}

TEST_F(LabLibrary, AFailedVerdictLeavesTheExitStatusAlone) {
  EXPECT_EQ(
      shell("sample_lab Real -i b.raw -e no.raw -t vector"),
      (Outcome{8, "2 x 1\nThe solution is NOT correct\n", "The file no.raw does not exist.\n"}));
  EXPECT_EQ(shell("sample_lab Real -i b.raw -t vector -o out.raw").status, 8);
  EXPECT_FALSE(std::filesystem::exists("out.raw"));
  EXPECT_EQ(shell("sample_lab Real -i b.raw -e e.raw -t vector -o out.raw").status, 8);
  EXPECT_EQ(load("out.raw"), "2\n2.000000\n0.400000\n");
}

TEST_F(LabLibrary, AnUnreadableInputEndsTheProgram) {
  save("long.raw", "3\n1\n2\n3");
  save("extra.raw", "1\n1\n2");
  for (const auto& [arguments, message] : std::vector<std::pair<std::string, std::string>>{
           {"Real -i no.raw", "no.raw: the file does not exist"},
           {"Real -i extra.raw", "extra.raw: line 3"},
           {"Real -i a.ppm", "images are not supported"},
           {"Real -i a.txt", "text datasets are not supported"},
           {"Real -i nodot", "unknown file format"},
           {"Real -i", "-i needs a value"},
           {"Text -i b.raw", "text datasets are not supported"},
           {"Integer -i b.raw", "not a whole number"},
           {"add -i b.raw", "asks for input file 2, but -i names 1"},
           {"add -i b.raw,long.raw", "b.raw has 2 values, and long.raw has 3"}}) {
    EXPECT_TRUE(refuses("sample_lab " + arguments, message));
  }
}

TEST_F(LabLibrary, ReadsAFlag) {
  save("flag.raw", "5\n");
  EXPECT_EQ(shell("sample_lab flag flag.raw").status, 5);
  EXPECT_TRUE(refuses("sample_lab flag e.raw", "e.raw"));
}

TEST_F(LabLibrary, ServesDatasetGenerators) {
  EXPECT_EQ(shell("sample_lab generate"), prints(""));
  EXPECT_EQ(load("Lab/Dataset/3/a.tsv"), "1.000000\t2.500000\n-3.000000\t4.000000\n");
  EXPECT_EQ(load("Lab/Dataset/3/b.raw"), "2\n1\n-2\n");
}

}  // namespace
}  // namespace truevec::tests
