#pragma once

// What each kind of job works with: its plan, and its inputs a piece at a time.

#include <array>
#include <cstdint>
#include <vector>

#include "cli/plan.hpp"
#include "cli/progress.hpp"
#include "cli/result.hpp"
#include "cli/stats.hpp"
#include "truevec/buffer.hpp"

namespace truevec::cli {

/// Room for one element of any type.
using Word = std::int64_t;

inline std::size_t words_for(std::size_t elements, io::Type type) {
  return (elements * io::size_of(type) + sizeof(Word) - 1) / sizeof(Word);
}

struct Work {
  const Job& job;
  std::vector<io::Reader>& files;
  const Plan& plan;
  Context& context;
  Stats& stats;
  Result& result;

  /// Gives the result its next piece, which has just been computed.
  void deliver(const io::Box& box, const void* values) const;
  /// Says that the inputs will be read in boxes of this shape. See `io::Reader::prepare_for`.
  void prepare_inputs_for(const io::Shape& tile) const;
};

/// Reads boxes of the inputs, in the plan's order, and shows the progress.
class Pieces {
 public:
  /// `tile` is the shape of the largest box.
  Pieces(const Work& work, const io::Shape& tile);

  /// They last until the next call. With one input, the second is empty.
  std::array<detail::RawView, 2> read(const io::Box& box);

 private:
  const Work& work_;
  std::vector<PinnedBuffer<Word>> buffers_;
  std::size_t bytes_per_index_;
  std::size_t done_ = 0;
  Progress progress_;
};

}  // namespace truevec::cli
