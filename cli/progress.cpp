#include "cli/progress.hpp"

#include <unistd.h>

#include <cstdio>
#include <string>

namespace truevec::cli {

constexpr std::size_t long_work_bytes = std::size_t{128} << 20;

Progress::Progress(std::size_t total_bytes)
    : total_bytes_(total_bytes),
      visible_(total_bytes >= long_work_bytes && isatty(STDERR_FILENO) != 0) {
  show(0);
}

Progress::~Progress() {
  if (visible_) std::fputs("\r\033[K", stderr);
}

void Progress::show(std::size_t bytes_done) const {
  if (!visible_) return;
  constexpr int width = 40;
  const double share = static_cast<double>(bytes_done) / static_cast<double>(total_bytes_);
  const std::string bar(static_cast<std::size_t>(share * width), '#');
  std::fprintf(stderr, "\r[%-*s] %3d%% of %zu MiB", width, bar.c_str(),
               static_cast<int>(share * 100), total_bytes_ >> 20);
}

}  // namespace truevec::cli
