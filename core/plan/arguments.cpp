#include "core/plan/arguments.hpp"

#include <algorithm>

#include "core/host/simd.hpp"
#include "truevec/detail/reduce.hpp"
#include "truevec/running_sums.hpp"

namespace truevec::detail {
namespace {

/// The wide sums have room for the moments of this many terms.
constexpr std::int64_t most_elements = std::int64_t{1} << 62;

/// The extent that is `from_end` axes before the last. Missing axes have extent 1.
std::int64_t extent_from_end(std::span<const std::int64_t> extents, std::size_t from_end) {
  return from_end < extents.size() ? extents[extents.size() - 1 - from_end] : 1;
}

[[noreturn]] void refuse_index(const std::string& reason) {
  throw Error(ErrorCode::out_of_range, reason);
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

std::optional<Shape> broadcast(std::span<const std::int64_t> x, std::span<const std::int64_t> y) {
  Shape shape(std::max(x.size(), y.size()));
  for (std::size_t from_end = 0; from_end < shape.size(); ++from_end) {
    const std::int64_t a = extent_from_end(x, from_end);
    const std::int64_t b = extent_from_end(y, from_end);
    if (a != b && a != 1 && b != 1) return std::nullopt;
    shape[shape.size() - 1 - from_end] = a == 1 ? b : a;
  }
  return shape;
}

Shape common_shape(const RawArray& x, const RawArray& y) {
  std::optional<Shape> shape = broadcast(x.extents, y.extents);
  if (!shape) {
    refuse("x has shape " + shape_text(x.extents) + " and y has shape " + shape_text(y.extents) +
           ", which do not broadcast together");
  }
  count_of(*shape);
  return std::move(*shape);
}

void check_same_length(std::size_t x_size, std::size_t y_size) {
  if (x_size == y_size) return;
  refuse("x has " + std::to_string(x_size) + " elements but y has " + std::to_string(y_size));
}

std::int64_t only_axis(const Axes& axes) {
  const std::span<const std::int64_t> numbers = raw_grouping(axes).axes;
  if (numbers.size() != 1) refuse("cumsum takes one axis, not " + shape_text(numbers));
  return numbers[0];
}

NdArgument::NdArgument(const Backend& backend, const char* name, const RawArray& array,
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
  if (begin_ % alignment != 0) {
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
  std::ranges::sort(steps_, {}, &Step::bytes);
}

void NdArgument::fail(const std::string& reason) const {
  refuse(name_ + (", with shape " + shape_text(array_.extents)) + " and strides " +
         shape_text(array_.strides) + ", " + reason);
}

std::vector<std::int64_t> NdArgument::strides_as(std::span<const std::int64_t> shape) const {
  const std::size_t rank = array_.extents.size();
  std::vector<std::int64_t> strides(shape.size());
  for (std::size_t from_end = 0; from_end < rank; ++from_end) {
    const std::int64_t extent = extent_from_end(array_.extents, from_end);
    if (from_end >= shape.size() || (extent != 1 && extent != extent_from_end(shape, from_end))) {
      refuse(name_ + (" has shape " + shape_text(array_.extents)) +
             ", which does not broadcast to the shape of out, " + shape_text(shape));
    }
    // No stride of an empty array was checked, and none is needed.
    if (extent > 1 && begin_ != end_) {
      strides[shape.size() - 1 - from_end] = array_.strides[rank - 1 - from_end];
    }
  }
  return strides;
}

void NdArgument::check_distinct() const {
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

void NdArgument::check_apart(const NdArgument& input, bool in_place) const {
  if (begin_ >= input.end_ || input.begin_ >= end_ || (in_place && same_as(input))) return;
  for (const auto* steps : {&steps_, &input.steps_}) {
    for (const Step& step : *steps) {
      if (interleaves(input, step.bytes)) return;
    }
  }
  fail(
      "may overlap " + std::string(input.name_) + ", with shape " +
      shape_text(input.array_.extents) + " and strides " + shape_text(input.array_.strides) +
      (in_place ? "; it may be the very same view, or interleave with it at an equal stride" : ""));
}

bool NdArgument::same_as(const NdArgument& other) const {
  const auto moving = [](const RawArray& array) {
    std::vector<std::pair<std::int64_t, std::int64_t>> axes;
    for (std::size_t axis = 0; axis < array.extents.size(); ++axis) {
      if (array.extents[axis] > 1) axes.emplace_back(array.extents[axis], array.strides[axis]);
    }
    return axes;
  };
  return array_.data == other.array_.data && element_size_ == other.element_size_ &&
         moving(array_) == moving(other.array_);
}

/// Whether the two take different parts of every run of `period` bytes.
bool NdArgument::interleaves(const NdArgument& other, std::int64_t period) const {
  const Address phase = ((begin_ - other.begin_) % period + period) % period;
  return phase >= other.width_modulo(period) && phase + width_modulo(period) <= period;
}

NdArgument::Address NdArgument::width_modulo(std::int64_t period) const {
  Address width = element_size_;
  for (const Step& step : steps_) {
    if (step.bytes % period != 0) width += Address{step.bytes} * (step.extent - 1);
  }
  return width;
}

namespace {

/// Whether the indices are contiguous, from `least` to below `end`, and if asked never fall. This
/// is a vector loop, which spares good ones the search for the first that is bad.
bool are_plainly_good(const Indices& indices, std::int64_t count, std::int64_t least,
                      std::int64_t end, bool rising) {
  if (indices.stride != 1 || count == 0) return false;
  bool good = false;
  const auto survey = [&]<class Index>(const Index* index) {
    with_vectors(best_simd(), [&](auto /*width*/) {
      Index low = index[0];
      Index high = index[0];
      Index falls = 0;
      for (std::int64_t i = 1; i < count; ++i) {
        low = std::min(low, index[i]);
        high = std::max(high, index[i]);
        falls |= Index{index[i] < index[i - 1]};
      }
      good = low >= least && high < end && !(rising && falls != 0);
    });
  };
  indices.wide ? survey(static_cast<const std::int64_t*>(indices.data))
               : survey(static_cast<const std::int32_t*>(indices.data));
  return good;
}

}  // namespace

void check_indices(const ReduceJob& job) {
  if (job.by == By::keys
          ? are_plainly_good(job.indices, job.inner.size, job.epilogue.onto ? 0 : INT64_MIN,
                             job.groups, false)
          : are_plainly_good(job.indices, job.groups + 1, 0, job.inner.size + 1, true)) {
    return;
  }
  const auto element = [&](const char* name, std::int64_t i) {
    return std::string(name) + "[" + std::to_string(i) + "] is " + std::to_string(job.indices[i]);
  };
  for (std::int64_t row = 0; job.by == By::keys && row < job.inner.size; ++row) {
    if (job.refuses(job.indices[row])) {
      refuse_index(element("keys", row) + ", which is out of range for " +
                   std::to_string(job.groups) + " groups");
    }
  }
  std::int64_t before = 0;
  for (std::int64_t i = 0; job.by == By::segments && i <= job.groups; ++i) {
    const std::int64_t offset = job.indices[i];
    if (job.refuses(0, offset)) {
      refuse_index(element("offsets", i) + ", which is out of range for " +
                   std::to_string(job.inner.size) + " rows");
    }
    if (offset < before) {
      refuse_index("offsets fall: " + element("offsets", i - 1) + " and " + element("offsets", i));
    }
    before = offset;
  }
}

void check_columns(const ReduceJob& job) {
  const Lookup lookup = job.lookup;
  if (are_plainly_good(lookup.columns, job.inner.size, 0, lookup.rows, false)) return;
  for (std::int64_t i = 0; i < job.inner.size; ++i) {
    if (lookup.refuses(lookup.columns[i])) {
      refuse_index("columns[" + std::to_string(i) + "] is " + std::to_string(lookup.columns[i]) +
                   ", which is out of range for " + std::to_string(lookup.rows) + " columns");
    }
  }
}

Error bad_indices_error() {
  return {ErrorCode::out_of_range,
          "a queued call met a key or an offset that is out of range, offsets that fall, or a bad "
          "column; its results are not to be used"};
}

}  // namespace truevec::detail
