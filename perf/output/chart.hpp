#pragma once

// Charts of tables, as SVG. Axes are labelled with the names of columns, which carry the units.

#include "perf/output/table.hpp"

namespace truevec::perf {

enum class Scale { linear, log };

struct Chart {
  /// Lines over a logarithmic x axis, or one horizontal bar for each series.
  enum class Kind { lines, bars };

  struct Series {
    std::string name;
    /// A series without an x is a level, drawn across the whole chart.
    std::vector<double> x;
    std::vector<double> y;
  };

  Kind kind;
  std::string title;
  std::string x_label;
  std::string y_label;
  Scale y_scale;
  std::vector<Series> series;
};

/// Rows that agree in the columns `series` are one line. Rows without a finite y are left out.
Chart line_chart(const std::string& title, const Table& table,
                 const std::vector<std::string>& series, const std::string& x, const std::string& y,
                 Scale y_scale);

/// A bar for each row, named by its columns `label`. On a logarithmic scale it ends in a dot.
Chart bar_chart(const std::string& title, const Table& table, const std::vector<std::string>& label,
                const std::string& value, Scale scale);

/// An <svg> element for each chart that has data. A name has the same colour in all.
std::vector<std::string> to_svg_elements(const std::vector<Chart>& charts);

/// One SVG file with the charts side by side, above a line of small print.
std::string to_svg_file(const std::vector<Chart>& charts, const std::string& caption);

}  // namespace truevec::perf
