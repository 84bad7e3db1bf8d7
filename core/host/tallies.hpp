#pragma once

// What the first pass knows of the sums of a tile of outputs.

#include <algorithm>

#include "core/exact/two_words.hpp"
#include "core/host/simd.hpp"
#include "core/ops/epilogue.hpp"

namespace truevec::detail {

/// The most outputs that a thread works on at once. Each has a slot, numbered from 0.
inline constexpr int tile_size = 1024;

/// Arrays of this length do not lie a whole number of pages apart, which would crowd the cache.
inline constexpr int padded_tile = tile_size + 16;

/// Runs `step(i)` for each slot, on vectors. The step holds copies of what it needs, so that the
/// compiler knows that no store changes them.
void for_slots(int count, Simd simd, const auto& step) {
  with_vectors(simd, [&](auto /*width*/) {
    const auto copy = step;
    const int end = count;
#pragma omp simd
    for (int i = 0; i < end; ++i) copy(i);
  });
}

/// Laid out for vectors.
struct TwoWordsArray {
  alignas(64) double high[padded_tile];
  alignas(64) double low[padded_tile];
  alignas(64) double slack[padded_tile];

  [[nodiscard]] TwoWords get(int i) const { return {high[i], low[i], slack[i]}; }

  void set(int i, const TwoWords& number) {
    high[i] = number.high;
    low[i] = number.low;
    slack[i] = number.slack;
  }

  void add(int i, const auto& number) {
    TwoWords total = get(i);
    total.add(number);
    set(i, total);
  }

  void clear(int count) {
    for (double* part : {high, low, slack}) std::fill_n(part, count, 0);
  }
};

/// Where a vector loop adds: the sums of its own formula, which may be part of a longer one.
struct TallyView {
  TwoWordsArray* sums;
  double* missing;
};

struct Tallies {
  /// How many terms were left out for a NaN operand.
  alignas(64) double missing[padded_tile];
  /// As the Formula lists them.
  TwoWordsArray sums[most_sums];

  void clear(int count, Fold fold);
  void merge(const Tallies& other, int count, Fold fold, Simd simd);

  /// For Form::partial: writes the cell of a slot that had so many terms, if its tallies lost
  /// nothing.
  bool keep(int slot, double terms, const Epilogue& epilogue, void* out, std::int64_t at) const;
};

struct Verdicts {
  alignas(64) std::uint64_t bits[padded_tile];
  alignas(64) std::uint64_t doubt[padded_tile];
};

/// Rounds the first `count` numbers to a real type. Returns whether any is in doubt.
bool round_numbers(const TwoWordsArray& numbers, int count, Type type, Verdicts& verdicts,
                   Simd simd);

/// Makes results of the first `count` tallies. `terms` includes the missing ones. The last sum
/// of the formula is spent.
void round_tallies(Tallies& tallies, const double* terms, int count, const Epilogue& epilogue,
                   Verdicts& verdicts, Simd simd);

}  // namespace truevec::detail
