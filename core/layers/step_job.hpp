#pragma once

// One step over whole arrays. It is all that a backend adds to its maps, reductions and products in
// order to run every layer as a composition.

#include <utility>

#include "core/exact/rounding.hpp"
#include "core/layers/steps.hpp"
#include "core/plan/walk.hpp"

namespace truevec::detail {

/// An element of a real or `int32` array.
TRUEVEC_PORTABLE double load_number(Type type, const void* data, std::int64_t at) {
  if (type == Type::i32) return static_cast<const std::int32_t*>(data)[at];
  return visit_real(type, [=](auto element) -> double {
    return widen(static_cast<const decltype(element)*>(data)[at]);
  });
}

TRUEVEC_PORTABLE void store_number(Type type, void* data, std::int64_t at, double value) {
  visit_real(type, [=](auto element) {
    static_cast<decltype(element)*>(data)[at] = steps::stored<decltype(element)>(value);
  });
}

struct StepJob {
  static constexpr int most_inputs = 6;
  static constexpr int most_axes = max_rank + 1;

  struct Array {
    /// If null, every element is `constant`.
    void* data;
    Type type;
    double constant;
    std::int64_t stride[most_axes];
  };

  int step;
  int inputs;
  /// The fastest axis is the first. There is at least one element.
  int rank;
  std::int64_t size;
  std::int64_t extent[most_axes];
  Array out;
  Array in[most_inputs];

  /// Where the element with this number lies.
  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t offset(const Array& array, std::int64_t index) const {
    std::int64_t at = 0;
    for (int axis = 0; axis < rank && index != 0; ++axis) {
      const std::int64_t above = quotient(index, extent[axis]);
      at += (index - above * extent[axis]) * array.stride[axis];
      index = above;
    }
    return at;
  }
};

template <class Function>
struct StepSignature;

template <class Result, class... Parameters>
struct StepSignature<Result (*)(Parameters...)> {
  template <class Step, class Input, std::size_t... I>
  TRUEVEC_PORTABLE static Result call(const Input& input, std::index_sequence<I...> /*each*/) {
    return Step::apply(static_cast<Parameters>(input(I))...);
  }
  using Each = std::index_sequence_for<Parameters...>;
  using Gives = Result;
};

template <class Step>
using StepResult = typename StepSignature<decltype(&Step::apply)>::Gives;

template <class Step>
inline constexpr int step_inputs = StepSignature<decltype(&Step::apply)>::Each::size();

/// A step on `input(0)`, `input(1)` and so on.
template <class Step, class Input>
TRUEVEC_PORTABLE StepResult<Step> apply_step(const Input& input) {
  using Signature = StepSignature<decltype(&Step::apply)>;
  return Signature::template call<Step>(input, typename Signature::Each{});
}

template <class Step, std::size_t Number = 0>
constexpr int step_number() {
  if constexpr (std::is_same_v<Step, std::tuple_element_t<Number, steps::All>>) {
    return Number;
  } else {
    return step_number<Step, Number + 1>();
  }
}

/// Calls `visitor(Step{})`.
template <std::size_t Number = 0, class Visitor>
TRUEVEC_PORTABLE void visit_step(int step, const Visitor& visitor) {
  if constexpr (Number < std::tuple_size_v<steps::All>) {
    step == Number ? visitor(std::tuple_element_t<Number, steps::All>{})
                   : visit_step<Number + 1>(step, visitor);
  }
}

}  // namespace truevec::detail
