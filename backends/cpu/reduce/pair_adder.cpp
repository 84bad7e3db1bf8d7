#include "backends/cpu/reduce/pair_adder.hpp"

#include <cmath>
#include <numeric>

namespace truevec::detail {
namespace {

void add_with(Fold fold, const Lines& lines, TallyView tallies, Simd simd) {
  line_adder(fold, Type::f64)(lines, tallies, simd);
}

void add_with(Fold fold, const Band& band, TallyView tallies, Simd simd) {
  band_adder(fold, Type::f64)(band, tallies, simd);
}

}  // namespace

PairAdder::PairAdder(Fold fold, Simd simd) : fold_(fold), simd_(simd) {}

bool PairAdder::add_products(const auto& work, int slots, Tallies& tallies) const {
  const double* counts = tallies.missing + work.slot;
  const double before = std::reduce(counts, counts + slots);
  add_with(Fold::products, work,
           {&tallies.sums[fold_ == Fold::weighted ? 0 : most_sums - 1], tallies.missing}, simd_);
  return std::reduce(counts, counts + slots) != before;
}

void PairAdder::add_inputs(auto work, Tallies& tallies) {
  const bool weighted = fold_ == Fold::weighted;
  if (!weighted) add_with(Fold::moments, work, {tallies.sums, recounted_}, simd_);
  std::swap(work.x, work.y);
  add_with(weighted ? Fold::values : Fold::moments, work,
           {&tallies.sums[weighted ? 1 : 2], recounted_}, simd_);
}

void PairAdder::drop_pairs(const void*& x, const void*& y, int count, int at) {
  for (int i = 0; i < count; ++i) {
    const double a = static_cast<const double*>(x)[i];
    const double b = static_cast<const double*>(y)[i];
    xs_[at + i] = std::isnan(b) ? b : a;
    ys_[at + i] = std::isnan(a) ? a : b;
  }
  x = xs_ + at;
  y = ys_ + at;
}

void PairAdder::add(const Lines& lines, Tallies& tallies) {
  for (int line = 0; line < lines.count; ++line) {
    for (std::int64_t done = 0; done < lines.length; done += piece) {
      Lines part{advanced(lines.x, line * lines.stride.x + done, Type::f64),
                 advanced(lines.y, line * lines.stride.y + done, Type::f64),
                 std::min<std::int64_t>(piece, lines.length - done), lines.slot + line};
      if (add_products(part, 1, tallies))
        drop_pairs(part.x, part.y, static_cast<int>(part.length), 0);
      add_inputs(part, tallies);
    }
  }
}

void PairAdder::add(const Band& band, Tallies& tallies) {
  Band whole = band;
  const bool any_missing = add_products(band, band.columns, tallies);
  for (int row = 0; any_missing && row < band.rows; ++row)
    drop_pairs(whole.x[row], whole.y[row], band.columns, row * band.columns);
  add_inputs(whole, tallies);
}

}  // namespace truevec::detail
