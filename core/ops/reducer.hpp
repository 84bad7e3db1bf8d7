#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

/// Where a reduction's result goes, what is made of a sum first, and whether that is rounded.
struct Output {
  void* data;
  Finish finish;
  Form form;

  Output() = default;
  TRUEVEC_PORTABLE Output(void* place, Finish how, Form written)
      : data(place), finish(how), form(written) {}
  explicit Output(const ReduceCall& call)
      : Output(call.out.data, facts(call.op).finish, call.form) {}
};

/// A state whose all-zero bytes stand for no elements, and which takes others in any order.
template <class State>
concept Mergeable = std::is_trivial_v<State> && requires(State state) {
  state.merge(state);
};

/// The running state of one operation on one element type. `add<N>(x, y, first, step)` takes N
/// elements of each of its `inputs`, which stand at first, first + step and so on. Its `Partial` is
/// what crosses chunks without rounding: the reducer itself, except in a RealSum.
template <class R>
concept Reducer = Mergeable<R> && Mergeable<typename R::Partial> && Element<typename R::Element> &&
    Element<typename R::Result> &&
    requires(R state, typename R::Partial partial, const typename R::Element* x, Output output) {
  { R::inputs } -> std::convertible_to<int>;
  state.template add<1>(x, x, std::int64_t{0}, std::int64_t{1});
  partial.write(output);
};

/// Whether a reducer only bounds its result, and may need a second pass.
template <Reducer R>
inline constexpr bool is_real_sum = !std::is_same_v<R, typename R::Partial>;

/// Whether a reducer's result depends on where its elements stand.
template <Reducer R>
inline constexpr bool is_positional = requires(R state) {
  state.shift(0);
};

}  // namespace truevec::detail
