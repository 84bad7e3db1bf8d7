#pragma once

// Lists rows by key, with those of one key in order: a radix sort from the least digit up. An item
// counts the digits of a tile of rows, the counts are scanned, and the item then places its rows.
// The host is not told the greatest key, so it queues every pass, and those that no key needs end
// at once.

#include "backends/portable/windows.hpp"

namespace truevec::detail {

struct RowSort {
  static constexpr int digit_bits = 6;
  static constexpr int digits = 1 << digit_bits;
  static constexpr int tile = 256;
  static constexpr int most_passes = divide_up(64, digit_bits);

  struct Flags {
    /// For each pass, whether some key has a digit there.
    int used[most_passes];
    /// For each pass, whether it is left out.
    WindowFlags skipped[most_passes];
  };

  enum class Step { survey, choose, count, place };

  Indices keys;
  std::int64_t rows;
  Flags* flags;
  /// The last pass writes the first.
  std::int64_t* lists[2];
  /// For each digit, tile after tile: how many rows have it, and then where they end.
  std::int64_t* counts;
  std::int64_t* ends;
  Step step = Step::survey;
  int pass = 0;

  /// Every negative key sorts as 0.
  TRUEVEC_PORTABLE static std::uint64_t rank(std::int64_t key) {
    return key < 0 ? 0 : static_cast<std::uint64_t>(key) + 1;
  }

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t tiles() const { return divide_up(rows, tile); }

  TRUEVEC_PORTABLE void operator()(std::int64_t item) const {
    const std::int64_t first = item * tile;
    const std::int64_t end = first + tile < rows ? first + tile : rows;
    if (step == Step::survey) return survey(first, end);
    int last = most_passes - 1;
    while (last > 0 && flags->used[last] == 0) --last;
    if (step == Step::choose) {
      flags->skipped[item].refused = item > last ? 1 : 0;
    } else if (pass <= last) {
      deal(item, first, end, lists[(last - pass + 1) % 2], lists[(last - pass) % 2]);
    }
  }

 private:
  TRUEVEC_PORTABLE void survey(std::int64_t first, std::int64_t end) const {
    std::uint64_t bits = 0;
    for (std::int64_t row = first; row < end; ++row) bits |= rank(keys[row]);
    if (bits != 0) raise_flag(&flags->used[highest_bit(bits) / digit_bits]);
  }

  TRUEVEC_PORTABLE void deal(std::int64_t item, std::int64_t first, std::int64_t end,
                             const std::int64_t* from, std::int64_t* to) const {
    const bool places = step == Step::place;
    std::int64_t tally[digits];
    TRUEVEC_UNROLL_PARTLY
    for (int digit = 0; digit < digits; ++digit)
      tally[digit] = places ? ends[digit * tiles() + item] : 0;
    TRUEVEC_UNROLL_PARTLY
    for (std::int64_t i = end - 1; i >= first; --i) {
      const std::int64_t row = pass > 0 ? from[i] : i;
      const std::int64_t place = --tally[rank(keys[row]) >> digit_bits * pass & (digits - 1)];
      if (places) to[place] = row;
    }
    TRUEVEC_UNROLL_PARTLY
    for (int digit = 0; digit < digits && !places; ++digit)
      counts[digit * tiles() + item] = -tally[digit];
  }
};

/// Returns the list. `zero` points to an `int` that stays 0.
const std::int64_t* queue_sort(ItemRunner auto& runner, const Indices& keys, std::int64_t rows,
                               const int* zero) {
  const std::int64_t tiles = divide_up(rows, RowSort::tile);
  const std::int64_t counters = tiles * RowSort::digits;
  RowSort sort{keys,
               rows,
               take_flags<RowSort::Flags>(runner),
               {take<std::int64_t>(runner, rows), take<std::int64_t>(runner, rows)},
               take<std::int64_t>(runner, counters),
               take<std::int64_t>(runner, counters)};
  const auto run = [&](RowSort::Step step, std::int64_t items) {
    sort.step = step;
    runner.each("truevec::sort_rows", items, sort);
  };

  // The scan of the counts is a sum over windows that all begin at 0.
  ReduceJob scan{};
  scan.op = Op::sum;
  scan.type = Type::i64;
  scan.x = sort.counts;
  scan.out = sort.ends;
  scan.epilogue = {Op::sum, Type::i64, {}, false, Form::rounded};
  scan.by = By::windows;
  scan.indices = {zero, 0, false};
  scan.window_length = 1;
  scan.groups = counters;
  scan.group_stride = 1;
  scan.outer = {1, 1, {{1, {}}}};
  scan.inner = {1, counters, {{counters, {1, 0, 0}}}};

  run(RowSort::Step::survey, tiles);
  run(RowSort::Step::choose, RowSort::most_passes);
  for (; sort.pass * RowSort::digit_bits < (keys.wide ? 64 : 32); ++sort.pass) {
    run(RowSort::Step::count, tiles);
    queue_first_pass<IntegerScanSum>(runner, {scan, counters, &sort.flags->skipped[sort.pass]});
    run(RowSort::Step::place, tiles);
  }
  return sort.lists[0];
}

}  // namespace truevec::detail
