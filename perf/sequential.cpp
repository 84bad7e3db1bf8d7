#include "perf/sequential.hpp"

#include <cmath>

namespace truevec::perf {
namespace {

template <class T>
T reduce(Op op, const T* x, const T* y, std::size_t n) {
  T total = 0;
  if (op == Op::sum) {
    for (std::size_t i = 0; i < n; ++i) total += x[i];
  } else if (op == Op::dot) {
    for (std::size_t i = 0; i < n; ++i) total += x[i] * y[i];
  } else {
    for (std::size_t i = 0; i < n; ++i) total += (x[i] - y[i]) * (x[i] - y[i]);
  }
  return op == Op::distance ? std::sqrt(total) : total;
}

template <class T>
Call typed_call(const Operands& a) {
  return [a] {
    *static_cast<T*>(a.out) =
        reduce(a.op, static_cast<const T*>(a.x), static_cast<const T*>(a.y), a.size);
  };
}

}  // namespace

Call sequential_call(const Operands& operands) {
  return operands.type == Type::f32 ? typed_call<float>(operands) : typed_call<double>(operands);
}

}  // namespace truevec::perf
