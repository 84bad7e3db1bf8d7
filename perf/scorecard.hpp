#pragma once

#include <optional>

#include "perf/bench.hpp"
#include "perf/table.hpp"

namespace truevec::perf {

struct TargetOptions {
  /// Empty for all that can run.
  std::vector<std::string> groups;
  /// What the GPU groups measure.
  std::string backend = "cuda";
  /// If any, they replace each target's own sizes.
  std::vector<std::size_t> sizes;
  /// If any, a row runs only if its name contains one of them.
  std::vector<std::string> only;
  bool compact = false;
};

/// A target is met if our time is at most `ratio` times the peer's, or at most `slack` seconds
/// more.
struct Limit {
  double ratio = 1;
  std::optional<double> slack = std::nullopt;
};

/// What one row of the targets measured.
struct Outcome {
  Timing ours;
  Timing peer;
  /// A second peer, shown but not judged.
  std::optional<Timing> beside = std::nullopt;
  /// Why the target is missed, whatever the times.
  std::string fault = {};
};

/// Runs the rows that the options select, and judges them. A group of targets is a function that
/// calls `judge` once for each row.
class Scorecard {
 public:
  Scorecard(Bench& bench, TargetOptions options) : bench_(bench), options_(std::move(options)) {}

  Bench& bench() { return bench_; }
  [[nodiscard]] const std::string& backend() const { return options_.backend; }
  /// The sizes to run in place of a target's own.
  [[nodiscard]] std::vector<std::size_t> sizes(const std::vector<std::size_t>& own) const;

  void begin_group(const std::string& name) { group_ = name; }
  /// Calls `measure` if the row is selected. A row that throws is recorded as an error.
  void judge(const std::string& work, std::size_t size, const Limit& limit,
             const std::function<Outcome()>& measure);
  /// A row that races `backend` against the fastest of the contenders that `peers` gives.
  void judge(const Case& work, const std::string& backend, const Limit& limit,
             const std::function<std::vector<Contender>(const Problem&)>& peers);

  [[nodiscard]] Table table() const;
  /// The current group, with a line for each piece of work: our time and the ratio at each size.
  [[nodiscard]] std::string compact() const;
  /// One line: how many targets were met, and the misses by group.
  [[nodiscard]] std::string summary() const;

 private:
  struct Row {
    std::string group;
    std::string work;
    std::size_t size;
    Limit limit;
    std::optional<Outcome> outcome;

    [[nodiscard]] std::string verdict() const;
  };

  Bench& bench_;
  TargetOptions options_;
  std::string group_;
  std::vector<Row> rows_;
};

}  // namespace truevec::perf
