// Dense matrix products in tiles (GEMM), which threads take in turn.

#include "backends/cpu/matmul/gemm.hpp"

#include <atomic>
#include <memory>
#include <vector>

#include "backends/cpu/matmul/bounds.hpp"
#include "backends/cpu/matmul/tile.hpp"

namespace truevec::detail {
namespace {

bool suits_tiles(const MatmulJob& product, const Factor& rows, const Factor& columns, int pieces) {
  if (product.is_sparse() || product.terms > most_tiled_terms) return false;
  if (product.probe.tiles != Probe::Tiles::where_they_pay) return true;
  // A reduction reads long contiguous lines sooner than a tile can turn them, and shares few
  // outputs among its threads.
  const bool few = rows.lines < 4 && columns.term_stride == 1 && product.terms >= 32;
  return !few && columns.lines >= 8 && rows.lines * columns.lines >= 32 &&
         product.job.outputs() >= (pieces > 1 ? 1024 : 64);
}

}  // namespace

bool multiply_on_host(const MatmulJob& product, const Threads& threads, Simd simd) {
  // A tiled term costs about an eighth of an element that is read from memory.
  const int pieces = threads.pieces(product.job.outputs() * (1 + product.terms / 8));
  // Vectors run along the output's rows, unless those are short.
  const int across =
      product.factor[1].lines < std::min<std::int64_t>(product.factor[0].lines, 32) ? 0 : 1;
  if (!suits_tiles(product, product.factor[1 - across], product.factor[across], pieces))
    return false;

  // With few terms, a flat tile is still in the cache when it is rounded.
  int side[] = {Panels::most_lines, Panels::most_lines};
  if (product.terms < 32) side[1 - across] = Panels::granule;
  const auto ranges_in = [&](int factor) {
    return divide_up(product.factor[factor].lines, side[factor]);
  };
  const auto tiles = [&] { return product.batches * ranges_in(0) * ranges_in(1); };
  while (pieces > 1 && side[across] > Panels::granule && tiles() < std::int64_t{4} * pieces) {
    for (int& lines : side) lines = std::max(lines - Panels::granule, Panels::granule);
  }
  const auto range = [&](std::int64_t batch, int factor, std::int64_t number) {
    const std::int64_t left = product.factor[factor].lines - number * side[factor];
    return LineRange{batch, factor, number * side[factor],
                     static_cast<int>(std::min<std::int64_t>(side[factor], left))};
  };

  std::vector<std::unique_ptr<Tiler>> tilers(std::min<std::int64_t>(pieces, tiles()));
  for (auto& tiler : tilers) tiler = std::make_unique<Tiler>(product, simd);
  const std::int64_t down = ranges_in(1 - across);
  const std::int64_t along = ranges_in(across);
  std::atomic<std::int64_t> next = 0;
  threads.run(static_cast<int>(tilers.size()), [&](int piece) {
    for (std::int64_t task = next++; task < tiles() && !Interruption::is_due(); task = next++) {
      const std::int64_t batch = task / along / down;
      tilers[piece]->multiply(range(batch, 1 - across, task / along % down),
                              range(batch, across, task % along));
    }
  });
  return true;
}

}  // namespace truevec::detail
