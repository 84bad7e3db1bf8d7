#include "core/plan/arguments.hpp"

#include <algorithm>

#include "truevec/running_sums.hpp"

namespace truevec::detail {
namespace {

/// The wide sums have room for the moments of this many terms.
constexpr std::int64_t most_elements = std::int64_t{1} << 62;

/// The extent that is `from_end` axes before the last. Missing axes have extent 1.
std::int64_t extent_from_end(std::span<const std::int64_t> extents, std::size_t from_end) {
  return from_end < extents.size() ? extents[extents.size() - 1 - from_end] : 1;
}

}  // namespace

void refuse(const std::string& reason) { throw Error(ErrorCode::invalid_argument, reason); }

std::string shape_text(std::span<const std::int64_t> extents) {
  std::string text = "(";
  for (const std::int64_t extent : extents) {
    text.append(text.size() > 1 ? ", " : "").append(std::to_string(extent));
  }
  return text + (extents.size() == 1 ? ",)" : ")");
}

std::int64_t count_of(std::span<const std::int64_t> extents) {
  std::int64_t count = 1;
  bool empty = false;
  for (const std::int64_t extent : extents) {
    if (extent < 0) refuse("the shape " + shape_text(extents) + " has a negative extent");
    empty = empty || extent == 0;
    if (extent > 0 && (__builtin_mul_overflow(count, extent, &count) || count > most_elements)) {
      refuse("the shape " + shape_text(extents) + " has more than 2^62 elements");
    }
  }
  return empty ? 0 : count;
}

std::size_t axis_number(std::int64_t axis, std::span<const std::int64_t> extents) {
  const auto rank = std::ssize(extents);
  if (axis < -rank || axis >= rank) {
    refuse("axis " + std::to_string(axis) + " is out of range for the shape " +
           shape_text(extents));
  }
  return axis < 0 ? axis + rank : axis;
}

std::optional<SmallShape> broadcast(std::span<const std::int64_t> x,
                                    std::span<const std::int64_t> y) {
  SmallShape shape(std::max(x.size(), y.size()), 1);
  for (std::size_t from_end = 0; from_end < shape.size(); ++from_end) {
    const std::int64_t a = extent_from_end(x, from_end);
    const std::int64_t b = extent_from_end(y, from_end);
    if (a != b && a != 1 && b != 1) return std::nullopt;
    shape[shape.size() - 1 - from_end] = a == 1 ? b : a;
  }
  return shape;
}

SmallShape common_shape(const RawArray& x, const RawArray& y) {
  const std::optional<SmallShape> shape = broadcast(x.extents, y.extents);
  if (!shape) {
    refuse("x has shape " + shape_text(x.extents) + " and y has shape " + shape_text(y.extents) +
           ", which do not broadcast together");
  }
  count_of(*shape);
  return *shape;
}

void check_same_length(const char* name, const RawView& x, const char* other, const RawView& y) {
  if (x.size == y.size) return;
  refuse(name + (" has " + std::to_string(x.size)) + " elements but " + other + " has " +
         std::to_string(y.size));
}

std::int64_t only_axis(const Axes& axes) {
  const std::span<const std::int64_t> numbers = raw_grouping(axes).axes;
  if (numbers.size() != 1) refuse("cumsum takes one axis, not " + shape_text(numbers));
  return numbers[0];
}

Argument::Argument(const Backend& backend, const char* name, const RawArray& array,
                   std::size_t element_size)
    : name_(name), array_(array), element_size_(static_cast<std::int64_t>(element_size)) {
  if (array.memory == Memory::device && backend.memory == Memory::host) {
    fail("is in device memory, which the " + backend.name + " backend cannot reach");
  }
  if (count_of(array.extents) == 0) return;
  if (array.data == nullptr) fail("is a null pointer");
  begin_ = reinterpret_cast<std::uintptr_t>(array.data);
  end_ = begin_ + element_size_;
  const std::int64_t alignment = std::min<std::int64_t>(element_size_, alignof(std::int64_t));
  if ((begin_ & (alignment - 1)) != 0) {
    fail("is not aligned to its " + std::to_string(alignment) + "-byte elements");
  }
  for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
    const std::int64_t extent = array.extents[axis];
    if (extent == 1 || array.strides[axis] == 0) continue;
    std::int64_t step = 0;
    const bool wraps = __builtin_mul_overflow(array.strides[axis], element_size_, &step);
    (step < 0 ? begin_ : end_) += Address{step} * (extent - 1);
    if (wraps || begin_ < 0 || end_ > UINTPTR_MAX || end_ - begin_ > most_elements) {
      fail("reaches beyond the address space");
    }
    steps_.push_back({std::abs(step), extent});
  }
  if (steps_.size() > 1) steps_.sort_by([](const Step& step) { return step.bytes; });
}

void Argument::fail(const std::string& reason) const {
  refuse(name_ + (" " + reason) + "; it has shape " + shape_text(array_.extents) + " and strides " +
         shape_text(array_.strides));
}

void Argument::set_strides(std::span<Axis> axes, std::int64_t Offsets::*array) const {
  const std::size_t rank = array_.extents.size();
  for (std::size_t from_end = 0; from_end < rank; ++from_end) {
    const std::int64_t extent = extent_from_end(array_.extents, from_end);
    if (from_end >= axes.size() || (extent != 1 && extent != axes.rbegin()[from_end].extent)) {
      Shape shape;
      for (const Axis& axis : axes) shape.push_back(axis.extent);
      refuse(name_ + (" has shape " + shape_text(array_.extents)) +
             ", which does not broadcast to the shape of out, " + shape_text(shape));
    }
    // No stride of an empty array was checked, and none is needed.
    if (extent > 1 && begin_ != end_)
      axes.rbegin()[from_end].stride.*array = array_.strides[rank - 1 - from_end];
  }
}

void Argument::check_distinct() const {
  if (begin_ == end_) return;
  std::int64_t width = element_size_;
  std::int64_t count = 1;
  for (const Step& step : steps_) {
    if (step.bytes < width) break;
    width += step.bytes * (step.extent - 1);
    count *= step.extent;
  }
  if (count != count_of(array_.extents)) fail("may overlap itself");
}

void Argument::check_apart(const Argument& input, bool in_place) const {
  if (begin_ >= input.end_ || input.begin_ >= end_ || (in_place && same_as(input))) return;
  for (const auto* steps : {&steps_, &input.steps_}) {
    for (const Step& step : *steps) {
      if (interleaves(input, step.bytes)) return;
    }
  }
  fail("may overlap " + std::string(input.name_) +
       (in_place ? ", and is neither the very same view nor interleaved with it" : ""));
}

bool Argument::same_as(const Argument& other) const {
  const auto moving = [](const RawArray& array) {
    SmallShape numbers;
    for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
      if (array.extents[axis] == 1) continue;
      numbers.push_back(array.extents[axis]);
      numbers.push_back(array.strides[axis]);
    }
    return numbers;
  };
  return array_.data == other.array_.data && element_size_ == other.element_size_ &&
         std::ranges::equal(moving(array_), moving(other.array_));
}

/// Whether the two take different parts of every run of `period` bytes.
bool Argument::interleaves(const Argument& other, std::int64_t period) const {
  const Address phase = ((begin_ - other.begin_) % period + period) % period;
  return phase >= other.width_modulo(period) && phase + width_modulo(period) <= period;
}

Argument::Address Argument::width_modulo(std::int64_t period) const {
  Address width = element_size_;
  for (const Step& step : steps_) {
    if (step.bytes % period != 0) width += Address{step.bytes} * (step.extent - 1);
  }
  return width;
}

}  // namespace truevec::detail
