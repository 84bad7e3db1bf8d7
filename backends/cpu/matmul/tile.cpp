// A tile of a product goes through ever dearer passes, until the outputs that are still in doubt
// are cheaper to redo alone with wide sums. The first bounds them by the norms of their lines. The
// next bounds each by its own magnitudes, which settles outputs far smaller than their lines. Sums
// that cancel need two words, as all `double` results do.

#include "backends/cpu/matmul/tile.hpp"

#include <algorithm>

#include "backends/cpu/reduce/vector.hpp"
#include "backends/cpu/threads.hpp"
#include "backends/cpu/vectors.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail {

using Sums = Pass::Sums;

Tiler::Tiler(const MatmulJob& product, Simd simd)
    : product_(product),
      distances_(product.job.epilogue.fold != Fold::products),
      gather_(gatherer(product.job.type, Type::f64)),
      simd_(simd) {}

/// Reads along whichever axis of the factor is the faster.
void Tiler::load(const LineRange& lines, std::int64_t first, int terms, double* to,
                 std::ptrdiff_t line_pitch, std::ptrdiff_t term_pitch) const {
  const Factor& factor = product_.factor[lines.side];
  const Type type = product_.job.type;
  const std::int64_t start = (lines.side == 0 ? corner_.x : corner_.y) + first * factor.term_stride;
  // Very short runs would each cost a call.
  const bool along = lines.count < 8 || (terms >= 8 && factor.runs_along());
  const int length = along ? terms : lines.count;
  const int runs = along ? lines.count : terms;
  const std::int64_t stride = along ? factor.term_stride : factor.line_stride;
  const std::int64_t apart = along ? factor.line_stride : factor.term_stride;
  const std::ptrdiff_t pitch = along ? term_pitch : line_pitch;
  const std::ptrdiff_t run_pitch = along ? line_pitch : term_pitch;
  const auto size = static_cast<std::int64_t>(size_of(type));

  // Runs that are to be turned go eight at a time, so that whole cache lines are written.
  constexpr int most_turned = 8;
  double buffer[most_turned][Panels::pitch];
  for (int run = 0; run < runs; ++run) {
    const auto* from = static_cast<const char*>(advanced(factor.data, start + run * apart, type));
    for (std::int64_t byte = 0; stride == 1 && byte < length * size; byte += 64)
      prefetch(from, 8 * apart * size + byte);
    const int turned = run % most_turned;
    gather_({from, stride}, length, pitch == 1 ? to + run * run_pitch : buffer[turned], simd_);
    if (pitch == 1 || (turned + 1 < most_turned && run + 1 < runs)) continue;
    const auto turn = [&, target = to + run - turned](int count) {
      for (int i = 0; i < length; ++i) {
        for (int j = 0; j < count; ++j) target[i * pitch + j] = buffer[j][i];
      }
    };
    turned + 1 == most_turned ? turn(most_turned) : turn(turned + 1);
  }
}

void Tiler::for_each_chunk(const auto& step) {
  for_each_part({0, product_.terms}, Panels::most_terms, [&](Slice part) {
    const auto terms = static_cast<int>(part.count);
    load(rows_, part.first, terms, &panels_.x[0][0], Panels::x_pitch, 1);
    load(columns_, part.first, terms, &panels_.y[0][0], 1, Panels::pitch);
    step(Panels::Chunk{rows_.count, columns_.count, terms, part.first == 0});
  });
}

Offsets Tiler::step_of(const LineRange& lines) const {
  return product_.job.outer.axis[1 - lines.side].stride;
}

/// Calls `step(row, column, offsets)` for each output that is not yet written.
void Tiler::for_each_open(const auto& step) const {
  for (int i = 0; i < rows_.count; ++i) {
    const bool* const end = open_[i] + columns_.count;
    for (const bool* at = open_[i]; (at = std::find(at, end, true)) != end; ++at) {
      const auto j = static_cast<int>(at - open_[i]);
      step(i, j, corner_ + step_of(rows_) * i + step_of(columns_) * j);
    }
  }
}

/// Whether so many plain passes cost less than wide sums for the outputs in doubt. A term of those
/// costs about 50 of a pass's, loading an element 10, and rounding as much as 100 terms.
bool Tiler::is_worth(double passes) const {
  const auto terms = static_cast<double>(product_.terms);
  const double each = passes * rows_.count * columns_.count + 10.0 * (rows_.count + columns_.count);
  return doubts_ * 50.0 * (terms + 100) > each * terms + 30.0 * rows_.count * columns_.count;
}

void Tiler::sum(Pass pass) {
  for_each_chunk(
      [&](const Panels::Chunk& chunk) { panels_.multiply(pass, distances_, chunk, simd_); });
  known_ = {pass.sums == Sums::none ? known_.sums : pass.sums, pass.magnitudes};
  settle();
}

void Tiler::find_grains() {
  for (double* grains : grains_) std::fill_n(grains, Panels::most_lines, INFINITY);
  for_each_chunk([&](const Panels::Chunk& chunk) {
    with_vectors(simd_, [&, chunk](auto /*width*/) {
      for (int i = 0; i < chunk.rows; ++i) {
        double least = grains_[0][i];
#pragma omp simd reduction(min : least)
        for (int term = 0; term < chunk.terms; ++term)
          least = lesser(grain_of(panels_.x[i][term]), least);
        grains_[0][i] = least;
      }
      for (int term = 0; term < chunk.terms; ++term) {
#pragma omp simd
        for (int j = 0; j < chunk.columns; ++j)
          grains_[1][j] = lesser(grain_of(panels_.y[term][j]), grains_[1][j]);
      }
    });
  });
}

/// Sets `numbers_` to what is known of a row's results.
void Tiler::bound_row(int i, const TileBound& bound, const double* norms, const double* bias) {
  alignas(64) static constexpr double zeros[Panels::most_lines]{};
  const bool two_words = known_.sums == Sums::two_words;
  const double* high = panels_.high[i];
  const double* low = two_words ? panels_.low[i] : zeros;
  const double* most = !known_.magnitudes         ? norms
                       : distances_ && !two_words ? high
                                                  : panels_.magnitudes[i];
  const double factor = known_.magnitudes ? 1 : std::sqrt(panels_.squares[0][i]);
  const auto for_each_column = [&](const auto& step) { for_slots(columns_.count, simd_, step); };
  TwoWordsArray* numbers = &numbers_;
  for_each_column(
      [=, own = grains_[0][i], grains = &grains_[1][0], distances = distances_ ? 1.0 : 0.0](int j) {
        // That of a difference is the finer of the two.
        const double finer = lesser(own, grains[j]);
        const double other = greater(own, grains[j]);
        numbers->set(j, {high[j], low[j],
                         bound.slack(factor * most[j], finer * (distances > 0 ? finer : other))});
      });
  if (bias != nullptr) for_each_column([=](int j) { numbers->add(j, bias[j]); });
  if (product_.job.epilogue.takes_root())
    for_each_column([=](int j) { numbers->set(j, root(numbers->get(j))); });
}

void Tiler::settle() {
  const Epilogue& epilogue = product_.job.epilogue;
  const TileBound bound(known_.sums == Sums::two_words, product_.terms, product_.probe.bound_scale);
  const int columns = columns_.count;
  const std::int64_t stride = step_of(columns_).out;
  const bool all_open = doubts_ == rows_.count * columns;
  const Gatherer gather_bias = gatherer(epilogue.type, Type::f64);
  double norms[Panels::most_lines];
  double bias[Panels::most_lines];
  for (int j = 0; !known_.magnitudes && j < columns; ++j)
    norms[j] = std::sqrt(panels_.squares[1][j]);

  visit_real(epilogue.type, [&]<class Result>(Result) {
    for (int i = 0; i < rows_.count; ++i) {
      Result* out = static_cast<Result*>(product_.job.out) + corner_.out + i * step_of(rows_).out;
      if (epilogue.onto) gather_bias({out, stride}, columns, bias, simd_);
      bound_row(i, bound, norms, epilogue.onto ? bias : nullptr);
      const auto write = [out, bits = &verdicts_.bits[0]](int j, std::int64_t at) {
        out[at] = bit_cast<Result>(static_cast<Bits<Result>>(bits[j]));
      };
      if (!round_numbers(numbers_, columns, epilogue.type, verdicts_, simd_) && all_open) {
        if (stride == 1) for_slots(columns, simd_, [=](int j) { write(j, j); });
        for (int j = 0; stride != 1 && j < columns; ++j) write(j, j * stride);
        std::fill_n(open_[i], columns, false);
        doubts_ -= columns;
        continue;
      }
      int written = 0;
      for (int j = 0; j < columns; ++j) {
        if (!open_[i][j] || verdicts_.doubt[j] != 0) continue;
        write(j, j * stride);
        open_[i][j] = false;
        ++written;
      }
      doubts_ -= written;
    }
  });
}

/// A plain sum that cannot overflow is not finite only if a term is not, and is then the result. So
/// for two words, the sums are made again from only the signs of the finite operands.
void Tiler::settle_special() {
  const Epilogue& epilogue = product_.job.epilogue;
  const auto total = [&](int i, int j, Offsets at) {
    return panels_.high[i][j] + (epilogue.onto ? epilogue.load_real(product_.job.out, at.out) : 0);
  };
  if (known_.sums == Sums::two_words) {
    int special = 0;
    for_each_open([&](int i, int j, Offsets at) { special += is_finite(total(i, j, at)) ? 0 : 1; });
    if (2 * special < doubts_ || !is_worth(1)) return;
    const auto tame = [](double& element) {
      if (is_finite(element) && element != 0) element = std::copysign(1.0, element);
    };
    for_each_chunk([&](const Panels::Chunk& chunk) {
      for (int i = 0; i < chunk.rows; ++i) std::for_each_n(panels_.x[i], chunk.terms, tame);
      for (int term = 0; term < chunk.terms; ++term)
        std::for_each_n(panels_.y[term], chunk.columns, tame);
      panels_.multiply({Sums::plain, distances_}, distances_, chunk, simd_);
    });
    known_.sums = Sums::none;
  }
  for_each_open([&](int i, int j, Offsets at) {
    const double sum = total(i, j, at);
    if (is_finite(sum)) return;
    epilogue.store(product_.job.out, at.out, epilogue.non_finite(sum));
    open_[i][j] = false;
    --doubts_;
  });
}

template <class Range>
void Tiler::redo() const {
  const ReduceJob& job = product_.job;
  for_each_open([&](int /*row*/, int /*column*/, Offsets at) {
    if (Interruption::is_due()) return;
    ExactGroup<Range> exact{};
    const Offsets stride = job.inner.axis[0].stride;
    if (product_.terms >= 32 && facts(job.type).sum == type_of<Range>) {
      const auto line = [&](const void* data, std::int64_t first, std::int64_t step) {
        return RawView{const_cast<void*>(advanced(data, first, job.type)), product_.terms, step,
                       Memory::host};
      };
      const AnyAccumulation words =
          sum_on_host(job.op, job.type, line(job.x, at.x, stride.x), line(job.y, at.y, stride.y),
                      {0, product_.terms}, simd_);
      std::copy_n(words.data(), WideSum<Range>::size, exact.sum.word);
    } else {
      for (Offsets own = at; exact.count < product_.terms; own = own + stride)
        exact.add(job.epilogue, load_any(job.type, job.x, own.x),
                  load_any(job.type, job.y, own.y).rounded);
    }
    exact.finish(job.epilogue, job.out, at.out);
  });
}

void Tiler::multiply(const LineRange& rows, const LineRange& columns) {
  rows_ = rows;
  columns_ = columns;
  corner_ =
      product_.origin(rows.batch) + step_of(rows) * rows.first + step_of(columns) * columns.first;
  doubts_ = rows.count * columns.count;
  for (int i = 0; i < rows.count; ++i) std::fill_n(open_[i], columns.count, true);
  for (double* grains : grains_) std::fill_n(grains, Panels::most_lines, 0);
  // A stray subnormal beside the tile would slow the loops.
  const int padding = -columns.count & (Panels::column_step - 1);
  for (int term = 0; term < std::min<std::int64_t>(product_.terms, Panels::most_terms); ++term)
    std::fill_n(panels_.y[term] + columns.count, padding, 0);

  // For one row, its own magnitudes cost no more than the norms.
  sum({product_.needs_two_words() ? Sums::two_words : Sums::plain, distances_ || rows.count == 1});
  if (doubts_ > 0) settle_special();
  // Grains settle ties and zeros, but those are seldom most of a tile.
  if (known_.sums == Sums::plain && !known_.magnitudes && 4 * doubts_ > rows.count * columns.count)
    sum({Sums::none, true});
  if (is_worth(0)) {
    find_grains();
    if (known_.sums != Sums::none) settle();
  }
  if (known_.sums == Sums::plain && !known_.magnitudes && is_worth(1)) sum({Sums::none, true});
  if ((known_.sums != Sums::two_words || !known_.magnitudes) && is_worth(distances_ ? 8 : 4))
    sum({Sums::two_words, true});
  if (doubts_ > 0) {
    visit_range(product_.job.type, product_.job.epilogue,
                [&]<class Range>(Range) { redo<Range>(); });
  }
}

}  // namespace truevec::detail
