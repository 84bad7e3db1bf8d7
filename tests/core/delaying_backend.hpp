#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <random>

#include "core/backend.hpp"

namespace truevec::test {

/// A pretend GPU in host memory. It holds queued work back, and runs the queues in a random order,
/// as far as the rules for streams allow.
class PretendDevice {
 public:
  enum Step { allocation, copy, launch, wait, steps };

  explicit PretendDevice(unsigned seed = 1) : random_(seed) {}

  /// The device must outlive the context and its buffers.
  Context context(const ContextOptions& options = {});

  /// How many of each step were asked for, and which one of them (from 0) is to go wrong. A wait
  /// that goes wrong returns at once; the others throw.
  std::array<int, steps> count{};
  std::array<int, steps> broken{-1, -1, -1, -1};

  bool has_pinned_memory = true;
  std::size_t capacity = SIZE_MAX;
  /// If not, work runs only when its queue is waited for.
  bool eager = true;

  std::size_t device_bytes = 0;
  std::size_t peak_device_bytes = 0;
  std::size_t pinned_bytes = 0;
  std::array<bool, 1 + detail::pipeline_queues> queue_used{};

  [[nodiscard]] bool idle() const;
  /// The caller's own work on the context's stream, which may write any memory.
  void queue_on_main(std::function<void()> work);

 private:
  friend class DelayingBackend;

  struct Region {
    std::size_t bytes;
    detail::Placement placement;
  };

  bool goes_wrong(Step step) { return count[step]++ == broken[step]; }
  [[nodiscard]] const Region* region_of(const void* data, std::size_t bytes) const;
  void run_one(detail::Queue queue);
  void run_some();

  std::mutex mutex_;
  std::mt19937 random_;
  std::array<std::deque<std::function<void()>>, 1 + detail::pipeline_queues> queues_;
  std::map<const std::byte*, Region> regions_;
};

}  // namespace truevec::test
