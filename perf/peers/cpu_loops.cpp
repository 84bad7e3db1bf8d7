#include <cmath>

#include "perf/peers/native_loop.hpp"
#include "perf/peers/peers.hpp"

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
Call sequential(const Operands& a) {
  return [a] {
    *static_cast<T*>(a.out) =
        reduce(a.op.row, static_cast<const T*>(a.x), static_cast<const T*>(a.y), a.size);
  };
}

template <class T>
Call native(const Operands& a) {
  const auto* x = static_cast<const T*>(a.x);
  const auto* y = static_cast<const T*>(a.y);
  auto* out = static_cast<T*>(a.out);
  const std::size_t n = a.size;
  if (a.op == Op::add) return [=] { NativeLoop<T>::add(x, y, out, n); };
  if (a.op == Op::sum) return [=] { *out = NativeLoop<T>::sum(x, n); };
  if (a.op == Op::dot) return [=] { *out = NativeLoop<T>::dot(x, y, n); };
  return {};
}

}  // namespace

Call sequential_call(const Operands& operands) {
  return operands.type == Type::f32 ? sequential<float>(operands) : sequential<double>(operands);
}

Call native_call(const Operands& a) {
  if (a.on_device() || a.stride != 1 || !is_float_or_double(a.type)) return {};
  return a.type == Type::f32 ? native<float>(a) : native<double>(a);
}

}  // namespace truevec::perf
