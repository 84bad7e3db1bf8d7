#pragma once

#include <array>
#include <cstdint>

#include "truevec/context.hpp"
#include "truevec/detail/total.hpp"

namespace truevec {

/// A sum of data that comes in pieces, kept without rounding: on exact contexts, any split and any
/// order give the bits of a single call. It starts at zero. It is trivially copyable, and its bytes
/// may be sent to another process that runs the same version on the same architecture.
///
/// Each `add` waits for its result. One that throws leaves the sum as it was.
template <Element T>
class Accumulator {
 public:
  /// Adds each x[i].
  template <detail::VectorWith<T> X>
  void add(Context& context, X&& x) {
    absorb(context, detail::Op::sum, detail::raw(x), {});
  }

  /// Adds each x[i] * y[i].
  template <detail::VectorWith<T> X, detail::VectorWith<T> Y>
  void add_products(Context& context, X&& x, Y&& y) {
    absorb(context, detail::Op::dot, detail::raw(x), detail::raw(y));
  }

  /// Adds each (x[i] - y[i])^2.
  template <detail::VectorWith<T> X, detail::VectorWith<T> Y>
  void add_squared_differences(Context& context, X&& x, Y&& y) {
    absorb(context, detail::Op::squared_distance, detail::raw(x), detail::raw(y));
  }

  /// Adds everything that `other` holds.
  void merge(const Accumulator& other) {
    detail::merge_partials(detail::Op::sum, detail::type_of<T>, words_.data(), other.words_.data());
  }

  /// The sum, rounded once.
  [[nodiscard]] Sum<T> value() const { return finish(detail::Op::sum); }

  /// The square root of the sum, rounded once; NaN if the sum is negative.
  [[nodiscard]] Sum<T> root() const requires Real<T> { return finish(detail::Op::norm); }

 private:
  void absorb(Context& context, detail::Op op, detail::RawView x, detail::RawView y) {
    Accumulator piece;
    detail::run(context, detail::ReduceCall{op, detail::type_of<T>, detail::Form::partial, x, y,
                                            detail::RawView{piece.words_.data(), 1}});
    merge(piece);
  }

  /// Every summing operation has the same partial state, so any of them can finish it.
  [[nodiscard]] Sum<T> finish(detail::Op op) const {
    Sum<T> result{};
    detail::write_partial(op, detail::type_of<T>, words_.data(), detail::Form::rounded, &result);
    return result;
  }

  std::array<std::int64_t, detail::partial_words(detail::Op::sum, detail::type_of<T>)> words_{};
};

}  // namespace truevec
