// A variance stays the same when a constant is taken from every term. Where terms lie close
// together, their differences from their rough mean are exact, and their squares no longer cancel.

#include <cmath>

#include "backends/cpu/reduce/tile_state.hpp"

namespace truevec::detail {
namespace {

/// By Sterbenz's lemma a difference of less than half the centre is exact. Any other becomes
/// infinity, which leaves its output in doubt. A NaN stays one.
double shifted(double x, double centre) {
  const double difference = x - centre;
  const bool far = (centre != 0) & (2 * std::fabs(difference) >= std::fabs(centre));
  return far ? INFINITY : difference;
}

class ShiftedMoments final : public TileState {
 public:
  ShiftedMoments(const ReduceJob& /*job*/, Simd simd, std::shared_ptr<TileState> sums)
      : TileState(Type::f64), simd_(simd), sums_(std::move(sums)) {}

  [[nodiscard]] bool helps(double rough_mean) const override { return is_finite(rough_mean); }

  void start(int count, const Slots& doubts) override {
    std::fill_n(centres_, count, 0);
    for (int i = 0; i < doubts.count; ++i) {
      if (helps(doubts.rough_mean[i])) centres_[doubts.slot[i]] = doubts.rough_mean[i];
    }
    sums_->start(count, doubts);
  }

  void add(const Lines& lines) override {
    const std::int64_t length = std::min<std::int64_t>(lines.length, buffer_size);
    const auto together = static_cast<int>(buffer_size / std::max<std::int64_t>(length, 1));
    for (int line = 0; line < lines.count; line += together) {
      for (std::int64_t done = 0; done < lines.length; done += length) {
        const Lines part{buffer_,
                         buffer_,
                         std::min(length, lines.length - done),
                         lines.slot + line,
                         std::min(together, lines.count - line),
                         {length, length, 0}};
        const double* x = static_cast<const double*>(lines.x) + line * lines.stride.x + done;
        with_vectors(simd_, [&](auto /*width*/) {
          for (int i = 0; i < part.count; ++i) {
            shift(x + i * lines.stride.x, buffer_ + i * length, part.length,
                  [centre = centres_[part.slot + i]](std::int64_t) { return centre; });
          }
        });
        sums_->add(part);
      }
    }
  }

  void add(const Band& band) override {
    constexpr int pitch = buffer_size / Band::most_rows;
    Band part = band;
    part.ahead = {};
    for (int column = 0; column < band.columns; column += part.columns) {
      part.columns = Band::next_columns(band.columns - column, pitch);
      part.slot = band.slot + column;
      with_vectors(simd_, [&](auto /*width*/) {
        for (int row = 0; row < band.rows; ++row) {
          double* to = buffer_ + std::int64_t{row} * pitch;
          shift(static_cast<const double*>(band.x[row]) + column, to, part.columns,
                [centres = centres_ + part.slot](std::int64_t i) { return centres[i]; });
          part.x[row] = part.y[row] = to;
        }
      });
      sums_->add(part);
    }
  }

  void merge(const TileState& state) override {
    sums_->merge(*static_cast<const ShiftedMoments&>(state).sums_);
  }

  void finish(const std::int64_t* at, Slots& doubts) override { sums_->finish(at, doubts); }

 private:
  static constexpr int buffer_size = 2048;

  static void shift(const double* from, double* to, std::int64_t count, const auto& centre) {
#pragma omp simd
    for (std::int64_t i = 0; i < count; ++i) to[i] = shifted(from[i], centre(i));
  }

  Simd simd_;
  std::shared_ptr<TileState> sums_;
  alignas(64) double centres_[tile_size];
  alignas(64) double buffer_[buffer_size];
};

}  // namespace

std::shared_ptr<TileState> shifted_moments(const StateKit& kit) {
  const Epilogue& epilogue = kit.job.epilogue;
  if (kit.job.type != Type::f64 || epilogue.fold != Fold::moments || epilogue.form != Form::rounded)
    return nullptr;
  return kit.make<ShiftedMoments>(bounded_sums(kit));
}

}  // namespace truevec::detail
