#pragma once

// The elementwise operations. Backends see only the functor `Map` and `visit_map`.

#include "core/ops/arithmetic.hpp"
#include "core/ops/visit.hpp"

namespace truevec::detail {

template <class V>
struct Operands {
  V x, y, alpha, beta;
};

/// What an operation reads. One that is not `Arithmetic` sees elements as bits and keeps them all.
template <int Inputs, bool Arithmetic = true>
struct Reads {
  static constexpr int inputs = Inputs;
  static constexpr bool arithmetic = Arithmetic;
};

template <MapOp Op>
struct MapFormula;

template <>
struct MapFormula<MapOp::add> : Reads<2> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x + in.y; }
};

template <>
struct MapFormula<MapOp::subtract> : Reads<2> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x - in.y; }
};

template <>
struct MapFormula<MapOp::multiply> : Reads<2> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x * in.y; }
};

template <>
struct MapFormula<MapOp::squared_difference> : Reads<2> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return (in.x - in.y) * (in.x - in.y); }
};

template <>
struct MapFormula<MapOp::scale> : Reads<1> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.alpha * in.x; }
};

template <>
struct MapFormula<MapOp::axpby> : Reads<2> {
  TRUEVEC_PORTABLE static auto apply(auto in) {
    return multiply_add(in.alpha, in.x, in.beta * in.y);
  }
};

template <>
struct MapFormula<MapOp::fill> : Reads<0, false> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.alpha; }
};

template <>
struct MapFormula<MapOp::copy> : Reads<1, false> {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x; }
};

/// One operation on one element type, with its scalars.
template <class Formula, class T>
struct Map {
  using Element = T;
  static constexpr int inputs = Formula::inputs;

  T alpha;
  T beta;

  /// Arguments past `inputs` are ignored.
  TRUEVEC_PORTABLE T operator()(T x = T{}, T y = T{}) const {
    return narrow<T>(
        Formula::apply(Operands<Compute<T>>{widen(x), widen(y), widen(alpha), widen(beta)}));
  }
};

/// Calls `visitor` with the Map that `call` describes.
template <class Visitor>
void visit_map(const MapCall& call, const Visitor& visitor) {
  visit_enum(call.op, [&](auto op) {
    visit_type(call.type, [&](auto element) {
      using Formula = MapFormula<decltype(op)::value>;
      using T = decltype(element);
      using Stored = std::conditional_t<Formula::arithmetic, T, Bits<T>>;
      visitor(Map<Formula, Stored>{bit_cast<Stored>(call.alpha.as<T>()),
                                   bit_cast<Stored>(call.beta.as<T>())});
    });
  });
}

}  // namespace truevec::detail
