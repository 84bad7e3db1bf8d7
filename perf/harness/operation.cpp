#include "perf/harness/operation.hpp"

#include "perf/harness/formula.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec::perf {
namespace {

/// Whether `formula`, or for a reduction reference.cpp, gives the right result.
bool can_check(const detail::Operation& op) {
  using enum detail::Fold;
  if (float result = 0; !op.is_reduction()) return formula(op.op, false, 0.0F, 0.0F, result);
  if (op.finish != detail::Finish::value && !takes_root(op.op)) return false;
  return op.fold == values || op.fold == products || op.fold == squares ||
         op.fold == squared_differences || op.fold == least || op.fold == greatest || op.is_index();
}

}  // namespace

std::vector<TimedOp> offered_ops() {
  std::vector<TimedOp> ops;
  for (const detail::Operation& op : detail::operations) {
    if (can_check(op)) ops.emplace_back(op.op);
    if (op.op == axpy.row) ops.push_back(axpy);
  }
  return ops;
}

Call library_call(Context& context, const Operands& a) {
  const Memory memory = a.on_device() ? Memory::device : Memory::host;
  const auto view = [&](const void* data) {
    return detail::RawView{const_cast<void*>(data), static_cast<std::int64_t>(a.size), a.stride,
                           memory};
  };
  const auto scalar = [&](int value) {
    return visit_type(a.type, [&]<class T>(T) { return detail::Scalar(static_cast<T>(value)); });
  };
  return [&context, op = a.op, type = a.type, x = view(a.x), y = view(a.op.in_place ? a.out : a.y),
          out = view(a.out), first = scalar(alpha), second = scalar(a.op.in_place ? 1 : beta)] {
    if (!op->is_reduction())
      return run(context,
                 detail::MapCall{op.row, type, x.array(), y.array(), out.array(), first, second});
    run(context, detail::ReduceCall{op.row,
                                    type,
                                    op->result_type(type),
                                    x.array(),
                                    y.array(),
                                    {out.data, {}, {}, out.memory}});
  };
}

}  // namespace truevec::perf
