#pragma once

#include <algorithm>

#include "backends/cpu/threads.hpp"
#include "core/ops/arithmetic.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

/// Calls `step(offsets, done, count)` for the runs along the fastest axis that make up a slice.
void for_each_run(const Walk& walk, Slice slice, const auto& step) {
  const Axis fast = walk.axis[0];
  const Axis slow = walk.rank > 1 ? walk.axis[1] : Axis{1, {}};
  // Runs may be very short, so only the first of a sheet, which is those two axes, is divided out.
  for (std::int64_t done = 0; done < slice.count;) {
    const std::int64_t first = slice.first + done;
    const std::int64_t row = walk.rank > 1 ? quotient(first, fast.extent) : 0;
    const std::int64_t sheet = walk.rank > 2 ? quotient(row, slow.extent) : 0;
    const std::int64_t end =
        std::min(slice.count, (sheet + 1) * slow.extent * fast.extent - slice.first);
    std::int64_t skipped = first - row * fast.extent;
    for (Offsets at = walk.at(first); done < end; skipped = 0) {
      const std::int64_t count = std::min(end - done, fast.extent - skipped);
      step(at, done, count);
      done += count;
      at = at + fast.stride * -skipped + slow.stride;
    }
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
