#pragma once

// A chunk of both factors of a product as doubles, and the vector loops that multiply them.

#include "core/host/simd.hpp"

namespace truevec::detail {

/// What one pass over a tile works out.
struct Pass {
  enum class Sums { none, plain, two_words };

  Sums sums;
  /// Whether it adds up each output's magnitudes. If not, they are bounded by the lines' norms.
  bool magnitudes;
};

struct Panels {
  /// A multiple of the rows and of the columns that the loops take at once, with any vectors.
  static constexpr int granule = 48;
  static constexpr int most_lines = 5 * granule;
  /// The loops also work on the rest of the last so many columns.
  static constexpr int column_step = 16;
  /// This many terms of the columns that a loop is at stay in the first cache.
  static constexpr int most_terms = 128;
  /// Rows that are a power of two apart would crowd the cache.
  static constexpr int x_pitch = most_terms + 8;
  static constexpr int pitch = most_lines + 8;

  alignas(64) double x[most_lines][x_pitch];
  alignas(64) double y[most_terms][pitch];
  /// Of the rows and of the columns: their squares so far, and their norms in this chunk.
  alignas(64) double squares[2][pitch];
  alignas(64) double norms[2][pitch];
  /// Of each output. A pass writes only those that it has.
  alignas(64) double high[most_lines][pitch];
  alignas(64) double low[most_lines][pitch];
  alignas(64) double magnitudes[most_lines][pitch];

  struct Chunk {
    int rows;
    int columns;
    int terms;
    /// The first chunk starts the sums afresh.
    bool first;
  };

  /// Adds the chunk's products, or its squared differences. Those are their own magnitudes.
  void multiply(Pass pass, bool distances, const Chunk& chunk, Simd simd);
};

}  // namespace truevec::detail
