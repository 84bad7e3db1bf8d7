#pragma once

// What the compiled module uses of NumPy and of the package's Python half.

#include "python/src/interpreter.hpp"

namespace truevec::python {

/// Held until the process ends.
struct Imports {
  nb::handle ndarray;
  nb::handle library_of;
  nb::handle new_array;
  nb::handle common_dtype;
  nb::handle dtype_beside;
  nb::handle check_labels;
  nb::handle check_unlabelled;
  nb::handle relabel;
  nb::handle to_axes;
  nb::handle to_dtype_name;
  nb::handle to_double;
  nb::handle to_integer;
};

inline Imports imports;

/// Call once, when the module loads.
inline void load_imports() {
  const auto from = [](const char* module, const char* name) {
    return nb::getattr(nb::module_::import_(module), name).release();
  };
  imports = {.ndarray = from("numpy", "ndarray"),
             .library_of = from("truevec._libraries", "library_of"),
             .new_array = from("truevec._libraries", "new_array"),
             .common_dtype = from("truevec._widening", "common_dtype"),
             .dtype_beside = from("truevec._widening", "dtype_beside"),
             .check_labels = from("truevec._labels", "check_labels"),
             .check_unlabelled = from("truevec._labels", "check_unlabelled"),
             .relabel = from("truevec._labels", "relabel"),
             .to_axes = from("truevec._arguments", "to_axes"),
             .to_dtype_name = from("truevec._arguments", "to_dtype_name"),
             .to_double = from("truevec._scalars", "to_double"),
             .to_integer = from("operator", "index")};
}

}  // namespace truevec::python
