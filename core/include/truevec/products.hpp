#pragma once

// Matrix products and distances. Each output has the bits of `dot`, or of `distance`, of its two
// vectors, and a bias is one more term of that exact sum. `c` may have any real type for reals.

#include <optional>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {

/// A sparse matrix in compressed rows, which views its three arrays. Row i has the entries from
/// offsets[i] up to offsets[i + 1]. Each is a term, so columns may be unsorted and repeated.
template <Element T>
class Csr {
 public:
  template <detail::IndexVector Offsets, detail::IndexVector Columns, detail::VectorWith<T> Values>
  Csr(Offsets&& offsets, Columns&& columns, Values&& values, std::int64_t column_count)
      : raw_{raw_grouping(Segments{offsets}), raw_grouping(Keys{columns}), detail::raw(values),
             column_count} {}

  friend const detail::RawCsr& raw_csr(const Csr& matrix) { return matrix.raw_; }

 private:
  detail::RawCsr raw_;
};

template <class Offsets, class Columns, class Values>
Csr(Offsets&&, Columns&&, Values&&, std::int64_t) -> Csr<detail::ElementOf<Values>>;

namespace detail {

/// A left factor for `B`.
template <class A, class B>
concept FactorFor = std::same_as<std::remove_cvref_t<A>, Csr<ElementOf<B>>> || Like<A, B>;

template <class A, class B, class C>
void multiply(Context& context, Op op, A& a, B& b, const std::optional<RawArray>& bias, C& c) {
  const auto with = [&](const RawArray& dense, const RawCsr* sparse) {
    run(context, MatmulCall{op, type_of<ElementOf<B>>, type_of<ElementOf<C>>, dense, sparse,
                            raw_array(as_nd_view(b)), bias, raw_array(as_nd_view(c))});
  };
  if constexpr (Array<A&>) {
    with(raw_array(as_nd_view(a)), nullptr);
  } else {
    with({}, &raw_csr(a));
  }
}

}  // namespace detail

/// c = a b, with the shapes of `numpy.matmul`: a vector on either side loses its axis, and the axes
/// before the last two broadcast. `a` is an array or a Csr.
template <class A, detail::Array B, detail::SumOutput<B> C>
requires detail::FactorFor<A, B>
void matmul(Context& context, A&& a, B&& b, C&& c) {
  detail::multiply(context, detail::Op::dot, a, b, std::nullopt, c);
}

/// c = a b + bias. The bias broadcasts to the shape of `c`, and may be the very same view.
template <class A, detail::Array B, detail::Array Bias, detail::SumOutput<B> C>
requires detail::FactorFor<A, B> && detail::Like<Bias, C>
void matmul(Context& context, A&& a, B&& b, Bias&& bias, C&& c) {
  detail::multiply(context, detail::Op::dot, a, b, detail::raw_array(detail::as_nd_view(bias)), c);
}

/// c[i, j] is the distance from row i of `a` to row j of `b`. Axes before the last two broadcast.
template <detail::RealArray A, detail::Like<A> B, detail::SumOutput<B> C>
void cdist(Context& context, A&& a, B&& b, C&& c) {
  detail::multiply(context, detail::Op::distance, a, b, std::nullopt, c);
}

}  // namespace truevec
