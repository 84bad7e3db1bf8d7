#pragma once

// What a backend provides. Core has checked every call that reaches it.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/plan/matmul_job.hpp"
#include "truevec/context.hpp"
#include "truevec/detail/allocation.hpp"
#include "truevec/devices.hpp"
#include "truevec/transform_sum.hpp"

namespace truevec::detail {

/// A queue whose work runs in order. Queue 0 is the context's own; the pipeline uses queues 1 to
/// `pipeline_queues`. Different threads may use different queues at once.
using Queue = int;
inline constexpr Queue main_queue = 0;
inline constexpr int pipeline_queues = 32;

/// These are in core/layers/.
struct StepJob;
struct RowJob;
struct AttentionJob;
struct ConvJob;
struct UnfoldJob;
using LayerJob = std::variant<const RowJob*, const AttentionJob*, const ConvJob*, const UnfoldJob*>;

struct TrainingJob;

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

  /// Each queues a job: a map of at least one element on any queue, the others on the main one.
  virtual void map(Queue queue, const MapJob& job) = 0;
  virtual void reduce(const ReduceJob& job) = 0;
  virtual void scan(const ScanJob& job) = 0;
  virtual void matmul(const MatmulJob& product) { reduce(product.as_reduction()); }

  /// Queues a part of a layer and returns true, if it has a kernel for that. If not, core runs the
  /// composition that defines the part's bits, which may need `step`.
  virtual bool fuse(const LayerJob& /*job*/) { return false; }
  virtual void step(const StepJob& /*job*/) {
    throw Error(ErrorCode::invalid_argument, "the " + name + " backend cannot run this layer");
  }

  /// Queues an update of a model's weights on the main queue.
  virtual void train(const TrainingJob& /*job*/) {
    throw Error(ErrorCode::invalid_argument, "the " + name + " backend does not update weights");
  }

  /// Memory for work on the main queue, which may be released while that work is queued. A backend
  /// with a stream-ordered pool neither waits nor spoils a graph capture here.
  virtual Allocation scratch(std::size_t bytes) { return allocate(Placement::compute, bytes); }

  /// For a backend that computes on the host: adds up a user's function on its threads.
  virtual AnyAccumulation sum_terms(const TermsCall& /*call*/) {
    throw Error(ErrorCode::invalid_argument,
                "the " + name + " backend has no sum of a host function");
  }

  /// Queues a copy between host and device memory.
  virtual void copy(Queue /*queue*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) {}

  /// Where the next job's kernels report an integer that does not fit.
  virtual int* overflow_flag() { return &(overflowed_ = 0); }

  /// Returns when the queue is empty. For the main one, throws what its kernels have reported.
  virtual void wait(Queue queue) {
    if (queue == main_queue && std::exchange(overflowed_, 0) != 0) throw overflow_error();
  }

  /// Calls `work`, which uses the pipeline's queues and not the main one. What each of its calls
  /// would do to prepare this thread can then be done once.
  virtual void on_pipeline_queues(const std::function<void()>& work) { work(); }

  /// Where kernels see these bytes of host memory; null unless all of them are pinned. May throw
  /// `invalid_argument` if they are device memory.
  virtual void* device_address(const void* /*host*/, std::size_t /*bytes*/) { return nullptr; }

  /// The main queue's native handle.
  [[nodiscard]] virtual void* stream() const { return nullptr; }

  /// Bracket a stage of the calling thread's work, for profilers.
  virtual void begin_stage(const char* /*stage*/) {}
  virtual void end_stage() {}

 private:
  int overflowed_ = 0;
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
