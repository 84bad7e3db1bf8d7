#pragma once

// The backend on an execution space with memory of its own. It works on a host space too, which is
// how it is tested without a GPU.

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "backends/kokkos/device_groups.hpp"
#include "backends/kokkos/device_map_nd.hpp"
#include "backends/kokkos/device_reduce.hpp"
#include "backends/kokkos/device_scan.hpp"
#include "backends/kokkos/device_steps.hpp"
#include "backends/kokkos/memory.hpp"
#include "backends/kokkos/runtime.hpp"
#include "backends/kokkos/vendor.hpp"
#include "backends/portable/grouped_scan.hpp"
#include "core/backend.hpp"

namespace truevec::detail::kokkos {

template <class Space>
class DeviceBackend final : public Backend {
 public:
  /// The main queue is Kokkos's default instance, so that calls run in order with the host
  /// program's own kernels.
  explicit DeviceBackend(std::optional<void*> stream) : Backend("kokkos", true, Memory::device) {
    Vendor<Space>::refuse_capture(stream);
    start();
    scratch_ = allocate_in<DeviceSpace>(sizeof(Scratch));
    faults_ = allocate_in<PinnedSpace>(sizeof(Faults));
    faults() = {};
    dispatch([&] {
      const KeptContextStack callers;
      queues_[main_queue] = Instance(new Space(Vendor<Space>::instance(stream)));
    });
    stream_ = Vendor<Space>::stream(*queues_[main_queue]);
    // Kokkos makes a blocking copy before a file's first kernel, which would spoil a graph capture.
    map(main_queue,
        {Op::fill, Type::i64, nullptr, nullptr, scratch_.get(), {}, {}, {1, 1, {{1, {1, 1, 1}}}}});
  }

  Allocation allocate(Placement placement, std::size_t bytes) override {
    return placement == Placement::pinned ? allocate_in<PinnedSpace>(bytes)
                                          : allocate_in<DeviceSpace>(bytes);
  }

  void map(Queue queue, const MapJob& job) override {
    const std::optional<VectorMap> vector = as_vector(job);
    enqueue(queue, [&](const Space& space) {
      vector&& job.op < arithmetic_end ? queue_map(space, *vector) : queue_map_nd(space, job);
    });
  }

  void reduce(const ReduceJob& job) override {
    const std::optional<VectorReduce> vector = as_vector(job);
    enqueue(main_queue, [&](const Space& space) {
      if (job.by == By::windows) {
        SpaceItems<Space> items(space, &faults().bad_index);
        return queue_passes(items, start_windows(items, job));
      }
      // A parallel_reduce has scratch of the instance's, which graphs that run at once would share.
      if (vector && !Vendor<Space>::is_capturing(space))
        return queue_reduce(space, *vector, static_cast<Scratch*>(scratch_.get()));
      queue_groups(space, job, &faults().bad_index);
    });
  }

  Allocation scratch(std::size_t bytes) override { return scratch_on(*queues_[main_queue], bytes); }

  int* overflow_flag() override { return &faults().overflow; }

  void scan(const ScanJob& job) override {
    enqueue(main_queue, [&](const Space& space) {
      if (job.is_plain()) return queue_scan(space, job);
      SpaceItems<Space> items(space, &faults().bad_index);
      queue_grouped_scan(items, job);
    });
  }

  void step(const StepJob& job) override {
    enqueue(main_queue,
            [&](const Space& space) { launch(space, "truevec::step", job.size, StepAt{job}); });
  }

  /// Each GPU runtime that Kokkos uses tells the direction from the addresses.
  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    enqueue(queue, [&](const Space& space) {
      Kokkos::deep_copy(space, Bytes<char>(static_cast<char*>(to), bytes),
                        Bytes<const char>(static_cast<const char*>(from), bytes));
    });
  }

  void wait(Queue queue) override {
    if (queues_[queue]) guarded(ErrorCode::backend_failure, [&] { queues_[queue]->fence(); });
    if (queue != main_queue) return;
    const Faults met = std::exchange(faults(), {});
    if (met.bad_index != 0) throw bad_indices_error();
    if (met.overflow != 0) throw overflow_error();
  }

  void* device_address(const void* host, std::size_t bytes) override {
    return Vendor<Space>::device_address(host, bytes);
  }

  [[nodiscard]] void* stream() const override { return stream_; }

 private:
  using DeviceSpace = typename Space::memory_space;
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
  using PinnedSpace = Kokkos::SharedHostPinnedSpace;
#else
  using PinnedSpace = Kokkos::HostSpace;
#endif
  template <class Char>
  using Bytes = Kokkos::View<Char*, DeviceSpace, Kokkos::MemoryUnmanaged>;

  struct Retire {
    void operator()(Space* space) const {
      clean_up([&] {
        space->fence();
        delete space;
      });
    }
  };
  using Instance = std::unique_ptr<Space, Retire>;

  /// An instance with a queue of its own. On a nearly full device, queues share the main one.
  Space new_instance() const {
#if KOKKOS_VERSION >= 40000
    if constexpr (!is_host_space<Space>) {
      if (!Vendor<Space>::has_room()) return *queues_[main_queue];
      const KeptContextStack callers;
      std::vector<int> one_part{1};
      return Kokkos::Experimental::partition_space(Space(), one_part)[0];
    }
#endif
    return Space();
  }

  /// An instance takes a while to make, so a queue gets its own on first use.
  void enqueue(Queue queue, const auto& launch) {
    dispatch([&] {
      if (!queues_[queue]) queues_[queue] = Instance(new Space(new_instance()));
      Vendor<Space>::check_launches([&] { launch(*queues_[queue]); });
    });
  }

  /// Kernels set them. They are in pinned memory, so that a wait needs no copy to read them.
  struct Faults {
    int bad_index;
    int overflow;
  };
  Faults& faults() { return *static_cast<Faults*>(faults_.get()); }

  Allocation scratch_;
  Allocation faults_;
  std::array<Instance, 1 + pipeline_queues> queues_;
  void* stream_ = nullptr;
};

}  // namespace truevec::detail::kokkos
