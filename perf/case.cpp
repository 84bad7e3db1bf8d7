#include "perf/case.hpp"

#include <bit>

namespace truevec::perf {

std::string Case::objection() const {
  if (size == 0) return "the size must be at least 1";
  if (stride == 0) return "the stride must not be 0";
  if (takes_root(op) && is_integer(type)) return name(op) + " takes reals only";
  const bool any_type = data == Data::uniform || data == Data::whole || data == Data::zeros;
  if (!any_type && !is_float_or_double(type)) return name(data) + " data is f32 or f64 only";
  if (data == Data::ties || data == Data::worst) {
    if (!is_summation(op)) return name(data) + " data is for sum, dot, norm and the distances only";
    if (size < 2 * Sequence::head_capacity) return name(data) + " data needs at least 64 elements";
  }
  return {};
}

double Case::bytes() const {
  return static_cast<double>(size) * size_of(type) * (input_count(op) + (is_reduction(op) ? 0 : 1));
}

std::string Case::label() const {
  std::string text = name(op) + " " + name(type);
  if (stride != 1) text += " stride " + std::to_string(stride);
  if (offsets != Offsets{}) text += " offset " + offsets_text(offsets);
  if (data != Data::uniform) text += " " + name(data);
  return text;
}

std::string Case::title() const { return label() + " " + size_text(size); }

std::string offsets_text(const Offsets& offsets) {
  const auto [x, y, out] = offsets;
  if (x == y && y == out) return std::to_string(x);
  return std::to_string(x) + ":" + std::to_string(y) + ":" + std::to_string(out);
}

std::string size_text(std::size_t size) {
  if (size < 1 << 16 || !std::has_single_bit(size)) return std::to_string(size);
  return "2^" + std::to_string(std::countr_zero(size));
}

}  // namespace truevec::perf
