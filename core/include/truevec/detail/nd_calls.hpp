#pragma once

// Operations on arrays with any number of axes, as plain data.

#include <cstdint>
#include <optional>
#include <span>

#include "truevec/detail/calls.hpp"
#include "truevec/grouping.hpp"

namespace truevec::detail {

/// An NdView without its element type. It borrows the extents and the strides, which count
/// elements.
struct RawArray {
  void* data = nullptr;
  std::span<const std::int64_t> extents{};
  std::span<const std::int64_t> strides{};
  Memory memory = Memory::host;
};

template <Array A>
NdView<typename ViewOf<A>::element_type> as_nd_view(A& array) {
  return as_view(array);
}

template <class T>
RawArray raw_array(const NdView<T>& view) {
  return {const_cast<std::remove_const_t<T>*>(view.data()), view.extents(), view.strides(),
          view.memory()};
}

/// The inputs broadcast to the shape of `out`.
struct NdMapCall {
  Op op;
  Type type;
  RawArray x;
  RawArray y;
  RawArray out;
  Scalar alpha;
  Scalar beta;
};

/// Any reduction or statistic, over any grouping. `x` and `y` broadcast together.
struct GroupCall {
  Op op;
  Type type;
  Type out_type;
  RawArray x;
  RawArray y;
  RawArray out;
  RawGrouping grouping{};
  ReduceOptions options{};
  /// For `sum` by keys, as `index_add`: what `out` holds is one more term, and no key is negative.
  bool onto = false;
  /// With Form::partial, an element of `out` is a state of `group_words(op, type)` words.
  Form form = Form::rounded;
};

/// Prefix sums along an axis. Without one they run through `x` in C order, and `out` has either the
/// shape of `x` or one axis.
struct ScanCall {
  Type type;
  Type out_type;
  RawArray x;
  RawArray out;
  std::optional<std::int64_t> axis;
};

/// Checks the call and runs it.
void run(Context& context, const NdMapCall& call);
void run(Context& context, const GroupCall& call);
void run(Context& context, const ScanCall& call);

}  // namespace truevec::detail
