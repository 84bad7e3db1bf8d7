// Sums along contiguous operands. All lanes of a block share one pivot, so they add up plainly.

#include "backends/cpu/reduce/strips.hpp"
#include "backends/cpu/reduce/term_sums.hpp"

namespace truevec::detail {
namespace {

template <Fold Which, class T, int Width>
class LineKernel {
 public:
  static void add(const Lines& lines, TallyView tallies) {
    const std::int64_t length = lines.length;
    for (int line = 0; line < lines.count; ++line) {
      const T* x = static_cast<const T*>(lines.x) + line * lines.stride.x;
      const T* y = S::two ? static_cast<const T*>(lines.y) + line * lines.stride.y : x;
      const int slot = lines.slot + line;
      if (length < S::size) {
        add_singly(x, y, static_cast<int>(length), tallies, slot);
        continue;
      }
      for (std::int64_t done = 0; done < length; done += block) {
        const auto count = static_cast<int>(std::min<std::int64_t>(block, length - done));
        add_block(x + done, y + done, count, tallies, slot);
      }
    }
  }

 private:
  using S = Strips<Which, T, Width>;
  using Halves = typename S::Halves;
  using Way = typename S::Way;

  /// With their copies, the operands of a block stay in the first cache.
  static constexpr int block = S::has_pivots ? 512 : 1024;
  static constexpr int lookahead = 8192 / sizeof(T);

  static void add_singly(const T* x, const T* y, int count, TallyView tallies, int slot) {
    S::each_degree([&](auto degree) {
      TwoWords total = S::totals(tallies, degree).get(slot);
      for (int i = 0; i < count; ++i) {
        const bool absent = std::isunordered(x[i], y[i]);
        const double a = absent ? 0 : x[i];
        const double b = absent ? 0 : y[i];
        if (degree == 1 || (S::narrow && Which != Fold::squared_differences)) {
          total.add(degree == 1 ? a : a * b);
        } else {
          total.add(Which == Fold::squared_differences ? TwoWords::squared_difference(a, b)
                                                       : TwoWords::product(a, b));
        }
      }
      S::totals(tallies, degree).set(slot, total);
    });
    int missing = 0;
    for (int i = 0; i < count; ++i) missing += std::isunordered(x[i], y[i]) ? 1 : 0;
    tallies.missing[slot] += missing;
  }

  /// A block with pivots is passed over twice, and each pass fetches half of a later one.
  static void fetch(const T* x, const T* y, int i) {
    prefetch(x, lookahead + (S::has_pivots ? i / 2 : i));
    if (S::two) prefetch(y, lookahead + (S::has_pivots ? i / 2 : i));
  }

  /// A last strip that is not whole reaches back into operands already taken, and masks them.
  static void add_block(const T* x, const T* y, int count, TallyView tallies, int slot) {
    static constexpr auto masks = [] {
      std::array<typename S::Word, std::size_t{2} * S::size> words{};
      std::fill_n(words.begin() + S::size, S::size, -1);
      return words;
    }();
    Halves xs[block / S::size];
    Halves ys[S::two ? block / S::size : 1];
    typename S::Survey survey;
    typename S::Sums sums[2];
    int strips = 0;
    const auto take = [&](int at, const typename S::Word* mask) {
      Halves a;
      Halves b{};
      survey.take(x + at, y + at, mask, a, b);
      S::template add<Way::plain>(sums, a, b);
      if (S::has_pivots) xs[strips] = a;
      if (S::has_pivots && S::two) ys[strips] = b;
      ++strips;
    };
    for (int at = 0; at + S::size <= count; at += S::size) {
      fetch(x, y, at);
      take(at, nullptr);
    }
    if (count % S::size != 0) take(count - S::size, &masks[count % S::size]);
    tallies.missing[slot] += survey.missing();

    // Adding up the lanes takes at most four more additions.
    const int depth = strips + 4;
    const auto found = survey.overall();
    const Pivot pivots[] = {Pivot(found.facts(1, count, depth)),
                            Pivot(found.facts(2, count, depth))};
    S::each_degree([&](auto degree) {
      if (S::way(degree) != Way::pivot) return;
      unrolled<2>([&](int p) { sums[degree - 1].high.part[p] += pivots[degree - 1].value; });
    });
    for (int i = 0; S::has_pivots && i < strips; ++i) {
      fetch(x, y, count + i * S::size);
      S::template add<Way::pivot>(sums, xs[i], S::two ? ys[i] : xs[i]);
    }

    S::each_degree([&](auto degree) {
      const auto& [high, low] = sums[degree - 1];
      TwoWordsArray& totals = S::totals(tallies, degree);
      if constexpr (S::way(degree) == Way::plain) {
        totals.slack[slot] += plain_slack(found.facts(degree, count, depth));
        totals.add(slot, fold_lanes(high.part[0] + high.part[1], plus));
      } else {
        const auto [pivot, slack] = pivots[degree - 1];
        totals.add(slot, TwoWords{fold_lanes((high.part[0] - pivot) + (high.part[1] - pivot), plus),
                                  fold_lanes(low.part[0] + low.part[1], plus), slack});
      }
    });
  }
};

}  // namespace

Adder<Lines> line_adder(Fold fold, Type operand) { return adder<LineKernel, Lines>(fold, operand); }

}  // namespace truevec::detail
