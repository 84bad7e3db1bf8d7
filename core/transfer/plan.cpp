#include "core/transfer/plan.hpp"

#include <algorithm>
#include <thread>

#include "core/plan/walk.hpp"
#include "truevec/error.hpp"

namespace truevec::detail {
namespace {

constexpr std::size_t kib = 1024;

// Sizes are bytes of one array.
/// Smaller chunks spend more on launches than overlap saves.
constexpr std::size_t least_chunk = 64 * kib;
/// Staged chunks stay in the processor's caches between being written and being read.
constexpr std::size_t staged_chunk = 512 * kib;
/// Copies of this size run at the link's speed.
constexpr std::size_t pinned_chunk = 16384 * kib;
/// Slots that start on such a boundary suit both copies and kernels.
constexpr std::size_t slot_alignment = 256;
/// Less than this does not repay waking a thread.
constexpr std::size_t bytes_per_worker = 160 * kib;
/// While the device works on one queue, its thread fills the other.
constexpr int queues_per_worker = 2;
/// With more queues, issuing their work takes long enough for a second thread to pay.
constexpr int most_queues_alone = 8;

void route_through_device(TransferPlan& plan) {
  for (Route* route : {&plan.in[0], &plan.in[1], &plan.out}) route->copied = route->on_host;
}

/// Numbers the slots of the routes that take `step`, and returns how many a queue needs.
int assign_slots(TransferPlan& plan, bool Route::*step, int Route::*slot) {
  int slots = 0;
  for (Route& route : plan.in) {
    if (route.*step) route.*slot = slots++;
  }
  return std::max(slots, plan.out.*step ? 1 : 0);
}

std::size_t elements_in(const TransferPlan& plan, std::size_t bytes) {
  return bytes / plan.element_size;
}

/// The threads that the call can keep busy, if it gets enough queues.
std::size_t useful_workers(const TransferPlan& plan, int streams) {
  static const std::size_t most = std::clamp<std::size_t>(std::thread::hardware_concurrency(), 1,
                                                          pipeline_queues / queues_per_worker);
  const std::size_t to_stage =
      plan.staging_slots > 0 ? plan.size / elements_in(plan, bytes_per_worker) : 0;
  const std::size_t to_issue = streams > most_queues_alone ? 2 : 1;
  return std::min(std::max(to_stage, to_issue), most);
}

/// How a call is cut up.
struct Division {
  std::size_t queues;
  std::size_t chunk;
};

/// The chunk nearest to `wanted` that suits the slots.
std::size_t slot_sized(const TransferPlan& plan, std::size_t wanted) {
  if (plan.staging_slots > 0) wanted = std::min(wanted, elements_in(plan, staged_chunk));
  const std::size_t unit = elements_in(plan, slot_alignment);
  return divide_up(std::min(wanted, plan.size), unit) * unit;
}

/// The classic pipeline: one queue for each of `streams` segments, as far as the elements go.
Division into_segments(const TransferPlan& plan, std::size_t streams) {
  return {std::min(streams, plan.size), slot_sized(plan, divide_up(plan.size, streams))};
}

/// The automatic method: queues for every worker, as far as the chunks go.
Division among_workers(const TransferPlan& plan, std::size_t workers) {
  // Kernels or one transfer reach every array where it is, so there is nothing to overlap.
  if (plan.staging_slots == 0 && plan.device_slots == 0) return {1, slot_sized(plan, plan.size)};
  const std::size_t queues = workers * queues_per_worker;
  const std::size_t chunk = slot_sized(
      plan, std::clamp<std::size_t>(divide_up(plan.size, queues), elements_in(plan, least_chunk),
                                    elements_in(plan, pinned_chunk)));
  return {std::min<std::size_t>(queues, divide_up(plan.size, chunk)), chunk};
}

/// Shrinks the chunk until all device slots fit in `budget`. Queues are given up only when there is
/// no room for one element on each.
Division within_budget(const TransferPlan& plan, Division wanted, std::size_t budget) {
  if (plan.device_slots == 0) return wanted;
  const std::size_t affordable = elements_in(plan, budget) / plan.device_slots;
  const std::size_t queues = std::min(wanted.queues, affordable);
  const std::size_t most = affordable / queues;
  const std::size_t unit = elements_in(plan, slot_alignment);
  return {queues, std::min(wanted.chunk, most < unit ? most : most / unit * unit)};
}

/// Chooses queues, threads and the chunk for the routes as they stand.
void divide(TransferPlan& plan, int streams, std::size_t budget) {
  plan.staging_slots = assign_slots(plan, &Route::staged, &Route::staging_slot);
  plan.device_slots = plan.plain_copy ? 0 : assign_slots(plan, &Route::copied, &Route::device_slot);
  plan.segmented = streams > 0;

  const std::size_t workers = useful_workers(plan, streams);
  const auto [queues, chunk] = within_budget(
      plan, plan.segmented ? into_segments(plan, streams) : among_workers(plan, workers), budget);
  plan.chunk = chunk;
  plan.queues = static_cast<int>(queues);
  plan.workers = static_cast<int>(std::min(workers, queues));
}

}  // namespace

std::optional<TransferPlan> find_routes(Backend& backend, const MapJob& job, const Homes& homes) {
  // Chunks are runs of the walk, and only along one axis are those runs of indices too.
  if (facts(job.op).is_random() && job.walk.rank > 1) return std::nullopt;
  TransferPlan plan;
  plan.size = job.walk.size;
  plan.element_size = size_of(job.type);
  const auto find = [&](Route& route, const void* data, Memory home, std::int64_t Offsets::*array) {
    AxisList axes = axes_of(job.walk);
    for (Axis& axis : axes) axis.stride = {axis.stride.*array, 0, 0};
    number_in_order(axes, &Offsets::out);
    route = {static_cast<std::byte*>(const_cast<void*>(data)), home == Memory::host,
             make_walk(axes, Pace::given)};
    if (!route.on_host) return route.walk.rank == 1;
    void* mapped =
        backend.device_address(data, (route.is_contiguous() ? plan.size : 1) * plan.element_size);
    if (route.is_contiguous()) route.mapped = mapped;
    route.staged = route.mapped == nullptr;
    return route.walk.rank == 1 || job.op == Op::copy ||
           std::ranges::none_of(axes, [](const Axis& axis) { return axis.stride.x == 0; });
  };
  const int inputs = facts(job.op).inputs;
  if ((inputs > 0 && !find(plan.in[0], job.x, homes.x, &Offsets::x)) ||
      (inputs > 1 && !find(plan.in[1], job.y, homes.y, &Offsets::y)) ||
      !find(plan.out, job.out, homes.out, &Offsets::out)) {
    return std::nullopt;
  }
  plan.plain_copy = job.op == Op::copy && homes.x != homes.out &&
                    (plan.out.on_host ? plan.in[0] : plan.out).is_contiguous();
  if (plan.plain_copy && !plan.in[0].staged && !plan.out.staged) route_through_device(plan);
  return plan;
}

void divide_work(TransferPlan& plan, Workspace& workspace, const ContextOptions& options) {
  // One kernel on host memory uses both directions of the link at once, with one launch. But a
  // stream count asks for the classic pipeline.
  if (options.pipeline_streams > 0) route_through_device(plan);
  const auto uses_kernels = [&] {
    return !plan.in[0].copied && !plan.in[1].copied && !plan.out.copied;
  };
  const int streams =
      plan.plain_copy && !plan.in[0].staged && !plan.out.staged ? 0 : options.pipeline_streams;

  for (std::size_t budget = options.memory_budget;;) {
    divide(plan, streams, budget);
    const std::size_t slot_bytes = plan.queues * plan.chunk * plan.element_size;
    workspace.staging.reserve(plan.staging_slots * slot_bytes);
    if (uses_kernels() && plan.staging_slots > 0 && workspace.staging.mapped() == nullptr) {
      route_through_device(plan);
      continue;
    }
    try {
      workspace.device.reserve(plan.device_slots * slot_bytes);
      return;
    } catch (const Error& error) {
      // A nearly full device still has room for smaller chunks.
      budget = plan.device_slots * slot_bytes / 2;
      if (error.code() != ErrorCode::out_of_memory || budget < least_chunk) throw;
    }
  }
}

}  // namespace truevec::detail
