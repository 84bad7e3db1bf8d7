#pragma once

// Reductions with `dim` or `mask`, as the intrinsics have them.

#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "core/plan/arguments.hpp"
#include "fortran/entries.hpp"

namespace truevec::fortran {

/// The axis of a reversed view that `dim` stands for.
inline std::int64_t axis_of(int dim, std::int64_t rank) {
  if (dim >= 1 && dim <= rank) return rank - dim;
  c::refuse("dim is " + std::to_string(dim) + ", which is not from 1 to " + std::to_string(rank));
}

/// The elements as one vector, in `room` unless they are that already.
template <class T>
View<const T> packed(const NdView<const T>& array, std::vector<T>& room) {
  const detail::PerAxis extents(array.extents());
  if (std::ranges::equal(array.strides(), extents.c_order().numbers()))
    return {array.data(), array.size()};
  room.resize(array.size());
  copy(context_of(nullptr), array, NdView<T>(room.data(), extents));
  return room;
}

inline NdView<const int> flags_of(const CFI_cdesc_t& mask, std::span<const std::int64_t> extents) {
  if (mask.elem_len != sizeof(int) || mask.type == CFI_type_int || mask.type == CFI_type_float)
    c::refuse("mask is not of the default logical type");
  NdView<const int> flags = view_of<int>(mask);
  if (mask.rank != 0 && !std::ranges::equal(flags.extents(), extents))
    c::refuse("x and mask differ in shape");
  return flags;
}

/// The elements as one vector, each with the number of its result for a key, or -1 if the mask
/// leaves it out. A NaN that is let in then still counts, as it would not under `skip_nan`.
template <class T>
class Masked {
 public:
  Masked(const Inputs<T>& in, const int* dim, const CFI_cdesc_t* mask)
      : keys_(in.x.size(), 1),
        x_(packed(in.x, x_copy_)),
        y_(in.y.data() == in.x.data() && std::ranges::equal(in.y.strides(), in.x.strides())
               ? x_
               : packed(in.y, y_copy_)),
        length_(std::ssize(keys_)) {
    const auto extents = in.x.extents();
    if (dim != nullptr) {
      const std::int64_t axis = axis_of(*dim, std::ssize(extents));
      length_ = extents[axis];
      step_ = detail::count_of(extents.subspan(axis + 1));
      results_ = step_ * detail::count_of(extents.first(axis));
      if (results_ > std::numeric_limits<int>::max())
        c::refuse("the result is too large for a mask");
    }
    if (mask != nullptr) {
      copy(context_of(nullptr), flags_of(*mask, extents),
           NdView<int>(keys_.data(), detail::PerAxis(extents)));
    }
    auto key = keys_.begin();
    for (std::int64_t first = 0; key != keys_.end(); first += step_) {
      for (std::int64_t place = 0; place < length_; ++place) {
        for (std::int64_t result = first; result < first + step_; ++result, ++key)
          *key = *key != 0 ? static_cast<int>(result) : -1;
      }
    }
    along_dim_ = dim != nullptr;
  }

  /// In the order of their elements, with indices from 0. `run` makes the library's call.
  template <class Result>
  std::vector<Result> reduce(Op op, double correction, const auto& run) const {
    std::vector<Result> results(results_);
    const View<Result> out(results);
    run(detail::ReduceCall{op,
                           detail::type_of<T>,
                           detail::type_of<Result>,
                           detail::raw(x_).array(),
                           detail::raw(y_).array(),
                           detail::raw(out).array(),
                           raw_grouping(Keys(keys_)),
                           {.correction = correction}});
    if constexpr (std::is_integral_v<Result>) {
      for (Result& index : results) {
        if (along_dim_ && index >= 0) index = index / step_ % length_;
      }
    } else if (detail::facts(op).is_extreme() && std::ranges::any_of(results, is_nan)) {
      // As `minval` and `maxval` do, give the farthest number for no elements.
      const auto found = reduce<std::int64_t>(Op::argmin, 0, run);
      for (std::size_t i = 0; i < results.size(); ++i) {
        if (found[i] < 0) results[i] = (op == Op::min ? 1 : -1) * std::numeric_limits<T>::max();
      }
    }
    return results;
  }

 private:
  static bool is_nan(T value) { return std::isnan(value); }

  std::vector<int> keys_;
  std::vector<T> x_copy_;
  std::vector<T> y_copy_;
  View<const T> x_;
  View<const T> y_;
  /// Each result takes `length_` elements that are `step_` apart.
  std::int64_t length_;
  std::int64_t step_ = 1;
  std::int64_t results_ = 1;
  bool along_dim_ = false;
};

}  // namespace truevec::fortran
