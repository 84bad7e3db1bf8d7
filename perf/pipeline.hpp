#pragma once

#include "perf/bench.hpp"
#include "perf/table.hpp"

namespace truevec::perf {

struct PipelineOptions {
  std::string backend = "cuda";
  std::vector<Op> ops{Op::add};
  std::vector<std::size_t> sizes{96'000, 1 << 26};
  std::vector<int> streams{1, 2, 4, 8, 16, 32};
};

/// Every way to work on float arrays in pinned and in pageable host memory, with a row for each.
/// Without a GPU only the CPU is left, and the note says why.
Table measure_pipeline(Bench& bench, const PipelineOptions& options);

}  // namespace truevec::perf
