#pragma once

// The GPU peers. Each gives a call that queues its work, or an empty one if it has no such
// operation.

#include "perf/cuda/runtime.hpp"
#include "perf/operation.hpp"

namespace truevec::perf {

/// add and axpby, with one element per thread.
Call per_thread_call(const Operands& operands, cudaStream_t stream);

/// cub::DeviceReduce's own Sum, Min, Max, ArgMin and ArgMax, of contiguous float and double.
Call cub_call(const Operands& operands, cudaStream_t stream);
int cub_version();

/// Launches a kernel that does nothing.
void launch_nothing(cudaStream_t stream);

/// cuBLAS is loaded on first use: it is half a gigabyte that most runs do not need.
class Cublas {
 public:
  explicit Cublas(cudaStream_t stream) : stream_(stream) {}

  /// axpy, dot and nrm2, of float and double.
  Call call(const Operands& operands);

 private:
  template <class T>
  Call typed_call(const Operands& operands, const std::string& prefix);

  cudaStream_t stream_;
  std::shared_ptr<void> handle_;
};

}  // namespace truevec::perf
