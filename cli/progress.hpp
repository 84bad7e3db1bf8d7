#pragma once

#include <cstddef>

namespace truevec::cli {

/// A bar on stderr, if that is a terminal and the work is long. It is wiped when the work ends.
class Progress {
 public:
  explicit Progress(std::size_t total_bytes);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void show(std::size_t bytes_done) const;

 private:
  std::size_t total_bytes_;
  bool visible_;
};

}  // namespace truevec::cli
