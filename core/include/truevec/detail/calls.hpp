#pragma once

// An operation as plain data: how the typed front ends reach the compiled library.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "truevec/detail/array.hpp"

namespace truevec {
class Context;
}

namespace truevec::detail {

// Each list ends with `count`, which lets one visitor walk it.
enum class Type { f32, f64, i32, i64, f16, bf16, count };
enum class MapOp { add, subtract, multiply, squared_difference, scale, axpby, fill, copy, count };
enum class ReduceOp { sum, dot, norm, squared_distance, min, max, argmin, argmax, count };

/// What a reduction writes: its value, the root of that, or a state that merges without rounding.
enum class Finish { value, root, partial };

template <Element T>
inline constexpr Type type_of = std::is_same_v<T, float>          ? Type::f32
                                : std::is_same_v<T, double>       ? Type::f64
                                : std::is_same_v<T, std::int32_t> ? Type::i32
                                : std::is_same_v<T, std::int64_t> ? Type::i64
                                : std::is_same_v<T, float16>      ? Type::f16
                                                                  : Type::bf16;

/// A View without its element type.
struct RawView {
  void* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  Memory memory = Memory::host;
};

template <Array A>
RawView raw(A& array) {
  const auto view = as_view(array);
  return {const_cast<ElementOf<A>*>(view.data()), view.size(), view.stride(), view.memory()};
}

/// One element of any type.
class Scalar {
 public:
  Scalar() = default;
  template <Element T>
  explicit Scalar(T value) {
    std::memcpy(&bytes_, &value, sizeof value);
  }

  template <Element T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes_, sizeof value);
    return value;
  }

 private:
  std::uint64_t bytes_ = 0;
};

/// Inputs and scalars that the operation does not take are ignored.
struct MapCall {
  MapOp op;
  Type type;
  RawView x;
  RawView y;
  RawView out;
  Scalar alpha;
  Scalar beta;
};

struct ReduceCall {
  ReduceOp op;
  Type type;
  Finish finish;
  RawView x;
  RawView y;
  RawView out;
};

/// Checks the call and runs it.
void run(Context& context, const MapCall& call);
void run(Context& context, const ReduceCall& call);

}  // namespace truevec::detail
