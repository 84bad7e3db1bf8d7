#include <algorithm>
#include <mutex>

#include "lab/events.hpp"

namespace truevec::lab {
namespace {

struct Timers {
  std::mutex mutex;
  std::vector<Timer> open;
  int started = 0;
};

/// Never destroyed: a lab may use timers in its own static objects.
Timers& timers() {
  static Timers& all = *new Timers;
  return all;
}

}  // namespace

void start_timer(Site site, const char* kind, const std::string& message) {
  auto& [mutex, open, started] = timers();
  const std::lock_guard lock(mutex);
  open.push_back({kind, message, started++, open.empty() ? -1 : open.back().index, site});
  open.back().start_time = now();
}

void stop_timer(Site site, const char* kind, const std::string& message) {
  const std::int64_t time = now();
  auto& [mutex, open, started] = timers();
  const std::lock_guard lock(mutex);
  const auto newest = std::find_if(open.rbegin(), open.rend(), [&](const Timer& timer) {
    return timer.kind == kind && (message.empty() || timer.message == message);
  });
  if (newest == open.rend()) return;
  newest->stop = site;
  newest->stop_time = time;
  print_timer(*newest);
  open.erase(std::next(newest).base());
}

}  // namespace truevec::lab
