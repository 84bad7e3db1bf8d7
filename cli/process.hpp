#pragma once

#include <functional>
#include <string>
#include <vector>

namespace truevec::cli {

struct Ending {
  enum class How { exited, signalled, timed_out, stopped };

  How how = How::exited;
  /// The exit status or the signal.
  int code = 0;
  /// The last line that it wrote to stderr; without one, the last on stdout, where labs log.
  std::string last_words;
};

/// Runs a command, without a shell or stdin, until it ends, its time is up or `must_stop`
/// says so. Whatever it started is killed with it at the end. Throws if it cannot start, or if this
/// process is told to stop meanwhile.
Ending run_process(std::vector<std::string> command, double seconds,
                   const std::function<bool()>& must_stop);

}  // namespace truevec::cli
