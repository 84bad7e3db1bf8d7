#pragma once

#include <algorithm>

#include "backends/cpu/threads.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

/// Calls `step(offsets, done, count)` for the runs along the fastest axis that make up a slice.
void for_each_run(const Walk& walk, Slice slice, const auto& step) {
  const std::int64_t extent = walk.axis[0].extent;
  for (std::int64_t done = 0, count = 0; done < slice.count; done += count) {
    const std::int64_t first = slice.first + done;
    count = std::min(slice.count - done, walk.rank == 1 ? extent : extent - first % extent);
    step(walk.at(first), done, count);
  }
}

}  // namespace truevec::detail
