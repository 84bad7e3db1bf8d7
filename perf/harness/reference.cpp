#include "perf/harness/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "truevec/accumulator.hpp"

namespace truevec::perf {
namespace {

using detail::Fold;

bool sums_squares(TimedOp op) {
  return op->fold == Fold::squares || op->fold == Fold::squared_differences;
}

/// The unrounded total of one summation's terms.
template <class T>
class Total {
 public:
  Total(Context& cpu, TimedOp op) : cpu_(&cpu), op_(op) {}

  void add(const T* x, const T* y, std::size_t size) {
    const View<const T> xs(x, size);
    const View<const T> ys(op_->inputs == 2 ? y : x, size);
    if (op_->fold == Fold::values) return terms_.add(*cpu_, xs);
    if (op_->fold == Fold::squared_differences)
      return terms_.add_squared_differences(*cpu_, xs, ys);
    terms_.add_products(*cpu_, xs, ys);
  }

  void add_product(T x, T y) {
    terms_.add_products(*cpu_, View<const T>(&x, 1), View<const T>(&y, 1));
  }

  [[nodiscard]] Sum<T> value() const { return terms_.value(); }

  [[nodiscard]] Sum<T> result() const {
    if constexpr (Real<T>) {
      if (takes_root(op_)) return terms_.root();
    }
    return terms_.value();
  }

  /// A result is a tie if the least nudge up and the least nudge down round differently.
  [[nodiscard]] bool is_tie() const {
    const T least = std::numeric_limits<T>::denorm_min();
    Total above = *this;
    Total below = *this;
    above.add_product(least, least);
    below.add_product(least, -least);
    return above.result() != below.result();
  }

 private:
  Context* cpu_;
  TimedOp op_;
  Accumulator<T> terms_;
};

/// Fills `head` with values whose terms raise `total` until its result is halfway between the
/// number above `near` and the next.
template <class T>
void steer_to_tie(TimedOp op, Total<T> total, T near, double* head) {
  const T low = std::nextafter(near, std::numeric_limits<T>::max());
  const T half_ulp = (std::nextafter(low, std::numeric_limits<T>::max()) - low) / 2;
  for (const T part : {low, half_ulp}) {
    if (!takes_root(op)) total.add_product(-part, 1);
    if (takes_root(op)) total.add_product(-part, low), total.add_product(-part, half_ulp);
  }

  // What is missing is a whole number of step^2, so taking off the largest square must end.
  const T finest = takes_root(op) ? half_ulp : std::ldexp(T{1}, std::ilogb(half_ulp) / 2 - 1);
  const T step = std::min(finest, T{Sequence::tie_step});
  for (std::size_t k = 0; k < Sequence::head_capacity && total.value() != 0; ++k) {
    const T missing = -total.value();
    T term = missing;
    if (sums_squares(op)) {
      const T root = std::sqrt(missing) * (1 - 2 * std::numeric_limits<T>::epsilon());
      term = std::max(step, std::floor(root / step) * step);
    }
    total.add_product(term, sums_squares(op) ? term : 1);
    head[k] = term;
  }
}

/// Fills `head` with powers of two whose squares give the tie 2^exponent * (1 + 2^-digits), or give
/// its square.
template <class T>
void place_tie(TimedOp op, int exponent, double* head) {
  constexpr int digits = std::numeric_limits<T>::digits;
  const auto place_square_of_one_over = [&](int power) {  // 2^-power, as one square or two
    for (int k = 0; k <= power % 2; ++k) *head++ = std::ldexp(1.0, exponent - (power + 1) / 2);
  };
  place_square_of_one_over(0);
  place_square_of_one_over(takes_root(op) ? digits - 1 : digits);
  if (takes_root(op)) place_square_of_one_over(2 * digits);
}

/// The largest exponent of an input whose square leaves the result finite.
template <class T>
int top_exponent(TimedOp op) {
  const int top = std::numeric_limits<T>::max_exponent - 1;
  return takes_root(op) ? top : top / 2;
}

/// The worst input is one whose rounding no fixed precision can settle. Sums and products cancel
/// across the whole range; squares make a tie, which terms far below it break.
template <class T>
Sequence random_part(const Case& work, int operand) {
  Sequence sequence{.data = work.data, .size = work.size, .operand = operand};
  if (work.data == Data::ties || work.data == Data::worst) {
    sequence.head_size = Sequence::head_capacity;
  }
  if (work.data == Data::worst) {
    sequence.cancels = !sums_squares(work.op);
    sequence.lowest_exponent = std::numeric_limits<T>::min_exponent - 2;
    sequence.highest_exponent =
        sequence.cancels ? std::numeric_limits<T>::max_exponent - 1 : top_exponent<T>(work.op) - 80;
  }
  return sequence;
}

/// Chooses the first values of `ties` and `worst` data, and adds their terms to `total`.
template <class T>
void add_head(const Case& work, Context& cpu, Total<T>& total, Reference& reference) {
  double* head = reference.x.head;
  if (work.data == Data::ties) {
    steer_to_tie(work.op, total, total.result(), head);
  } else if (sums_squares(work.op)) {
    place_tie<T>(work.op, top_exponent<T>(work.op), head);
  } else {
    head[0] = 3 * std::numeric_limits<T>::min();
  }
  std::fill_n(reference.y.head, Sequence::head_capacity, work.op == Op::dot ? 1 : 0);

  Total<T> head_alone(cpu, work.op);
  for (std::size_t i = 0; i < Sequence::head_capacity; ++i) {
    const T x = reference.x.at<T>(i);
    const T y = reference.y.at<T>(i);
    head_alone.add(&x, &y, 1);
    total.add(&x, &y, 1);
  }
  const bool as_intended = work.data == Data::ties ? total.is_tie()
                           : sums_squares(work.op) ? head_alone.is_tie() && !total.is_tie()
                                                   : total.result() == head_alone.result();
  if (!as_intended) throw std::logic_error("the data of " + work.label() + " is not as intended");
}

/// Rounding errors add up like a random walk, on partial sums the size of the result or of the
/// terms' own random walk.
template <class T>
double tolerance(const Case& work, const Reference& reference) {
  const auto result = static_cast<double>(from_bits<Sum<T>>(reference.bits));
  const std::size_t sampled = std::min<std::size_t>(work.size, 1 << 14);
  long double squares = 0;
  for (std::size_t i = 0; i < sampled && !sums_squares(work.op); ++i) {
    const long double x = reference.x.at<T>(i);
    const long double term = work.op == Op::dot ? x * reference.y.at<T>(i) : x;
    squares += term * term;
  }
  const auto walk = static_cast<double>(std::sqrt(squares / sampled * work.size));
  return (16 + 4 * std::sqrt(work.size)) * std::numeric_limits<Sum<T>>::epsilon() *
         std::max(std::abs(result), walk);
}

/// By a plain loop, so that the cpu backend is checked too. The data has no NaN and no -0.
template <class T>
std::int64_t index_of_extreme(const T* x, std::size_t size, bool least) {
  const auto beats = [&](std::size_t i, std::size_t j) {
    return least ? x[i] < x[j] : x[i] > x[j];
  };
  std::size_t best = 0;
#pragma omp parallel if (size > 1 << 16)
  {
    std::size_t mine = 0;
#pragma omp for nowait
    for (std::size_t i = 0; i < size; ++i) {
      if (beats(i, mine)) mine = i;
    }
#pragma omp critical
    if (beats(mine, best) || (!beats(best, mine) && mine < best)) best = mine;
  }
  return static_cast<std::int64_t>(best);
}

template <class T>
Reference make(const Case& work, Context& cpu, Site& host) {
  Reference reference{random_part<T>(work, 0), random_part<T>(work, 1)};
  if (!work.op->is_reduction()) return reference;

  const Placement place{work.type, work.size};
  const auto* x = static_cast<const T*>(host.input(0, place, reference.x));
  const auto* y =
      work.op->inputs == 2 ? static_cast<const T*>(host.input(1, place, reference.y)) : x;
  if (!work.op->is_sum()) {
    const bool least = work.op->fold == Fold::least || work.op->fold == Fold::least_index;
    const auto index = index_of_extreme(x, work.size, least);
    reference.bits = work.op->is_index() ? to_bits(index) : to_bits(x[index]);
    return reference;
  }

  // In two uneven pieces, so that the cpu backend is not checked against the very same run.
  const std::size_t first = reference.x.head_size;
  const std::size_t middle = first + (work.size - first) / 3;
  Total<T> total(cpu, work.op);
  total.add(x + first, y + first, middle - first);
  total.add(x + middle, y + middle, work.size - middle);
  if constexpr (std::is_floating_point_v<T>) {
    if (first > 0) add_head(work, cpu, total, reference);
  }
  reference.bits = to_bits(total.result());
  reference.tolerance = tolerance<T>(work, reference);
  return reference;
}

template <class T>
Reference ill_conditioned(const Case& work, double condition) {
  Reference reference;
  reference.x = {.data = Data::wide,
                 .size = work.size,
                 .lowest_exponent = -std::ilogb(condition) / 2,
                 .highest_exponent = 0,
                 .cancels = true,
                 .head_size = 1};
  reference.y = reference.x;
  reference.y.operand = 1;
  reference.y.head[0] = 1;

  double magnitudes = 0;
#pragma omp parallel for reduction(+ : magnitudes)
  for (std::size_t i = 1; i < work.size; ++i) {
    const double x = reference.x.at<T>(i);
    magnitudes += std::abs(work.op == Op::dot ? x * reference.y.at<T>(i) : x);
  }
  const auto result = static_cast<T>(magnitudes / (condition - 1));
  reference.x.head[0] = result;
  reference.bits = to_bits(result);
  reference.tolerance = tolerance<T>(work, reference);
  return reference;
}

}  // namespace

Reference make_reference(const Case& work, Context& cpu, Site& host) {
  return visit_type(work.type, [&]<class T>(T) { return make<T>(work, cpu, host); });
}

Reference make_ill_conditioned(const Case& work, double condition) {
  return work.type == Type::f32 ? ill_conditioned<float>(work, condition)
                                : ill_conditioned<double>(work, condition);
}

double value_of(Type type, std::uint64_t bits) {
  return visit_type(type, [&]<class T>(T) { return static_cast<double>(from_bits<T>(bits)); });
}

}  // namespace truevec::perf
