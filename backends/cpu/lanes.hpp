#pragma once

#include <cstdint>
#include <cstring>

namespace truevec::detail {

/// Independent running values, enough to hide the latency of an addition.
inline constexpr int lane_count = 16;

template <class T, int Width>
struct VectorOf {
  using Type [[gnu::vector_size(Width)]] = T;
};

/// A double in each lane, as vectors of `Width` bytes. Compilers keep these in registers, which
/// they do not reliably do with a plain array.
template <int Width>
class Lanes {
 public:
  explicit Lanes(double value = 0) {
    each([&](int i) { part_[i] = value - Vector{}; });
  }
  explicit Lanes(const double* values) {
    each([&](int i) { std::memcpy(&part_[i], values + i * per_part, Width); });
  }
  void store(double* values) const {
    each([&](int i) { std::memcpy(values + i * per_part, &part_[i], Width); });
  }

  void operator+=(const Lanes& other) {
    each([&](int i) { part_[i] += other.part_[i]; });
  }
  void operator-=(const Lanes& other) {
    each([&](int i) { part_[i] -= other.part_[i]; });
  }

  /// Raises each lane to the magnitude of the other's.
  void track_greatest(const Lanes& other) {
    each([&](int i) {
      const auto magnitude = Vector(Words(other.part_[i]) & INT64_MAX);
      part_[i] = part_[i] > magnitude ? part_[i] : magnitude;
    });
  }

  /// Lowers each lane to just under the magnitude of the other's. One step below zero is a NaN,
  /// which is passed over.
  void track_least_nonzero(const Lanes& other) {
    each([&](int i) {
      const auto below = Vector((Words(other.part_[i]) & INT64_MAX) - 1);
      part_[i] = below < part_[i] ? below : part_[i];
    });
  }

  [[nodiscard]] double sum() const {
    return fold([](double a, double b) { return a + b; });
  }
  [[nodiscard]] double least() const {
    return fold([](double a, double b) { return a < b ? a : b; });
  }
  [[nodiscard]] double greatest() const {
    return fold([](double a, double b) { return a > b ? a : b; });
  }

 private:
  using Vector = typename VectorOf<double, Width>::Type;
  using Words = typename VectorOf<std::int64_t, Width>::Type;
  static constexpr int per_part = Width / sizeof(double);

  static void each(const auto& step) {
#pragma GCC unroll 8
    for (int i = 0; i < lane_count / per_part; ++i) step(i);
  }

  [[nodiscard]] double fold(const auto& combine) const {
    double lane[lane_count];
    store(lane);
#pragma GCC unroll 4
    for (int half = lane_count / 2; half > 0; half /= 2) {
#pragma omp simd
      for (int i = 0; i < half; ++i) lane[i] = combine(lane[i], lane[i + half]);
    }
    return lane[0];
  }

  Vector part_[lane_count / per_part]{};
};

}  // namespace truevec::detail
