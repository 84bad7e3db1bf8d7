#pragma once

// Whether kernels can work on an array of host memory where it is.

#include <cstddef>
#include <iterator>

#include "backends/cuda/runtime/driver.hpp"

namespace truevec::detail::cuda {

/// What the driver knows of an address. All is zero for pageable memory.
struct PointerFacts {
  CUmemorytype type{};
  unsigned managed = 0;
  CUdeviceptr mapped = 0;
  /// The one allocation or registration that holds it, which the runtime does not tell.
  CUdeviceptr range_start = 0;
  std::size_t range_size = 0;
};

inline PointerFacts look_up(const void* address) {
  CUpointer_attribute wanted[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                  CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                  CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  PointerFacts facts;
  void* places[] = {&facts.type, &facts.managed, &facts.mapped, &facts.range_start,
                    &facts.range_size};
  const CUresult status = driver().pointer_attributes(std::size(wanted), wanted, places,
                                                      reinterpret_cast<CUdeviceptr>(address));
  return status == CUDA_SUCCESS ? facts : PointerFacts{};
}

/// Asked apart, because cuPointerGetAttributes does not list this attribute as one that it takes.
inline bool is_read_only(CUdeviceptr address) {
  auto flags = CU_POINTER_ATTRIBUTE_ACCESS_FLAG_NONE;
  return driver().pointer_attribute(&flags, CU_POINTER_ATTRIBUTE_ACCESS_FLAGS, address) ==
             CUDA_SUCCESS &&
         flags == CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READ;
}

/// As Backend::device_address, for the current context. Memory that was registered read-only counts
/// as pageable, since a kernel that wrote to it would fault.
inline void* pinned_address(const void* host, std::size_t bytes) {
  const PointerFacts facts = look_up(host);
  if (facts.type == CU_MEMORYTYPE_DEVICE && facts.managed == 0) {
    throw Error(ErrorCode::invalid_argument,
                "an array given as host memory is in GPU memory; view it with Memory::device");
  }
  const bool pinned = facts.type == CU_MEMORYTYPE_HOST && facts.managed == 0 &&
                      facts.mapped - facts.range_start + bytes <= facts.range_size;
  if (!pinned || is_read_only(facts.mapped)) return nullptr;
  return reinterpret_cast<void*>(facts.mapped);
}

}  // namespace truevec::detail::cuda
