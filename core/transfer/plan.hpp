#pragma once

// How the arrays of one call get to the kernels and back.

#include <array>

#include "core/transfer/workspace.hpp"

namespace truevec::detail {

/// One array's way. Device memory, and an array that the call leaves out, takes neither step.
struct Route {
  RawView view;
  /// Passes through a slot of the staging pool.
  bool staged = false;
  /// Passes through a slot of the device pool. If not, kernels work on host memory directly.
  bool copied = false;
  /// Where kernels see the array itself, if it is pinned and contiguous.
  void* mapped = nullptr;
  /// Which of a queue's slots it uses. The output shares the first input's.
  int staging_slot = 0;
  int device_slot = 0;

  [[nodiscard]] bool on_host() const { return view.data != nullptr && view.memory == Memory::host; }
};

struct TransferPlan {
  std::size_t size = 0;
  std::size_t element_size = 0;
  std::array<Route, 2> in;
  Route out;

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

/// Plans a call of at least one element, and reserves its pools. A reduction has no `out`.
TransferPlan make_plan(Workspace& workspace, const ContextOptions& options,
                       std::size_t element_size, const RawView& x, const RawView& y,
                       const RawView& out);

}  // namespace truevec::detail
