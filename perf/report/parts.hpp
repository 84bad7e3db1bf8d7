#pragma once

// Each part of the report fills its section as it goes, so that what precedes an error is kept.

#include <algorithm>

#include "perf/harness/bench.hpp"
#include "perf/report/report.hpp"
#include "perf/report/teaching_kernels.hpp"

namespace truevec::perf {

/// What the parts work with.
struct Lab {
  Bench& bench;
  /// The library's GPU backend.
  std::string backend;
  /// Null without a GPU.
  std::unique_ptr<TeachingKernels> gpu;
  std::size_t max_size;

  [[nodiscard]] std::size_t size(std::size_t wanted) const { return std::min(wanted, max_size); }

  /// Whether there is a GPU. If not, the section says that `what` is missing.
  bool has_gpu_for(const std::string& what, Section& section) const {
    if (!gpu)
      section.gaps.push_back("Missing: " + what + ", because " + bench.objection(backend) + ".");
    return gpu != nullptr;
  }
};

void vector_add_part(Lab& lab, Section& section);
void coalescing_part(Lab& lab, Section& section);
void distance_part(Lab& lab, Section& section);
void recurrence_part(Lab& lab, Section& section);

}  // namespace truevec::perf
