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

pid_t spawn(std::vector<std::string>& command, const io::Descriptor& errors) {
  std::vector<char*> argv;
  argv.reserve(command.size() + 1);
  for (std::string& word : command) argv.push_back(word.data());
  argv.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&files, errors.get(), STDERR_FILENO);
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

/// Waits briefly for more from the pipe, and keeps only the end of all that it gave.
void read_tail(const io::Descriptor& pipe, int milliseconds, std::string& tail) {
  constexpr std::size_t kept = 1024;
  pollfd request{pipe.get(), POLLIN, 0};
  if (poll(&request, 1, milliseconds) <= 0) return;
  char block[1 << 16];
  if (const ssize_t got = read(pipe.get(), block, sizeof block); got > 0) tail.append(block, got);
  if (tail.size() > kept) tail.erase(0, tail.size() - kept);
}

std::string last_line(std::string text) {
  text.erase(text.find_last_not_of("\r\n") + 1);
  return text.substr(text.rfind('\n') + 1);
}

}  // namespace

Ending run_process(std::vector<std::string> command, double seconds,
                   const std::function<bool()>& must_stop) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) != 0) io::fail("cannot make a pipe: ", std::strerror(errno));
  const io::Descriptor from_child(ends[0]), to_us(ends[1]);

  const DeferredSignals deferred;
  const Reaper reaper;
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  const pid_t child = spawn(command, to_us);
  std::string errors;
  bool late = false;
  bool stopped = false;
  while (!has_ended(child) && !interrupted && !late && !stopped) {
    stopped = must_stop();
    late = std::chrono::steady_clock::now() > deadline;
    read_tail(from_child, 5, errors);
  }
  kill(-child, SIGKILL);
  kill(child, SIGKILL);  // in case it has left its group
  int status = 0;
  waitpid(child, &status, 0);
  read_tail(from_child, 0, errors);

  if (interrupted) io::fail("interrupted");
  if (stopped) return {Ending::How::stopped, 0, last_line(errors)};
  if (late) return {Ending::How::timed_out, 0, last_line(errors)};
  if (WIFSIGNALED(status)) return {Ending::How::signalled, WTERMSIG(status), last_line(errors)};
  return {Ending::How::exited, WEXITSTATUS(status), last_line(errors)};
}

}  // namespace truevec::cli
