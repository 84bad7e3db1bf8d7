#pragma once

#include "perf/harness/case.hpp"
#include "perf/harness/site.hpp"

namespace truevec::perf {

/// A case's inputs and, for a reduction, its right result.
struct Reference {
  Sequence x;
  Sequence y;
  std::uint64_t bits = 0;
  /// How far ordinary floating-point arithmetic may stray from the result.
  double tolerance = 0;
};

/// Works the result out on the cpu backend, in the first two slots of `host`. Throws if data that
/// should give a tie does not.
Reference make_reference(const Case& work, Context& cpu, Site& host);

/// A sum or dot of float or double whose terms cancel in pairs, but for one that is the result. So
/// the right result is known by construction, and owes nothing to the library.
Reference make_ill_conditioned(const Case& work, double condition);

/// The number of type `type` in the low bytes of `bits`.
double value_of(Type type, std::uint64_t bits);

}  // namespace truevec::perf
