#pragma once

#include <array>
#include <cstdint>
#include <type_traits>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {
namespace detail {

/// The 64-bit words of the unrounded sum that rounds to a `Result`.
template <class Result>
inline constexpr int sum_words = std::is_same_v<Result, double>  ? 138
                                 : std::is_same_v<Result, float> ? 26
                                                                 : 1;

void merge_sums(Type type, void* into, const void* other);
void finish_sum(Type type, Finish finish, const void* sum, void* result);

}  // namespace detail

/// A sum of data that comes in pieces, kept without rounding: on exact contexts, any split and any
/// order give the bits of a single call. It starts at zero. It is trivially copyable, and its bytes
/// may be sent to another process that runs the same version on the same architecture.
///
/// Each `add` waits for its result. One that throws leaves the sum as it was.
template <Element T>
class Accumulator {
 public:
  /// Adds each x[i].
  template <detail::Like<View<T>> X>
  void add(Context& context, X&& x) {
    absorb(context, detail::ReduceOp::sum, detail::raw(x), {});
  }

  /// Adds each x[i] * y[i].
  template <detail::Like<View<T>> X, detail::Like<X> Y>
  void add_products(Context& context, X&& x, Y&& y) {
    absorb(context, detail::ReduceOp::dot, detail::raw(x), detail::raw(y));
  }

  /// Adds each (x[i] - y[i])^2.
  template <detail::Like<View<T>> X, detail::Like<X> Y>
  void add_squared_differences(Context& context, X&& x, Y&& y) {
    absorb(context, detail::ReduceOp::squared_distance, detail::raw(x), detail::raw(y));
  }

  /// Adds everything that `other` holds.
  void merge(const Accumulator& other) {
    detail::merge_sums(detail::type_of<T>, words_.data(), other.words_.data());
  }

  /// The sum, rounded once.
  [[nodiscard]] Sum<T> value() const { return finish(detail::Finish::value); }

  /// The square root of the sum, rounded once; NaN if the sum is negative.
  [[nodiscard]] Sum<T> root() const requires Real<T> { return finish(detail::Finish::root); }

 private:
  void absorb(Context& context, detail::ReduceOp op, detail::RawView x, detail::RawView y) {
    Accumulator piece;
    detail::run(context, detail::ReduceCall{op, detail::type_of<T>, detail::Finish::partial, x, y,
                                            detail::RawView{piece.words_.data(), 1}});
    merge(piece);
  }

  [[nodiscard]] Sum<T> finish(detail::Finish how) const {
    Sum<T> result{};
    detail::finish_sum(detail::type_of<T>, how, words_.data(), &result);
    return result;
  }

  std::array<std::int64_t, detail::sum_words<Sum<T>>> words_{};
};

}  // namespace truevec
