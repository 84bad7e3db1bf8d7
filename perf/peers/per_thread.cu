#include "perf/harness/cuda.hpp"
#include "perf/harness/formula.hpp"
#include "perf/peers/peers.hpp"

namespace truevec::perf {
namespace {

__global__ void empty_kernel() {}

template <Op op, class T>
__global__ void per_thread_kernel(const T* __restrict__ x, const T* __restrict__ y,
                                  T* __restrict__ out, std::size_t size, std::ptrdiff_t stride) {
  if (thread_index() >= size) return;
  const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(thread_index()) * stride;
  formula(op, false, x[at], y[at], out[at]);
}

template <class T>
Call typed_call(const Operands& a) {
  const auto kernel =
      a.op == Op::add ? per_thread_kernel<Op::add, T> : per_thread_kernel<Op::axpby, T>;
  return [=] {
    kernel<<<blocks_for(a.size), block_threads, 0, as_stream(a.stream)>>>(
        static_cast<const T*>(a.x), static_cast<const T*>(a.y), static_cast<T*>(a.out), a.size,
        a.stride);
    check_launch();
  };
}

}  // namespace

Call per_thread_call(const Operands& a) {
  if (!a.on_device() || (a.op != Op::add && a.op != Op::axpby)) return {};
  return visit_type(a.type, [&](auto element) { return typed_call<decltype(element)>(a); });
}

void launch_nothing(void* stream) { empty_kernel<<<1, 1, 0, as_stream(stream)>>>(); }

}  // namespace truevec::perf
