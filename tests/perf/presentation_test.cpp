#include <gtest/gtest.h>

#include "perf/output/axis.hpp"
#include "perf/report/report.hpp"
#include "tests/io/scratch.hpp"

namespace truevec::perf {
namespace {

using tests::contains;
using tests::load;

std::string labels(const Axis& axis) {
  std::string text;
  for (const Axis::Tick& tick : axis.ticks()) text.append(tick.label).append(" ");
  return text;
}

TEST(PerfAxis, CoversItsValuesWithRoundTicks) {
  EXPECT_EQ(labels(Axis(Scale::linear, {120, 3090}, 0, 1)), "0 500 1000 1500 2000 2500 3000 3500 ");
  EXPECT_EQ(labels(Axis(Scale::log, {1, 8, 2, 8}, 0, 1)), "1 2 8 ");
  const Axis with_zero(Scale::log, {0, 3, 700}, 0, 400);
  EXPECT_EQ(labels(with_zero), "0 1 10 100 1000 ");
  EXPECT_DOUBLE_EQ(with_zero.pixel(0), 0);
  EXPECT_DOUBLE_EQ(with_zero.pixel(10), 200);
}

class PerfPages : public tests::InScratchFolder {};

TEST_F(PerfPages, KeepTextAsTextAndShowFailuresFirst) {
  const Table table{"Two rows", "", {"name", "value"}, {{"<b>|\"x\", &", 1234.56}, {"plain", {}}}};
  const Chart chart = bar_chart("Bars", table, {"name"}, "value", Scale::linear);
  write_pages(".", {{"Part", {}, {}, {chart}, {table}}}, {"WRONG <i>"});

  EXPECT_EQ(load("1-two-rows.csv"), "name,value\n\"<b>|\"\"x\"\", &\",1235\nplain,\n");
  EXPECT_TRUE(contains(load("report.md"), "| \\<b>\\|\"x\", & |  1235 |"));
  const std::string html = load("report.html");
  EXPECT_EQ(html.find("<b>"), html.npos);
  EXPECT_TRUE(contains(html, "&lt;b>|\"x\", &amp;</text>"));
  EXPECT_LT(html.find("WRONG &lt;i>"), html.find("1. Part"));
  EXPECT_EQ(html.find("all were right"), html.npos);
}

}  // namespace
}  // namespace truevec::perf
