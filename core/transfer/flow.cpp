#include "core/transfer/flow.hpp"

#include <algorithm>
#include <exception>

#include "core/host/copy.hpp"
#include "core/transfer/stage.hpp"

namespace truevec::detail {
namespace {

struct Chunk {
  /// Of its queue.
  int index;
  std::int64_t first;
  std::int64_t count;
};

/// Elements that are still to be claimed.
struct Segment {
  std::atomic<std::size_t> next;
  std::size_t end;
};

class Flow {
 public:
  Flow(Workspace& workspace, const TransferPlan& plan, const MapJob& job)
      : workspace_(workspace), backend_(workspace.backend), plan_(plan), job_(job) {
    const std::size_t count = plan.segmented ? plan.queues : 1;
    for (std::size_t i = 0, first = 0; i < count; ++i) {
      segments_[i].next = first;
      first += plan.size / count + (i < plan.size % count ? 1 : 0);
      segments_[i].end = first;
    }
  }

  void run() {
    // Neither the other queues nor the threads that stage an input are ordered with the main queue.
    if (plan_.queues > 1 || plan_.in[0].staged || plan_.in[1].staged) backend_.wait(main_queue);
    workspace_.threads.run(plan_.workers, [this](int worker) { serve(worker); });
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  /// A plan of one queue uses the context's own, so its kernels and copies need no wait.
  [[nodiscard]] Queue queue_at(int index) const {
    return plan_.queues > 1 ? index + 1 : main_queue;
  }

  void serve(int worker) noexcept {
    try {
      const auto work = [this, worker] { take_turns(worker); };
      plan_.queues > 1 ? backend_.on_pipeline_queues(work) : work();
    } catch (...) {
      if (!failed_.exchange(true)) failure_ = std::current_exception();
    }
    for (int index = worker; failed_ && index < plan_.queues; index += plan_.workers) {
      drain(backend_, queue_at(index));
    }
  }

  /// Visits the worker's queues in turn, so that the others stay busy while it waits for one.
  void take_turns(int worker) {
    std::array<std::optional<Chunk>, pipeline_queues> queued;
    for (bool busy = true; busy && !failed_;) {
      busy = false;
      for (int index = worker; index < plan_.queues; index += plan_.workers) {
        if (queued[index]) retire(*queued[index]);
        queued[index] = issue(index);
        busy = busy || queued[index];
      }
    }
  }

  /// Starts the next chunk on the queue at `index`, if there is one left.
  std::optional<Chunk> issue(int index) {
    Segment& segment = segments_[plan_.segmented ? index : 0];
    const std::size_t first = segment.next.fetch_add(plan_.chunk);
    if (first >= segment.end) return std::nullopt;
    const Chunk chunk{index, static_cast<std::int64_t>(first),
                      static_cast<std::int64_t>(std::min(plan_.chunk, segment.end - first))};

    const Route& x = plan_.in[0];
    const Route& out = plan_.out;
    for (const Route& route : plan_.in) send(route, chunk);
    if (!plan_.plain_copy || !(x.copied || out.copied)) {
      const Stage stage(backend_, "compute");
      const std::int64_t x_step = facts(job_.op).is_random() ? 1 : step(x);
      MapJob piece{job_.op,
                   job_.type,
                   for_kernel(x, chunk),
                   for_kernel(plan_.in[1], chunk),
                   for_kernel(out, chunk),
                   job_.alpha,
                   job_.beta_from(chunk.first),
                   {1, chunk.count, {{chunk.count, {x_step, step(plan_.in[1]), step(out)}}}}};
      for (const Route* route : {&x, &plan_.in[1], &out})
        piece.over_link |= route->on_host && !route->copied;
      backend_.map(queue_at(index), piece);
    }
    if (out.copied) {
      workspace_.download(queue_at(index), for_link(out, chunk),
                          for_kernel(plan_.plain_copy ? x : out, chunk), bytes(chunk.count));
    } else if (out.on_host) {
      workspace_.to_host += bytes(chunk.count);
    }
    return chunk;
  }

  /// Gets a chunk of an input to where its kernel will read it.
  void send(const Route& route, const Chunk& chunk) {
    if (route.staged) {
      const Stage stage(backend_, "stage");
      gather(route.walk, plan_.element_size, route.data, for_link(route, chunk), chunk.first,
             chunk.count);
    }
    if (route.copied) {
      workspace_.upload(queue_at(chunk.index),
                        for_kernel(plan_.plain_copy ? plan_.out : route, chunk),
                        for_link(route, chunk), bytes(chunk.count));
    } else if (route.on_host) {
      workspace_.to_device += bytes(chunk.count);
    }
  }

  /// Waits for a chunk and takes its results, which frees the queue's slots.
  void retire(const Chunk& chunk) {
    {
      const Stage stage(backend_, "wait");
      backend_.wait(queue_at(chunk.index));
    }
    if (!plan_.out.staged) return;
    const Stage stage(backend_, "unstage");
    scatter(plan_.out.walk, plan_.element_size, plan_.out.data, for_link(plan_.out, chunk),
            chunk.first, chunk.count);
  }

  [[nodiscard]] std::int64_t bytes(std::int64_t count) const {
    return count * static_cast<std::int64_t>(plan_.element_size);
  }

  /// The stride that a kernel sees.
  static std::int64_t step(const Route& route) {
    return route.on_host ? 1 : route.walk.axis[0].stride.x;
  }

  /// The chunk's place on the host's side of the link.
  [[nodiscard]] std::byte* for_link(const Route& route, const Chunk& chunk) const {
    if (!route.staged) return route.data + bytes(chunk.first);
    return slot(workspace_.staging.data(), chunk.index * plan_.staging_slots + route.staging_slot);
  }

  [[nodiscard]] std::byte* for_kernel(const Route& route, const Chunk& chunk) const {
    if (!route.on_host) return route.data + bytes(chunk.first * step(route));
    if (route.copied)
      return slot(workspace_.device.data(), chunk.index * plan_.device_slots + route.device_slot);
    if (route.staged)
      return slot(workspace_.staging.mapped(),
                  chunk.index * plan_.staging_slots + route.staging_slot);
    return static_cast<std::byte*>(route.mapped) + bytes(chunk.first);
  }

  [[nodiscard]] std::byte* slot(std::byte* pool, int number) const {
    return pool + number * plan_.chunk * plan_.element_size;
  }

  Workspace& workspace_;
  Backend& backend_;
  const TransferPlan& plan_;
  const MapJob& job_;
  std::array<Segment, pipeline_queues> segments_{};
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_flow(Workspace& workspace, const TransferPlan& plan, const MapJob& job) {
  Flow(workspace, plan, job).run();
}

void drain(Backend& backend, Queue queue) noexcept {
  try {
    backend.wait(queue);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace truevec::detail
