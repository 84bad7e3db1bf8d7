#include "perf/output/axis.hpp"

#include <algorithm>
#include <cmath>

namespace truevec::perf {
namespace {

constexpr int most_steps = 7;

std::string power_of_ten(int exponent) {
  if (exponent >= -2 && exponent <= 3) return Cell(std::pow(10.0, exponent)).text;
  return "10<tspan dy='-5' font-size='9'>" + std::to_string(exponent) + "</tspan>";
}

bool is_small_power_of_two(double value) {
  return value >= 1 && value <= 1024 && value == std::exp2(std::ilogb(value));
}

}  // namespace

Axis::Axis(Scale scale, std::vector<double> values, double first_pixel, double last_pixel)
    : scale_(scale), first_pixel_(first_pixel), last_pixel_(last_pixel) {
  std::sort(values.begin(), values.end());
  values.erase(std::unique(values.begin(), values.end()), values.end());
  const bool with_zero = std::erase(values, 0.0) > 0;
  if (values.empty()) values.push_back(1);

  if (scale == Scale::linear) {
    divide_evenly(values.back());
  } else if (!with_zero && std::all_of(values.begin(), values.end(), is_small_power_of_two)) {
    mark_each(values);
  } else {
    mark_powers_of_ten(values.front(), values.back(), with_zero);
  }
}

double Axis::pixel(double value) const {
  const double place = scale_ == Scale::linear ? value : value > 0 ? std::log10(value) : low_;
  return first_pixel_ + (place - low_) / (high_ - low_) * (last_pixel_ - first_pixel_);
}

void Axis::divide_evenly(double largest) {
  double step = std::pow(10.0, std::floor(std::log10(largest)) - 1);
  for (const double factor : {2.0, 2.5, 2.0, 2.0}) {
    if (largest > most_steps * step) step *= factor;
  }
  const int steps = static_cast<int>(std::ceil(largest / step));
  high_ = steps * step;
  for (int k = 0; k <= steps; ++k) ticks_.push_back({pixel(k * step), Cell(k * step).text});
}

void Axis::mark_each(const std::vector<double>& values) {
  low_ = std::log10(values.front()) - 0.05;
  high_ = std::log10(values.back()) + 0.05;
  for (const double value : values) ticks_.push_back({pixel(value), Cell(value).text});
}

void Axis::mark_powers_of_ten(double least, double largest, bool with_zero) {
  const int lowest = static_cast<int>(std::floor(std::log10(least)));
  // A value just past a power of ten is not worth another decade.
  const int highest = std::max(lowest + 1, static_cast<int>(std::ceil(std::log10(largest) - 0.1)));
  const int step = (highest - lowest + most_steps - 1) / most_steps;
  low_ = with_zero ? lowest - step : lowest;
  high_ = std::max<double>(highest, std::log10(largest));
  const bool fine = highest - lowest <= 2;
  if (with_zero) ticks_.push_back({pixel(0), "0"});
  for (int exponent = lowest; exponent <= highest; exponent += step) {
    const double power = std::pow(10.0, exponent);
    ticks_.push_back({pixel(power), fine ? Cell(power).text : power_of_ten(exponent)});
    if (!fine || exponent == highest) continue;
    for (const int times : {2, 5})
      ticks_.push_back({pixel(times * power), Cell(times * power).text});
  }
}

}  // namespace truevec::perf
