#include "core/transfer/thread_pool.hpp"

#include <system_error>

namespace truevec::detail {

ThreadPool::~ThreadPool() {
  waiting_ = dismissed;
  waiting_.notify_all();
}

void ThreadPool::run(int count, const std::function<void(int)>& job) {
  if (count == 1) return job(0);
  try {
    while (std::ssize(threads_) < count - 1) threads_.emplace_back(&ThreadPool::live, this);
  } catch (const std::system_error&) {
    // Fewer threads do the same jobs.
  }
  job_ = &job;
  unfinished_ = count;
  waiting_ = count;
  for (int i = 1; i < count; ++i) waiting_.notify_one();
  work();
  // The others are about to finish too, and sleeping would cost more than the wait.
  while (unfinished_ != 0) std::this_thread::yield();
}

void ThreadPool::work() {
  for (int left = waiting_; left > 0;) {
    if (!waiting_.compare_exchange_weak(left, left - 1)) continue;
    (*job_)(left - 1);
    --unfinished_;
  }
}

void ThreadPool::live() {
  while (waiting_ != dismissed) {
    work();
    waiting_.wait(0);
  }
}

}  // namespace truevec::detail
