#pragma once

// Exact sums at vector speed on a processor. Doubles add without rounding when all their bits lie
// in a window of 53 places that leaves room for carries. So a block of terms is cut into such
// windows from the top (Rump, Ogita and Oishi's ExtractVector), and each is summed plainly.

#include <limits>

#include "backends/cpu/lanes.hpp"
#include "backends/cpu/reduce/lookahead.hpp"
#include "core/exact/digits.hpp"

namespace truevec::detail {

/// The most terms in a block. Their count is always a multiple of `lane_count`.
inline constexpr int block_size = 1024;

/// At most the least magnitude that is not zero; infinity if all are.
template <int Width>
double least_nonzero(const double* values, int count, Lookahead& lookahead) {
  Lanes<Width> least(std::numeric_limits<double>::infinity());
  for (int first = 0; first < count; first += lane_count) {
    lookahead.tick();
    least.track_least_nonzero(Lanes<Width>(values + first));
  }
  return least.least();
}

/// A block of terms with at most `Precision` significant bits each, for vectors of `Width` bytes.
template <int Precision, int Width>
class TermBlock {
 public:
  /// Takes `term(i)` for each i below `count`.
  TermBlock(int count, Lookahead& lookahead, const auto& term) : count_(count) {
    Lanes<Width> sum;
    Lanes<Width> greatest;
    Lanes<Width> least(std::numeric_limits<double>::infinity());
    for (int first = 0; first < count; first += lane_count) {
      lookahead.tick();
#pragma omp simd
      for (int i = 0; i < lane_count; ++i) terms_[first + i] = term(first + i);
      const Lanes<Width> values(terms_ + first);
      sum += values;
      greatest.track_greatest(values);
      least.track_least_nonzero(values);
    }
    rest_ = sum.sum();
    high_ = Unpacked(greatest.greatest()).exponent + 53;
    low_ = Unpacked(least.least()).exponent + 53 - Precision;
  }

  /// False for terms that are not finite, are near overflow, or span so many windows that adding
  /// them one by one is quicker.
  [[nodiscard]] bool is_tame() const {
    return is_finite(rest_) && high_ < 1000 && high_ - low_ < 16 * window;
  }

  /// For a tame block.
  void add_to(auto& sink, Lookahead& lookahead) {
    for (; high_ - low_ > window; high_ -= window) add_value(sink, extract_window(lookahead));
    add_value(sink, rest_);
  }

 private:
  static constexpr int carry_bits = 10;
  static constexpr int window = 53 - carry_bits;
  static_assert(block_size <= 1 << carry_bits);

  /// Takes the top window out of every term, and returns its sum.
  double extract_window(Lookahead& lookahead) {
    // 1.5 * 2^(high + carry_bits): adding it rounds a term to the window's last place.
    const std::uint64_t field = high_ + carry_bits + 1023;
    const Lanes<Width> pivot(bit_cast<double>(field << 52 | std::uint64_t{1} << 51));
    Lanes<Width> top;
    Lanes<Width> rest;
    for (int first = 0, count = count_; first < count; first += lane_count) {
      lookahead.tick();
      Lanes<Width> values(terms_ + first);
      Lanes<Width> part = pivot;
      part += values;
      part -= pivot;
      values -= part;
      values.store(terms_ + first);
      top += part;
      rest += values;
    }
    rest_ = rest.sum();
    return top.sum();
  }

  alignas(64) double terms_[block_size];
  int count_;
  /// Every term is a multiple of 2^low, and at most 2^high in magnitude.
  int high_;
  int low_;
  /// The plain sum of the terms: exact once they fit in one window.
  double rest_;
};

}  // namespace truevec::detail
