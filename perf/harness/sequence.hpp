#pragma once

// Test data as a function of the index, so that the host and the GPU each make the same array.

#include <limits>

#include "perf/harness/formula.hpp"

namespace truevec::perf {

enum class Data { uniform, whole, decimal, ties, zeros, wide, worst };
inline constexpr std::array data_names{"uniform", "whole", "decimal", "ties",
                                       "zeros",   "wide",  "worst"};
inline std::string_view name(Data data) { return data_names[static_cast<int>(data)]; }

/// SplitMix64's output for the state `counter`.
TRUEVEC_PORTABLE std::uint64_t scramble(std::uint64_t counter) {
  std::uint64_t z = (counter + 1) * 0x9e3779b97f4a7c15U;
  z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
  z = (z ^ z >> 27) * 0x94d049bb133111ebU;
  return z ^ z >> 31;
}

/// From -1 to 1, in steps of 2^-52.
TRUEVEC_PORTABLE double uniform(std::uint64_t random) {
  return static_cast<double>(static_cast<std::int64_t>(random) >> 11) * 0x1p-52;
}

/// From `low` to `high`, both included.
TRUEVEC_PORTABLE int between(std::uint64_t random, int low, int high) {
  return low + static_cast<int>((random >> 32) * static_cast<std::uint64_t>(high - low + 1) >> 32);
}

/// One input array: a few chosen values that steer a reduction's result, then random ones.
struct Sequence {
  static constexpr std::size_t head_capacity = 32;
  /// The random values of `ties` are multiples of this, as fixed-point measurements are.
  static constexpr double tie_step = 0x1p-23;

  Data data = Data::uniform;
  std::size_t size = 0;
  /// 0 for x, 1 for y.
  int operand = 0;
  /// The exponents of `wide` and `worst`. One below the normal range gives subnormals.
  int lowest_exponent = -60;
  int highest_exponent = 60;
  /// The second half of the random values mirrors the first, negated in x.
  bool cancels = false;
  std::size_t head_size = 0;
  double head[head_capacity] = {};

  bool operator==(const Sequence&) const = default;

  template <class T>
  [[nodiscard]] TRUEVEC_PORTABLE T at(std::size_t i) const {
    if (i < head_size) return static_cast<T>(head[i]);
    i -= head_size;
    if (!cancels) return random<T>(i);
    const std::size_t half = (size - head_size) / 2;
    if (i >= 2 * half) return T{};
    const T value = random<T>(i < half ? i : 2 * half - 1 - i);
    return i >= half && operand == 0 ? static_cast<T>(-value) : value;
  }

 private:
  template <class T>
  [[nodiscard]] TRUEVEC_PORTABLE T random(std::size_t i) const {
    const std::uint64_t bits = scramble(2 * i + operand);
    if (data == Data::zeros) return T{};
    if (data == Data::whole) return static_cast<T>(between(bits, -1000, 1000));
    if constexpr (!Real<T>) {
      // Sums of 2^35 squared differences fit.
      return static_cast<T>(between(bits, -8191, 8191));
    } else if constexpr (!std::is_floating_point_v<T>) {
      return static_cast<T>(static_cast<float>(uniform(bits)));
    } else {
      if (data == Data::uniform) return static_cast<T>(uniform(bits));
      if (data == Data::decimal) return static_cast<T>(between(bits, -9999, 9999) / 100.0);
      if (data == Data::ties) return static_cast<T>(between(bits, -(1 << 23), 1 << 23) * tie_step);
      constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
      constexpr int bias = std::numeric_limits<T>::max_exponent - 1;
      const std::uint64_t field = bias + between(scramble(bits), lowest_exponent, highest_exponent);
      constexpr std::uint64_t field_mask = std::uint64_t{2 * bias + 1} << fraction_bits;
      return from_bits<T>((bits & ~field_mask) | field << fraction_bits);
    }
  }
};

}  // namespace truevec::perf
