#include "core/transfer/flow.hpp"

#include <algorithm>
#include <cstring>
#include <exception>

#include "core/signature.hpp"
#include "core/transfer/stage.hpp"

namespace truevec::detail {
namespace {

template <std::size_t Size>
void copy_strided(const RawView& to, const RawView& from) {
  for (std::size_t i = 0; i < to.size; ++i) {
    std::memcpy(slice(to, Size, i, 1).data, slice(from, Size, i, 1).data, Size);
  }
}

void copy_on_host(const RawView& to, const RawView& from, std::size_t element_size) {
  if (to.stride == 1 && from.stride == 1) {
    std::memcpy(to.data, from.data, to.size * element_size);
  } else if (element_size == 2) {
    copy_strided<2>(to, from);
  } else if (element_size == 4) {
    copy_strided<4>(to, from);
  } else {
    copy_strided<8>(to, from);
  }
}

/// Elements that are still to be claimed.
struct Segment {
  std::atomic<std::size_t> next;
  std::size_t end;
};

class Flow {
 public:
  Flow(Workspace& workspace, const TransferPlan& plan, const ChunkWork& work)
      : workspace_(workspace), backend_(workspace.backend), plan_(plan), work_(work) {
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
        if (queued[index]) retire(index, *queued[index]);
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
    const std::size_t count = std::min(plan_.chunk, segment.end - first);

    const Chunk chunk{queue_at(index), first, send(plan_.in[0], index, first, count),
                      send(plan_.in[1], index, first, count),
                      for_kernel(plan_.out, index, first, count)};
    {
      const Stage stage(backend_, "compute");
      work_.launch(chunk);
    }
    const std::size_t bytes = count * plan_.element_size;
    if (plan_.out.copied) {
      workspace_.download(chunk.queue, for_link(plan_.out, index, first, count).data,
                          chunk.out.data, bytes);
    } else if (plan_.out.on_host()) {
      workspace_.to_host += bytes;
    }
    return chunk;
  }

  /// Gets a chunk of an input to where its kernel will read it.
  RawView send(const Route& route, int index, std::size_t first, std::size_t count) {
    const RawView source = for_link(route, index, first, count);
    const RawView target = for_kernel(route, index, first, count);
    if (route.staged) {
      const Stage stage(backend_, "stage");
      copy_on_host(source, slice(route.view, plan_.element_size, first, count), plan_.element_size);
    }
    if (route.copied) {
      workspace_.upload(queue_at(index), target.data, source.data, count * plan_.element_size);
    } else if (route.on_host()) {
      workspace_.to_device += count * plan_.element_size;
    }
    return target;
  }

  /// Waits for a chunk and takes its results, which frees the queue's slots.
  void retire(int index, const Chunk& chunk) {
    {
      const Stage stage(backend_, "wait");
      backend_.wait(chunk.queue);
    }
    if (plan_.out.staged) {
      const Stage stage(backend_, "unstage");
      copy_on_host(slice(plan_.out.view, plan_.element_size, chunk.first, chunk.out.size),
                   for_link(plan_.out, index, chunk.first, chunk.out.size), plan_.element_size);
    }
    if (work_.finished) work_.finished(chunk);
  }

  /// The chunk's place on the host's side of the link.
  [[nodiscard]] RawView for_link(const Route& route, int index, std::size_t first,
                                 std::size_t count) const {
    if (!route.staged) return slice(route.view, plan_.element_size, first, count);
    return {slot(workspace_.staging.data(), index * plan_.staging_slots + route.staging_slot),
            count};
  }

  [[nodiscard]] RawView for_kernel(const Route& route, int index, std::size_t first,
                                   std::size_t count) const {
    if (!route.on_host()) return slice(route.view, plan_.element_size, first, count);
    void* data = nullptr;
    if (route.copied) {
      data = slot(workspace_.device.data(), index * plan_.device_slots + route.device_slot);
    } else if (route.staged) {
      data = slot(workspace_.staging.mapped(), index * plan_.staging_slots + route.staging_slot);
    } else {
      data = static_cast<std::byte*>(route.mapped) + first * plan_.element_size;
    }
    return {data, count, 1, route.copied ? Memory::device : Memory::host};
  }

  [[nodiscard]] std::byte* slot(std::byte* pool, int number) const {
    return pool + number * plan_.chunk * plan_.element_size;
  }

  Workspace& workspace_;
  Backend& backend_;
  const TransferPlan& plan_;
  const ChunkWork& work_;
  std::array<Segment, pipeline_queues> segments_{};
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void run_flow(Workspace& workspace, const TransferPlan& plan, const ChunkWork& work) {
  Flow(workspace, plan, work).run();
}

void drain(Backend& backend, Queue queue) noexcept {
  try {
    backend.wait(queue);
  } catch (const std::exception&) {
    return;
  }
}

}  // namespace truevec::detail
