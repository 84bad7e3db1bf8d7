#pragma once

#include "backends/cuda/reduce/members.cuh"
#include "backends/cuda/reduce/worklist.cuh"

namespace truevec::detail::cuda {

/// The exact second pass over the outputs that a first pass leaves in doubt.
class Redo {
 public:
  /// `fine` is that of Worklist::Limits.
  Redo(const Launch& launch, Arena& arena, const ReduceJob& job, int fine = 0);

  [[nodiscard]] const Worklist& doubts() const { return doubts_; }

  /// It ends at once if there are none, and sooner with fewer blocks.
  void launch(const Members& members, std::int64_t most_blocks = INT64_MAX) const;

 private:
  const Launch& launch_;
  const ReduceJob& job_;
  Worklist doubts_;
  std::int64_t* states_;
};

}  // namespace truevec::detail::cuda
