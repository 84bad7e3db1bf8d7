#pragma once

// What a file says about its array, apart from the values.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "truevec/float16.hpp"

namespace truevec::io {

/// The element types that files hold.
enum class Type { f32, f64, i32, i64, f16 };

inline constexpr std::array<std::string_view, 5> type_names{"f32", "f64", "i32", "i64", "f16"};

constexpr std::string_view name(Type type) { return type_names[static_cast<std::size_t>(type)]; }

template <class T>
inline constexpr Type type_of = std::is_same_v<T, float>          ? Type::f32
                                : std::is_same_v<T, double>       ? Type::f64
                                : std::is_same_v<T, std::int32_t> ? Type::i32
                                : std::is_same_v<T, std::int64_t> ? Type::i64
                                                                  : Type::f16;

/// Calls `action` with a zero of that type.
decltype(auto) with_type(Type type, auto&& action) {
  switch (type) {
    case Type::f64:  // NOLINT(bugprone-branch-clone): the arguments differ in type
      return action(double{});
    case Type::i32:
      return action(std::int32_t{});
    case Type::i64:
      return action(std::int64_t{});
    case Type::f16:
      return action(float16{});
    case Type::f32:
      break;
  }
  return action(float{});
}

inline std::size_t size_of(Type type) {
  return with_type(type, [](auto zero) { return sizeof zero; });
}

/// The length of each axis. A scalar has none.
using Shape = std::vector<std::size_t>;

/// Which index changes fastest from one element to the next: the last in C, the first in Fortran.
enum class Order { c, fortran };

struct Layout {
  Type type = Type::f32;
  Shape shape;
  Order order = Order::c;
};

/// The number of elements, unless that is too large to count.
std::optional<std::size_t> checked_count(const Shape& shape);

inline std::size_t count(const Shape& shape) { return checked_count(shape).value(); }

/// The shape without its axes of length 1, which makes a row and a column the same vector.
Shape squeezed(Shape shape);

/// The index along each axis of the element that comes at `position`.
Shape indices_of(std::size_t position, const Shape& shape, Order order);

/// "16", "2 x 3".
std::string describe(const Shape& shape);

}  // namespace truevec::io
