#include <Kokkos_Core.hpp>

#include "perf/peers/peers.hpp"

namespace truevec::perf {
namespace {

using Space = Kokkos::DefaultExecutionSpace;
using Range = Kokkos::RangePolicy<Space>;

template <class T>
struct Add {
  const T* x;
  const T* y;
  T* out;

  KOKKOS_INLINE_FUNCTION void operator()(Range::index_type i) const { out[i] = x[i] + y[i]; }
};

template <class T>
struct Total {
  const T* x;

  KOKKOS_INLINE_FUNCTION void operator()(Range::index_type i, T& sum) const { sum += x[i]; }
};

template <class T>
Call plain_call(const Space& space, const Operands& operands) {
  const Range range(space, 0, operands.size);
  const auto* x = static_cast<const T*>(operands.x);
  auto* out = static_cast<T*>(operands.out);
  if (operands.op == Op::add) {
    const Add<T> add{x, static_cast<const T*>(operands.y), out};
    return [=] { Kokkos::parallel_for("add", range, add); };
  }
  const Kokkos::View<T, Space::memory_space, Kokkos::MemoryUnmanaged> result(out);
  return [=] { Kokkos::parallel_reduce("sum", range, Total<T>{x}, result); };
}

}  // namespace

Call kokkos_call(const Operands& operands) {
  if (operands.op != Op::add && operands.op != Op::sum) return {};
  if (operands.stride != 1 || !is_float_or_double(operands.type)) return {};
#ifdef KOKKOS_ENABLE_CUDA
  const Space space(static_cast<cudaStream_t>(operands.stream));
#else
  const Space space;
#endif
  return operands.type == Type::f32 ? plain_call<float>(space, operands)
                                    : plain_call<double>(space, operands);
}

}  // namespace truevec::perf
