// Each subcommand at tiny sizes. No test looks at how long anything took.

#include <cmath>
#include <map>
#include <nlohmann/json.hpp>

#include "tests/cli/shell.hpp"
#include "truevec/devices.hpp"

namespace truevec::tests {
namespace {

using Json = nlohmann::json;
using Counts = std::map<std::string, int>;

class PerfCommand : public InScratchFolder {};

Json run(const std::string& arguments) {
  const Outcome outcome = shell("truevec-perf " + arguments + " --repeats 1 --format json");
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return Json::parse(outcome.out);
}

Counts count(const Json& document, const char* column) {
  Counts counts;
  for (const Json& row : document.at("rows")) ++counts[row.at(column)];
  return counts;
}

bool has_gpu() {
  const std::vector<Device> all = devices();
  return std::ranges::any_of(all, [](const Device& d) { return d.backend == "cuda" && d.usable; });
}

TEST_F(PerfCommand, OpsTimesEveryCombinationThatExists) {
  const Json document =
      run("ops --backends cpu --ops all --types all --data all --sizes 65 "
          "--strides -2 --offsets 1:2:3");
  EXPECT_TRUE(document.at("system").contains("cpu"));
  // 18 operations on reals and 16 on integers; only f32 and f64 have the other kinds of data.
  EXPECT_EQ(count(document, "data"), (Counts{{"uniform", 104},
                                             {"whole", 104},
                                             {"zeros", 104},
                                             {"decimal", 36},
                                             {"wide", 36},
                                             {"ties", 10},
                                             {"worst", 10}}));
  EXPECT_EQ(count(document, "check"), (Counts{{"ok", 404}}));
  EXPECT_EQ(count(document, "offset"), (Counts{{"1:2:3", 404}}));
}

TEST_F(PerfCommand, OpsRunsTheNativeLoopOnlyWhenAsked) {
  const std::string arguments = "ops --backends cpu --ops add --sizes 1e3";
  EXPECT_EQ(count(run(arguments), "backend"), (Counts{{"cpu", 1}}));
  const Json rows = run(arguments + " --native-loop").at("rows");
  EXPECT_EQ(rows.at(0).at("peer"), "native loop");
  const double ours = rows.at(0).at("time (us)");
  EXPECT_NEAR(rows.at(0).at("ratio").get<double>() * rows.at(1).at("time (us)").get<double>(), ours,
              1e-6 * ours);
  EXPECT_NEAR(rows.at(0).at("GB/s").get<double>() * ours, 12, 1e-6);
}

TEST_F(PerfCommand, OpsSweepsSizesIntoFiles) {
  EXPECT_EQ(shell("truevec-perf ops --backends cpu --ops sum --sizes 100..2^9 --repeats 1 "
                  "--format csv -o sweep.csv --chart sweep.svg"),
            prints(""));
  EXPECT_EQ(shell("grep -v '^#' sweep.csv | cut -d, -f3 | xargs"),
            prints("n 100 128 183 256 365 512\n"));
  EXPECT_TRUE(load("sweep.csv").starts_with("# date: "));
  EXPECT_TRUE(contains(load("sweep.svg"), ">GB/s</text>"));
  EXPECT_EQ(files_here(), (std::set<std::string>{"sweep.csv", "sweep.svg"}));
}

TEST_F(PerfCommand, TargetsJudgesTheChosenRows) {
  const Json document = run("targets data,cpu --backend cpu --sizes 100");
  EXPECT_EQ(count(document, "group"), (Counts{{"data", 60}, {"cpu", 6}}));
  int met = 0;
  for (const Json& row : document.at("rows")) {
    const std::string work = row.at("work");
    const double limit = row.at("group") == "cpu"  ? (work.starts_with("add") ? 1.03 : 1.3)
                         : work.ends_with("worst") ? 10
                         : work.ends_with("wide")  ? 2
                                                   : 1.15;
    EXPECT_EQ(std::stod(row.at("limit").get<std::string>()), limit) << row;
    const double ratio = row.at("ours (us)").get<double>() / row.at("peer (us)").get<double>();
    EXPECT_NEAR(row.at("ratio").get<double>(), ratio, 0.00051) << row;
    // Whole nanoseconds can give the limit itself, where rounding decides.
    if (std::abs(ratio - limit) > 1e-9) {
      EXPECT_EQ(row.at("verdict"), ratio < limit ? "met" : "MISSED") << row;
    }
    met += row.at("verdict") == "met" ? 1 : 0;
  }
  const std::string note = document.at("note");
  EXPECT_TRUE(note.starts_with(std::to_string(met) + " of 66 targets met")) << note;

  const Outcome compact =
      shell("truevec-perf targets cpu --sizes 64,100 --only 'dot f32' --compact");
  EXPECT_TRUE(compact.out.starts_with("# cpu|64|100\ndot f32|")) << compact;
  EXPECT_TRUE(contains(compact.out, " of 2 targets met"));
}

TEST_F(PerfCommand, AccuracyShowsWhatExactnessBuys) {
  const Json document = run("accuracy --backends cpu --size 1000");
  EXPECT_EQ(count(document, "backend"), (Counts{{"cpu", 28}, {"plain loop", 28}}));
  double worst_plain_error = 0;
  for (const Json& row : document.at("rows")) {
    const double error = row.at("error (ulps)");
    EXPECT_TRUE(row.at("backend") != "cpu" || error == 0) << row;
    worst_plain_error = std::max(worst_plain_error, error);
  }
  EXPECT_GT(worst_plain_error, 1e15);
}

TEST_F(PerfCommand, PipelineSetsTheMethodsSideBySide) {
  const Json document = run("pipeline --sizes 20 --streams 1,32");
  const Counts with_gpu{{"truevec automatic", 2}, {"truevec", 4},   {"textbook", 4},
                        {"direct kernel", 1},     {"bare link", 2}, {"cpu", 2}};
  EXPECT_EQ(count(document, "method"), (has_gpu() ? with_gpu : Counts{{"cpu", 1}}));
  EXPECT_EQ(document.at("note").get<std::string>().starts_with("Only the CPU"), !has_gpu());
}

TEST_F(PerfCommand, ReportHasSevenPartsAndNamesWhatIsMissing) {
  const Outcome outcome = shell("truevec-perf report 'a folder/new' --max-size 50001");
  ASSERT_EQ(outcome.status, 0) << outcome;
  std::filesystem::current_path("a folder/new");
  EXPECT_EQ(shell("grep -c '^## [1-7]\\. ' report.md"), prints("7\n"));
  EXPECT_EQ(shell("grep -c '^> Missing: ' report.md").out, has_gpu() ? "0\n" : "7\n");
  EXPECT_EQ(shell("ls *.csv | cut -c1 | uniq | xargs"), prints("1 2 3 4 5 6 7\n"));
  const std::string html = load("report.html");
  EXPECT_TRUE(contains(html, "all were right"));
  EXPECT_TRUE(contains(html, "<svg"));
  for (const char* unwanted : {"src=", "href=", "nan'", "inf'"}) {
    EXPECT_EQ(html.find(unwanted), html.npos) << unwanted;
  }
}

TEST_F(PerfCommand, TargetsOfTheGpuRun) {
  if (!has_gpu()) {
    EXPECT_TRUE(contains(shell("truevec-perf targets host").err, "cuda"));
    EXPECT_EQ(shell("truevec-perf targets host").status, 2);
    const char* required = std::getenv("TRUEVEC_REQUIRE_GPU");
    ASSERT_STRNE(required, "1") << "the cuda backend cannot run";
    GTEST_SKIP() << "the cuda backend cannot run";
  }
  Counts groups = count(run("targets --sizes 1001"), "group");
  EXPECT_EQ(groups["strided"], 27);
  EXPECT_EQ(groups["overhead"], 5);
  EXPECT_EQ(groups["host"], 8);
}

TEST_F(PerfCommand, RefusesBadArguments) {
  EXPECT_TRUE(refuses("truevec-perf ops --ops cross", "'cross' is not one of add, "));
  EXPECT_TRUE(refuses("truevec-perf ops --sizes 1.5", "'1.5' is not a whole number"));
  EXPECT_TRUE(refuses("truevec-perf ops --sizes 2^70", "from 1 to 2^40"));
  EXPECT_TRUE(refuses("truevec-perf ops --strides 0", "a stride of 0"));
  EXPECT_TRUE(refuses("truevec-perf ops --offsets 1:2", "not one number or x:y:out"));
  EXPECT_TRUE(refuses("truevec-perf ops --ops norm --types i32", "norm takes reals only"));
  EXPECT_TRUE(refuses("truevec-perf ops --backends abacus", "no backend 'abacus'"));
  EXPECT_TRUE(refuses("truevec-perf ops -o absent/table.md", "absent/table.md: cannot write"));
  EXPECT_TRUE(refuses("truevec-perf targets fastest", "fastest"));
  EXPECT_TRUE(refuses("truevec-perf targets cpu --only nothing", "no target's name contains"));
  EXPECT_TRUE(refuses("truevec-perf pipeline --streams 33", "33"));
}

}  // namespace
}  // namespace truevec::tests
