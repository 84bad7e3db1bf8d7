#include <climits>
#include <cub/device/device_reduce.cuh>
#include <cub/version.cuh>

#include "perf/cuda/peers.hpp"

namespace truevec::perf {
namespace {

/// ArgMin and ArgMax write the index apart from the value since CUB 2.8.
#define HAS_SEPARATE_INDEX (CUB_VERSION >= 200800)

/// Sizes the scratch memory when that is null. A 32-bit count gets CUB's fastest kernels.
template <class T>
cudaError_t reduce(const Operands& a, void* scratch, std::size_t& bytes,
                   [[maybe_unused]] T* extreme, cudaStream_t stream) {
  using cub::DeviceReduce;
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
Call typed_call(const Operands& a, cudaStream_t stream) {
  std::size_t bytes = 0;
  const auto extreme = allocate_device<T>(1);
  check(reduce(a, nullptr, bytes, extreme.get(), stream), "sizing CUB's scratch memory");
  return [=, scratch = allocate_device<char>(bytes)]() mutable {
    check(reduce(a, scratch.get(), bytes, extreme.get(), stream), "calling CUB");
  };
}

}  // namespace

Call cub_call(const Operands& a, cudaStream_t stream) {
  const bool offered =
      a.op == Op::sum || (a.op >= Op::min && a.op <= (HAS_SEPARATE_INDEX ? Op::argmax : Op::max));
  if (!offered || !is_float_or_double(a.type) || a.stride != 1 || a.size > INT_MAX) return {};
  return a.type == Type::f32 ? typed_call<float>(a, stream) : typed_call<double>(a, stream);
}

int cub_version() { return CUB_VERSION; }

}  // namespace truevec::perf
