#include "python/src/elements.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "truevec/accumulator.hpp"

namespace truevec::python {
namespace {

template <Real T>
T convert(nb::handle number) {
  const double value = PyFloat_AsDouble(number.ptr());
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  return static_cast<T>(value);
}

template <std::integral T>
T convert(nb::handle number) {
  const auto refusal = [&] {
    return "the scalar " + std::string(nb::repr(number).c_str()) + " is not a value of the dtype " +
           name_of(detail::type_of<T>);
  };
  if (PyIndex_Check(number.ptr()) == 0) throw nb::type_error(refusal().c_str());
  int overflow = 0;
  const long long value = PyLong_AsLongLongAndOverflow(number.ptr(), &overflow);
  if (PyErr_Occurred() != nullptr) throw nb::python_error();
  if (overflow != 0 || !std::in_range<T>(value)) throw std::overflow_error(refusal());
  return static_cast<T>(value);
}

}  // namespace

std::string name_of(Type type) { return std::string(detail::facts(type).numpy_name); }

Type type_named(std::string_view dtype, std::string_view subject) {
  std::string names;
  for (const detail::ElementFacts& row : detail::element_types) {
    if (row.numpy_name == dtype) return row.type;
    names.append(names.empty() ? "" : ", ").append(row.numpy_name);
  }
  const std::string message =
      std::string(subject) + " has dtype " + std::string(dtype) + "; truevec takes " + names;
  throw nb::type_error(message.c_str());
}

std::size_t accumulator_size(Type type) {
  return detail::visit_type(type, []<class T>(T) { return sizeof(Accumulator<T>); });
}

detail::Scalar to_scalar(Type type, nb::handle number) {
  return detail::visit_type(type, [&]<class T>(T) { return detail::Scalar(convert<T>(number)); });
}

nb::object to_number(Type type, const void* element) {
  return detail::visit_type(type, [&]<class T>(T value) -> nb::object {
    std::memcpy(static_cast<void*>(&value), element, sizeof value);
    if constexpr (Real<T>) {
      return nb::float_(static_cast<double>(value));
    } else {
      return nb::int_(value);
    }
  });
}

}  // namespace truevec::python
