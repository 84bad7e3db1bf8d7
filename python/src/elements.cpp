#include "python/src/elements.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <stdexcept>
#include <utility>

#include "truevec/accumulator.hpp"

namespace truevec::python {
namespace {

/// In the order of `Type`.
constexpr std::array<std::string_view, static_cast<int>(Type::count)> names{
    "float32", "float64", "int32", "int64", "float16", "bfloat16"};

template <class... Elements>
void visit_among(Type type, const auto& work) {
  ((type == detail::type_of<Elements> ? work(Elements{}) : void()), ...);
}

/// What `work` returns for an element of that type.
auto visit(Type type, const auto& work) {
  decltype(work(0.0)) result{};
  visit_among<float, double, std::int32_t, std::int64_t, float16, bfloat16>(
      type, [&](auto element) { result = work(element); });
  return result;
}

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

std::string name_of(Type type) { return std::string(names[static_cast<int>(type)]); }

Type type_named(std::string_view dtype, std::string_view subject) {
  const auto* found = std::ranges::find(names, dtype);
  if (found != names.end()) return static_cast<Type>(found - names.begin());
  std::string message = std::string(subject) + " has dtype " + std::string(dtype);
  for (const auto& name : names) {
    message.append(name == names.front() ? "; truevec takes " : ", ").append(name);
  }
  throw nb::type_error(message.c_str());
}

std::ptrdiff_t size_of(Type type) {
  return visit(type, []<class T>(T) { return sizeof(T); });
}

bool is_real(Type type) {
  return visit(type, []<class T>(T) { return Real<T>; });
}

Type sum_type(Type type) {
  return visit(type, []<class T>(T) { return detail::type_of<Sum<T>>; });
}

std::size_t accumulator_size(Type type) {
  return visit(type, []<class T>(T) { return sizeof(Accumulator<T>); });
}

detail::Scalar to_scalar(Type type, nb::handle number) {
  return visit(type, [&]<class T>(T) { return detail::Scalar(convert<T>(number)); });
}

nb::object to_number(Type type, const void* element) {
  return visit(type, [&]<class T>(T value) -> nb::object {
    std::memcpy(static_cast<void*>(&value), element, sizeof value);
    if constexpr (Real<T>) {
      return nb::float_(static_cast<double>(value));
    } else {
      return nb::int_(value);
    }
  });
}

}  // namespace truevec::python
