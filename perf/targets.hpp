#pragma once

#include "perf/scorecard.hpp"

namespace truevec::perf {

struct TargetGroup {
  std::string name;
  /// The backends that it cannot run without.
  std::vector<std::string> needs;
  void (*run)(Scorecard& card);
};

/// Every group, with `backend` as the one that the GPU groups measure.
std::vector<TargetGroup> target_groups(const std::string& backend);

/// Runs the selected groups. With `options.compact`, prints each as soon as it is done.
Table measure_targets(Bench& bench, const TargetOptions& options);

}  // namespace truevec::perf
