#include "backends/cpu/threads.hpp"

#include <omp.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

namespace truevec::detail {
namespace {

/// Below this many elements, waking a thread costs more than it saves.
constexpr std::size_t elements_per_thread = 16384;

/// Pieces start at multiples of this, so that threads seldom share a cache line.
constexpr std::size_t granule = 1024;

/// Whether this process is a copy of its parent: Linux's PF_FORKNOEXEC, among the flags that are
/// the seventh field after the program's name.
bool was_forked() noexcept {
  std::string status;
  std::getline(std::ifstream("/proc/self/stat"), status, '\0');
  std::istringstream fields(status.substr(status.rfind(')') + 1));
  std::string skipped;
  for (int i = 0; i < 6; ++i) fields >> skipped;
  unsigned flags = 0;
  fields >> flags;
  return (flags & 0x40U) != 0;
}

/// The one process that may use OpenMP. Its threads do not survive a fork, and a child that waits
/// for them hangs. They may have been another library's, from before this one was loaded.
const pid_t threaded_process = was_forked() ? 0 : getpid();

}  // namespace

void for_each_piece(std::size_t size, const std::function<void(std::size_t, std::size_t)>& work) {
  const auto threads =
      static_cast<int>(std::min<std::size_t>(size / elements_per_thread, omp_get_max_threads()));
  if (threads < 2 || getpid() != threaded_process) {
    if (size > 0) work(0, size);
    return;
  }
#pragma omp parallel num_threads(threads)
  {
    const std::size_t share = (size / omp_get_num_threads() / granule + 1) * granule;
    const std::size_t first = share * omp_get_thread_num();
    if (first < size) work(first, std::min(share, size - first));
  }
}

}  // namespace truevec::detail
