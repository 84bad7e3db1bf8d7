#pragma once

#include "perf/harness/race.hpp"
#include "perf/harness/reference.hpp"

namespace truevec::perf {

/// A case laid out in memory, which knows its right result.
class Problem {
 public:
  /// Takes three slots of `site`, from `first_slot` on, and is good until they are used again.
  Problem(const Case& work, const Reference& reference, Site& site, int first_slot);

  [[nodiscard]] const Operands& operands() const { return operands_; }
  [[nodiscard]] Site& site() const { return *site_; }

  /// Any code that writes the result to `operands().out`. Unless it is `exact`, its sums may be off
  /// by ordinary rounding errors; every other result must have the right bits.
  [[nodiscard]] Contender contender(std::string name, Call run, bool exact) const;
  /// The library; without a `name`, named after its backend.
  [[nodiscard]] Contender contender(Context& context, const std::string& name = {}) const;

  /// How far the last result of a summation of reals is from the right one.
  [[nodiscard]] double error_in_ulps() const;

 private:
  [[nodiscard]] std::uint64_t written_bits() const;
  void poison() const;
  [[nodiscard]] std::string check(bool exact) const;

  Site* site_;
  Operands operands_;
  std::uint64_t bits_;
  double tolerance_;
  bool overflows_ordinary_arithmetic_;
};

}  // namespace truevec::perf
