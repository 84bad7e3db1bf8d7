#include "core/host/interruption.hpp"

#include "truevec/error.hpp"

namespace truevec::detail {

thread_local Interruption* Interruption::current_ = nullptr;

bool Interruption::ask() {
  // Taking Python's lock from a busy thread costs 5 ms.
  constexpr std::chrono::milliseconds patience{100};
  if (!stopped_ && std::this_thread::get_id() == owner_ && Clock::now() >= next_) {
    if (next_ != Clock::time_point{}) stopped_ = wanted_();
    next_ = Clock::now() + patience;
  }
  return stopped_;
}

void Interruption::check() {
  if (current_ != nullptr && current_->stopped_)
    throw Error(ErrorCode::backend_failure, "the call was interrupted");
}

}  // namespace truevec::detail
