#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "truevec/context.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec {

/// A sum of data that comes in pieces, kept without rounding: on exact contexts, any split and any
/// order give the bits of a single call. It starts at zero. It is trivially copyable, and its bytes
/// may be sent to another process that runs the same version on the same architecture.
///
/// `+=`, `+`, `-`, `add_product` and `merge` are inline, for the host or a GPU, and exact under any
/// compiler flags. It can be an OpenMP `reduction(+ : ...)` variable, and with `truevec/kokkos.hpp`
/// the result of `Kokkos::parallel_reduce`.
///
/// Each `add` of an array waits for its result. One that throws leaves the sum as it was.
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

  /// Adds one number: an integer, or for a real `T` a real no wider than `Sum<T>`. To add a
  /// `double` to an `Accumulator<float>`, cast it.
  template <detail::TermOf<T> Term>
  TRUEVEC_PORTABLE Accumulator& operator+=(Term term) {
    state_.add(term);
    return *this;
  }

  /// Adds a * b, which is not rounded either.
  template <detail::TermOf<T> A, detail::TermOf<T> B>
  requires(Real<T> == Real<A> && Real<T> == Real<B>) TRUEVEC_PORTABLE void add_product(A a, B b) {
    state_.add_product(a, b);
  }

  /// Adds everything that `other` holds.
  TRUEVEC_PORTABLE void merge(const Accumulator& other) { state_.merge(other.state_); }

  TRUEVEC_PORTABLE Accumulator& operator+=(const Accumulator& other) {
    merge(other);
    return *this;
  }

  /// Kokkos 3 joins its threads' results as volatile.
  TRUEVEC_PORTABLE void operator+=(const volatile Accumulator& other) volatile {
    const_cast<Accumulator*>(this)->state_.merge(other.state_);
  }

  friend TRUEVEC_PORTABLE Accumulator operator+(Accumulator a, const Accumulator& b) {
    return a += b;
  }

  friend TRUEVEC_PORTABLE Accumulator operator-(const Accumulator& a, Accumulator b) {
    b.state_.negate();
    return b += a;
  }

  /// The sum, rounded once: to `Sum<T>`, or as in `value<double>()` to any real type. A sum of
  /// integers that does not fit `int64_t` throws.
  [[nodiscard]] Sum<T> value() const { return finish<Sum<T>>(false); }
  template <Real Result>
  [[nodiscard]] Result value() const {
    return finish<Result>(false);
  }

  /// The square root of the sum, rounded once; NaN if the sum is negative.
  [[nodiscard]] Sum<T> root() const requires Real<T> { return finish<Sum<T>>(true); }
  template <Real Result>
  [[nodiscard]] Result root() const requires Real<T> {
    return finish<Result>(true);
  }

  /// In the format of docs/formats.md, for any machine and any later version.
  [[nodiscard]] std::vector<std::byte> to_bytes() const {
    return detail::accumulation_to_bytes(detail::type_of<T>, state_.word);
  }

  /// Throws if the bytes are damaged, or hold anything else than an `Accumulator<T>`.
  [[nodiscard]] static Accumulator from_bytes(std::span<const std::byte> bytes) {
    const auto [type, words] = detail::accumulation_from_bytes(bytes);
    detail::check_stored_type(type, detail::type_of<T>);
    Accumulator sum;
    std::copy_n(words.begin(), std::size(sum.state_.word), sum.state_.word);
    return sum;
  }

 private:
  friend struct detail::Inside;

  void absorb(Context& context, detail::Op op, const detail::RawView& x, const detail::RawView& y) {
    state_.merge(detail::accumulate<T>(context, op, x, y));
  }

  template <class Result>
  [[nodiscard]] Result finish(bool root) const {
    Result result{};
    detail::round_accumulation(detail::type_of<T>, state_.word, root, detail::type_of<Result>,
                               &result);
    return result;
  }

  detail::Accumulation<T> state_{};
};

#ifdef _OPENMP
// clang-format off
#pragma omp declare reduction(+ : Accumulator<float>, Accumulator<double>, Accumulator<float16>, \
    Accumulator<bfloat16>, Accumulator<std::int32_t>, Accumulator<std::int64_t> : omp_out.merge(omp_in))
// clang-format on
#endif

}  // namespace truevec
