// The calls of convolution: their checks, and the roles that their axes have in a ConvJob.

#include <numeric>

#include "core/layers/conv_panels.hpp"
#include "core/layers/operands.hpp"
#include "core/layers/shapes.hpp"

namespace truevec::detail {
namespace {

using Wanted = ConvCall::Wanted;

/// Along one spatial axis.
struct Sliding {
  std::int64_t stride = 1;
  std::int64_t padding = 0;
  std::int64_t dilation = 1;
};

struct Geometry {
  explicit Geometry(const ConvCall& call) {
    const std::span<const std::int64_t> x = call.x.array.extents;
    const std::span<const std::int64_t> w = call.w.array.extents;
    const ConvOptions& options = call.options;
    const auto fail = [&](const std::string& reason) {
      refuse("x has shape " + shape_text(x) + " and w has shape " + shape_text(w) + reason);
    };
    count_of(x);
    count_of(w);
    if (w.size() < 3 || w.size() > 2 + spatial) fail(", but w needs 1 to 3 spatial axes");
    if (x.size() != w.size() && x.size() + 1 != w.size()) fail(", which differ in spatial axes");
    axes = w.size() - 2;
    const std::int64_t channels = x[x.size() - axes - 1];
    const std::string groups = " with " + std::to_string(options.groups) + " group(s), ";
    if (options.groups < 1 || w[0] % options.groups != 0)
      fail(", but" + groups + "the filters do not divide evenly");
    if (channels % options.groups != 0 || channels / options.groups != w[1])
      fail(", but" + groups + "the channels of x must be that many times those of w");

    if (x.size() == w.size()) y.push_back(x[0]);
    y.push_back(w[0]);
    for (std::size_t i = 0; i < axes; ++i) {
      const std::int64_t taps = w[2 + i];
      const std::int64_t extent = x[x.size() - axes + i];
      Sliding& along = sliding[spatial - axes + i];
      along = {option("stride", options.stride, i, 1), option("padding", options.padding, i, 0),
               option("dilation", options.dilation, i, 1)};
      if (taps < 1 || taps > most) fail(", but a filter has from 1 to 2^30 taps along each axis");
      const std::int64_t span = (taps - 1) * along.dilation;
      if (options.same_size && (along.stride != 1 || along.padding != 0))
        refuse("padding to the same size needs a stride of 1, and no other padding");
      const std::int64_t zeros = options.same_size ? span : 2 * along.padding;
      along.padding = zeros / 2;
      if (extent + zeros <= span) {
        fail(", so with padding " + shape_text(options.padding.numbers()) + " and dilation " +
             shape_text(options.dilation.numbers()) + " the filter is larger than the input");
      }
      y.push_back((extent + zeros - span - 1) / along.stride + 1);
    }
    count_of(y);
  }

  /// As (image, group, channel, three spatial axes), or for w (group, filter, channel, ...).
  [[nodiscard]] Tensor arranged(const Tensor& array, std::int64_t groups, bool is_filter) const {
    return array.with_rank(2 + axes).with_rank(2 + spatial, 2).split(is_filter ? 0 : 1, groups);
  }

  std::size_t axes = 0;
  Sliding sliding[spatial];
  SmallShape y;

 private:
  static constexpr std::int64_t most = 1 << 30;

  std::int64_t option(const char* name, const PerAxis& given, std::size_t axis,
                      std::int64_t least) const {
    const std::span<const std::int64_t> numbers = given.numbers();
    const std::string said = name + (" is " + shape_text(numbers));
    if (numbers.size() != 1 && numbers.size() != axes)
      refuse(said + ", but w has " + std::to_string(axes) + " spatial axes");
    const std::int64_t number = numbers[numbers.size() == 1 ? 0 : axis];
    if (number < least || number > most)
      refuse(said + ", but must be from " + std::to_string(least) + " to 2^30");
    return number;
  }
};

/// The arrays are (n, g, c, q), (g, o, c, t) and (n, g, o, p). Each `stride` is the step, and each
/// `dilation` the spacing.
void sum_windows(const Composer& composer, const Tensor& x, const Tensor& w, const Tensor& out,
                 const Tensor& bias, const Sliding (&sliding)[spatial]) {
  if (out.size() == 0) return;
  ConvJob job{};
  job.type = x.type;
  job.out_type = out.type;
  job.x = x.data;
  job.w = w.data;
  job.out = out.data;
  job.bias = bias.data;
  job.bias_stride = bias.stride(0);
  job.groups = {out.extents[1], {x.stride(1), w.stride(0), out.stride(1)}};
  job.filters = {out.extents[2], {0, w.stride(1), out.stride(2)}};
  job.places.axis[0] = {out.extents[0], {x.stride(0), 0, out.stride(0)}};
  job.taps.axis[0] = {w.extents[2], {x.stride(2), w.stride(2), 0}};
  for (int i = 0; i < spatial; ++i) {
    const auto [step, padding, spacing] = sliding[i];
    const std::int64_t along = x.stride(3 + i);
    job.places.axis[1 + i] = {out.extents[3 + i], {along * step, 0, out.stride(3 + i)}};
    job.taps.axis[1 + i] = {w.extents[3 + i], {along * spacing, w.stride(3 + i), 0}};
    job.places.reach[i] = step;
    job.taps.reach[i] = spacing;
    job.start[i] = -padding;
    job.inside[i] = x.extents[3 + i];
    job.origin -= padding * along;
  }
  convolve(composer, job);
}

/// The places of x that are a stride apart are reached by the same taps. For each such phase, the
/// gradient is a convolution of y with those taps in reverse.
void sum_phases(const Composer& composer, const Tensor& y, const Tensor& w, const Tensor& x,
                const Tensor& bias, const Sliding (&given)[spatial], int axis = 0) {
  if (axis == spatial) return sum_windows(composer, y, w, x, bias, given);
  const auto [stride, padding, dilation] = given[axis];
  const std::size_t at = 3 + axis;
  const std::int64_t period = stride / std::gcd(stride, dilation);
  for (std::int64_t phase = 0; phase < std::min(stride, x.extents[at]); ++phase) {
    std::int64_t last = w.extents[at] - 1;
    while (last >= 0 && (phase + padding - last * dilation) % stride != 0) --last;
    Sliding sliding[] = {given[0], given[1], given[2]};
    sliding[axis] = {1, (last * dilation - phase - padding) / stride, period * dilation / stride};
    sum_phases(composer, y, w.slice(at, last, last < 0 ? 0 : last / period + 1, -period),
               x.slice(at, phase, divide_up(x.extents[at] - phase, stride), stride), bias, sliding,
               axis + 1);
  }
}

}  // namespace

SmallShape conv_shape(const ConvCall& call) { return Geometry(call).y; }

void run(Context& context, const ConvCall& call) {
  const Composer composer(context, "conv");
  const Geometry geometry(call);
  LayerOperands operands(composer);
  const auto take = [&](Wanted role, const char* name, const TypedArray& array) -> const Tensor& {
    constexpr auto reals = LayerOperands::Kind::reals;
    return role == call.wanted ? operands.output(name, array, reals)
                               : operands.input(name, array, reals);
  };
  const Tensor& x = take(Wanted::x, "x", call.x);
  const Tensor& w = take(Wanted::w, "w", call.w);
  const Tensor& y = take(Wanted::y, call.wanted == Wanted::y ? "out" : "the gradient", call.y);
  const Tensor& bias = operands.input("bias", call.bias, LayerOperands::Kind::reals);
  const Tensor& out = call.wanted == Wanted::y ? y : call.wanted == Wanted::x ? x : w;
  const Type first = (&out == &x ? y : x).type;
  const Type second = (&out == &w ? y : w).type;
  const auto type_name = [](Type type) { return std::string(name(type)); };
  if (first != second)
    refuse("conv takes inputs of one type, not " + type_name(first) + " and " + type_name(second));
  if (call.bias && (bias.type != out.type || &out == &w))
    refuse("bias is " + type_name(bias.type) + ", but must have the type of the images written");

  // A transposed convolution may ask for more places than y reaches.
  SmallShape expected = geometry.y;
  for (std::size_t i = expected.size() - geometry.axes; i < y.rank() && i < expected.size(); ++i) {
    if (call.wanted != Wanted::y) expected[i] = std::min(expected[i], y.extents[i]);
  }
  operands.expect(y, expected);
  if (call.bias) operands.expect(bias, small_shape({out.extents[out.rank() - geometry.axes - 1]}));
  operands.bring();

  const std::int64_t groups = call.options.groups;
  const Tensor images = geometry.arranged(x, groups, false);
  const Tensor filters = geometry.arranged(w, groups, true);
  const Tensor results = geometry.arranged(y, groups, false);
  if (call.wanted == Wanted::y) {
    sum_windows(composer, images, filters, results, bias, geometry.sliding);
  } else if (call.wanted == Wanted::x) {
    sum_phases(composer, results, filters.with_axes({0, 2, 1, 3, 4, 5}), images, bias,
               geometry.sliding);
  } else {
    // The images are now the terms, and the output's places the taps.
    Sliding sliding[] = {geometry.sliding[0], geometry.sliding[1], geometry.sliding[2]};
    for (Sliding& along : sliding) std::swap(along.stride, along.dilation);
    sum_windows(composer, images.with_axes({2, 1, 0, 3, 4, 5}),
                results.with_axes({1, 2, 0, 3, 4, 5}), filters.with_axes({2, 0, 1, 3, 4, 5}), bias,
                sliding);
  }
  operands.finish();
}

}  // namespace truevec::detail
