#pragma once

// The one table of element types. Every property of a type is read from its row.

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "truevec/float16.hpp"

namespace truevec::detail {

/// An element type as a value: the number of its row.
enum class Type { f32, f64, i32, i64, f16, bf16 };

/// `Compute` is what elementwise formulas see: integers are unsigned there, so that they wrap.
template <class ElementType, class BitsType, class ComputeType, class SumType>
struct ElementRow {
  using Element = ElementType;
  using Bits = BitsType;
  using Compute = ComputeType;
  using Sum = SumType;
  static_assert(sizeof(Bits) == sizeof(Element));

  Type type;
  std::string_view name;
  std::string_view numpy_name;
  /// Its code in a .npy file; empty if files cannot hold it.
  std::string_view npy_code;
};

// clang-format off
inline constexpr std::tuple element_table{
    //         element       bits           compute        sum
    ElementRow<float,        std::uint32_t, float,         float>{Type::f32, "f32", "float32", "f4"},
    ElementRow<double,       std::uint64_t, double,        double>{Type::f64, "f64", "float64", "f8"},
    ElementRow<std::int32_t, std::uint32_t, std::uint32_t, std::int64_t>{Type::i32, "i32", "int32", "i4"},
    ElementRow<std::int64_t, std::uint64_t, std::uint64_t, std::int64_t>{Type::i64, "i64", "int64", "i8"},
    ElementRow<float16,      std::uint16_t, float,         float>{Type::f16, "f16", "float16", "f2"},
    ElementRow<bfloat16,     std::uint16_t, float,         float>{Type::bf16, "bf16", "bfloat16", ""}};
// clang-format on

using ElementTable = std::remove_const_t<decltype(element_table)>;
inline constexpr std::size_t type_count = std::tuple_size_v<ElementTable>;

template <std::size_t Row>
using ElementAt = typename std::tuple_element_t<Row, ElementTable>::Element;

/// `type_count` for a type that has no row.
template <class T, std::size_t Row = 0>
constexpr std::size_t row_of() {
  if constexpr (Row == type_count) {
    return Row;
  } else {
    return std::is_same_v<T, ElementAt<Row>> ? Row : row_of<T, Row + 1>();
  }
}

template <class T>
using Traits = std::tuple_element_t<row_of<T>(), ElementTable>;

template <class T>
inline constexpr Type type_of = std::get<row_of<T>()>(element_table).type;

/// Returns `visitor(T{})`, where T is the type that `type` stands for.
template <std::size_t Row = 0, class Visitor>
constexpr decltype(auto) visit_type(Type type, Visitor&& visitor) {
  static_assert(type_of<ElementAt<Row>> == static_cast<Type>(Row), "the rows follow Type");
  if constexpr (Row + 1 < type_count) {
    if (type != static_cast<Type>(Row)) return visit_type<Row + 1>(type, visitor);
  }
  return visitor(ElementAt<Row>{});
}

/// A row, for code that learns the type at run time.
struct ElementFacts {
  Type type;
  std::string_view name;
  std::string_view numpy_name;
  std::string_view npy_code;
  std::size_t size;
  bool real;
  Type sum;
};

inline constexpr auto element_types = std::apply(
    []<class... Rows>(Rows... rows) {
      return std::array{ElementFacts{
          rows.type, rows.name, rows.numpy_name, rows.npy_code, sizeof(typename Rows::Element),
          !std::is_integral_v<typename Rows::Element>, type_of<typename Rows::Sum>}...};
    },
    element_table);

constexpr const ElementFacts& facts(Type type) {
  return element_types[static_cast<std::size_t>(type)];
}

constexpr std::string_view name(Type type) { return facts(type).name; }
constexpr std::size_t size_of(Type type) { return facts(type).size; }
constexpr bool is_real(Type type) { return facts(type).real; }

}  // namespace truevec::detail
