#include "core/layers/rows.hpp"

#include "core/ops/visit.hpp"
#include "core/transfer/blocks.hpp"

namespace truevec::detail {
namespace {

AnyVector vector_along(const Tensor& tensor, std::size_t axis) {
  return {tensor.data, tensor.type, tensor.stride(axis), tensor.constant};
}

/// A block of rows, for which each step of a recipe is a pass over an array.
class ComposedRows {
 public:
  ComposedRows(const Composer& composer, const RowJob& job, const AxisList& axes, Offsets origin,
               std::int64_t first_row)
      : composer_(composer), job_(job), axes_(axes), origin_(origin), first_row_(first_row) {}

  [[nodiscard]] Tensor x() const { return lines(job_.x, &Offsets::x); }
  [[nodiscard]] Tensor y() const { return lines(job_.y, &Offsets::y); }
  [[nodiscard]] Tensor weight() const { return line(job_.weight, job_.length); }
  [[nodiscard]] Tensor bias() const { return line(job_.bias, job_.length); }
  [[nodiscard]] Tensor saved(int which) const { return numbered(job_.saved[which], 1); }
  [[nodiscard]] Tensor count() const { return static_cast<double>(job_.length); }
  [[nodiscard]] Tensor parameter() const { return job_.parameter; }
  [[nodiscard]] bool centred() const { return job_.centred; }
  static Tensor number(double value) { return value; }

  template <class Step>
  [[nodiscard]] Tensor map(Step /*step*/, const auto&... inputs) const {
    return composer_.map<Step>(inputs...);
  }
  [[nodiscard]] Tensor greatest(const Tensor& terms) const {
    return composer_.reduce(terms.type, Op::max, {-1}, terms);
  }
  template <class Result>
  [[nodiscard]] Tensor sum(Result /*type*/, const Tensor& terms) const {
    return composer_.reduce(type_of<Result>, Op::sum, {-1}, terms);
  }
  [[nodiscard]] Tensor short_sum(const Tensor& terms) const {
    return map(steps::Shortened{}, sum(double{}, terms));
  }
  static Tensor keep(const Tensor& values) { return values; }

  template <class Step>
  void write(Step /*step*/, const auto&... inputs) const {
    put<Step>(lines(job_.out, &Offsets::out), inputs...);
  }
  template <class Step>
  void write_terms(Step /*step*/, const auto&... inputs) const {
    put<Step>(numbered({job_.terms, Type::f32, 1, 0}, job_.length), inputs...);
  }
  void save(const Tensor& first, const Tensor& second) const {
    put<steps::Same>(saved(0), first);
    put<steps::Same>(saved(1), second);
  }

 private:
  template <class Step>
  void put(const Tensor& out, const auto&... inputs) const {
    if (!out.is_constant()) composer_.map_to<Step>(out, inputs...);
  }

  [[nodiscard]] Tensor line(const AnyVector& vector, std::int64_t length) const {
    if (vector.data == nullptr) return vector.constant;
    return Tensor({{vector.data, {&length, 1}, {&vector.stride, 1}, composer_.backend().memory},
                   vector.type});
  }

  [[nodiscard]] Tensor lines(const AnyVector& vector, std::int64_t Offsets::*array) const {
    if (vector.data == nullptr) return vector.constant;
    Tensor tensor = line(vector, job_.length).moved(origin_.*array).with_rank(axes_.size() + 1);
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      tensor.extents[i] = axes_[i].extent;
      tensor.strides[i] = axes_[i].stride.*array;
    }
    return tensor;
  }

  /// Of an array in which each row has `length` elements, and they follow each other.
  [[nodiscard]] Tensor numbered(const AnyVector& vector, std::int64_t length) const {
    if (vector.data == nullptr) return vector.constant;
    std::int64_t stride = vector.stride * length;
    Tensor tensor = line(vector, length).moved(first_row_ * stride).with_rank(axes_.size() + 1);
    for (std::size_t i = axes_.size(); i-- > 0; stride *= axes_[i].extent) {
      tensor.extents[i] = axes_[i].extent;
      tensor.strides[i] = stride;
    }
    return tensor;
  }

  const Composer& composer_;
  const RowJob& job_;
  const AxisList& axes_;
  Offsets origin_;
  std::int64_t first_row_;
};

void compose(const Composer& composer, const RowJob& job) {
  const AxisList whole = axes_of(job.rows);
  // An axis is cut only where the slower ones are down to 1, so a block's rows are consecutive.
  AxisList shape = whole;
  std::int64_t room = composer.block_elements() / job.length;
  for (std::size_t i = shape.size(); i-- > 0; room /= whole[i].extent)
    shape[i].extent = std::clamp<std::int64_t>(room, 1, whole[i].extent);

  std::int64_t first_row = 0;
  for_each_block(whole, shape, [&](const AxisList& axes, Offsets origin) {
    const ComposedRows rows(composer, job, axes, origin, first_row);
    visit_enum<Recipe::count>(job.recipe, [&](auto recipe) { follow<recipe()>(rows); });
    first_row += make_walk(axes, Pace::given).size;
  });
}

}  // namespace

void run_rows(const Composer& composer, Recipe recipe, const RowArrays& arrays,
              RowOptions options) {
  if (arrays.x.size() == 0) return;
  if (arrays.x.extents[options.axis] > 1 << 30)
    refuse("x has shape " + shape_text(arrays.x.extents) + ", but a row has 2^30 elements at most");
  AxisList axes;
  for (std::size_t axis = 0; axis < arrays.x.rank(); ++axis) {
    if (axis == options.axis) continue;
    axes.push_back({arrays.x.extents[axis],
                    {arrays.x.stride(axis), arrays.y.stride(axis), arrays.out.stride(axis)}});
  }
  const RowJob job{recipe,
                   options.centred,
                   options.parameter,
                   make_walk(axes, recipe < Recipe::norm ? Pace::inputs : Pace::given),
                   arrays.x.extents[options.axis],
                   vector_along(arrays.x, options.axis),
                   vector_along(arrays.y, options.axis),
                   vector_along(arrays.out, options.axis),
                   vector_along(arrays.weight, 0),
                   vector_along(arrays.bias, 0),
                   {vector_along(arrays.saved[0], 0), vector_along(arrays.saved[1], 0)},
                   static_cast<float*>(arrays.terms.data)};
  if (!composer.backend().fuse(&job)) compose(composer, job);
}

}  // namespace truevec::detail
