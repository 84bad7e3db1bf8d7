#pragma once

// The elementwise operations of arithmetic. Backends see only the functor `Map` and `visit_map`.
// The others are in functions.hpp and random.hpp.

#include "core/ops/arithmetic.hpp"
#include "core/ops/visit.hpp"
#include "core/plan/vectors.hpp"

namespace truevec::detail {

template <class V>
struct Operands {
  V x, y, alpha, beta;
};

/// A formula sees elements as their Compute type.
struct Arithmetic {
  static constexpr bool arithmetic = true;
};

/// This kind sees their bits, and keeps them all. Types of one width then share its kernels.
struct Bitwise {
  static constexpr bool arithmetic = false;
};

template <Op Which>
struct MapFormula;

template <>
struct MapFormula<Op::add> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x + in.y; }
};

template <>
struct MapFormula<Op::subtract> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x - in.y; }
};

template <>
struct MapFormula<Op::multiply> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x * in.y; }
};

template <>
struct MapFormula<Op::squared_difference> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return (in.x - in.y) * (in.x - in.y); }
};

template <>
struct MapFormula<Op::scale> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.alpha * in.x; }
};

template <>
struct MapFormula<Op::axpby> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) {
    return multiply_add(in.alpha, in.x, in.beta * in.y);
  }
};

template <>
struct MapFormula<Op::fill> : Bitwise {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.alpha; }
};

template <>
struct MapFormula<Op::copy> : Bitwise {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x; }
};

template <>
struct MapFormula<Op::divide> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return in.x / in.y; }
};

template <>
struct MapFormula<Op::sqrt> : Arithmetic {
  TRUEVEC_PORTABLE static auto apply(auto in) { return std::sqrt(in.x); }
};

/// The operations before this one have a MapFormula.
inline constexpr Op arithmetic_end = Op::exp;

template <Op Which, class T>
inline constexpr bool has_map = facts(Which).takes(type_of<T>);

/// One operation on one element type, with its scalars.
template <Op Which, class T>
struct Map {
  using Element = T;
  using Formula = MapFormula<Which>;
  static constexpr int inputs = facts(Which).inputs;

  T alpha;
  T beta;

  /// Arguments past `inputs` are ignored.
  TRUEVEC_PORTABLE T operator()(T x = T{}, T y = T{}) const {
    if constexpr (Formula::arithmetic) {
      return narrow<T>(
          Formula::apply(Operands<Compute<T>>{widen(x), widen(y), widen(alpha), widen(beta)}));
    } else {
      return Formula::apply(Operands<T>{x, y, alpha, beta});
    }
  }
};

/// Calls `visitor` with the Map that `call` describes.
template <class Visitor>
void visit_map(const VectorMap& call, const Visitor& visitor) {
  visit_enum<arithmetic_end>(call.op, [&](auto op) {
    visit_type(call.type, [&](auto element) {
      constexpr Op which = decltype(op)::value;
      using T = decltype(element);
      using Stored = std::conditional_t<MapFormula<which>::arithmetic, T, Bits<T>>;
      if constexpr (has_map<which, T>) {
        visitor(Map<which, Stored>{bit_cast<Stored>(call.alpha.as<T>()),
                                   bit_cast<Stored>(call.beta.as<T>())});
      }
    });
  });
}

}  // namespace truevec::detail
