#pragma once

// Element types by name, and single elements to and from Python.

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "truevec/detail/calls.hpp"

namespace truevec::python {

namespace nb = nanobind;
using detail::Type;

/// As NumPy spells it.
std::string name_of(Type type);
nb::str to_name(Type type);
/// Raises TypeError, saying that `subject` has this dtype, unless it is one of ours.
Type type_named(std::string_view dtype, std::string_view subject);

/// Reals are rounded once to the type. Integers must fit it.
detail::Scalar to_scalar(Type type, nb::handle number);
/// A `float` or an `int` with exactly this element's value.
nb::object to_number(Type type, const void* element);
/// The `int` that the state of an Accumulator of integers holds, however large.
nb::object to_true_integer(const std::int64_t* state);

}  // namespace truevec::python
