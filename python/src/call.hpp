#pragma once

// The arrays of one operation: checked against each other, seen as vectors, and run where they are.

#include <array>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "python/src/operand.hpp"

namespace truevec::python {

/// What `backend=` was given. Without one, work runs where the data is.
using BackendName = std::optional<std::string_view>;

const detail::Operation& named(std::span<const detail::Operation> table, std::string_view name);

/// Each of these raises an error that names both sides.
void check_same_type(const Operand& a, const Operand& b);
void check_same_shape(const Operand& a, const Operand& b);
void check_same_device(const Operand& a, const Operand& b);

/// Those that the operation does not take are empty.
struct Call {
  std::optional<Operand> x;
  std::optional<Operand> y;
  std::optional<Operand> out;
};

inline Operand* pointer(std::optional<Operand>& operand) { return operand ? &*operand : nullptr; }

/// The inputs that the operation takes, which must agree. A sequence of integers is read as
/// `float64` if the other input is that, or with `reals`.
Call read_inputs(const detail::Operation& operation, nb::handle x, nb::handle y,
                 bool reals = false);

/// Arrays of one shape as vectors whose elements pair up, copying those that cannot be seen so. A
/// null operand gives an empty view. With `c_order`, element i is the one with flat index i.
std::array<detail::RawView, 3> as_vectors(const std::array<Operand*, 3>& operands, bool c_order);

/// Calls `work`, without the GIL, on a context that is ordered with the arrays' libraries.
void execute(const Call& call, BackendName backend, const std::function<void(Context&)>& work);

}  // namespace truevec::python
