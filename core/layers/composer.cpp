#include "core/layers/composer.hpp"

#include <algorithm>

#include "core/host/interruption.hpp"

namespace truevec::detail {

Composer::Composer(Context& context, const char* layer)
    : context_(context), engine_(Engine::of(context)) {
  if (!backend().exact) refuse(layer + (" needs an exact backend, not " + backend().name));
}

std::int64_t Composer::block_elements() const {
  const std::int64_t wanted = backend().memory == Memory::host ? 1 << 18 : 1 << 23;
  // An element has its place in about ten arrays of doubles.
  return std::clamp<std::int64_t>(engine_.probe.scratch_bytes / 100, 1, wanted);
}

Tensor Composer::make(Type type, const SmallShape& extents) const {
  const auto count = static_cast<std::size_t>(count_of(extents));
  if (count > PTRDIFF_MAX / size_of(type))
    throw Error(ErrorCode::out_of_memory, "no memory can hold the shape " + shape_text(extents));
  Tensor tensor;
  tensor.owner = backend().scratch(std::max<std::size_t>(count, 1) * size_of(type));
  tensor.data = tensor.owner.get();
  tensor.type = type;
  tensor.memory = backend().memory;
  tensor.extents = tensor.strides = extents;
  std::int64_t stride = 1;
  for (std::size_t axis = extents.size(); axis-- > 0; stride *= extents[axis])
    tensor.strides[axis] = stride;
  return tensor;
}

SmallShape Composer::common_extents(Pointers inputs) {
  SmallShape extents;
  for (const Tensor* input : inputs) extents = common_shape({nullptr, extents}, input->raw());
  return extents;
}

void Composer::run_step(int step, const Tensor& out, Pointers inputs) const {
  StepJob job;
  job.step = step;
  job.inputs = static_cast<int>(inputs.size());
  job.rank = 0;
  job.size = out.size();
  if (job.size == 0) return;
  const auto for_each_array = [&](const auto& visit) {
    visit(job.out, out);
    for (int i = 0; i < job.inputs; ++i) visit(job.in[i], *inputs[i]);
  };
  for_each_array([](StepJob::Array& array, const Tensor& tensor) {
    array = {tensor.data, tensor.type, tensor.constant, {}};
  });
  SmallVector<std::size_t> order;
  for (std::size_t from_end = 1; from_end <= out.rank(); ++from_end) {
    if (out.extents[out.rank() - from_end] > 1) order.push_back(from_end);
  }
  order.sort_by([&](std::size_t from_end) { return slowness(out.stride(out.rank() - from_end)); });
  for (const std::size_t from_end : order) {
    const std::int64_t extent = out.extents[out.rank() - from_end];
    const auto stride_of = [&](const Tensor& tensor) {
      return from_end <= tensor.rank() ? tensor.stride(tensor.rank() - from_end) : 0;
    };
    const int last = job.rank - 1;
    bool merges = last >= 0;
    for_each_array([&](const StepJob::Array& array, const Tensor& tensor) {
      merges = merges && array.stride[last] * job.extent[last] == stride_of(tensor);
    });
    if (merges) {
      job.extent[last] *= extent;
      continue;
    }
    if (job.rank == StepJob::most_axes)
      refuse("the shape " + shape_text(out.extents) + " has too many axes that do not merge");
    for_each_array([&](StepJob::Array& array, const Tensor& tensor) {
      array.stride[job.rank] = stride_of(tensor);
    });
    job.extent[job.rank++] = extent;
  }
  if (job.rank == 0) job.extent[job.rank++] = 1;
  backend().step(job);
  if (Interruption::is_due()) Interruption::check();
}

void Composer::copy(const Tensor& from, const Tensor& to) const {
  run(context_, MapCall{Op::copy, to.type, from.raw(), {}, to.raw()});
}

void Composer::clear(const Tensor& out) const {
  run(context_, MapCall{Op::fill, out.type, {}, {}, out.raw()});
}

void Composer::reduce_to(const Tensor& out, Op op, std::span<const std::int64_t> axes,
                         const Tensor& x, const Tensor& y, bool onto) const {
  run(context_,
      ReduceCall{op, x.type, out.type, x.raw(), y.raw(), out.raw(), {By::axes, axes}, {}, onto});
}

Tensor Composer::reduce(Type type, Op op, std::initializer_list<std::int64_t> axes, const Tensor& x,
                        const Tensor& y) const {
  SmallShape extents = common_extents(pointers(x, y));
  for (const std::int64_t axis : axes) extents[axis_number(axis, extents)] = 1;
  Tensor out = make(type, extents);
  reduce_to(out, op, axes, x, y);
  return out;
}

std::vector<double> Composer::read(const Tensor& x) const {
  const Tensor there = map<steps::Same>(x);
  std::vector<double> numbers(there.size());
  copy(there, Tensor({{numbers.data(), there.extents, there.strides}, Type::f64}));
  return numbers;
}

}  // namespace truevec::detail
