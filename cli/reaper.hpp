#pragma once

#include <sys/types.h>

#include <set>

namespace truevec::cli {

/// Kills, when it is destroyed, every process that was started below this one during its life.
/// Killing a process group is not enough, since mpirun, timeout and setsid make groups of their
/// own.
class Reaper {
 public:
  Reaper();
  Reaper(const Reaper&) = delete;
  Reaper& operator=(const Reaper&) = delete;
  ~Reaper();

 private:
  /// Children from before, such as the `tee` of a shell's `2> >(tee log)`.
  std::set<pid_t> spared_;
};

}  // namespace truevec::cli
