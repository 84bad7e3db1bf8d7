#pragma once

#include <memory>
#include <string>

#include "perf/harness/operation.hpp"

namespace truevec::perf {

struct Launch {
  unsigned blocks;
  /// A power of two.
  unsigned threads;

  [[nodiscard]] std::string text() const {
    return std::to_string(blocks) + " x " + std::to_string(threads);
  }
};

/// The kernels that the labs ask students to write, on contiguous arrays in device memory.
class TeachingKernels {
 public:
  virtual ~TeachingKernels() = default;

  /// These queue an add of floats. A thread takes a run of consecutive elements, or neighbouring
  /// threads take neighbouring elements.
  virtual Call add_consecutive(const Operands& operands, Launch launch) = 0;
  virtual Call add_interleaved(const Operands& operands, Launch launch) = 0;

  /// These wait for the Euclidean distance of floats, and write it to `out`, which is on the host.
  virtual Call distance_summed_on_host(const Operands& operands, Launch launch) = 0;
  virtual Call distance_summed_on_gpu(const Operands& operands, Launch launch) = 0;

  /// These queue the computations of recurrence.hpp, from `x` to `out`.
  virtual Call stencil(const Operands& operands) = 0;
  virtual Call recurrence_on_one_thread(const Operands& operands) = 0;
  virtual Call recurrence_as_scan(const Operands& operands) = 0;
};

/// Only in a build with CUDA.
std::unique_ptr<TeachingKernels> make_teaching_kernels(void* stream);

}  // namespace truevec::perf
