#pragma once

// Sums that continue from others. Each output is the true value of its own sum, rounded once. `out`
// has any real type for reals; for integers it has theirs or `int64_t`, and a sum that does not
// fit is ErrorCode::overflow.

#include <optional>

#include "truevec/context.hpp"
#include "truevec/detail/calls.hpp"

namespace truevec {

struct CumsumOptions {
  /// A NaN counts as 0.
  bool skip_nan = false;
};

namespace detail {

template <class A, class X>
concept RunningOutput = (SumOutput<A, X> && RealArray<A> == RealArray<X>) || OutputLike<A, X>;

/// Throws unless there is exactly one.
std::int64_t only_axis(const Axes& axes);

template <class X, class Out>
void cumsum(Context& context, X& x, std::optional<std::int64_t> axis, const RawGrouping& rows,
            Out& out, const CumsumOptions& options) {
  run(context, ScanCall{type_of<ElementOf<X>>, type_of<ElementOf<Out>>, raw_array(as_nd_view(x)),
                        raw_array(as_nd_view(out)), axis, nullptr, rows, options.skip_nan});
}

}  // namespace detail

/// out[i] = x[0] + ... + x[i], through `x` in C order. `out` has the shape of `x`, or one axis. It
/// may be the very same view as `x`.
template <detail::Array X, detail::RunningOutput<X> Out>
void cumsum(Context& context, X&& x, Out&& out, const CumsumOptions& options = {}) {
  detail::cumsum(context, x, std::nullopt, {}, out, options);
}

/// The same along one axis.
template <detail::Array X, detail::RunningOutput<X> Out>
void cumsum(Context& context, X&& x, const Axes& axis, Out&& out,
            const CumsumOptions& options = {}) {
  detail::cumsum(context, x, detail::only_axis(axis), {}, out, options);
}

/// By `Segments` or `Keys`: row i of `out` is the sum of row i of `x` and the earlier rows of its
/// group. A row of no group gives NaN, or for integers 0.
template <detail::Array X, detail::By Kind, detail::RunningOutput<X> Out>
void cumsum(Context& context, X&& x, const detail::RowGrouping<Kind>& groups, Out&& out,
            const CumsumOptions& options = {}) {
  detail::cumsum(context, x, 0, raw_grouping(groups), out, options);
}

/// Adds row i of `x` to row keys[i] of `totals`, whose old value is one more term of the exact sum.
/// Rows that no key names keep their bits. A negative key is out of range.
template <detail::IndexVector Indices, detail::Array X, detail::RunningOutput<X> Totals>
void index_add(Context& context, Indices&& keys, X&& x, Totals&& totals) {
  using namespace detail;
  run(context, ReduceCall{.op = Op::sum,
                          .type = type_of<ElementOf<X>>,
                          .out_type = type_of<ElementOf<Totals>>,
                          .x = raw_array(as_nd_view(x)),
                          .y = {},
                          .out = raw_array(as_nd_view(totals)),
                          .grouping = raw_grouping(Keys{keys}),
                          .onto = true});
}

}  // namespace truevec
