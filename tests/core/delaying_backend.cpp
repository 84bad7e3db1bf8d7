#include "tests/core/delaying_backend.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>

#include "backends/cpu/map/map.hpp"
#include "backends/cpu/reduce/reduce.hpp"
#include "backends/cpu/scan/scan.hpp"
#include "core/engine.hpp"
#include "core/host/memory.hpp"
#include "truevec/error.hpp"

namespace truevec::test {

using detail::Placement;
using detail::Queue;

class DelayingBackend final : public detail::Backend {
 public:
  explicit DelayingBackend(PretendDevice& device)
      : Backend("pretend", true, Memory::device), device_(device) {}

  detail::Allocation allocate(Placement placement, std::size_t bytes) override {
    const std::lock_guard lock(device_.mutex_);
    const bool pinned = placement == Placement::pinned;
    if (device_.goes_wrong(PretendDevice::allocation) ||
        (pinned ? !device_.has_pinned_memory : device_.device_bytes + bytes > device_.capacity)) {
      throw Error(ErrorCode::out_of_memory, "no pretend memory");
    }
    const std::shared_ptr<void> owner = detail::allocate_pageable(bytes);
    auto* data = static_cast<std::byte*>(owner.get());
    std::memset(data, 0x5a, bytes);
    device_.regions_[data] = {bytes, placement};
    std::size_t& in_use = pinned ? device_.pinned_bytes : device_.device_bytes;
    in_use += bytes;
    device_.peak_device_bytes = std::max(device_.peak_device_bytes, device_.device_bytes);

    return {data, [&device = device_, &in_use, owner = owner, data, bytes](void*) mutable {
              while (!device.idle()) device.run_some();
              device.regions_.erase(data);
              in_use -= bytes;
              owner.reset();
            }};
  }

  void map(Queue queue, const detail::MapJob& job) override {
    const int inputs = facts(job.op).inputs;
    enqueue(PretendDevice::launch, queue,
            {inputs > 0 ? job.x : nullptr, inputs > 1 ? job.y : nullptr, job.out},
            [job] { detail::map_on_host(job); });
  }

  void reduce(const detail::ReduceJob& job) override {
    const bool reads = job.inner.size * job.outer.size > 0;
    enqueue(PretendDevice::launch, detail::main_queue,
            {reads ? job.x : nullptr, reads ? job.y : nullptr, job.out, job.epilogue.spill.words},
            [job] { detail::reduce_on_host(job); });
  }

  void scan(const detail::ScanJob& job) override {
    enqueue(PretendDevice::launch, detail::main_queue, {job.x, job.out, job.carry},
            [job] { detail::scan_on_host(job, {}); });
  }

  int* overflow_flag() override { return &overflowed_; }

  void copy(Queue queue, void* to, const void* from, std::size_t bytes) override {
    enqueue(PretendDevice::copy, queue, {}, [=] { std::memcpy(to, from, bytes); });
  }

  void on_pipeline_queues(const std::function<void()>& work) override {
    const std::shared_ptr<bool> flag(&on_pipeline, [](bool* set) { *set = false; });
    *flag = true;
    work();
  }

  void wait(Queue queue) override {
    EXPECT_FALSE(on_pipeline && queue == detail::main_queue);
    const std::lock_guard lock(device_.mutex_);
    if (device_.goes_wrong(PretendDevice::wait)) return;
    while (!device_.queues_[queue].empty()) {
      if (device_.eager) device_.run_some();
      device_.run_one(queue);
    }
    if (queue == detail::main_queue && std::exchange(overflowed_, 0) != 0)
      throw detail::overflow_error();
  }

  void* device_address(const void* host, std::size_t bytes) override {
    const PretendDevice::Region* region = device_.region_of(host, bytes);
    return region != nullptr && region->placement == Placement::pinned ? const_cast<void*>(host)
                                                                       : nullptr;
  }

 private:
  void enqueue(PretendDevice::Step step, Queue queue, std::initializer_list<const void*> arrays,
               std::function<void()> work) {
    EXPECT_EQ(on_pipeline, queue != detail::main_queue);
    const std::lock_guard lock(device_.mutex_);
    if (device_.goes_wrong(step)) throw Error(ErrorCode::backend_failure, "a pretend failure");
    for (const void* array : arrays) {
      EXPECT_TRUE(array == nullptr || device_.region_of(array, 1) != nullptr)
          << "a kernel was given pageable memory";
    }
    device_.queues_[queue].push_back(std::move(work));
    device_.queue_used[queue] = true;
    if (device_.eager) device_.run_some();
  }

  static inline thread_local bool on_pipeline = false;
  PretendDevice& device_;
  int overflowed_ = 0;
};

Context PretendDevice::context(const ContextOptions& options) {
  return detail::Engine::make_context(std::make_unique<DelayingBackend>(*this), options);
}

void PretendDevice::queue_on_main(std::function<void()> work) {
  const std::lock_guard lock(mutex_);
  queues_[detail::main_queue].push_back(std::move(work));
}

bool PretendDevice::idle() const {
  return std::all_of(queues_.begin(), queues_.end(),
                     [](const auto& queue) { return queue.empty(); });
}

const PretendDevice::Region* PretendDevice::region_of(const void* data, std::size_t bytes) const {
  const auto* first = static_cast<const std::byte*>(data);
  const auto after = regions_.upper_bound(first);
  if (after == regions_.begin()) return nullptr;
  const auto& [start, region] = *std::prev(after);
  return first + bytes <= start + region.bytes ? &region : nullptr;
}

void PretendDevice::run_one(Queue queue) {
  if (queues_[queue].empty()) return;
  queues_[queue].front()();
  queues_[queue].pop_front();
}

void PretendDevice::run_some() {
  for (int i = 0; i < 12; ++i) run_one(static_cast<Queue>(random_() % queues_.size()));
}

}  // namespace truevec::test
