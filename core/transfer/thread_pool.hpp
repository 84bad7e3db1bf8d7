#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <vector>

namespace truevec::detail {

/// Threads that sleep between calls, because starting one takes as long as staging a small array.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Calls `job(i)`, which must not throw, for each i below `count`, and returns when all are done.
  /// The calling thread takes part, and takes every job that no other thread wakes up for in time.
  void run(int count, const std::function<void(int)>& job);

 private:
  static constexpr int dismissed = -1;

  /// Does jobs until none is waiting.
  void work();
  void live();

  const std::function<void(int)>* job_ = nullptr;
  /// Jobs that no thread has taken, or `dismissed`.
  std::atomic<int> waiting_ = 0;
  std::atomic<int> unfinished_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace truevec::detail
