#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "cli/plan.hpp"
#include "io/comparison.hpp"
#include "io/reader.hpp"
#include "io/temporary_array.hpp"
#include "io/writer.hpp"

namespace truevec::cli {

/// Where a job's result goes: to the -o file and the -e check, or with neither to stdout. It is
/// made before the work starts, so that a mistake in those files is reported at once.
class Result {
 public:
  Result(const Job& job, const Output& output);

  /// Says the shape of the pieces, if there is more than one. Pieces that are ranges of the result
  /// must come from first to last. Others wait in a temporary file until `finish`.
  void prepare_for(const io::Shape& tile);
  void take(const io::Box& box, const void* values);
  /// Puts the output in place and prints the verdict. Returns false for a mismatch.
  bool finish();

 private:
  void pass_on(const io::Box& box, const void* values);
  void pass_on(io::TemporaryArray array);
  void print_verdict(const io::Comparison& comparison, const io::Reader& expected) const;

  io::ArrayInfo info_;
  io::Tolerance tolerance_;
  std::optional<io::Reader> expected_;
  std::optional<io::Comparison> comparison_;
  std::optional<io::Writer> writer_;
  /// What is printed if there is neither of those.
  std::string number_;
  std::optional<io::TemporaryArray> waiting_;
  /// The elements of a piece.
  std::size_t piece_size_ = 0;
};

}  // namespace truevec::cli
