#pragma once

#include <cstdint>
#include <type_traits>

namespace truevec::detail::cuda {

/// Steps through a strided array in global memory, in two instructions an element. Left to itself,
/// nvcc works out the address of each conditional access afresh, in about fifteen.
template <class T>
class Cursor {
 public:
  __device__ Cursor(T* first, std::int64_t stride)
      : address_(__cvta_generic_to_global(first)), step_(stride * sizeof(T)) {
    asm("" : "+l"(address_), "+l"(step_));
  }

  __device__ T& operator[](std::uint64_t i) const {
    return *static_cast<T*>(__cvta_global_to_generic(address_ + i * step_));
  }

  __device__ void advance() { asm("add.u64 %0, %0, %1;" : "+l"(address_) : "l"(step_)); }

  /// Reads the next element if it is `wanted`, and moves on in any case.
  __device__ void take(std::remove_const_t<T>& value, bool wanted) {
    if (wanted) value = (*this)[0];
    advance();
  }

 private:
  std::uint64_t address_;
  std::uint64_t step_;
};

}  // namespace truevec::detail::cuda
