#pragma once

// The tables of figures that the commands print and the report includes.

#include "perf/harness/bench.hpp"
#include "perf/output/chart.hpp"

namespace truevec::perf {

struct OpsOptions {
  Grid grid{{Op::add, Op::sum, Op::dot, Op::distance}, {Type::f32}, {96'000, 1 << 20, 1 << 24}};
  /// Empty for all that are usable.
  std::vector<std::string> backends = {};
  bool gpu_peers = true;
  bool native_loop = false;
};

/// A row for each backend and each peer in each case.
Table measure_ops(Bench& bench, const OpsOptions& options);

/// Of that table: the rate against the size, with a chart for each case and a line for each
/// backend.
std::vector<Chart> rate_charts(const Table& table);

struct PipelineOptions {
  std::string backend = "cuda";
  std::vector<TimedOp> ops{Op::add};
  std::vector<std::size_t> sizes{96'000, 1 << 26};
  std::vector<int> streams{1, 2, 4, 8, 16, 32};
};

/// Every way to work on float arrays in pinned and in pageable host memory, with a row for each.
/// Without a GPU only the CPU is left, and the note says why.
Table measure_pipeline(Bench& bench, const PipelineOptions& options);

struct AccuracyOptions {
  /// Empty for all that are usable.
  std::vector<std::string> backends = {};
  std::size_t size = 1 << 22;
};

/// The error and the time of sum and dot, in float and double, as their terms cancel more and more.
Table measure_accuracy(Bench& bench, const AccuracyOptions& options);

/// The hardware and software that a run's figures belong to, as properties and their values.
Table describe_system(const Bench& bench);

}  // namespace truevec::perf
