#pragma once

// The arrays of one operation: checked against each other, and run where they are.

#include <forward_list>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

#include "core/plan/arguments.hpp"
#include "python/src/operand.hpp"

namespace truevec::python {

/// What `backend=` was given. Without one, work runs where the data is.
using BackendName = std::optional<std::string_view>;

const detail::Operation& named(std::span<const detail::Operation> table, std::string_view name);

/// Each of these raises an error that names both sides.
void check_same_type(const Operand& a, const Operand& b);
void check_same_shape(const Operand& a, const Operand& b);
void check_same_device(const Operand& a, const Operand& b);

/// Two inputs need one device. They are widened to a type that holds the values of both, and that
/// with `reals` is a real one.
void make_agree(Operand& a, Operand& b, bool reals);

/// Raises unless it has one axis.
detail::RawView vector_of(const Operand& operand);

/// Raises TypeError, naming `subject`, unless the reduction takes this type.
void check_takes(const detail::Operation& operation, Type type, std::string_view subject);

/// Those that the operation does not take are empty.
struct Call {
  std::optional<Operand> x;
  std::optional<Operand> y;
  /// Offsets, keys, or where windows begin.
  std::optional<Operand> indices;
  std::optional<Operand> ends;
  /// Of a sparse matrix, whose values are `x` and whose offsets are `indices`.
  std::optional<Operand> columns;
  std::optional<Operand> bias;
  std::optional<Operand> out;
  /// The further inputs and outputs of a layer.
  std::forward_list<Operand> others;
  /// What the inputs broadcast to.
  detail::Shape shape;
  /// Whether Ctrl-C may stop it half-way: nothing that it reads is lost, and no rank waits for it.
  bool may_stop = false;
  /// Whether other processes take part, and would not repeat it.
  bool with_ranks = false;
  /// Whether a sum of integers may not fit its type.
  bool may_overflow = false;
};

inline detail::RawArray raw(const std::optional<Operand>& operand) {
  return operand ? operand->raw() : detail::RawArray{};
}

/// The inputs that the operation takes, made to agree.
Call read_inputs(const detail::Operation& operation, nb::handle x, nb::handle y,
                 bool reals = false);

/// Raises if an input has labels, for which a plain result has no place.
void check_unlabelled(const Call& call);

/// The type that `dtype` names, else that of `out`, else the reduction's own. Raises unless the
/// reduction can give it. A `running` sum may also keep the type of its input.
Type result_type(const detail::Operation& reduction, std::string_view subject, const Call& call,
                 nb::handle dtype, bool running = false);

/// The same without arrays.
Type result_type(const detail::Operation& reduction, std::string_view subject, Type input,
                 nb::handle dtype);

/// Gives the call a new `out`, of the kind of `x`.
void make_out(Call& call, Extents shape, Type type);

/// Calls `work`, without the GIL, on a context that is ordered with the arrays' libraries. With
/// `check`, it waits to hear whether a GPU met a bad index or an overflow, unless a graph is being
/// captured.
void execute(const Call& call, BackendName backend, const std::function<void(Context&)>& work,
             bool check = false);

}  // namespace truevec::python
