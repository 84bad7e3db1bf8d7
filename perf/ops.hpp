#pragma once

#include "perf/bench.hpp"
#include "perf/chart.hpp"

namespace truevec::perf {

/// Every combination of these that exists is timed.
struct OpsOptions {
  std::vector<Op> ops{Op::add, Op::sum, Op::dot, Op::distance};
  /// Empty for all that are usable.
  std::vector<std::string> backends = {};
  std::vector<Type> types{Type::f32};
  std::vector<std::size_t> sizes{96'000, 1 << 20, 1 << 24};
  std::vector<std::ptrdiff_t> strides{1};
  std::vector<Offsets> offsets{Offsets{}};
  std::vector<Data> data{Data::uniform};
  bool gpu_peers = true;
  bool native_loop = false;
};

/// A row for each backend and each peer in each case.
Table measure_ops(Bench& bench, const OpsOptions& options);

/// Of that table: the rate against the size, with a chart for each case and a line for each
/// backend.
std::vector<Chart> rate_charts(const Table& table);

}  // namespace truevec::perf
