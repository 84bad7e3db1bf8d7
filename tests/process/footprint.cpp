#include "tests/process/footprint.hpp"

#include <malloc.h>
#include <unistd.h>

#include <fstream>
#include <stdexcept>

#ifdef TRUEVEC_HAS_CUDA
#include <cuda_runtime.h>
#endif

namespace test {

Footprint Footprint::now([[maybe_unused]] bool with_device) {
  Footprint footprint;
#ifndef __SANITIZE_ADDRESS__
  malloc_trim(0);
  const struct mallinfo2 heap = mallinfo2();
  footprint.heap = static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
  std::int64_t pages = 0;
  if (!(std::ifstream("/proc/self/statm") >> pages >> pages)) {
    throw std::runtime_error("cannot read /proc/self/statm");
  }
  footprint.resident = pages * sysconf(_SC_PAGESIZE);
#endif
#ifdef TRUEVEC_HAS_CUDA
  std::size_t free = 0;
  std::size_t total = 0;
  if (with_device && cudaMemGetInfo(&free, &total) != cudaSuccess) {
    throw std::runtime_error("cannot read the GPU's free memory");
  }
  footprint.device = static_cast<std::int64_t>(total - free);
#endif
  return footprint;
}

}  // namespace test
