// Matrix products in tiles. Threads first survey the lines, and then take tiles in turn.

#include "backends/cpu/matmul/gemm.hpp"

#include <atomic>
#include <memory>
#include <vector>

#include "backends/cpu/matmul/panels.hpp"
#include "backends/cpu/operands.hpp"
#include "core/exact/matmul_bounds.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail {
namespace {

/// Up to `Panels::most_lines` lines of one factor.
struct LineRange {
  std::int64_t batch;
  int side;
  std::int64_t first;
  int count;
};

/// All that one thread needs.
class Tiler {
 public:
  Tiler(const MatmulJob& product, LineFacts* facts, Simd simd)
      : product_(product),
        epilogue_(product.job.epilogue),
        facts_(facts),
        gather_(gatherer(product.job.type, Type::f64)),
        simd_(simd) {}

  void survey(const LineRange& lines) {
    RowStats surveys[Panels::most_lines];
    std::fill_n(surveys, lines.count, RowStats::empty());
    const bool for_distances = epilogue_.fold != Fold::products;
    for_each_chunk([&](std::int64_t first, int terms) {
      load(lines, first, terms, &panels_.y[0][0], 1, Panels::pitch);
      with_vectors(simd_, [&](auto /*width*/) {
        for (int term = 0; term < terms; ++term) {
          for (int i = 0; i < lines.count; ++i) surveys[i].add(panels_.y[term][i], for_distances);
        }
      });
    });
    std::transform(surveys, surveys + lines.count, facts_of(lines), std::mem_fn(&RowStats::facts));
  }

  void multiply(const LineRange& rows, const LineRange& columns) {
    rows_ = rows;
    columns_ = columns;
    for (int i = 0; i < rows.count; ++i) std::fill_n(open_[i], columns.count, true);
    int doubts = 0;
    for (int levels = Slicing::first_levels(product_.job.type, epilogue_); levels > 0;) {
      const Slicing slicing(levels, product_.terms, Panels::most_terms, product_.probe.bound_scale);
      for (int level = 0; level < levels; ++level) {
        sum_level(slicing, level);
        if (levels > 1) carry(level);
      }
      doubts = settle_all(slicing);
      levels = slicing.next_levels(doubts, rows.count * columns.count);
    }
    if (doubts > 0)
      visit_range(product_.job.type, epilogue_, [&]<class Range>(Range) { redo<Range>(); });
  }

 private:
  void for_each_chunk(const auto& step) const {
    for_each_part({0, product_.terms}, Panels::most_terms,
                  [&](Slice terms) { step(terms.first, static_cast<int>(terms.count)); });
  }

  /// Calls `step(row, column, offsets)` for each output that is not yet written.
  void for_each_open(const auto& step) const {
    const Walk& outer = product_.job.outer;
    const Offsets across = outer.axis[0].stride;
    for (int i = 0; i < rows_.count; ++i) {
      Offsets at = product_.origin(rows_.batch) + outer.axis[1].stride * (rows_.first + i) +
                   across * columns_.first;
      for (int j = 0, count = columns_.count; j < count; ++j, at = at + across) {
        if (open_[i][j]) step(i, j, at);
      }
    }
  }

  [[nodiscard]] LineFacts* facts_of(const LineRange& lines) const {
    return facts_ + product_.first_line(lines.batch, lines.side) + lines.first;
  }

  /// Reads along whichever axis of the factor is the faster.
  void load(const LineRange& lines, std::int64_t first, int terms, double* to,
            std::ptrdiff_t line_pitch, std::ptrdiff_t term_pitch) const {
    const Factor& factor = product_.factor[lines.side];
    const Offsets origin = product_.origin(lines.batch);
    const std::int64_t start = (lines.side == 0 ? origin.x : origin.y) +
                               lines.first * factor.line_stride + first * factor.term_stride;
    const bool along = factor.runs_along();
    const int length = along ? terms : lines.count;
    const std::ptrdiff_t pitch = along ? term_pitch : line_pitch;
    for (int run = 0; run < (along ? lines.count : terms); ++run) {
      const std::int64_t at = start + run * (along ? factor.line_stride : factor.term_stride);
      double* target = to + run * (along ? line_pitch : term_pitch);
      double buffer[Panels::most_lines];
      gather_({advanced(factor.data, at, product_.job.type),
               along ? factor.term_stride : factor.line_stride},
              length, pitch == 1 ? target : buffer, simd_);
      for (int i = 0; pitch != 1 && i < length; ++i) target[i * pitch] = buffer[i];
    }
  }

  void cut(const Slicing& slicing, Piece of_x, Piece of_y, int terms) {
    const LineFacts* row_facts = facts_of(rows_);
    double tops[Panels::most_lines];
    std::transform(facts_of(columns_), facts_of(columns_) + columns_.count, tops,
                   std::mem_fn(&LineFacts::top));
    with_vectors(simd_, [&](auto /*width*/) {
      const auto cut_run = [slicing](double* run, int length, Piece piece, const auto& top) {
        for (int step = 1; step <= piece.cuts; ++step) {
#pragma omp simd
          for (int i = 0; i < length; ++i) run[i] = slicing.cut(run[i], top(i), piece, step);
        }
      };
      for (int i = 0; i < rows_.count; ++i) {
        cut_run(panels_.x[i], terms, of_x, [top = row_facts[i].top](int) { return top; });
      }
      for (int term = 0; term < terms; ++term) {
        cut_run(panels_.y[term], columns_.count, of_y, [&](int i) { return tops[i]; });
      }
    });
  }

  /// The loop also multiplies what lies beside the tile, where a stray subnormal would be slow.
  void sum_level(const Slicing& slicing, int level) {
    const auto padded = [](int count) {
      return divide_up(count, Panels::granule) * Panels::granule;
    };
    for (int i = 0; i < padded(rows_.count); ++i) {
      std::fill_n(panels_.sums[i], padded(columns_.count), 0);
      if (i >= rows_.count) std::ranges::fill(panels_.x[i], 0);
    }
    for (auto& run : panels_.y) std::fill(run + columns_.count, run + padded(columns_.count), 0);
    for (int number = 0; number <= level; ++number) {
      for_each_chunk([&](std::int64_t first, int terms) {
        load(rows_, first, terms, &panels_.x[0][0], Panels::x_pitch, 1);
        load(columns_, first, terms, &panels_.y[0][0], 1, Panels::pitch);
        if (slicing.levels > 1)
          cut(slicing, slicing.piece(level, number, 0), slicing.piece(level, number, 1), terms);
        panels_.multiply(rows_.count, columns_.count, terms, simd_);
      });
    }
  }

  void carry(int level) {
    for_each_open([&](int i, int j, Offsets /*at*/) {
      if (level == 0) carried_[i][j] = {panels_.sums[i][j], {}};
      if (level > 0) carried_[i][j].add(panels_.sums[i][j]);
    });
  }

  /// Returns how many stay in doubt.
  int settle_all(const Slicing& slicing) {
    const LineFacts* row_facts = facts_of(rows_);
    const LineFacts* column_facts = facts_of(columns_);
    const Epilogue epilogue = epilogue_;
    void* out = product_.job.out;
    const bool quick = slicing.levels == 1 && epilogue.type == Type::f32;
    int doubts = 0;
    for_each_open([&](int i, int j, Offsets at) {
      const LineFacts& a = row_facts[i];
      const LineFacts& b = column_facts[j];
      const double sum = panels_.sums[i][j];
      float result = 0;
      if (quick && settle_quickly(epilogue, a, b, sum, slicing.slack(a, b),
                                  epilogue.onto ? static_cast<float*>(out)[at.out] : 0, result)) {
        static_cast<float*>(out)[at.out] = result;
      } else if (!settle(epilogue, slicing, a, b,
                         slicing.levels > 1 ? carried_[i][j] : Estimate{sum, {}}, out, at.out)) {
        ++doubts;
        return;
      }
      open_[i][j] = false;
    });
    return doubts;
  }

  template <class Range>
  void redo() const {
    const ReduceJob& job = product_.job;
    for_each_open([&](int /*row*/, int /*column*/, Offsets at) {
      if (Interruption::is_due()) return;
      ExactGroup<Range> exact;
      exact.clear(epilogue_.fold);
      for (std::int64_t term = 0; term < product_.terms; ++term) {
        const Offsets own = at + job.inner.axis[0].stride * term;
        exact.add(epilogue_, load_any(job.type, job.x, own.x),
                  load_any(job.type, job.y, own.y).rounded);
      }
      exact.finish(epilogue_, job.out, at.out);
    });
  }

  const MatmulJob& product_;
  Epilogue epilogue_;
  LineFacts* facts_;
  Gatherer gather_;
  Simd simd_;
  LineRange rows_{};
  LineRange columns_{};
  Panels panels_;
  bool open_[Panels::most_lines][Panels::most_lines];
  Estimate carried_[Panels::most_lines][Panels::most_lines];
};

}  // namespace

void multiply_on_host(const MatmulJob& product, const Threads& threads, Simd simd) {
  // A tiled term costs about an eighth of an element that is read from memory.
  const int pieces = threads.pieces(product.job.outputs() * (1 + product.terms / 8));
  int side = Panels::most_lines;
  const auto ranges_in = [&](int factor) { return divide_up(product.factor[factor].lines, side); };
  const auto tiles = [&] { return product.batches * ranges_in(0) * ranges_in(1); };
  while (pieces > 1 && side > Panels::granule && tiles() < std::int64_t{4} * pieces) {
    side -= Panels::granule;
  }
  const auto range = [&](std::int64_t batch, int factor, std::int64_t number) {
    const std::int64_t left = product.factor[factor].lines - number * side;
    return LineRange{batch, factor, number * side,
                     static_cast<int>(std::min<std::int64_t>(side, left))};
  };

  std::vector<LineFacts> facts(product.first_line(product.batches, 0));
  std::vector<std::unique_ptr<Tiler>> tilers(std::min<std::int64_t>(pieces, tiles()));
  for (auto& tiler : tilers) tiler = std::make_unique<Tiler>(product, facts.data(), simd);
  const auto share = [&](std::int64_t each, const auto& step) {
    std::atomic<std::int64_t> next = 0;
    threads.run(static_cast<int>(tilers.size()), [&](int piece) {
      for (std::int64_t task = next++; task < product.batches * each; task = next++) {
        if (Interruption::is_due()) return;
        step(*tilers[piece], task / each, task % each);
      }
    });
  };
  const std::int64_t down = ranges_in(0);
  const std::int64_t across = ranges_in(1);
  share(down + across, [&](Tiler& tiler, std::int64_t batch, std::int64_t number) {
    tiler.survey(number < down ? range(batch, 0, number) : range(batch, 1, number - down));
  });
  share(down * across, [&](Tiler& tiler, std::int64_t batch, std::int64_t number) {
    tiler.multiply(range(batch, 0, number / across), range(batch, 1, number % across));
  });
}

}  // namespace truevec::detail
