#pragma once

#include <cstddef>
#include <optional>

#include "cli/job.hpp"
#include "io/comparison.hpp"
#include "io/reader.hpp"
#include "io/writer.hpp"

namespace truevec::cli {

/// Where a job's result goes: to the -o file and the -e check, or with neither to stdout. It is
/// made before the work starts, so that a mistake in those files is reported at once.
class Result {
 public:
  Result(const Job& job, const io::ArrayInfo& info);

  /// Says in which pieces the result will come, if in more than one.
  void prepare_for(const io::Tiling& tiling);
  /// The next piece.
  void take(const io::Box& box, const void* values);
  /// Puts the output in place and prints the verdict. Returns false for a mismatch.
  bool finish();

 private:
  void print_verdict(const io::Comparison& comparison, const io::Reader& expected) const;

  io::ArrayInfo info_;
  double tolerance_;
  std::optional<io::Reader> expected_;
  std::optional<io::Comparison> comparison_;
  std::optional<io::Writer> writer_;
};

}  // namespace truevec::cli
