#include "perf/operation.hpp"

#include <stdexcept>

#include "truevec/elementwise.hpp"
#include "truevec/reductions.hpp"

namespace truevec::perf {
namespace {

template <class T>
void call_library(Context& context, const Operands& a) {
  const Memory memory = a.on_device ? Memory::device : Memory::host;
  const View<const T> x(static_cast<const T*>(a.x), a.size, a.stride, memory);
  const View<const T> y(static_cast<const T*>(a.y), a.size, a.stride, memory);
  const View<T> out(static_cast<T*>(a.out), a.size, a.stride, memory);
  const View<T> element(static_cast<T*>(a.out), 1, 1, memory);
  const View<Sum<T>> total(static_cast<Sum<T>*>(a.out), 1, 1, memory);
  const View<std::int64_t> index(static_cast<std::int64_t*>(a.out), 1, 1, memory);
  // clang-format off
  switch (a.op) {
    case Op::add: return add(context, x, y, out);
    case Op::subtract: return subtract(context, x, y, out);
    case Op::multiply: return multiply(context, x, y, out);
    case Op::squared_difference: return squared_difference(context, x, y, out);
    case Op::scale: return scale(context, alpha, x, out);
    case Op::axpby: return axpby(context, alpha, x, beta, y, out);
    case Op::axpy: return axpby(context, alpha, x, 1, out, out);
    case Op::fill: return fill(context, alpha, out);
    case Op::copy: return copy(context, x, out);
    case Op::sum: return sum(context, x, total);
    case Op::dot: return dot(context, x, y, total);
    case Op::squared_distance: return squared_distance(context, x, y, total);
    case Op::min: return min(context, x, element);
    case Op::max: return max(context, x, element);
    case Op::argmin: return argmin(context, x, index);
    case Op::argmax: return argmax(context, x, index);
    case Op::norm: case Op::distance: break;
  }
  // clang-format on
  if constexpr (Real<T>) {
    return a.op == Op::norm ? norm(context, x, total) : distance(context, x, y, total);
  }
  throw std::invalid_argument(name(a.op) + " takes reals only");
}

}  // namespace

std::size_t size_of(Type type) {
  return with_type(type, [](auto element) { return sizeof element; });
}

int input_count(Op op) {
  if (op == Op::fill) return 0;
  const bool unary =
      op == Op::scale || op == Op::copy || op == Op::sum || op == Op::norm || op >= Op::min;
  return unary ? 1 : 2;
}

Type result_type(Op op, Type type) {
  if (op == Op::argmin || op == Op::argmax) return Type::i64;
  if (!is_summation(op) || type == Type::f64) return type;
  return is_integer(type) ? Type::i64 : Type::f32;
}

Call library_call(Context& context, const Operands& operands) {
  return with_type(operands.type, [&]<class T>(T) -> Call {
    return [&context, operands] { call_library<T>(context, operands); };
  });
}

}  // namespace truevec::perf
