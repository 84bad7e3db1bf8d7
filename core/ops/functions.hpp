#pragma once

// The elementary functions of `float` and the 16-bit reals. Each takes a double that is a float's
// value, and returns one that rounds to the correctly rounded result. That double's last bits may
// differ on a GPU: see `Quotient`. For those of one argument the proof is by exhaustion:
// `check_functions`, in tests/functions, tries every float, and found the hard cases that
// `raised_at` and `lowered_at` name.
//
// `quick` does not branch, so that loops vectorise. In a function of two steps it returns NaN for
// a few arguments, which then go to `careful`. Types are data here, so that a backend compiles each
// function once.

#include "core/ops/functions/atan.hpp"
#include "core/ops/functions/cos.hpp"
#include "core/ops/functions/erf.hpp"
#include "core/ops/functions/erfinv.hpp"
#include "core/ops/functions/exp.hpp"
#include "core/ops/functions/exp2.hpp"
#include "core/ops/functions/expm1.hpp"
#include "core/ops/functions/log.hpp"
#include "core/ops/functions/log10.hpp"
#include "core/ops/functions/log1p.hpp"
#include "core/ops/functions/log2.hpp"
#include "core/ops/functions/pow.hpp"
#include "core/ops/functions/rsqrt.hpp"
#include "core/ops/functions/sigmoid.hpp"
#include "core/ops/functions/sin.hpp"
#include "core/ops/functions/tan.hpp"
#include "core/ops/functions/tanh.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

using functions::Precision;

template <Op Which>
struct Function;

template <double (*Whole)(double)>
struct OneStep {
  static constexpr int inputs = 1;
  static constexpr bool has_careful = false;
  TRUEVEC_PORTABLE static double quick(double x, double /*y*/, Precision /*result*/) {
    return Whole(x);
  }
};

template <double (*Quick)(double), double (*Careful)(double)>
struct TwoSteps : OneStep<Quick> {
  static constexpr bool has_careful = true;
  TRUEVEC_PORTABLE static double careful(double x, double /*y*/) { return Careful(x); }
};

// clang-format off
template <> struct Function<Op::exp> : OneStep<functions::exp> {};
template <> struct Function<Op::log> : OneStep<functions::log> {};
template <> struct Function<Op::tanh> : OneStep<functions::tanh> {};
template <> struct Function<Op::erf> : OneStep<functions::erf> {};
template <> struct Function<Op::sin> : TwoSteps<functions::quick_sin, functions::careful_sin> {};
template <> struct Function<Op::cos> : TwoSteps<functions::quick_cos, functions::careful_cos> {};
template <> struct Function<Op::tan> : TwoSteps<functions::quick_tan, functions::careful_tan> {};
template <> struct Function<Op::atan> : OneStep<functions::atan> {};
template <> struct Function<Op::exp2> : OneStep<functions::exp2> {};
template <> struct Function<Op::expm1> : OneStep<functions::expm1> {};
template <> struct Function<Op::log2> : OneStep<functions::log2> {};
template <> struct Function<Op::log10> : OneStep<functions::log10> {};
template <> struct Function<Op::log1p> : OneStep<functions::log1p> {};
template <> struct Function<Op::rsqrt> : OneStep<functions::rsqrt> {};
template <> struct Function<Op::sigmoid> : OneStep<functions::sigmoid> {};
template <> struct Function<Op::erfinv> : TwoSteps<functions::quick_erfinv, functions::careful_erfinv> {};
// clang-format on

template <>
struct Function<Op::pow> {
  static constexpr int inputs = 2;
  static constexpr bool has_careful = true;
  TRUEVEC_PORTABLE static double quick(double x, double y, Precision result) {
    return functions::quick_pow(x, y, result);
  }
  TRUEVEC_PORTABLE static double careful(double x, double y) {
    return functions::careful_pow(x, y);
  }
};

/// Calls `visitor(Function<op>{})`.
template <Op From = Op::exp, class Visitor>
void visit_function(Op op, const Visitor& visitor) {
  if constexpr (From != Op::pow) {
    if (op != From) return visit_function<static_cast<Op>(static_cast<int>(From) + 1)>(op, visitor);
  }
  visitor(Function<From>{});
}

/// For one of the types that the functions take.
TRUEVEC_PORTABLE Precision precision_of(Type type) {
  return type == Type::f32   ? Precision::of<float>()
         : type == Type::f16 ? Precision::of<float16>()
                             : Precision::of<bfloat16>();
}

/// Any function of one element, for a kernel that has them all.
template <Op From = Op::exp>
TRUEVEC_PORTABLE double evaluate(Op op, double x, double y, Precision result) {
  if constexpr (From != Op::pow) {
    if (op != From) return evaluate<static_cast<Op>(static_cast<int>(From) + 1)>(op, x, y, result);
  }
  const double value = Function<From>::quick(x, y, result);
  if constexpr (Function<From>::has_careful) {
    if (!is_number(value)) return Function<From>::careful(x, y);
  }
  return value;
}

/// Computes the element of a function's job at one index.
struct FunctionAt {
  MapJob job;

  TRUEVEC_PORTABLE void operator()(std::int64_t index) const {
    const Offsets at = job.walk.at(index);
    const double y = job.op == Op::pow ? load(job.y, at.y) : 0;
    const double value = evaluate(job.op, load(job.x, at.x), y, precision_of(job.type));
    if (job.type == Type::f32) return store<float>(at.out, value);
    job.type == Type::f16 ? store<float16>(at.out, value) : store<bfloat16>(at.out, value);
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE float load(const void* array, std::int64_t at) const {
    return job.type == Type::f32   ? static_cast<const float*>(array)[at]
           : job.type == Type::f16 ? widen(static_cast<const float16*>(array)[at])
                                   : widen(static_cast<const bfloat16*>(array)[at]);
  }

  template <class T>
  TRUEVEC_PORTABLE void store(std::int64_t at, double value) const {
    static_cast<T*>(job.out)[at] = from_double<T>(value);
  }
};

}  // namespace truevec::detail
