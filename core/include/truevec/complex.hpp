#pragma once

// Reductions of whole complex vectors, read in place. The real and the imaginary part of a result
// are each the true value rounded once.

#include <complex>
#include <ranges>

#include "truevec/accumulator.hpp"
#include "truevec/reductions.hpp"
#include "truevec/statistics.hpp"

namespace truevec {

/// Complex numbers that someone else owns, with parts of type `T`. Element i is `data[i * stride]`.
/// A contiguous range of `std::complex<T>` in host memory needs none.
template <std::floating_point T>
requires Real<T>
class ComplexView {
 public:
  using part_type = T;

  ComplexView(const std::complex<T>* data, std::size_t size, std::ptrdiff_t stride = 1,
              Memory memory = Memory::host)
      : real_(reinterpret_cast<const T*>(data), size, 2 * stride, memory) {}

  template <detail::RangeOf<const std::complex<T>> Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): no ComplexView is a range
  ComplexView(Range&& range) : ComplexView(std::ranges::data(range), std::ranges::size(range)) {}

  [[nodiscard]] View<const T> real() const { return real_; }
  [[nodiscard]] View<const T> imag() const {
    const T* first = real_.data() == nullptr ? nullptr : real_.data() + 1;
    return {first, real_.size(), real_.stride(), real_.memory()};
  }

 private:
  View<const T> real_;
};

template <std::ranges::contiguous_range Range>
ComplexView(Range&&) -> ComplexView<typename std::ranges::range_value_t<Range>::value_type>;

namespace detail {

template <class X>
using PartOf = typename decltype(ComplexView(std::declval<X&>()))::part_type;

template <class X>
concept ComplexVector = requires {
  typename PartOf<X>;
};

template <class Y, class X>
concept ComplexLike = ComplexVector<Y> && std::same_as<PartOf<Y>, PartOf<X>>;

/// A row for each element: its `first` part, and the one `step` from that.
template <class T>
NdView<const T> pairs_of(View<const T> first, std::int64_t step) {
  return {first.data(),
          {static_cast<std::int64_t>(first.size()), 2},
          {first.stride(), step},
          first.memory()};
}

/// The sum of a[i] * b[i] - c[i] * d[i].
template <class T>
T difference_of_dots(Context& context, View<const T> a, View<const T> b, View<const T> c,
                     View<const T> d) {
  Accumulator<T> plus;
  Accumulator<T> minus;
  plus.add_products(context, a, b);
  minus.add_products(context, c, d);
  return (plus - minus).value();
}

}  // namespace detail

/// The sum of x[i].
template <detail::ComplexVector X>
std::complex<detail::PartOf<X>> sum(Context& context, X&& x) {
  const ComplexView z(x);
  return {sum(context, z.real()), sum(context, z.imag())};
}

/// The sum of x[i], over their number.
template <detail::ComplexVector X>
std::complex<detail::PartOf<X>> mean(Context& context, X&& x) {
  const ComplexView z(x);
  return {mean(context, z.real()), mean(context, z.imag())};
}

/// The sum of x[i] * y[i].
template <detail::ComplexVector X, detail::ComplexLike<X> Y>
std::complex<detail::PartOf<X>> dot(Context& context, X&& x, Y&& y) {
  const ComplexView a(x);
  const ComplexView b(y);
  return {detail::difference_of_dots(context, a.real(), b.real(), a.imag(), b.imag()),
          dot(context, detail::pairs_of(a.real(), 1), detail::pairs_of(b.imag(), -1))};
}

/// The sum of conj(x[i]) * y[i].
template <detail::ComplexVector X, detail::ComplexLike<X> Y>
std::complex<detail::PartOf<X>> vdot(Context& context, X&& x, Y&& y) {
  const ComplexView a(x);
  const ComplexView b(y);
  const auto imag = detail::difference_of_dots(context, a.real(), b.imag(), a.imag(), b.real());
  return {dot(context, detail::pairs_of(a.real(), 1), detail::pairs_of(b.real(), 1)), imag};
}

/// The square root of the sum of |x[i]|^2.
template <detail::ComplexVector X>
detail::PartOf<X> norm(Context& context, X&& x) {
  return norm(context, detail::pairs_of(ComplexView(x).real(), 1));
}

}  // namespace truevec
