#pragma once

// What a backend provides. Core has checked every call that reaches it.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/plan/jobs.hpp"
#include "truevec/context.hpp"
#include "truevec/detail/allocation.hpp"
#include "truevec/detail/calls.hpp"
#include "truevec/devices.hpp"
#include "truevec/transform_sum.hpp"

namespace truevec::detail {

/// A queue whose work runs in order. Queue 0 is the context's own; the pipeline uses queues 1 to
/// `pipeline_queues`. Different threads may use different queues at once.
using Queue = int;
inline constexpr Queue main_queue = 0;
inline constexpr int pipeline_queues = 32;

class Backend {
 public:
  Backend(std::string backend_name, bool is_exact, Memory home)
      : name(std::move(backend_name)), exact(is_exact), memory(home) {}
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  /// Waits for queued work.
  virtual ~Backend() = default;

  const std::string name;
  const bool exact;
  /// Where it computes. On `host` it finishes each call before returning, gets only the main queue,
  /// and is never asked to copy.
  const Memory memory;

  /// More than zero bytes, aligned to at least 64. Throws `out_of_memory`.
  virtual Allocation allocate(Placement placement, std::size_t bytes) = 0;

  /// Queue a kernel on views that it can reach: in host memory, they hold a `device_address`. A map
  /// has at least one element; a sum may have none.
  virtual void map(Queue queue, const MapCall& call) = 0;
  virtual void reduce(Queue queue, const ReduceCall& call) = 0;

  /// Memory for work on the main queue, which may be released while that work is queued. A backend
  /// with a stream-ordered pool neither waits nor spoils a graph capture here.
  virtual Allocation scratch(std::size_t bytes) { return allocate(Placement::compute, bytes); }

  /// Queue work with several axes or outputs on the main queue. An exact backend does all three.
  virtual void map_nd(const MapJob& /*job*/) { lacks("elementwise operation on several axes"); }
  virtual void reduce_groups(const ReduceJob& job) {
    lacks(std::string(detail::name(job.op)) + " of this kind");
  }
  virtual void scan(const ScanJob& /*job*/) { lacks("cumsum of this kind"); }

  /// For a backend that computes on the host: adds up a user's function on its threads.
  virtual AnyPartial sum_terms(const TermsCall& /*call*/) { lacks("sum of a host function"); }

  /// Queues a copy between host and device memory.
  virtual void copy(Queue /*queue*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {}

  /// Returns when the queue is empty.
  virtual void wait(Queue /*queue*/) {}

  /// Calls `work`, which uses the pipeline's queues and not the main one. What each of its calls
  /// would do to prepare this thread can then be done once.
  virtual void on_pipeline_queues(const std::function<void()>& work) { work(); }

  /// Where kernels see these bytes of host memory; null unless all of them are pinned.
  virtual void* device_address(const void* /*host*/, std::size_t /*bytes*/) { return nullptr; }

  /// The main queue's native handle.
  [[nodiscard]] virtual void* stream() const { return nullptr; }

  /// Bracket a stage of the calling thread's work, for profilers.
  virtual void begin_stage(const char* /*stage*/) {}
  virtual void end_stage() {}

 private:
  [[noreturn]] void lacks(const std::string& what) const {
    throw Error(ErrorCode::invalid_argument, "the " + name + " backend has no " + what);
  }
};

/// A backend's row in the build's table. `backends/<name>/` defines `<name>_backend()`.
struct BackendEntry {
  const char* name;
  bool exact;
  bool needs_gpu;
  /// Its devices, or one that says why there is none. The table fills in `backend` and `exact`.
  std::vector<Device> (*devices)();
  /// Without a number, on its default device. Throws `no_device`.
  std::unique_ptr<Backend> (*create)(std::optional<int> device, const ContextOptions& options);
};

}  // namespace truevec::detail
