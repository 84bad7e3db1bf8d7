#pragma once

// Leaving and entering the interpreter.
//
// Once Python has begun to exit, it ends a daemon thread that asks for the GIL by unwinding its
// stack. Our destructors would then run without the GIL, or abort. So whatever may give up the GIL
// goes through this file, which puts such a thread to sleep, as Python itself does from 3.14 on.

#include <nanobind/nanobind.h>

#include <initializer_list>

namespace truevec::python {

namespace nb = nanobind;

/// Gives up the GIL while it lives.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil();

  /// Runs the handlers of signals that have come. If one raises, so does the next `check_signals`.
  [[nodiscard]] bool was_signalled() const;

 private:
  PyThreadState* state_;
};

nb::object invoke_with(nb::handle function, std::initializer_list<PyObject*> arguments);

/// `function(*arguments)`.
nb::object invoke(nb::handle function, const auto&... arguments) {
  return invoke_with(function, {nb::cast(arguments).ptr()...});
}

/// An attribute that Python code may compute.
nb::object property(nb::handle object, const char* name);

/// Runs the handlers of signals that have come, and raises what they raise.
void check_signals();

}  // namespace truevec::python
