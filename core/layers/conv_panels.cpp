// A convolution as a packer in front of the product. A panel has some of the places and all of the
// taps, so that each output is still one sum.

#include "core/layers/conv_panels.hpp"

#include <algorithm>

#include "core/transfer/blocks.hpp"

namespace truevec::detail {
namespace {

using Side = ConvJob::Side;
using Member = std::int64_t Offsets::*;

/// The groups, the filters, the places and the taps.
AxisList all_axes(const ConvJob& job) {
  AxisList axes;
  axes.push_back(job.groups);
  axes.push_back(job.filters);
  for (const Side* side : {&job.places, &job.taps}) {
    for (const Axis& axis : side->axis) axes.push_back(axis);
  }
  return axes;
}

/// How many of a side's elements are evenly spaced in an array, at best.
std::int64_t longest_run(const Side& side, Member array) {
  AxisList axes;
  for (const Axis& axis : side.axis) axes.push_back({axis.extent, {axis.stride.*array, 0, 0}});
  const Walk walk = make_walk(axes, Pace::inputs);
  return std::ranges::max(std::span(walk.axis, walk.rank), {}, &Axis::extent).extent;
}

/// Whether a product would have enough lines of places, without a copy that joins them.
bool has_long_lines(const ConvJob& job, Member array) {
  return longest_run(job.places, array) >= std::min<std::int64_t>(job.places.size(), 512);
}

/// Sorts axes from the fastest in x.
std::uint64_t pace(const Axis& axis) {
  return axis.extent == 1 ? UINT64_MAX : slowness(axis.stride.x);
}

std::array<int, 1 + spatial> order_in_x(const Side& side) {
  std::array<int, 1 + spatial> order{3, 2, 1, 0};
  std::ranges::stable_sort(order, {}, [&](int i) { return pace(side.axis[i]); });
  return order;
}

/// Lays a side's elements out in this order from a stride, and returns the stride that follows,
/// which keeps lines aligned.
std::int64_t lay_out(Side& side, const std::array<int, 1 + spatial>& order, Member array,
                     std::int64_t stride) {
  for (const int i : order) {
    side.axis[i].stride.*array = stride;
    stride *= side.axis[i].extent;
  }
  return divide_up(stride, 8) * 8;
}

bool touches_padding(const ConvJob& job, int axis) {
  return job.start[axis] < 0 || job.start[axis] + job.span(axis) > job.inside[axis];
}

bool touches_padding(const ConvJob& job) {
  return touches_padding(job, 0) || touches_padding(job, 1) || touches_padding(job, 2);
}

class Panels {
 public:
  explicit Panels(const Composer& composer) : composer_(composer) {}

  void run(ConvJob job) const {
    if (job.taps.size() == 0) return start(job, true);
    const Tensor weights = ordered_weights(job);
    const bool unfolds = touches_padding(job) || !has_long_lines(job, &Offsets::x) ||
                         longest_run(job.taps, &Offsets::x) < job.taps.size();
    if (!unfolds && has_long_lines(job, &Offsets::out)) return multiply(job);

    AxisList whole;
    whole.push_back(job.groups);
    for (const Axis& axis : job.places.axis) whole.push_back(axis);
    for (Axis& axis : whole) axis.stride = {};
    number_in_order(whole, &Offsets::x);
    AxisList shape = whole;
    std::int64_t room = most_bytes() / static_cast<std::int64_t>(size_of(job.type)) /
                        ((unfolds ? job.taps.size() : 0) + job.filters.extent);
    for (std::size_t i = shape.size(); i-- > 0; room /= whole[i].extent) {
      const std::int64_t pieces = divide_up(whole[i].extent, std::max<std::int64_t>(room, 1));
      shape[i].extent = divide_up(whole[i].extent, pieces);
    }
    for_each_block(whole, shape, [&](const AxisList& axes, Offsets first) {
      run_panel(part_of(job, axes, first.x), unfolds);
    });
  }

 private:
  [[nodiscard]] std::int64_t most_bytes() const {
    const std::int64_t share = composer_.backend().memory == Memory::host ? 64 : 4;
    return composer_.engine().probe.scratch_bytes / share;
  }

  /// An array along every axis, with extent 1 along those that it lacks.
  [[nodiscard]] Tensor view(const ConvJob& job, Member array) const {
    const bool is_out = array == &Offsets::out;
    Tensor tensor;
    tensor.data = const_cast<void*>(is_out ? job.out : array == &Offsets::x ? job.x : job.w);
    tensor.type = is_out ? job.out_type : job.type;
    tensor.memory = composer_.backend().memory;
    for (const Axis& axis : all_axes(job)) {
      const std::size_t i = tensor.rank();
      const bool lacks = is_out ? i >= 6 : array == &Offsets::x ? i == 1 : i >= 2 && i < 6;
      tensor.extents.push_back(lacks ? 1 : axis.extent);
      tensor.strides.push_back(axis.stride.*array);
    }
    return tensor.moved(array == &Offsets::x ? job.origin : 0);
  }

  [[nodiscard]] Tensor scratch(Type type, std::int64_t count) const {
    return composer_.make(type, small_shape({count}));
  }

  /// Makes the taps of w evenly spaced in the order that they have in x, with a copy if need be.
  [[nodiscard]] Tensor ordered_weights(ConvJob& job) const {
    const auto order = order_in_x(job.taps);
    Side even = job.taps;
    lay_out(even, order, &Offsets::y, job.taps.axis[order[0]].stride.y);
    const auto same = [](const Axis& a, const Axis& b) {
      return a.extent == 1 || a.stride == b.stride;
    };
    if (std::ranges::equal(even.axis, job.taps.axis, same)) return {};

    const Tensor given = view(job, &Offsets::y);
    job.filters.stride.y = lay_out(job.taps, order, &Offsets::y, 1);
    job.groups.stride.y = job.filters.stride.y * job.filters.extent;
    Tensor copy = scratch(job.type, job.groups.stride.y * job.groups.extent);
    job.w = copy.data;
    composer_.copy(given, view(job, &Offsets::y));
    return copy;
  }

  /// The block with these extents whose first element has this number, in C order.
  static ConvJob part_of(ConvJob job, const AxisList& axes, std::int64_t number) {
    Offsets at{};
    // The last is the group's.
    std::int64_t index = 0;
    for (std::size_t i = axes.size(); i-- > 0;) {
      Axis& axis = i == 0 ? job.groups : job.places.axis[i - 1];
      index = number % axis.extent;
      number /= axis.extent;
      at = at + axis.stride * index;
      if (i >= 2) job.start[i - 2] += index * job.places.reach[i - 2];
      axis.extent = axes[i].extent;
    }
    job.origin += at.x;
    job.w = advanced(job.w, at.y, job.type);
    job.out = advanced(job.out, at.out, job.out_type);
    if (job.bias != nullptr)
      job.bias = advanced(job.bias, index * job.filters.extent * job.bias_stride, job.out_type);
    return job;
  }

  void run_panel(ConvJob job, bool unfolds) const {
    const auto place_order = order_in_x(job.places);
    const Tensor matrices = unfolds ? unfold(job) : Tensor();
    Side lines = job.places;
    for (Axis& axis : lines.axis) axis.stride.y = 0;
    const Walk together = make_walk(lines.axis, Pace::inputs);
    if (together.axis[0].extent >= std::min<std::int64_t>(together.size, 512)) return multiply(job);

    const Tensor out = view(job, &Offsets::out);
    job.filters.stride.out = lay_out(job.places, place_order, &Offsets::out, 1);
    job.groups.stride.out = job.filters.stride.out * job.filters.extent;
    const Tensor results = scratch(job.out_type, job.groups.stride.out * job.groups.extent);
    job.out = results.data;
    multiply(job);
    composer_.copy(view(job, &Offsets::out), out);
  }

  /// The job then reads the matrices, which are returned.
  [[nodiscard]] Tensor unfold(ConvJob& job) const {
    UnfoldJob packing{job};
    Side* sides[] = {&packing.places, &packing.taps};
    const auto lead = [](const Side* side) {
      const Axis& fastest = side->axis[order_in_x(*side)[0]];
      return std::pair(fastest.extent < 8 ? UINT64_MAX : pace(fastest), -fastest.extent);
    };
    if (lead(sides[1]) < lead(sides[0])) std::swap(sides[0], sides[1]);
    std::int64_t stride = 1;
    for (Side* side : sides) stride = lay_out(*side, order_in_x(*side), &Offsets::out, stride);
    packing.groups.stride.out = stride;
    Tensor matrices = scratch(job.type, stride * job.groups.extent);
    packing.out = matrices.data;

    const ConvJob given = job;
    job.x = matrices.data;
    job.origin = 0;
    job.groups.stride.x = stride;
    for (int i = 0; i <= spatial; ++i) {
      job.places.axis[i].stride.x = packing.places.axis[i].stride.out;
      job.taps.axis[i].stride.x = packing.taps.axis[i].stride.out;
    }
    if (!composer_.backend().fuse(&packing)) copy_windows(given, view(job, &Offsets::x));
    return matrices;
  }

  /// One copy does it, unless there is padding. Then each tap, or each place if those are fewer,
  /// has a box of its own that lies inside x.
  void copy_windows(const ConvJob& job, const Tensor& to, int axis = 0) const {
    if (axis == 0 && touches_padding(job)) composer_.clear(to);
    if (axis == spatial) return composer_.copy(view(job, &Offsets::x), to);
    if (!touches_padding(job, axis)) return copy_windows(job, to, axis + 1);

    const bool by_tap = job.taps.axis[1 + axis].extent <= job.places.axis[1 + axis].extent;
    const auto few = by_tap ? &ConvJob::taps : &ConvJob::places;
    const auto many = by_tap ? &ConvJob::places : &ConvJob::taps;
    const std::int64_t reach = (job.*many).reach[axis];
    for (std::int64_t i = 0; i < (job.*few).axis[1 + axis].extent; ++i) {
      const std::int64_t start = job.start[axis] + i * (job.*few).reach[axis];
      const std::int64_t first = divide_up(std::max<std::int64_t>(-start, 0), reach);
      const std::int64_t end =
          std::min(divide_up(std::max<std::int64_t>(job.inside[axis] - start, 0), reach),
                   (job.*many).axis[1 + axis].extent);
      if (first >= end) continue;
      ConvJob box = job;
      Axis& one = (box.*few).axis[1 + axis];
      Axis& run = (box.*many).axis[1 + axis];
      box.origin += i * one.stride.x + first * run.stride.x;
      one.extent = 1;
      run.extent = end - first;
      copy_windows(box,
                   to.slice((by_tap ? 7 : 3) + axis, i, 1)
                       .slice((by_tap ? 3 : 7) + axis, first, end - first),
                   axis + 1);
    }
  }

  /// Gives the outputs their bias, or with `always` zeros for none.
  void start(const ConvJob& job, bool always) const {
    const Tensor out = view(job, &Offsets::out);
    if (job.bias == nullptr) return always ? composer_.clear(out) : void();
    Tensor bias = out;
    bias.data = const_cast<void*>(job.bias);
    for (std::int64_t& stride : bias.strides) stride = 0;
    bias.strides[0] = job.filters.extent * job.bias_stride;
    bias.strides[1] = job.bias_stride;
    composer_.copy(bias, out);
  }

  void multiply(const ConvJob& job) const {
    constexpr std::int64_t taps[] = {6, 7, 8, 9};
    start(job, false);
    composer_.reduce_to(view(job, &Offsets::out), Op::dot, taps, view(job, &Offsets::x),
                        view(job, &Offsets::y), job.bias != nullptr);
  }

  const Composer& composer_;
};

}  // namespace

void convolve(const Composer& composer, const ConvJob& job) {
  if (!composer.backend().fuse(&job)) Panels(composer).run(job);
}

}  // namespace truevec::detail
