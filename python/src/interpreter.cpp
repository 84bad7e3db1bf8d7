#include "python/src/interpreter.hpp"

#include <unistd.h>

namespace truevec::python {
namespace {

/// For a function of Python's C API, from which only the end of the thread can unwind.
auto return_or_sleep(const auto& function) {
  try {
    return function();
  } catch (...) {
    for (;;) pause();
  }
}

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

}  // namespace

WithoutGil::~WithoutGil() {
  return_or_sleep([&] { PyEval_RestoreThread(state_); });
}

bool WithoutGil::was_signalled() const {
  return return_or_sleep([&] {
    PyEval_RestoreThread(state_);
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
  });
}

nb::object invoke_with(nb::handle function, std::initializer_list<PyObject*> arguments) {
  return checked(return_or_sleep([&] {
    return PyObject_Vectorcall(function.ptr(), arguments.begin(), arguments.size(), nullptr);
  }));
}

nb::object property(nb::handle object, const char* name) {
  return checked(return_or_sleep([&] { return PyObject_GetAttrString(object.ptr(), name); }));
}

void check_signals() {
  if (PyErr_Occurred() != nullptr || return_or_sleep(PyErr_CheckSignals) != 0)
    throw nb::python_error();
}

}  // namespace truevec::python
