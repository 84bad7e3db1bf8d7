#pragma once

#include <concepts>
#include <cstdint>
#include <type_traits>

#include "core/ops/epilogue.hpp"

namespace truevec::detail {

/// Where the elements of a batch stand, for `argmin` and `argmax`.
struct Places {
  std::int64_t first;
  /// Positive.
  std::int64_t step;
};

/// A mask has a bit for each of the first 32 elements of a batch. Any others are there.
TRUEVEC_PORTABLE constexpr bool is_present(unsigned mask, int i) {
  return i >= 32 || (mask >> i & 1) != 0;
}

/// The running state of one output, on one element type. Its all-zero bytes stand for no elements,
/// and it merges with others in any order.
///
/// `add<N>` takes those of N elements of each of its `inputs` that `mask` says are there. `finish`
/// is told how many the output had, and writes element `at` of `out`. One that `can_doubt` may
/// instead return false, and leave the output to an exact second pass.
template <class R>
concept Reducer = std::is_trivial_v<R> && Element<typename R::Element> &&
    requires(R state, const typename R::Element* x, Epilogue epilogue, void* out,
             std::int64_t number) {
  { R::inputs } -> std::convertible_to<int>;
  { R::can_doubt } -> std::convertible_to<bool>;
  state.template add<1>(x, x, 1U, Places{}, epilogue);
  state.merge(state);
  { state.finish(epilogue, number, out, number) } -> std::same_as<bool>;
};

/// For the reducers of whole vectors, which learn nothing from the epilogue until they finish.
template <int Count, Reducer R>
TRUEVEC_PORTABLE void add_all(R& state, const typename R::Element* x, const typename R::Element* y,
                              std::int64_t first, std::int64_t step) {
  state.template add<Count>(x, y, ~0U, {first, step}, Epilogue{});
}

}  // namespace truevec::detail
