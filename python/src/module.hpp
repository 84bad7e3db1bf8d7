#pragma once

// The parts of truevec._core, each in the file of its name. _core.pyi describes what they define.

#include <nanobind/nanobind.h>

namespace truevec::python {

namespace nb = nanobind;

void define_accumulator(nb::module_& module);
void define_catalogue(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_errors();
void define_products(nb::module_& module);
void define_reduction(nb::module_& module);
void define_running_sums(nb::module_& module);

/// An argument that may be None.
inline auto any(const char* name) { return nb::arg(name).none(); }

/// As `if` would judge it, so that a flag may be NumPy's `bool` or a number.
inline bool is_true(nb::handle flag) { return static_cast<bool>(nb::bool_(flag)); }

}  // namespace truevec::python
