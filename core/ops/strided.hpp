#pragma once

// Typed access to the arrays of a call, for kernels.

#include <cstdint>

#include "core/plan/vectors.hpp"

namespace truevec::detail {

template <class T>
struct Strided {
  T* data;
  std::int64_t stride;

  explicit Strided(const RawView& view) : data(static_cast<T*>(view.data)), stride(view.stride) {}

  TRUEVEC_PORTABLE T& operator[](std::int64_t index) const { return data[index * stride]; }
};

/// The inputs of a Map or a reducer. One that it does not take reads as zeros.
template <class Work>
struct Inputs {
  using T = typename Work::Element;

  Strided<const T> xs;
  Strided<const T> ys;

  template <class Call>
  explicit Inputs(const Call& call) : xs(call.x), ys(call.y) {}

  TRUEVEC_PORTABLE T x(std::int64_t index) const { return Work::inputs > 0 ? xs[index] : T{}; }
  TRUEVEC_PORTABLE T y(std::int64_t index) const { return Work::inputs > 1 ? ys[index] : T{}; }

  /// Views that a call leaves out have stride 1.
  [[nodiscard]] bool contiguous() const { return xs.stride == 1 && ys.stride == 1; }
};

/// Computes the element of a map at one index.
template <class Functor>
struct MapAt {
  Functor functor;
  Inputs<Functor> in;
  Strided<typename Functor::Element> out;

  MapAt(Functor map, const VectorMap& call) : functor(map), in(call), out(call.out) {}

  TRUEVEC_PORTABLE void operator()(std::int64_t index) const {
    out[index] = functor(in.x(index), in.y(index));
  }

  [[nodiscard]] bool contiguous() const { return in.contiguous() && out.stride == 1; }
};

}  // namespace truevec::detail
