#pragma once

#include "backends/cpu/reduce/term_sums.hpp"

namespace truevec::detail {

/// The first pass of a paired formula on `double` operands, by the loops of the simpler ones: first
/// the products, and then the sums of each input while it is still in the cache.
class PairAdder {
 public:
  PairAdder(Fold fold, Simd simd);

  void add(const Lines& lines, Tallies& tallies);
  void add(const Band& band, Tallies& tallies);

 private:
  static constexpr int piece = 2048;

  /// Adds the products, and returns whether it left any out.
  bool add_products(const auto& work, int slots, Tallies& tallies) const;
  void add_inputs(auto work, Tallies& tallies);
  /// Points both at copies, `at` operands into the buffers, in which a NaN in either is in both.
  void drop_pairs(const void*& x, const void*& y, int count, int at);

  Fold fold_;
  Simd simd_;
  /// Takes the counts of missing terms that the products have made already.
  double recounted_[padded_tile] = {};
  double xs_[Band::most_rows * tile_size];
  double ys_[Band::most_rows * tile_size];
};

}  // namespace truevec::detail
