#pragma once

// Arrays that the library cannot take as they lie.

#include "python/src/call.hpp"

namespace truevec::python {

/// Copies each array that is broadcast, or is no vector in C order. False if there is none.
bool copy_irregular(Call& call);

/// Calls `attempt`, and again on copies if core refuses the arrays as they lie: they have too many
/// axes, or `out` overlaps an input, or the backend takes only vectors. A refusal writes nothing.
void in_place_or_copied(Call& call, const auto& attempt) {
  try {
    return attempt();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::invalid_argument) throw;
    if (!copy_irregular(call)) throw;
  }
  attempt();
}

}  // namespace truevec::python
