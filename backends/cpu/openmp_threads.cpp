#include "backends/cpu/openmp_threads.hpp"

#include <omp.h>
#include <unistd.h>

#include <fstream>
#include <sstream>
#include <string>

namespace truevec::detail {
namespace {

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

int OpenMpThreads::count() const {
  const int threads = omp_get_max_threads();
  return threads > 1 && getpid() == threaded_process ? threads : 1;
}

void OpenMpThreads::launch(int pieces, const std::function<void(int)>& work) const {
#pragma omp parallel for num_threads(pieces) schedule(static)
  for (int piece = 0; piece < pieces; ++piece) work(piece);
}

}  // namespace truevec::detail
