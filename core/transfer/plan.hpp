#pragma once

// How the arrays of one call get to the kernels and back.

#include <array>

#include "core/plan/plans.hpp"
#include "core/transfer/workspace.hpp"

namespace truevec::detail {

/// One array's way. Device memory, and an array that the call leaves out, takes neither step.
struct Route {
  std::byte* data = nullptr;
  bool on_host = false;
  /// From its own strides, in `x`, to consecutive places in `out`. On a device it has one axis.
  Walk walk{1, 0, {}};
  /// Passes through a slot of the staging pool.
  bool staged = false;
  /// Passes through a slot of the device pool. If not, kernels work on host memory directly.
  bool copied = false;
  /// Where kernels see the array itself, if it is pinned and contiguous.
  void* mapped = nullptr;
  /// Which of a queue's slots it uses. The output shares the first input's.
  int staging_slot = 0;
  int device_slot = 0;

  [[nodiscard]] bool is_contiguous() const { return walk.rank == 1 && walk.axis[0].stride.x == 1; }
};

struct TransferPlan {
  std::size_t size = 0;
  std::size_t element_size = 0;
  std::array<Route, 2> in;
  Route out;
  /// Whether it is a copy to or from a contiguous device array, which transfers make with no
  /// kernel.
  bool plain_copy = false;

  /// Slots of `chunk` elements that each queue has in each pool.
  int staging_slots = 0;
  int device_slots = 0;
  std::size_t chunk = 0;
  int queues = 0;
  /// Host threads, which share out the queues.
  int workers = 1;
  /// Whether each queue has its own segment of the arrays. If not, it takes the next free chunk.
  bool segmented = false;
};

/// The routes of a job of at least one element. There are none if an array on the device does not
/// run evenly through it, or if one on the host would be sent several times over.
std::optional<TransferPlan> find_routes(Backend& backend, const MapJob& job, const Homes& homes);

/// Completes a plan, and reserves its pools.
void divide_work(TransferPlan& plan, Workspace& workspace, const ContextOptions& options);

}  // namespace truevec::detail
