#pragma once

// The arrays of a call after core has merged their axes. Most come down to vectors, whose calls are
// the quickest to check.

#include "python/src/call.hpp"

namespace truevec::python {

class Merged {
 public:
  /// Over the call's shape. `out` takes part only if it sets the pace. Throws if too many axes
  /// remain.
  Merged(const Call& call, detail::Pace pace);

  [[nodiscard]] const detail::Walk& walk() const { return walk_; }
  [[nodiscard]] bool is_vector() const { return walk_.rank == 1; }

  /// For vectors. An array that the call lacks is empty.
  [[nodiscard]] detail::RawView x() const { return along(call_.x, walk_.axis[0].stride.x); }
  [[nodiscard]] detail::RawView y() const { return along(call_.y, walk_.axis[0].stride.y); }
  [[nodiscard]] detail::RawView out() const { return along(call_.out, walk_.axis[0].stride.out); }

 private:
  [[nodiscard]] detail::RawView along(const std::optional<Operand>& operand,
                                      std::int64_t stride) const;

  const Call& call_;
  detail::Walk walk_;
};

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
