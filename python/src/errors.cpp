// The Python exception for each of the library's errors.

#include "python/src/module.hpp"
#include "truevec/error.hpp"

namespace truevec::python {
namespace {

PyObject* exception_for(ErrorCode code) {
  if (code == ErrorCode::out_of_memory) return PyExc_MemoryError;
  if (code == ErrorCode::out_of_range) return PyExc_IndexError;
  if (code == ErrorCode::overflow) return PyExc_OverflowError;
  const bool refusal = code == ErrorCode::invalid_argument || code == ErrorCode::backend_not_built;
  return refusal ? PyExc_ValueError : PyExc_RuntimeError;
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    PyErr_SetString(exception_for(error.code()), error.what());
  }
}

}  // namespace

void define_errors() { nb::register_exception_translator(translate); }

}  // namespace truevec::python
