#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "perf/harness/problem.hpp"
#include "truevec/context.hpp"
#include "truevec/devices.hpp"

namespace truevec::perf {

/// What the measurements of one run share: contexts, memory, right results, and the record of what
/// went wrong. All GPU work is on one stream of the first GPU.
class Bench {
 public:
  /// With `repeats` 0, each race picks its own.
  explicit Bench(int repeats = 0);

  [[nodiscard]] const std::vector<Device>& devices() const { return devices_; }
  /// `wanted`, or if that is empty, all that are usable. Throws if one cannot run.
  [[nodiscard]] std::vector<std::string> choose_backends(
      const std::vector<std::string>& wanted) const;
  /// Why `backend` cannot run; empty if it can.
  [[nodiscard]] std::string objection(const std::string& backend) const;
  /// Null unless `backend` runs on a GPU.
  [[nodiscard]] const GpuProperties* gpu(const std::string& backend) const;

  Context& context(const std::string& backend);
  /// The memory in which `backend` computes.
  Site& site(const std::string& backend);
  Site& pageable() { return *pageable_; }
  /// These three throw without a GPU.
  Site& pinned();
  Site& device();
  void* stream();

  /// A problem lasts until the next on its site with the same `number`.
  Problem pose(const Case& work, Site& site, int number = 0);

  /// Appends those of `peers` that can do the work of `problem`.
  void enter(const Problem& problem, const std::vector<Peer>& peers,
             std::vector<Contender>& contenders);

  /// Times the contenders in turn, and records wrong results under `what`.
  std::vector<Timing> race(const std::string& what, const Clock& clock,
                           const std::vector<Contender>& contenders);
  std::vector<Timing> race(const std::string& what, Site& site,
                           const std::vector<Contender>& contenders);
  Timing time(const std::string& what, Site& site, const Contender& contender);

  /// Runs `step`, and returns and records the error that it throws, so that the run can carry on.
  std::string attempt(const std::string& what, const Call& step);
  void record_wrong(const std::string& what, const std::string& how);

  /// Every wrong result and error so far.
  [[nodiscard]] const std::vector<std::string>& failures() const { return failures_; }
  /// 1 after a wrong result, else 2 after an error, else 0.
  [[nodiscard]] int exit_status() const;

 private:
  [[nodiscard]] const Device* find(const std::string& backend) const;
  void require(const std::string& backend) const;
  void open_gpu();

  int repeats_;
  std::vector<Device> devices_;
  std::shared_ptr<void> stream_;
  std::unique_ptr<Site> pageable_;
  std::unique_ptr<Site> pinned_;
  std::unique_ptr<Site> device_;
  std::map<std::string, Context> contexts_;
  std::map<std::string, Reference> references_;
  std::vector<std::string> failures_;
  bool any_wrong_ = false;
};

}  // namespace truevec::perf
