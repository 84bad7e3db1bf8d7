#include "python/src/elements.hpp"

#include <cstring>
#include <stdexcept>
#include <utility>

#include "core/host/float_mode.hpp"
#include "python/src/imports.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::python {
namespace {

/// Between `float` and `double`, even if the caller has set the processor to flush subnormals.
template <class To, class From>
To converted(From value) {
  const detail::DefaultFloatMode mode;
  // Volatile keeps the conversion between the two changes of mode.
  const volatile From from = value;
  const volatile To to = static_cast<To>(from);
  return to;
}

/// A double that rounds to `T` as the number does.
template <Real T>
double to_double(nb::handle number) {
  if (PyFloat_Check(number.ptr())) return PyFloat_AsDouble(number.ptr());
  if (int small = 0; PyLong_Check(number.ptr()) && nb::try_cast(number, small)) return small;
  const detail::DefaultFloatMode mode;
  return nb::cast<double>(invoke(imports.to_double, number, !std::is_same_v<T, double>));
}

template <Real T>
T convert(nb::handle number) {
  if constexpr (std::is_floating_point_v<T>) {
    return converted<T>(to_double<T>(number));
  } else {
    return T(to_double<T>(number));
  }
}

template <std::integral T>
T convert(nb::handle number) {
  const auto refusal = [&] {
    return "the scalar " + std::string(nb::repr(number).c_str()) + " is not a value of the dtype " +
           name_of(detail::type_of<T>);
  };
  if (PyIndex_Check(number.ptr()) == 0) throw nb::type_error(refusal().c_str());
  int overflow = 0;
  const long long value =
      PyLong_AsLongLongAndOverflow(invoke(imports.to_integer, number).ptr(), &overflow);
  if (overflow != 0 || !std::in_range<T>(value)) throw std::overflow_error(refusal());
  return static_cast<T>(value);
}

}  // namespace

std::string name_of(Type type) { return std::string(detail::facts(type).numpy_name); }

nb::str to_name(Type type) {
  const std::string_view name = detail::facts(type).numpy_name;
  return nb::str(name.data(), name.size());
}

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

detail::Scalar to_scalar(Type type, nb::handle number) {
  return detail::visit_type(type, [&]<class T>(T) { return detail::Scalar(convert<T>(number)); });
}

nb::object to_number(Type type, const void* element) {
  return detail::visit_type(type, [&]<class T>(T value) -> nb::object {
    std::memcpy(static_cast<void*>(&value), element, sizeof value);
    if constexpr (Real<T>) {
      return nb::float_(converted<double, typename detail::Traits<T>::Compute>(value));
    } else {
      return nb::int_(value);
    }
  });
}

nb::object to_true_integer(const std::int64_t* state) {
  constexpr detail::WideLayout layout = detail::wide_layout(Type::i64);
  nb::object value = nb::int_(0);
  int top = layout.digits - 1;
  while (top > -layout.first_place && state[top] == 0) --top;
  for (; top >= -layout.first_place; --top) value = (value << nb::int_(32)) + nb::int_(state[top]);
  return value;
}

}  // namespace truevec::python
