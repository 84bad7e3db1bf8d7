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

template <class Kernel>
__global__ void __launch_bounds__(warp_size)
    run_in_rooms(std::int64_t items, int words, const __grid_constant__ Kernel kernel) {
  extern __shared__ std::int64_t rooms[];
  pdl_wait();
  if (!kernel.is_wanted()) return;
  for_each_item(items, [&](std::int64_t item) { kernel(item, rooms + threadIdx.x * words); });
}

/// The ItemRunner of one call.
class Items {
 public:
  /// In shared memory. A block has as many threads as fit the 48 kB that every GPU gives, and an
  /// odd number of words keeps them in different banks.
  class Rooms {
   public:
    Rooms(const Items& runner, std::int64_t /*items*/, int words)
        : launch_(runner.launch_), words_(words | 1) {}

    template <class Kernel>
    void each(const char* /*label*/, std::int64_t items, const Kernel& kernel) const {
      constexpr int block_bytes = 48 << 10;
      const std::size_t bytes = words_ * sizeof(std::int64_t);
      const int threads = std::min<int>(block_bytes / bytes, warp_size);
      const std::int64_t resident = launch_.multiprocessors * (launch_.shared_bytes / block_bytes);
      launch_pdl(launch_, run_in_rooms<Kernel>,
                 {std::min(divide_up(items, threads), resident), threads, threads * bytes}, items,
                 words_, kernel);
    }

   private:
    const Launch& launch_;
    int words_;
  };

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
  const std::optional<RollingPlan> plan = plan_rolling(job);
  const auto roll_first = [&](const WindowJob& work) {
    visit_range(job.type, [&]<class T>(T) {
      job.epilogue.fold == Fold::moments ? launch_rolling<T, 2>(launch, items, work, *plan)
                                         : launch_rolling<T, 1>(launch, items, work, *plan);
    });
  };
  queue_passes(items, start_windows(items, job), plan ? std::cref(roll_first) : QuickTry());
}

void launch_grouped_scan(const Launch& launch, const ScanJob& job) {
  Items items(launch);
  queue_grouped_scan(items, job);
}

}  // namespace truevec::detail::cuda
