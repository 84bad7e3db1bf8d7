#include "cli/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>

#include "cli/reaper.hpp"
#include "io/error.hpp"
#include "io/file.hpp"

namespace truevec::cli {
namespace {

volatile std::sig_atomic_t interrupted = 0;

/// The child has a process group of its own, which Ctrl-C does not reach, so we must outlive it.
class DeferredSignals {
 public:
  DeferredSignals() {
    for (auto& [signal, previous] : handlers_) {
      previous = std::signal(signal, [](int) { interrupted = 1; });
      if (previous == SIG_IGN) std::signal(signal, SIG_IGN);
    }
  }
  ~DeferredSignals() {
    for (const auto& [signal, previous] : handlers_) std::signal(signal, previous);
  }

 private:
  std::array<std::pair<int, void (*)(int)>, 3> handlers_{
      {{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}}};
};

/// A pipe from the child, of which only the end is kept.
struct Tail {
  Tail() {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) io::fail("cannot make a pipe: ", std::strerror(errno));
    ours = io::Descriptor(ends[0]);
    theirs = io::Descriptor(ends[1]);
  }

  [[nodiscard]] std::string last_line() const {
    const std::string lines = text.substr(0, text.find_last_not_of("\r\n") + 1);
    return lines.substr(lines.rfind('\n') + 1);
  }

  io::Descriptor ours;
  io::Descriptor theirs;
  std::string text;
};

pid_t spawn(std::vector<std::string>& command, const Tail& out, const Tail& errors) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, out.theirs.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, errors.theirs.get(), STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &files, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);

  if (error == 0) return child;
  const bool is_here = command[0].find('/') == std::string::npos && access(argv[0], X_OK) == 0;
  io::fail("cannot run ", command[0], ": ", std::strerror(error),
           is_here ? "; for the program in this folder, write ./" + command[0] : "");
}

/// The child is left to be collected, so that its group's number cannot be reused yet.
bool has_ended(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, child, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

/// Waits briefly for more from either pipe.
void read_tails(std::array<Tail, 2>& tails, int milliseconds) {
  constexpr std::size_t kept = 1024;
  pollfd requests[] = {{tails[0].ours.get(), POLLIN, 0}, {tails[1].ours.get(), POLLIN, 0}};
  if (poll(requests, 2, milliseconds) <= 0) return;
  for (int i = 0; i < 2; ++i) {
    std::string& text = tails[i].text;
    char block[1 << 16];
    const ssize_t got = requests[i].revents != 0 ? read(requests[i].fd, block, sizeof block) : 0;
    if (got > 0) text.append(block, got);
    if (text.size() > kept) text.erase(0, text.size() - kept);
  }
}

}  // namespace

Ending run_process(std::vector<std::string> command, double seconds,
                   const std::function<bool()>& must_stop) {
  std::array<Tail, 2> tails;
  auto& [out, errors] = tails;
  const DeferredSignals deferred;
  const Reaper reaper;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const pid_t child = spawn(command, out, errors);
  bool late = false;
  bool stopped = false;
  while (!has_ended(child) && !interrupted && !late && !stopped) {
    stopped = must_stop();
    late = std::chrono::steady_clock::now() > deadline;
    read_tails(tails, 5);
  }
  kill(-child, SIGKILL);
  kill(child, SIGKILL);  // in case it has left its group
  int status = 0;
  waitpid(child, &status, 0);
  read_tails(tails, 0);

  if (interrupted) io::fail("interrupted");
  const std::string said = (errors.text.empty() ? out : errors).last_line();
  if (stopped) return {Ending::How::stopped, 0, said};
  if (late) return {Ending::How::timed_out, 0, said};
  if (WIFSIGNALED(status)) return {Ending::How::signalled, WTERMSIG(status), said};
  return {Ending::How::exited, WEXITSTATUS(status), said};
}

}  // namespace truevec::cli
