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

/// Lets tests reach the paths of a matrix product that its sizes, or the GPU at hand, would not.
struct Probe {
  enum class Tiles { where_they_pay, small, large, plain, thin };
  Tiles tiles = Tiles::where_they_pay;
  /// Below 1, the error bounds of tiles are too small.
  double bound_scale = 1;
};

struct Spill;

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
  /// If not null, the elements of `out` are the cells of a RawPartial, in the context's memory.
  const Spill* spill = nullptr;
  /// For `dot`: one more term of each output, in its type. It broadcasts to the shape of `out`.
  std::optional<RawArray> bias{};
  /// For `dot` by segments: row i of `x` meets the row of `y` that these keys name.
  std::optional<RawGrouping> lookup{};
  Probe probe{};
};

struct RawCsr {
  RawGrouping offsets;
  RawGrouping columns;
  RawView values;
  std::int64_t column_count;
};

/// `matmul` for Op::dot, and `cdist` for Op::distance.
struct MatmulCall {
  Op op;
  Type type;
  Type out_type;
  RawArray a;
  /// If not null, it stands for `a`.
  const RawCsr* sparse;
  RawArray b;
  std::optional<RawArray> bias;
  RawArray out;
  Probe probe{};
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
void run(Context& context, const MatmulCall& call);

}  // namespace truevec::detail
