#pragma once

// The parts of truevec._core, each in the file of its name. _core.pyi describes what they define.

#include <nanobind/nanobind.h>

#include <span>

namespace truevec::python {

namespace nb = nanobind;

void define_accumulator(nb::module_& module);
void define_catalogue(nb::module_& module);
void define_elementwise(nb::module_& module);
void define_errors();
void define_layers(nb::module_& module);
void define_partial(nb::module_& module);
void define_products(nb::module_& module);
void define_ranks(nb::module_& module);
void define_reduction(nb::module_& module);
void define_running_sums(nb::module_& module);
void define_training(nb::module_& module);

/// An argument that may be None.
inline auto any(const char* name) { return nb::arg(name).none(); }

/// As `if` would judge it, so that a flag may be NumPy's `bool` or a number.
inline bool is_true(nb::handle flag) { return static_cast<bool>(nb::bool_(flag)); }

inline nb::bytes as_bytes(std::span<const std::byte> bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

inline std::span<const std::byte> bytes_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

}  // namespace truevec::python
