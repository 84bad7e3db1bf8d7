#include "backends/cuda/map/scratch_copy.hpp"
#include "backends/cuda/reduce/windows.hpp"
#include "backends/cuda/scan/scan.cuh"

namespace truevec::detail::cuda {
namespace {

/// The job on a copy of its input, which the second pass can still read when the first has written.
ScanJob on_copy(const Launch& launch, Arena& arena, const ScanJob& job, bool along) {
  ScanJob copied = job;
  AxisList axes;
  std::int64_t stride = 1;
  const auto place = [&](Axis& axis) {
    axes.push_back({axis.extent, {axis.stride.x, 0, stride}});
    axis.stride.x = std::exchange(stride, stride * axis.extent);
  };
  if (along) place(copied.line);
  for (int i = 0; i < job.outer.rank; ++i) place(copied.outer.axis[i]);
  if (!along) place(copied.line);
  copied.x = copy_to_scratch(launch, arena, job.type, job.x, make_walk(axes, Pace::output));
  return copied;
}

}  // namespace

void launch_scan(const Launch& launch, const ScanJob& given) {
  if (!given.is_plain()) return launch_grouped_scan(launch, given);
  auto* counters = static_cast<ScanCounters*>(launch.workspace->counters());
  const bool along = scans_along(given);
  const bool can_doubt = is_real(given.type);
  Arena arena(*launch.workspace, launch.stream);
  const ScanJob job =
      can_doubt && given.x == given.out ? on_copy(launch, arena, given, along) : given;
  std::optional<ScanRedo> redo;
  if (can_doubt) redo.emplace(launch, arena, job);
  std::int64_t used_words = 0;
  if (along) {
    used_words = launch_scan_along(launch, arena, job, counters);
  } else {
    launch_scan_across(launch, arena, job, counters);
  }
  if (redo) redo->launch(counters, used_words);
}

}  // namespace truevec::detail::cuda
