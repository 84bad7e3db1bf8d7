#include "perf/harness/case.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace truevec::perf {

std::string Case::objection() const {
  if (size == 0) return "the size must be at least 1";
  if (stride == 0) return "the stride must not be 0";
  if (!op->takes(type)) return std::string(name(op)) + " takes reals only";
  const std::string kind = std::string(name(data)) + " data";
  const bool any_type = data == Data::uniform || data == Data::whole || data == Data::zeros;
  if (!any_type && !is_float_or_double(type)) return kind + " is f32 or f64 only";
  if (data == Data::ties || data == Data::worst) {
    if (!op->is_sum()) return kind + " is for sum, dot, norm and the distances only";
    if (size < 2 * Sequence::head_capacity) return kind + " needs at least 64 elements";
  }
  return {};
}

double Case::bytes() const {
  return static_cast<double>(size) * size_of(type) * (op->inputs + (op->is_reduction() ? 0 : 1));
}

std::string Case::label() const {
  std::string text = std::string(name(op)).append(" ").append(name(type));
  if (stride != 1) text += " stride " + std::to_string(stride);
  if (offsets != Offsets{}) text += " offset " + offsets_text(offsets);
  if (data != Data::uniform) text.append(" ").append(name(data));
  return text;
}

std::string Case::title() const { return label() + " " + size_text(size); }

std::vector<Case> Grid::cases() const {
  std::vector<Case> all;
  std::string objection;
  for (const Type type : types)
    for (const Data kind : data)
      for (const std::ptrdiff_t stride : strides)
        for (const Offsets& offset : offsets)
          for (const std::size_t size : sizes)
            for (const TimedOp op : ops) {
              const std::size_t fitting = std::min(size, max_span / std::abs(stride));
              const Case work{op, type, fitting, stride, offset, kind};
              objection = work.objection();
              if (objection.empty()) all.push_back(work);
            }
  if (all.empty()) throw std::invalid_argument("nothing to time: " + objection);
  return all;
}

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
