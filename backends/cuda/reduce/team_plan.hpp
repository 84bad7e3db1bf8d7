#pragma once

// How threads are laid over a reduction with many outputs. Each output has a team, and a block
// holds the teams of a tile of neighbouring outputs.

#include <cstdint>

#include "core/plan/jobs.hpp"

namespace truevec::detail::cuda {

/// Which kernel seats the teams: any teams; those that lie within a warp and have all of one run;
/// or single threads that each take several outputs: of a few terms, of a sum of rows, or of a
/// sparse product.
enum class Seating { in_blocks, in_warps, few_terms, wide_rows, sparse_rows };

/// How terms are read: in aligned packs of neighbours, one by one, through a list of rows, or
/// with y through the columns of a sparse matrix.
enum class Loads { packs, strided, gathered, looked_up };

struct TeamPlan {
  static constexpr int most_threads = 512;
  static constexpr int most_split_tiles = 8192;
  static constexpr int wide_threads = 128;
  static constexpr int wide_columns = 4;
  static constexpr int few_terms = 8;

  Seating seating;
  Loads loads;
  /// Whether a team's threads are neighbours, for terms that are; if not, the teams interleave.
  bool along;
  /// The outputs of a tile.
  int width;
  /// A team has 2^`size_bits` threads in a block. The terms lie in runs along their fastest axis,
  /// and 2^`run_bits` of the threads share each run.
  int size_bits;
  int run_bits;
  /// The blocks that share a tile, by taking different runs or different parts of each.
  int parts;
  bool parts_take_runs;
  std::int64_t tiles;
  std::int64_t runs;
  /// How many elements ahead a thread asks the cache for those of a later block; 0 for not at all.
  std::int64_t lookahead;
  /// The most terms that a team takes, and that the launch does.
  std::int64_t longest;
  std::int64_t longest_kept;

  int threads;
  std::int64_t blocks;
  /// If not 0, warps try SegmentPrefixes or SparseEntries.
  std::size_t shared_bytes;
};

/// What the choice depends on, besides the job.
struct TeamFacts {
  /// The terms that a thread has in flight.
  int batch;
  /// The threads that the GPU runs at once.
  int resident;
  /// Whether the job's reducer and epilogue allow these seatings.
  bool takes_warps;
  bool takes_few_terms;
  bool takes_wide_rows;
  bool takes_sparse_rows;
  /// For each thread of SegmentPrefixes and of SparseEntries, or 0 if the reducer has none.
  std::size_t prefix_bytes;
  std::size_t entry_bytes;
};

/// For all outputs. By segments or keys it suits the average group, and has one part.
TeamPlan plan_teams(const ReduceJob& job, TeamFacts facts);

/// For the groups of rows that are too long for those teams. Each block takes a task of a worklist,
/// which splits those with more than `longest` terms.
TeamPlan plan_long_teams(const ReduceJob& job, const TeamPlan& first, TeamFacts facts);

}  // namespace truevec::detail::cuda
