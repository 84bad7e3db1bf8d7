#include "cli/reaper.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "io/number.hpp"

namespace truevec::cli {
namespace {

namespace fs = std::filesystem;

/// 0 if the process is gone.
pid_t parent_of(const fs::path& process) {
  // "PID (NAME) STATE PARENT ...", where the name may hold anything.
  std::string status;
  std::getline(std::ifstream(process / "stat"), status, '\0');
  char state = 0;
  pid_t parent = 0;
  std::istringstream(status.substr(status.rfind(')') + 1)) >> state >> parent;
  return parent;
}

/// Not every kernel has /proc/self/task/*/children.
std::set<pid_t> children() {
  std::set<pid_t> found;
  siginfo_t info{};
  if (waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) != 0) return found;
  std::error_code error;
  for (fs::directory_iterator entry("/proc", error), end; entry != end; entry.increment(error)) {
    pid_t process = 0;
    if (io::parse_number(entry->path().filename().native(), process) == io::Parsed::ok &&
        parent_of(entry->path()) == getpid()) {
      found.insert(process);
    }
  }
  return found;
}

}  // namespace

// Orphans now become children of this process, so none can slip away.
Reaper::Reaper() : spared_(children()) { prctl(PR_SET_CHILD_SUBREAPER, 1); }

// Each death hands over the next generation. A child's number is not reused before the wait.
Reaper::~Reaper() {
  for (bool killed = true; killed;) {
    killed = false;
    for (const pid_t child : children()) {
      if (spared_.contains(child) || kill(child, SIGKILL) != 0) continue;
      waitpid(child, nullptr, 0);
      killed = true;
    }
  }
  prctl(PR_SET_CHILD_SUBREAPER, 0);
}

}  // namespace truevec::cli
