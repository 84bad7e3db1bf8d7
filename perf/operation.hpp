#pragma once

// The library's operations and element types as values, so that a case can be chosen at run time.

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

#include "truevec/element.hpp"

#ifdef __CUDACC__
#define PERF_PORTABLE __host__ __device__ inline
#else
#define PERF_PORTABLE inline
#endif

namespace truevec {
class Context;
}

namespace truevec::perf {

// clang-format off
/// `axpy` is axpby in place, with beta = 1.
enum class Op { add, subtract, multiply, squared_difference, scale, axpby, axpy, fill, copy,
                sum, dot, norm, squared_distance, distance, min, max, argmin, argmax };
inline constexpr std::array op_names{
    "add", "subtract", "multiply", "squared_difference", "scale", "axpby", "axpy", "fill", "copy",
    "sum", "dot", "norm", "squared_distance", "distance", "min", "max", "argmin", "argmax"};
// clang-format on

enum class Type { f32, f64, i32, i64, f16, bf16 };
inline constexpr std::array type_names{"f32", "f64", "i32", "i64", "f16", "bf16"};

inline std::string name(Op op) { return op_names[static_cast<int>(op)]; }
inline std::string name(Type type) { return type_names[static_cast<int>(type)]; }

constexpr bool is_reduction(Op op) { return op >= Op::sum; }
/// Whether the result is a sum of terms, or the root of one.
constexpr bool is_summation(Op op) { return op >= Op::sum && op <= Op::distance; }
constexpr bool takes_root(Op op) { return op == Op::norm || op == Op::distance; }
constexpr bool is_integer(Type type) { return type == Type::i32 || type == Type::i64; }
constexpr bool is_float_or_double(Type type) { return type == Type::f32 || type == Type::f64; }

/// Calls `visitor(T{})`, where T is the type that `type` stands for.
template <class Visitor>
auto with_type(Type type, Visitor visitor) {
  if (type == Type::f32) return visitor(float{});
  if (type == Type::f64) return visitor(double{});
  if (type == Type::i32) return visitor(std::int32_t{});
  if (type == Type::i64) return visitor(std::int64_t{});
  if (type == Type::f16) return visitor(float16{});
  return visitor(bfloat16{});
}

std::size_t size_of(Type type);
/// How many arrays `op` reads.
int input_count(Op op);
/// The type of what `op` writes.
Type result_type(Op op, Type type);

/// The scalars of scale, axpby and fill. Alpha is a power of two, so that a peer's axpy has our
/// bits whether or not it fuses.
inline constexpr int alpha = 2;
inline constexpr int beta = 3;

/// One operation with its arrays. Element i of each is at [i * stride]; a reduction's `out` is one
/// element.
struct Operands {
  Op op = Op::add;
  Type type = Type::f32;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  bool on_device = false;
  const void* x = nullptr;
  const void* y = nullptr;
  void* out = nullptr;
};

using Call = std::function<void()>;

/// The operation through the library's public interface; a reduction in its queued form.
Call library_call(Context& context, const Operands& operands);

}  // namespace truevec::perf
