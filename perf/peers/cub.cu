#include <climits>
#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

#include "perf/harness/cuda.hpp"
#include "perf/peers/peers.hpp"

namespace truevec::perf {
namespace {

/// ArgMin and ArgMax write the index apart from the value since CUB 2.8.
#define HAS_SEPARATE_INDEX (CUB_VERSION >= 200800)

/// Sizes the scratch memory when that is null. A 32-bit count gets CUB's fastest kernels.
template <class T>
cudaError_t reduce(const Operands& a, void* scratch, std::size_t& bytes,
                   [[maybe_unused]] T* extreme) {
  using cub::DeviceReduce;
  cudaStream_t stream = as_stream(a.stream);
  const auto* x = static_cast<const T*>(a.x);
  auto* out = static_cast<T*>(a.out);
  const auto n = static_cast<int>(a.size);
#if HAS_SEPARATE_INDEX
  auto* index = static_cast<std::int64_t*>(a.out);
  if (a.op == Op::argmin) return DeviceReduce::ArgMin(scratch, bytes, x, extreme, index, n, stream);
  if (a.op == Op::argmax) return DeviceReduce::ArgMax(scratch, bytes, x, extreme, index, n, stream);
#endif
  if (a.op == Op::min) return DeviceReduce::Min(scratch, bytes, x, out, n, stream);
  if (a.op == Op::max) return DeviceReduce::Max(scratch, bytes, x, out, n, stream);
  return DeviceReduce::Sum(scratch, bytes, x, out, n, stream);
}

template <class T>
Call typed_call(const Operands& a) {
  std::size_t bytes = 0;
  const auto extreme = allocate_device<T>(1);
  check(reduce(a, nullptr, bytes, extreme.get()), "sizing CUB's scratch memory");
  return [=, scratch = allocate_device<char>(bytes)]() mutable {
    check(reduce(a, scratch.get(), bytes, extreme.get()), "calling CUB");
  };
}

}  // namespace

Call cub_call(const Operands& a) {
  const bool offered = a.op == Op::sum || a.op == Op::min || a.op == Op::max ||
                       (HAS_SEPARATE_INDEX && a.op->is_index());
  if (!offered || !a.on_device() || !is_float_or_double(a.type)) return {};
  if (a.stride != 1 || a.size > INT_MAX) return {};
  return a.type == Type::f32 ? typed_call<float>(a) : typed_call<double>(a);
}

}  // namespace truevec::perf
