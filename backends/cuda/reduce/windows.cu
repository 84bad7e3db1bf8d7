// Windows, and the scans that are made of them: by the portable kernels, after a quicker try where
// the plan allows one.

#include "backends/cuda/reduce/rolling.cuh"
#include "backends/cuda/reduce/windows.hpp"
#include "backends/portable/grouped_scan.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int item_threads = 128;

template <class Kernel>
__global__ void __launch_bounds__(item_threads)
    run_items(std::int64_t items, const __grid_constant__ Kernel kernel) {
  pdl_wait();
  for_each_item(items, kernel);
}

/// The ItemRunner of one call. A failure half-way spoils nothing, since no output is an input and
/// the workspace's counters are not used.
class Items {
 public:
  static constexpr std::int64_t most_at_once = 1 << 16;

  explicit Items(const Launch& launch)
      : launch_(launch), arena_(*launch.workspace, launch.stream) {}

  template <class Kernel>
  void each(const char* /*label*/, std::int64_t items, const Kernel& kernel) {
    launch_pdl(launch_, run_items<Kernel>, grid_for(launch_, items, item_threads), items, kernel);
  }
  void* scratch(std::size_t bytes) { return arena_.take<std::byte>(bytes); }
  int* fault() { return launch_.workspace->fault(); }

 private:
  const Launch& launch_;
  Arena arena_;
};

}  // namespace

void launch_windows(const Launch& launch, const ReduceJob& job) {
  Items items(launch);
  WindowJob work = start_windows(items, job);
  if (const std::optional<RollingPlan> plan = plan_rolling(job)) {
    take_doubts(items, work);
    visit_range(job.type, [&]<class T>(T) {
      job.epilogue.fold == Fold::moments ? launch_rolling<T, 2>(launch, items, work, *plan)
                                         : launch_rolling<T, 1>(launch, items, work, *plan);
    });
    work.was_tried = true;
  }
  queue_passes(items, work);
}

void launch_grouped_scan(const Launch& launch, const ScanJob& job) {
  Items items(launch);
  queue_grouped_scan(items, job);
}

}  // namespace truevec::detail::cuda
