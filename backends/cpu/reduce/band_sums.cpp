// Sums down columns. Each lane is a column, with a pivot and a bound of its own.

#include "backends/cpu/reduce/strips.hpp"
#include "backends/cpu/reduce/term_sums.hpp"

namespace truevec::detail {
namespace {

template <Fold Which, class T, int Width>
class BandKernel {
 public:
  /// A last strip that is not whole reaches back into columns already done, and adds zeros to them.
  static void add(const Band& band, TallyView tallies) {
    for (int done = 0; done < band.columns; done += S::size) {
      const int column = std::min(done, band.columns - S::size);
      add_strip(band, column, done - column, tallies);
    }
  }

 private:
  using S = Strips<Which, T, Width>;
  using Halves = typename S::Halves;
  using Way = typename S::Way;
  static_assert(S::size <= Band::least_columns);

  struct Numbers {
    alignas(Width) double lane[S::size];

    void take(const Halves& halves) {
      unrolled<2>([&](int p) {
        const auto part = halves.part[p];
        std::memcpy(lane + p * S::half, &part, Width);
      });
    }
  };

  static void each_lane(const auto& step) {
#pragma omp simd
    for (int i = 0; i < S::size; ++i) step(i);
  }

  static const T* fetched(const void* row, int column, std::int64_t ahead) {
    const T* strip = static_cast<const T*>(row) + column;
    unrolled<(S::size * sizeof(T) + 63) / 64>(
        [&](int line) { prefetch(strip, ahead + line * (64 / int{sizeof(T)})); });
    return strip;
  }

  static void add_strip(const Band& band, int column, int repeated, TallyView tallies) {
    const int rows = band.rows;
    const int slot = band.slot + column;
    Halves xs[Band::most_rows];
    Halves ys[Band::most_rows];
    typename S::Survey survey;
    typename S::Sums sums[2];
    for (int row = 0; row < rows; ++row) {
      const T* x = fetched(band.x[row], column, band.ahead.x);
      Halves a;
      Halves b{};
      survey.take(x, S::two ? fetched(band.y[row], column, band.ahead.y) : x, nullptr, a, b);
      S::template add<Way::plain>(sums, a, b);
      if (S::has_pivots) xs[row] = a;
      if (S::has_pivots && S::two) ys[row] = b;
    }
    typename S::Survey::ByLane found;
    survey.spread(found);

    Numbers pivots[2];
    Numbers slacks[2];
    S::each_degree([&](auto degree) {
      constexpr bool plain = S::way(degree) == Way::plain;
      each_lane([&](int i) {
        const BlockFacts facts = found[i].facts(degree, rows, rows);
        pivots[degree - 1].lane[i] = plain ? 0 : Pivot(facts).value;
        slacks[degree - 1].lane[i] = plain ? plain_slack(facts) : Pivot(facts).slack;
      });
      if (plain) return;
      unrolled<2>([&](int p) {
        sums[degree - 1].high.part[p] =
            load_vector<typename S::Doubles>(pivots[degree - 1].lane + p * S::half);
      });
    });
    for (int row = 0; S::has_pivots && row < rows; ++row) {
      S::template add<Way::pivot>(sums, xs[row], S::two ? ys[row] : xs[row]);
    }

    Numbers high;
    Numbers low;
    S::each_degree([&](auto degree) {
      high.take(sums[degree - 1].high);
      low.take(sums[degree - 1].low);
      each_lane([&](int i) { high.lane[i] -= pivots[degree - 1].lane[i]; });
      for (int i = 0; i < repeated; ++i) {
        high.lane[i] = low.lane[i] = slacks[degree - 1].lane[i] = found.missing[i] = 0;
      }
      TwoWordsArray& totals = S::totals(tallies, degree);
      each_lane([&](int i) {
        TwoWords total = totals.get(slot + i);
        if constexpr (S::way(degree) == Way::plain) {
          total.slack += slacks[degree - 1].lane[i];
          total.add(high.lane[i]);
        } else {
          total.add(TwoWords{high.lane[i], low.lane[i], slacks[degree - 1].lane[i]});
        }
        totals.set(slot + i, total);
      });
    });
    each_lane([&](int i) { tallies.missing[slot + i] += found.missing[i]; });
  }
};

}  // namespace

Adder<Band> band_adder(Fold fold, Type operand) { return adder<BandKernel, Band>(fold, operand); }

}  // namespace truevec::detail
