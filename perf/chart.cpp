#include "perf/chart.hpp"

#include <cmath>

namespace truevec::perf {
namespace {

std::string axis_label(const std::string& column) {
  return column == "n" ? "n (elements)" : column;
}

std::vector<Chart::Series> collect(const Table& table, const std::vector<std::string>& naming,
                                   const std::string& x, const std::string& y) {
  std::vector<Chart::Series> all;
  for (const Table& part : table.split(naming)) {
    Chart::Series series{part.title, {}, {}};
    for (const auto& row : part.rows) {
      const std::optional<double> value = row.at(table.column(y)).number;
      if (!value || !std::isfinite(*value)) continue;
      series.y.push_back(*value);
      if (x.empty()) continue;
      if (const auto place = row.at(table.column(x)).number) series.x.push_back(*place);
    }
    if (!series.y.empty()) all.push_back(series);
  }
  return all;
}

}  // namespace

Chart line_chart(const std::string& title, const Table& table,
                 const std::vector<std::string>& series, const std::string& x, const std::string& y,
                 Scale y_scale) {
  return {Chart::Kind::lines, title, axis_label(x), y, y_scale, collect(table, series, x, y)};
}

Chart bar_chart(const std::string& title, const Table& table, const std::vector<std::string>& label,
                const std::string& value, Scale scale) {
  return {Chart::Kind::bars, title, "", value, scale, collect(table, label, "", value)};
}

}  // namespace truevec::perf
