#pragma once

// How a front end stops a long call, as Python must on Ctrl-C.

#include <atomic>
#include <chrono>
#include <functional>
#include <thread>
#include <utility>

namespace truevec::detail {

/// While one lives, the reductions and products that its thread runs on the host, or streams from
/// there, ask now and then whether to stop. One that does throws, with its output unfinished.
class Interruption {
 public:
  /// `wanted` is called on this thread alone, at most ten times a second. It must not throw.
  explicit Interruption(std::function<bool()> wanted) : wanted_(std::move(wanted)) {}

  /// Makes a thread work for an interruption, or for none, while it lives.
  class Scope {
   public:
    explicit Scope(Interruption* interruption) : outer_(std::exchange(current_, interruption)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = outer_; }

   private:
    Interruption* outer_;
  };

  static Interruption* current() { return current_; }

  /// Whether this thread's loops should skip the rest of their work. It reads a clock.
  static bool is_due() { return current_ != nullptr && current_->ask(); }

  /// Throws if some loop may have skipped work.
  static void check();

 private:
  using Clock = std::chrono::steady_clock;

  bool ask();

  static thread_local Interruption* current_;

  std::function<bool()> wanted_;
  std::thread::id owner_ = std::this_thread::get_id();
  /// Not set until the first question, so that a short call reads no clock.
  Clock::time_point next_{};
  std::atomic<bool> stopped_ = false;
  Scope scope_{this};
};

}  // namespace truevec::detail
