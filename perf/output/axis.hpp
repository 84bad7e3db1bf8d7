#pragma once

#include <string>
#include <vector>

#include "perf/output/chart.hpp"

namespace truevec::perf {

/// Maps values, none of them negative, to a stretch of pixels.
class Axis {
 public:
  struct Tick {
    double pixel;
    /// SVG markup.
    std::string label;
  };

  /// A linear axis starts at 0. A logarithmic one gives 0, if it occurs, a tick below the others.
  Axis(Scale scale, std::vector<double> values, double first_pixel, double last_pixel);

  [[nodiscard]] double pixel(double value) const;
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  void divide_evenly(double largest);
  void mark_each(const std::vector<double>& values);
  void mark_powers_of_ten(double least, double largest, bool with_zero);

  Scale scale_;
  double first_pixel_;
  double last_pixel_;
  /// The ends: as logarithms, if that is the scale.
  double low_ = 0;
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace truevec::perf
