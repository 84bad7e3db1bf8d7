#pragma once

#include <optional>

#include "perf/harness/bench.hpp"
#include "perf/output/table.hpp"

namespace truevec::perf {

inline constexpr std::size_t small = 96'000;
inline constexpr std::size_t large = 1 << 28;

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
  /// A row for each group and limit, in place of one for each case.
  bool summary = false;
};

/// A target is met if our time is at most `ratio` times the peer's, or at most `slack` seconds
/// more.
struct Limit {
  double ratio = 1;
  std::optional<double> slack = std::nullopt;
};

/// A row for each case of `grid`, in which the library races the fastest of `peers`.
struct Target {
  Grid grid;
  std::function<Limit(const Case&)> limit;
  std::vector<Peer> peers;
  /// Shown, but not judged.
  std::vector<Peer> beside = {};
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

/// Runs the rows that the options select, and judges them.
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
  void judge(const Target& target, const std::string& backend);

  [[nodiscard]] Table table() const;
  [[nodiscard]] Table table_of_groups() const;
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

struct TargetGroup {
  std::string name;
  /// The backends that it cannot run without. The first is the one measured.
  std::vector<std::string> needs;
  std::vector<Target> targets;
  /// Judges the rows that need a race of their own design.
  void (*judge_others)(Scorecard& card) = nullptr;
};

/// Every group, with `backend` as the one that the GPU groups measure.
std::vector<TargetGroup> target_groups(const std::string& backend);

/// Runs the selected groups. With `options.compact`, prints each as soon as it is done.
Table measure_targets(Bench& bench, const TargetOptions& options);

#if TRUEVEC_PERF_CUDA
/// The host's time to queue one call, against a bare kernel launch.
void overhead_targets(Scorecard& card);

/// Arrays in host memory, against hand-written pipelines.
void host_targets(Scorecard& card);
#else
inline constexpr auto overhead_targets = nullptr;
inline constexpr auto host_targets = nullptr;
#endif

}  // namespace truevec::perf
