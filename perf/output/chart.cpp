#include "perf/output/chart.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <sstream>

#include "perf/output/axis.hpp"

namespace truevec::perf {
namespace {

constexpr int width = 540;
constexpr int height = 360;
constexpr int plot_bottom = height - 46;
constexpr int plot_right = width - 20;
/// Generous for 12-pixel text, whose font is the reader's.
constexpr double letter_width = 6.8;

/// Okabe and Ito's colours, which stay apart for colour-blind readers.
constexpr std::array colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                             "#e69f00", "#000000", "#56b4e9", "#888888"};

/// Numbers the names of series in order of appearance.
class Palette {
 public:
  std::size_t index(const std::string& name) {
    const std::size_t k = std::find(names_.begin(), names_.end(), name) - names_.begin();
    if (k == names_.size()) names_.push_back(name);
    return k;
  }

 private:
  std::vector<std::string> names_;
};

class Canvas {
 public:
  explicit Canvas(const std::string& title) {
    out_.precision(5);
    out_ << "<svg xmlns='http://www.w3.org/2000/svg' role='img' width='" << width << "' height='"
         << height << "' viewBox='0 0 " << width << ' ' << height
         << "' font-family='sans-serif' font-size='12'><title>" << escape_markup(title)
         << "</title>\n";
    text(8, 20, "start", escape_markup(title), "font-size='14' font-weight='bold'");
  }

  void text(double x, double y, const char* anchor, const std::string& markup,
            const std::string& style = "") {
    out_ << "<text x='" << x << "' y='" << y << "' text-anchor='" << anchor << "' " << style << '>'
         << markup << "</text>\n";
  }

  void line(double x0, double y0, double x1, double y1, const std::string& style) {
    out_ << "<path d='M" << x0 << ' ' << y0 << 'L' << x1 << ' ' << y1 << "' " << style << "/>\n";
  }

  void dot(double x, double y, double radius, const std::string& style) {
    out_ << "<circle cx='" << x << "' cy='" << y << "' r='" << radius << "' " << style << "/>\n";
  }

  void x_axis(const Axis& axis, double top, double left, const std::string& label) {
    double free_from = 0;
    for (const auto& [x, markup] : axis.ticks()) {
      line(x, top, x, plot_bottom, grid);
      const double reach = letter_width / 2 * (markup.ends_with('>') ? 4 : markup.size()) + 1;
      if (x - reach < free_from) continue;
      text(x, plot_bottom + 18, "middle", markup);
      free_from = x + reach;
    }
    text((left + plot_right) / 2, height - 9, "middle", escape_markup(label));
  }

  void y_axis(const Axis& axis, double top, double left, const std::string& label) {
    for (const auto& [y, markup] : axis.ticks()) {
      line(left, y, plot_right, y, grid);
      text(left - 6, y + 4, "end", markup);
    }
    text(-(top + plot_bottom) / 2, 16, "middle", escape_markup(label), "transform='rotate(-90)'");
  }

  std::string finish() const { return out_.str() + "</svg>\n"; }

 private:
  static constexpr const char* grid = "stroke='#e0e0e0'";
  std::ostringstream out_;
};

/// Lines that coincide stay visible, because their dashes and their rings differ.
struct Pen {
  Pen(const Chart::Series& series, Palette& palette) {
    const std::size_t k = palette.index(series.name);
    ring =
        std::string("fill='none' stroke-width='1.5' stroke='") + colours[k % colours.size()] + "'";
    stroke = ring + (series.x.empty() ? " stroke-dasharray='2 3'"
                     : k % 2          ? " stroke-dasharray='7 3'"
                                      : "");
    radius = series.x.empty() ? 0 : series.x.size() > 20 ? 1.5 : 2 + k % 3 * 1.25;
  }

  std::string ring;
  std::string stroke;
  double radius;
};

/// Returns the y below it.
double draw_legend(Canvas& canvas, const Chart& chart, Palette& palette) {
  double x = 8;
  double y = 38;
  for (const Chart::Series& series : chart.series) {
    const double room = 40 + letter_width * series.name.size();
    if (x + room > width) x = 8, y += 17;
    const Pen pen(series, palette);
    canvas.line(x, y, x + 24, y, pen.stroke);
    canvas.dot(x + 12, y, pen.radius, pen.ring);
    canvas.text(x + 29, y + 4, "start", escape_markup(series.name));
    x += room;
  }
  return y + 20;
}

std::vector<double> gather(const Chart& chart, std::vector<double> Chart::Series::*coordinate) {
  std::vector<double> all;
  for (const Chart::Series& series : chart.series) {
    all.insert(all.end(), (series.*coordinate).begin(), (series.*coordinate).end());
  }
  return all;
}

void draw_lines(Canvas& canvas, const Chart& chart, Palette& palette) {
  constexpr double left = 68;
  const double top = draw_legend(canvas, chart, palette);
  const Axis x(Scale::log, gather(chart, &Chart::Series::x), left, plot_right);
  const Axis y(chart.y_scale, gather(chart, &Chart::Series::y), plot_bottom, top);
  canvas.x_axis(x, top, left, chart.x_label);
  canvas.y_axis(y, top, left, chart.y_label);
  for (const Chart::Series& series : chart.series) {
    const Pen pen(series, palette);
    if (series.x.empty()) {
      canvas.line(left, y.pixel(series.y[0]), plot_right, y.pixel(series.y[0]), pen.stroke);
    }
    std::vector<std::pair<double, double>> points;
    points.reserve(series.x.size());
    for (std::size_t k = 0; k < series.x.size(); ++k) {
      points.emplace_back(x.pixel(series.x[k]), y.pixel(series.y[k]));
    }
    std::sort(points.begin(), points.end());
    for (std::size_t k = 0; k < points.size(); ++k) {
      const auto [px, py] = points[k];
      if (k > 0) canvas.line(points[k - 1].first, points[k - 1].second, px, py, pen.stroke);
      canvas.dot(px, py, pen.radius, pen.ring);
    }
  }
}

void draw_bars(Canvas& canvas, const Chart& chart) {
  constexpr double top = 36;
  double left = 0;
  for (const Chart::Series& bar : chart.series) {
    left = std::max(left, 16 + letter_width * bar.name.size());
  }
  const Axis axis(chart.y_scale, gather(chart, &Chart::Series::y), left, plot_right - 36);
  canvas.x_axis(axis, top, left, chart.y_label);

  const bool log = chart.y_scale == Scale::log;
  const std::string colour = std::string("'") + colours[0] + "'";
  const double pitch = (plot_bottom - top) / chart.series.size();
  double y = top + pitch / 2;
  for (const Chart::Series& bar : chart.series) {
    const double end = axis.pixel(bar.y[0]);
    canvas.text(left - 8, y + 4, "end", escape_markup(bar.name));
    canvas.line(left, y, end, y, "stroke=" + colour + (log ? "" : " stroke-width='22'"));
    if (log) canvas.dot(end, y, 5, "fill=" + colour);
    canvas.text(end + 9, y + 4, "start", Cell(bar.y[0]).text);
    y += pitch;
  }
}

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

std::vector<std::string> to_svg_elements(const std::vector<Chart>& charts) {
  Palette palette;
  std::vector<std::string> elements;
  for (const Chart& chart : charts) {
    if (chart.series.empty()) continue;
    Canvas canvas(chart.title);
    chart.kind == Chart::Kind::lines ? draw_lines(canvas, chart, palette)
                                     : draw_bars(canvas, chart);
    elements.push_back(canvas.finish());
  }
  return elements;
}

std::string to_svg_file(const std::vector<Chart>& charts, const std::string& caption) {
  const std::vector<std::string> elements = to_svg_elements(charts);
  const std::size_t right = elements.size() > 1 ? 2 * width : width;
  const std::size_t bottom = (elements.size() + 1) / 2 * height + 24;
  std::ostringstream out;
  out << "<svg xmlns='http://www.w3.org/2000/svg' width='" << right << "' height='" << bottom
      << "' viewBox='0 0 " << right << ' ' << bottom
      << "'>\n<rect width='100%' height='100%' fill='white'/>\n";
  for (std::size_t k = 0; k < elements.size(); ++k) {
    out << "<g transform='translate(" << k % 2 * width << ' ' << k / 2 * height << ")'>\n"
        << elements[k] << "</g>\n";
  }
  out << "<text x='8' y='" << bottom - 8 << "' font-family='sans-serif' font-size='11' fill='#555'>"
      << escape_markup(caption) << "</text>\n</svg>\n";
  return out.str();
}

}  // namespace truevec::perf
