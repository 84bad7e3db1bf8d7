#pragma once

#include "backends/cpu/matmul/bounds.hpp"
#include "backends/cpu/operands.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// Up to `Panels::most_lines` lines of one factor.
struct LineRange {
  std::int64_t batch;
  int side;
  std::int64_t first;
  int count;
};

/// All that one thread needs to work out tiles of a product.
class Tiler {
 public:
  Tiler(const MatmulJob& product, Simd simd);

  /// The vectors run across the `columns`, which may be of either factor.
  void multiply(const LineRange& rows, const LineRange& columns);

 private:
  void load(const LineRange& lines, std::int64_t first, int terms, double* to,
            std::ptrdiff_t line_pitch, std::ptrdiff_t term_pitch) const;
  void for_each_chunk(const auto& step);
  void for_each_open(const auto& step) const;
  [[nodiscard]] Offsets step_of(const LineRange& lines) const;
  [[nodiscard]] bool is_worth(double passes) const;

  void sum(Pass pass);
  void find_grains();
  void settle();
  void bound_row(int i, const TileBound& bound, const double* norms, const double* bias);
  void settle_special();
  template <class Range>
  void redo() const;

  const MatmulJob& product_;
  bool distances_;
  Gatherer gather_;
  Simd simd_;
  LineRange rows_{};
  LineRange columns_{};
  Offsets corner_{};
  /// What the panels hold.
  Pass known_{};
  /// The outputs that are not yet written.
  int doubts_ = 0;
  bool open_[Panels::most_lines][Panels::most_lines];
  /// Of the rows and of the columns: a power of two that all elements are multiples of, or 0.
  double grains_[2][Panels::most_lines];
  TwoWordsArray numbers_;
  Verdicts verdicts_;
  Panels panels_;
};

}  // namespace truevec::detail
