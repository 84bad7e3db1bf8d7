#pragma once

// Prefix sums by segments or keys, or that skip NaN, on a device. Once the rows are listed by
// group, each prefix is a window from the first row of its group to its own.

#include "backends/portable/sort_rows.hpp"

namespace truevec::detail {

/// Finds where the windows of a run of places begin. That of a row of no group is empty.
struct FindGroups {
  static constexpr int run = 16;

  ReduceJob groups;
  const WindowFlags* flags;
  const std::int64_t* order;
  std::int64_t* begins;
  /// Null unless carries need them.
  std::int64_t* owners;

  TRUEVEC_PORTABLE void operator()(std::int64_t item) const {
    if (flags->refused != 0) return;
    const bool keys = groups.by == By::keys;
    std::int64_t group = -1;
    std::int64_t begin = 0;
    TRUEVEC_NO_UNROLL
    for (std::int64_t at = item * run; at < (item + 1) * run && at < groups.inner.size; ++at) {
      if (keys) {
        const std::int64_t key = key_at(at);
        if (key != group)
          begin = at > item * run
                      ? at
                      : first_that(at, [&](std::int64_t i) { return key_at(i) >= key; });
        group = key;
      } else if (group < groups.groups && at >= groups.indices[group + 1]) {
        group =
            first_that(groups.groups + 1, [&](std::int64_t i) { return groups.indices[i] > at; }) -
            1;
        begin = groups.indices[group];
      }
      begins[at] = group >= 0 && group < groups.groups ? begin : at + 1;
      if (owners != nullptr) owners[at] = group;
    }
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t key_at(std::int64_t place) const {
    return groups.indices[order[place]];
  }

  /// The first number below `end` of which something holds, as it does of all later ones; or `end`.
  template <class Holds>
  TRUEVEC_PORTABLE static std::int64_t first_that(std::int64_t end, const Holds& holds) {
    for (std::int64_t low = 0; low < end;) {
      const std::int64_t middle = low + (end - low) / 2;
      if (holds(middle)) {
        end = middle;
      } else {
        low = middle + 1;
      }
    }
    return end;
  }
};

/// For a job that is not plain, whose output lies apart from its input.
void queue_grouped_scan(ItemRunner auto& runner, const ScanJob& scan) {
  const ReduceJob groups = scan.totals();
  const std::int64_t rows = scan.line.extent;
  WindowJob work{groups, rows, queue_checks(runner, groups)};
  work.is_scan = true;
  work.carry = scan.carry;
  const int* zero = &work.flags->zero;

  ReduceJob& job = work.job;
  job.out = scan.out;
  job.by = By::windows;
  job.indices = {zero, 0, false};
  job.window_length = 1;
  job.groups = rows;
  job.group_stride = scan.line.stride.out;
  job.outer = scan.outer;
  if (scan.by == By::keys) work.order = queue_sort(runner, scan.indices, rows, zero);
  if (scan.by != By::axes) {
    const FindGroups find{groups, work.flags, work.order, take<std::int64_t>(runner, rows),
                          take<std::int64_t>(runner, scan.carry != nullptr ? rows : 0)};
    runner.each("truevec::find_groups", divide_up(rows, FindGroups::run), find);
    job.indices = {find.begins, 1, true};
    work.owners = find.owners;
  }
  queue_passes(runner, work);
}

}  // namespace truevec::detail
