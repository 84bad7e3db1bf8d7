// Shares the tiles of a job among threads. Each takes whole tiles while there are any, and then all
// work together on each tile that was too large for one.

#include "backends/cpu/reduce/reduce.hpp"

#include <atomic>
#include <new>
#include <vector>

#include "backends/cpu/matmul/gemm.hpp"
#include "backends/cpu/matmul/sparse.hpp"
#include "backends/cpu/reduce/feed.hpp"
#include "backends/cpu/reduce/scattered_sums.hpp"
#include "backends/cpu/reduce/vector.hpp"
#include "backends/cpu/reduce/windows.hpp"
#include "truevec/error.hpp"

namespace truevec::detail {
namespace {

/// All that one thread needs, so that nothing can fail once outputs are being written.
struct Worker {
  Worker(const ReduceJob& job, Simd simd, const OutputTiles& tiling, const StateKit& kit)
      : feed(tiling, simd) {
    const Operation& operation = facts(job.op);
    if (operation.is_extreme()) {
      first = extremes(kit);
    } else if (operation.is_sum() && !is_real(job.type)) {
      first = integer_sums(kit);
    } else {
      first = bounded_sums(kit);
      shifted = shifted_moments(kit);
      infinite = infinite_terms(kit);
      last = wide_sums(kit, tiling.most_slots());
    }
  }

  Feed feed;
  std::shared_ptr<TileState> first;
  std::shared_ptr<TileState> shifted;
  std::shared_ptr<TileState> infinite;
  std::shared_ptr<TileState> last;
  Slots doubts;
  std::int64_t at[tile_size];
};

using Workers = std::span<const std::shared_ptr<Worker>>;

/// A second look takes all slots, each in about a thirtieth of the time of a wide sum.
bool pays(const TileState* look, const Slots& doubts, int slots) {
  return look != nullptr && 30 * std::count_if(doubts.rough_mean, doubts.rough_mean + doubts.count,
                                               [&](double mean) { return look->helps(mean); }) >
                                slots;
}

void reduce_tile(const OutputTiles& tiling, const Tile& tile, Workers team,
                 const Threads& threads) {
  if (tiling.job().epilogue.spares_empty() && tile.places.count == 0) return;
  Worker& leader = *team.front();
  const auto pieces = static_cast<int>(team.size());
  // Some hundredths of a second's work, at the slowest.
  const std::int64_t rows_at_once =
      Band::most_rows * ((1 << 22) / Band::most_rows / tile.columns.count);
  const auto pass = [&](std::shared_ptr<TileState> Worker::*state) {
    threads.run(pieces, [&](int piece) {
      Worker& worker = *team[piece];
      const Slice share = slice_of(tile.places.count, piece, pieces, Band::most_rows);
      (worker.*state)->start(tile.slots(), leader.doubts);
      for_each_part({tile.places.first + share.first, share.count}, rows_at_once,
                    [&](Slice places) { worker.feed.run(tile, places, *(worker.*state)); });
    });
    for (const auto& worker : team.subspan(1)) (leader.*state)->merge(*(*worker.*state));
    (leader.*state)->finish(leader.at, leader.doubts);
  };

  tiling.locate(tile, leader.at);
  leader.doubts.count = 0;
  if (leader.first != nullptr) {
    pass(&Worker::first);
  } else {
    for (int slot = 0; slot < tile.slots(); ++slot) leader.doubts.add(slot);
  }
  for (const auto look : {&Worker::shifted, &Worker::infinite}) {
    if (pays((leader.*look).get(), leader.doubts, tile.slots())) pass(look);
  }
  if (leader.doubts.count > 0) pass(&Worker::last);
}

void reduce_tiles(const OutputTiles& tiling, const Threads& threads, Simd simd) {
  const int pieces = tiling.pieces();
  // One large block, of which little is touched. After many middling ones, glibc gives the heap's
  // top back to the system on every call, which takes ten times as long as a small job.
  std::pmr::monotonic_buffer_resource memory(std::size_t{1 << 20} * std::min(4 + pieces, 30),
                                             std::pmr::new_delete_resource());
  const StateKit kit{tiling.job(), simd, &memory};
  std::vector<std::shared_ptr<Worker>> workers(pieces);
  for (auto& worker : workers) worker = kit.make<Worker>(tiling, kit);
  const Workers team(workers);

  std::vector<Tile> large(pieces > 1 ? 4 * pieces + 1 : 0);
  std::atomic<std::size_t> large_count = 0;
  std::atomic<std::int64_t> next = 0;
  threads.run(static_cast<int>(std::min<std::int64_t>(pieces, tiling.size())), [&](int piece) {
    for (std::int64_t number = next++; number < tiling.size(); number = next++) {
      if (number > 0 && Interruption::is_due()) return;
      const Tile tile = tiling[number];
      if (tiling.is_large(tile)) {
        large[large_count++] = tile;
      } else {
        reduce_tile(tiling, tile, team.subspan(piece, 1), Threads{});
      }
    }
  });

  const DefaultFloatMode mode;
  for (const Tile& tile : std::span(large).first(large_count)) {
    // One thread merges the states of all, so a tile with many slots deserves fewer.
    const int helpers = std::min(pieces, threads.pieces(tile.work() / (1 + tile.slots() / 256)));
    reduce_tile(tiling, tile, team.first(helpers), threads);
  }
}

void run_whole(const auto& work) {
  try {
    work();
    Interruption::check();
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "cannot allocate host memory to group the rows in");
  }
}

}  // namespace

void reduce_on_host(const ReduceJob& job, const Threads& threads, Simd simd) {
  if (const std::optional<VectorReduce> vector = as_vector(job))
    return reduce_vector(*vector, threads, simd);
  if (job.outputs() == 0) return;
  run_whole([&] {
    if (job.by == By::windows) return reduce_windows_on_host(job, threads, simd);
    if (!scatter_sums(job, threads, simd)) reduce_tiles(OutputTiles(job, threads), threads, simd);
  });
}

void matmul_on_host(const MatmulJob& product, const Threads& threads, Simd simd) {
  run_whole([&] {
    if (!multiply_on_host(product, threads, simd) &&
        !multiply_sparse_on_host(product, threads, simd)) {
      reduce_on_host(product.as_reduction(), threads, simd);
    }
  });
}

}  // namespace truevec::detail
