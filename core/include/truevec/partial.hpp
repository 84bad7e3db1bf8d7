#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "truevec/context.hpp"
#include "truevec/detail/accumulation.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec {

struct PartialOptions {
  /// Also keep the sums of squares, for `var` and `stddev`.
  bool squares = false;
  /// NaNs are left out, and not counted.
  bool skip_nan = false;
};

/// The inputs of a Partial that gives `cov` and `corr`. They broadcast together, and are viewed.
template <Real T>
struct Pairs {
  template <detail::ArrayWith<T> X, detail::ArrayWith<T> Y>
  Pairs(X&& first, Y&& second) : x(detail::as_nd_view(first)), y(detail::as_nd_view(second)) {
    if constexpr (detail::Vector<X> && detail::Vector<Y>)
      detail::check_same_length("x", detail::raw(first), "y", detail::raw(second));
  }

  NdView<const T> x;
  NdView<const T> y;
};

/// The same for one whose `sum` and `mean` are those of x with y for its weights.
template <Real T>
struct Weighted : Pairs<T> {
  using Pairs<T>::Pairs;
};

template <detail::RealArray X, detail::Like<X> Y>
Pairs(X&&, Y&&) -> Pairs<detail::ElementOf<X>>;
template <detail::RealArray X, detail::Like<X> Y>
Weighted(X&&, Y&&) -> Weighted<detail::ElementOf<X>>;

namespace detail {

template <class X, class T>
concept PartialInput = ArrayWith<X, T> ||
    (Real<T>&& std::derived_from<std::remove_cvref_t<X>, Pairs<T>>);

}  // namespace detail

/// An array of unrounded sums of elements of type `T`, with their counts, in host memory. Add the
/// Partials of the pieces of an array, in any order, and the results have the bits of one call on
/// the whole. Making one waits for the context.
template <Element T>
class Partial {
  using Statistic = std::conditional_t<Real<T>, Sum<T>, double>;

 public:
  /// One sum, of everything. `x` is an array, `Pairs` or `Weighted`.
  template <detail::PartialInput<T> X>
  Partial(Context& context, X&& x, const PartialOptions& options = {})
      : state_(collect(context, x, {}, 0, options)) {}

  /// By `Axes`, `Segments` or `Windows`.
  template <detail::PartialInput<T> X, detail::Grouping Groups>
  requires(!std::same_as<Groups, Keys>)
      Partial(Context& context, X&& x, const Groups& groups, const PartialOptions& options = {})
      : state_(collect(context, x, raw_grouping(groups), 0, options)) {}

  /// By keys, which are less than `groups`.
  template <detail::PartialInput<T> X>
  Partial(Context& context, X&& x, const Keys& keys, std::size_t groups,
          const PartialOptions& options = {})
      : state_(
            collect(context, x, raw_grouping(keys), static_cast<std::int64_t>(groups), options)) {}

  /// The shape of the results, which the functions below return in C order.
  [[nodiscard]] std::span<const std::int64_t> extents() const { return state_.extents(); }
  [[nodiscard]] bool has_squares() const {
    return state_.op() == detail::Op::var || state_.op() == detail::Op::cov;
  }

  /// Both have one shape, and keep the same sums. If it throws, nothing changes.
  Partial& operator+=(const Partial& other) { return *this = *this + other; }
  friend Partial operator+(const Partial& a, const Partial& b) {
    return Partial(a.state_ + b.state_);
  }

  /// Each is rounded once to `Result`, which may be any real type. A sum of integers that does not
  /// fit `int64_t` throws.
  template <Element Result = Sum<T>>
  requires(Real<Result> || std::same_as<Result, Sum<T>>)
      [[nodiscard]] std::vector<Result> sum() const {
    return finish<Result>(is_weighted() ? detail::Op::dot : detail::Op::sum, 0);
  }

  template <Real Result = Statistic>
  [[nodiscard]] std::vector<Result> mean() const {
    return finish<Result>(is_weighted() ? detail::Op::weighted_mean : detail::Op::mean, 0);
  }

  template <Real Result = Statistic>
  [[nodiscard]] std::vector<Result> var(double correction = 0) const {
    return finish<Result>(detail::Op::var, correction);
  }

  template <Real Result = Statistic>
  [[nodiscard]] std::vector<Result> stddev(double correction = 0) const {
    return finish<Result>(detail::Op::stddev, correction);
  }

  /// These two need `Pairs`, of which the functions above describe x.
  template <Real Result = Statistic>
  [[nodiscard]] std::vector<Result> cov(double correction = 0) const {
    return finish<Result>(detail::Op::cov, correction);
  }

  template <Real Result = Statistic>
  [[nodiscard]] std::vector<Result> corr() const {
    return finish<Result>(detail::Op::corr, 0);
  }

  [[nodiscard]] std::vector<std::int64_t> count() const {
    std::vector<std::int64_t> counts(state_.size());
    state_.write_counts(counts.data());
    return counts;
  }

  /// In the format of docs/formats.md, for any machine and any later version.
  [[nodiscard]] std::vector<std::byte> to_bytes() const { return state_.to_bytes(); }

  /// Throws if the bytes are damaged, or hold anything else than a `Partial<T>`.
  [[nodiscard]] static Partial from_bytes(std::span<const std::byte> bytes) {
    Partial partial(detail::RawPartial::from_bytes(bytes));
    detail::check_stored_type(partial.state_.type(), detail::type_of<T>);
    return partial;
  }

 private:
  friend struct detail::Inside;

  explicit Partial(detail::RawPartial state) : state_(std::move(state)) {}

  template <class X>
  static detail::RawPartial collect(Context& context, X& x, const detail::RawGrouping& grouping,
                                    std::int64_t groups, const PartialOptions& options) {
    using namespace detail;
    const auto of = [&](Op op, const RawArray& first, const RawArray& second) -> RawPartial {
      return {context,
              {.op = op,
               .type = type_of<T>,
               .x = first,
               .y = second,
               .grouping = grouping,
               .options = {.skip_nan = options.skip_nan}},
              groups};
    };
    if constexpr (ArrayWith<X&, T>) {
      return of(options.squares ? Op::var : Op::mean, raw_array(as_nd_view(x)), {});
    } else {
      return of(std::derived_from<X, Weighted<T>> ? Op::weighted_mean : Op::cov, raw_array(x.x),
                raw_array(x.y));
    }
  }

  [[nodiscard]] bool is_weighted() const { return state_.op() == detail::Op::weighted_mean; }

  template <class Result>
  [[nodiscard]] std::vector<Result> finish(detail::Op op, double correction) const {
    std::vector<Result> results(state_.size());
    state_.write(op, correction, detail::type_of<Result>, results.data());
    return results;
  }

  detail::RawPartial state_;
};

template <detail::Array X>
Partial(Context&, X&&, PartialOptions = {}) -> Partial<detail::ElementOf<X>>;
template <detail::Array X, detail::Grouping Groups>
Partial(Context&, X&&, Groups, PartialOptions = {}) -> Partial<detail::ElementOf<X>>;
template <detail::Array X>
Partial(Context&, X&&, Keys, std::size_t, PartialOptions = {}) -> Partial<detail::ElementOf<X>>;
template <Real T>
Partial(Context&, Pairs<T>, PartialOptions = {}) -> Partial<T>;
template <Real T, detail::Grouping Groups>
Partial(Context&, Pairs<T>, Groups, PartialOptions = {}) -> Partial<T>;
template <Real T>
Partial(Context&, Pairs<T>, Keys, std::size_t, PartialOptions = {}) -> Partial<T>;

}  // namespace truevec
