#pragma once

// Exact sums at vector speed on a processor. Doubles add without rounding when all their bits lie
// in a window of 53 places that leaves room for carries. So a block of terms is cut into such
// windows from the top (Rump, Ogita and Oishi's ExtractVector), and each is summed plainly.

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/exact/digits.hpp"

namespace truevec::detail {

inline constexpr int block_size = 1024;
/// Independent running sums, enough to hide the latency of an addition. Blocks are multiples of it.
inline constexpr int block_lanes = 16;

/// One running value for each lane.
struct Lanes {
  double lane[block_lanes];

  explicit Lanes(double start) {
#pragma omp simd
    for (int i = 0; i < block_lanes; ++i) lane[i] = start;
  }

  double fold(auto combine) {
#pragma GCC unroll 4
    for (int half = block_lanes / 2; half > 0; half /= 2) {
#pragma omp simd
      for (int i = 0; i < half; ++i) lane[i] = combine(lane[i], lane[i + half]);
    }
    return lane[0];
  }
  double sum() {
    return fold([](double a, double b) { return a + b; });
  }
  double least() {
    return fold([](double a, double b) { return a < b ? a : b; });
  }
  double greatest() {
    return fold([](double a, double b) { return a > b ? a : b; });
  }
};

/// Prefetches a later block of each input at an even pace through all passes over this one, so
/// that memory works while the processor does.
class Lookahead {
 public:
  /// Call before each block. The last block's length in ticks sets the pace.
  void aim(const void* x, const void* y, std::uintptr_t block_bytes) {
    const std::uintptr_t ticks = done_ / pace_ + 1;
    pace_ = std::min<std::uintptr_t>(block_bytes / ticks + 1, 64);
    done_ = 0;
    x_ = reinterpret_cast<std::uintptr_t>(x) + 2 * block_bytes;
    y_ = reinterpret_cast<std::uintptr_t>(y) + 2 * block_bytes;
  }

  void tick() {
    __builtin_prefetch(reinterpret_cast<const void*>(x_ + done_), 0, 2);
    __builtin_prefetch(reinterpret_cast<const void*>(y_ + done_), 0, 2);
    done_ += pace_;
  }

 private:
  std::uintptr_t x_ = 0;
  std::uintptr_t y_ = 0;
  std::uintptr_t done_ = 0;
  std::uintptr_t pace_ = 64;
};

/// Lowers `least` to just under `magnitude`. One step below zero is a NaN, which is passed over.
inline void track_least_nonzero(double& least, double magnitude) {
  const auto below = bit_cast<double>(bit_cast<std::uint64_t>(magnitude) - 1);
  least = below < least ? below : least;
}

/// At most the least magnitude that is not zero; infinity if all are.
inline double least_nonzero(const double* values, int count, Lookahead& lookahead) {
  Lanes least(std::numeric_limits<double>::infinity());
  for (int first = 0; first < count; first += block_lanes) {
    lookahead.tick();
#pragma omp simd
    for (int i = 0; i < block_lanes; ++i) {
      track_least_nonzero(least.lane[i], std::fabs(values[first + i]));
    }
  }
  return least.least();
}

/// A block of terms with at most `Precision` significant bits each.
template <int Precision>
class TermBlock {
 public:
  /// Takes `term(i)` for each i below `count`.
  TermBlock(int count, Lookahead& lookahead, const auto& term) : count_(count) {
    Lanes sum(0);
    Lanes greatest(0);
    Lanes least(std::numeric_limits<double>::infinity());
    for (int first = 0; first < count; first += block_lanes) {
      lookahead.tick();
#pragma omp simd
      for (int i = 0; i < block_lanes; ++i) {
        const double value = term(first + i);
        const double magnitude = std::fabs(value);
        terms_[first + i] = value;
        sum.lane[i] += value;
        greatest.lane[i] = magnitude > greatest.lane[i] ? magnitude : greatest.lane[i];
        track_least_nonzero(least.lane[i], magnitude);
      }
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
    const auto pivot = bit_cast<double>(
        static_cast<std::uint64_t>(high_ + carry_bits + 1023) << 52 | std::uint64_t{1} << 51);
    Lanes top(0);
    Lanes rest(0);
    for (int first = 0; first < count_; first += block_lanes) {
      lookahead.tick();
#pragma omp simd
      for (int i = 0; i < block_lanes; ++i) {
        const double part = (terms_[first + i] + pivot) - pivot;
        terms_[first + i] -= part;
        top.lane[i] += part;
        rest.lane[i] += terms_[first + i];
      }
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
