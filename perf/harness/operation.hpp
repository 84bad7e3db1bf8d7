#pragma once

// One operation on its arrays, chosen at run time from the library's tables.

#include <functional>
#include <vector>

#include "truevec/detail/operations.hpp"
#include "truevec/detail/portable.hpp"
#include "truevec/element.hpp"

namespace truevec {
class Context;
}

namespace truevec::perf {

using detail::name;
using detail::Op;
using detail::Type;
using detail::visit_type;

/// A row of the library's table of operations, which `->` reads.
struct TimedOp {
  constexpr TimedOp(Op op, bool onto_y = false) : row(op), in_place(onto_y) {}
  const detail::Operation* operator->() const { return &detail::facts(row); }
  bool operator==(const TimedOp&) const = default;

  Op row;
  /// Only `axpy` is.
  bool in_place;
};

/// axpby in place, with beta = 1.
inline constexpr TimedOp axpy{Op::axpby, true};

inline std::string_view name(TimedOp op) { return op.in_place ? "axpy" : op->name; }
inline bool takes_root(TimedOp op) { return op->finish == detail::Finish::root; }
constexpr bool is_float_or_double(Type type) { return type == Type::f32 || type == Type::f64; }

/// The operations whose results the harness can check. No other is offered.
std::vector<TimedOp> offered_ops();

/// The scalars of scale, axpby and fill. Alpha is a power of two, so that a peer's axpy has our
/// bits whether or not it fuses.
inline constexpr int alpha = 2;
inline constexpr int beta = 3;

/// One operation with its arrays. Element i of each is at [i * stride]; a reduction's `out` is one
/// element.
struct Operands {
  TimedOp op = Op::add;
  Type type = Type::f32;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  /// The cudaStream_t on which peers queue their work; null for work on the host.
  void* stream = nullptr;
  const void* x = nullptr;
  const void* y = nullptr;
  void* out = nullptr;

  [[nodiscard]] bool on_device() const { return stream != nullptr; }
};

using Call = std::function<void()>;

/// Other code that does the library's work.
struct Peer {
  const char* name;
  /// Null for the library's own backend of that name.
  Call (*call)(const Operands&) = nullptr;
};

/// The operation as the library's typed functions run it; a reduction in its queued form.
Call library_call(Context& context, const Operands& operands);

}  // namespace truevec::perf
