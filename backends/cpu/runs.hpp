#pragma once

#include <algorithm>

#include "backends/cpu/threads.hpp"
#include "core/ops/arithmetic.hpp"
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

template <class T>
void widen_run(const T* from, std::int64_t stride, std::int64_t count, double* to) {
  const auto wide = [](T element) { return static_cast<double>(widen(element)); };
  if (stride == 0) {
    std::fill_n(to, count, wide(*from));
  } else if (stride == 1) {
    std::transform(from, from + count, to, wide);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i] = wide(from[i * stride]);
  }
}

}  // namespace truevec::detail
