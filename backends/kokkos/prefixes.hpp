#pragma once

// The running sum of one work item of a cumsum. It is resumed from, and saved as, a `State` that
// merges without rounding. The element type is run-time data, so that three kernels serve all.

#include <Kokkos_Core.hpp>
#include <cmath>

#include "backends/portable/group_sums.hpp"

namespace truevec::detail::kokkos {

class IntegerPrefix {
 public:
  /// Modulo 2^64. Where that is not the true sum, an earlier prefix is reported.
  struct State {
    std::uint64_t total;
    KOKKOS_INLINE_FUNCTION void merge(const State& other) { total += other.total; }
  };

  KOKKOS_INLINE_FUNCTION explicit IntegerPrefix(State& /*room*/) {}

  KOKKOS_INLINE_FUNCTION void resume(const State& before) { total_ = before.total; }
  KOKKOS_INLINE_FUNCTION void resume(const Carry& before) { total_ = before.integer; }
  KOKKOS_INLINE_FUNCTION void save(State& state) const { state.total = total_; }

  KOKKOS_INLINE_FUNCTION void add(const ScanJob& job, std::int64_t at) {
    total_ += last_ = load_widened<std::int64_t>(job.type, job.x, at);
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::uint64_t result(const Epilogue& epilogue) const {
    if (!prefix_fits(total_, last_, epilogue.size)) epilogue.report_overflow();
    return total_;
  }

 private:
  std::uint64_t total_ = 0;
  std::uint64_t last_ = 0;
};

/// An Estimate gives nearly every result. Once that is no longer exact, a wide sum is kept beside
/// it, which settles each doubt and makes the estimate tight again.
template <class Range>
class RealPrefix {
 public:
  using State = WideSum<Range>;

  /// `room` needs no initial value. As a member, it would keep the others out of a GPU's registers.
  KOKKOS_INLINE_FUNCTION explicit RealPrefix(State& room) : wide_(room) {}

  KOKKOS_INLINE_FUNCTION void resume(const Carry& before) { resume(before.exact); }

  template <class Other>
  KOKKOS_INLINE_FUNCTION void resume(const WideSum<Other>& before) {
    wide_.assign(before);
    non_finite_ = before.non_finite_sum();
    uses_wide_ = true;
    // Nothing is claimed, so the next result starts from the wide sum.
    estimate_.head = bit_cast<double>(std::uint64_t{Format<double>::infinity});
  }

  KOKKOS_INLINE_FUNCTION void save(State& state) {
    use_wide();
    wide_.carry();
    if (non_finite_ != 0) wide_.add_non_finite(non_finite_);
    state.assign(wide_);
  }

  KOKKOS_INLINE_FUNCTION void add(const ScanJob& job, std::int64_t at) {
    const double term = load_any(job.type, job.x, at).rounded;
    if (!is_finite(term)) {
      non_finite_ += term;
      return;
    }
    Estimate next = estimate_;
    next.add(term);
    if (uses_wide_ || !next.is_exact()) {
      use_wide();
      add_value(wide_, term);
      if (++additions_ % (1U << 28) == 0) wide_.carry();
    }
    estimate_ = next;
  }

  /// The bits of the sum so far, rounded once.
  KOKKOS_INLINE_FUNCTION std::uint64_t result(const Epilogue& epilogue) {
    if (non_finite_ != 0) return epilogue.non_finite(non_finite_);
    std::uint64_t bits = 0;
    return epilogue.round(estimate_, bits) ? bits : settle(epilogue);
  }

 private:
  KOKKOS_INLINE_FUNCTION void use_wide() {
    if (uses_wide_) return;
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < State::size; ++i) wide_.word[i] = 0;
    add_value(wide_, estimate_.head);
    add_value(wide_, estimate_.tail.lower);
    uses_wide_ = true;
  }

  /// Rounds the wide sum, and makes a new estimate of its digits.
  KOKKOS_INLINE_FUNCTION std::uint64_t settle(const Epilogue& epilogue) {
    use_wide();
    const bool negative = wide_.take_sign();
    estimate_ = {};
    TRUEVEC_NO_UNROLL
    for (int i = State::digits - 1; i >= 0; --i) {
      if (wide_.word[i] == 0) continue;
      // A digit is a multiple of the least double, as all terms are, so it is exact or overflows.
      const auto digit = static_cast<double>(negative ? -wide_.word[i] : wide_.word[i]);
      estimate_.add(std::ldexp(digit, 32 * (State::first_place + i)));
    }
    uses_wide_ = !estimate_.is_exact();
    const std::uint64_t bits = wide_.round_magnitude(epilogue.type, negative);
    if (negative) wide_.carry(-1);
    return bits;
  }

  /// Of the finite terms. It is exact unless `uses_wide_`.
  Estimate estimate_{};
  /// The plain sum of the other terms.
  double non_finite_ = 0;
  State& wide_;
  bool uses_wide_ = false;
  unsigned additions_ = 0;
};

}  // namespace truevec::detail::kokkos
