#include "backends/cpu/reduce/output_tiles.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

namespace truevec::detail {
namespace {

/// Vector loops need runs of some length more than they need near neighbours.
void lengthen_runs(Walk& walk) {
  Axis* longest = std::ranges::max_element(walk.axis, walk.axis + walk.rank, {}, &Axis::extent);
  if (walk.axis[0].extent < Band::least_columns) std::rotate(walk.axis, longest, longest + 1);
}

std::int64_t gap(const Axis& axis) { return std::abs(axis.stride.x) + std::abs(axis.stride.y); }

}  // namespace

OutputTiles::OutputTiles(const ReduceJob& job, const Threads& threads) : job_(job) {
  lengthen_runs(job_.inner);
  lengthen_runs(job_.outer);
  if (job.epilogue.spares_empty()) drop_unnamed_groups();

  const bool segments = job.by == By::segments;
  const std::int64_t rows = segments ? job.indices[job.groups] - job.indices[0] : job.inner.size;
  const std::int64_t run = std::min(job_.inner.axis[0].extent, rows / job_.groups);
  across_ = job.by == By::keys || job.lookup.is_used() || run < Band::least_columns ||
            gap(job_.outer.axis[0]) < gap(job_.inner.axis[0]);
  const std::int64_t work = (rows + job_.groups) * job.outer.size;
  pieces_ = threads.pieces(work);
  fair_work_ = pieces_ > 1 ? work / 4 / pieces_ : std::numeric_limits<std::int64_t>::max();
  choose_shape();
  if (job.by == By::keys && blocks_ > 1) deal_rows(threads);
}

/// So that a few rows cost little, however large the array that they are added to.
void OutputTiles::drop_unnamed_groups() {
  const std::int64_t rows = job_.inner.size;
  // Sorting a key costs about what this many idle outputs do.
  constexpr int sorting = 32;
  if (rows == 0 || rows > job_.groups / 2 || rows > job_.outputs() / sorting) return;
  renamed_.resize(rows);
  for (std::int64_t row = 0; row < rows; ++row) renamed_[row] = job_.indices[row];
  named_ = renamed_;
  std::ranges::sort(named_);
  named_.erase(std::ranges::unique(named_).begin(), named_.end());
  for (std::int64_t& key : renamed_) key = std::ranges::lower_bound(named_, key) - named_.begin();
  job_.indices = {renamed_.data(), 1, true};
  job_.groups = std::ssize(named_);
}

void OutputTiles::choose_shape() {
  const std::int64_t columns = job_.outer.size;
  width_ = divide_up(columns, divide_up(columns, tile_size));
  if (pieces_ > 1 && job_.by == By::axes) {
    // The same number of equal tiles for each thread, unless that cuts rows into short pieces.
    const std::int64_t equal =
        divide_up(columns, pieces_ * divide_up(columns, std::int64_t{tile_size} * pieces_));
    if (equal >= (across_ ? 128 : 8)) {
      width_ = equal;
      fair_work_ = std::numeric_limits<std::int64_t>::max();
    }
  }
  if (across_ && width_ < columns) width_ = divide_up(width_, 16) * 16;
  strips_ = divide_up(columns, width_);

  height_ = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(tile_size / width_));
  if (pieces_ > 1 && job_.by == By::segments) {
    height_ = std::min(height_, divide_up(job_.groups, std::int64_t{8} * pieces_));
  }
  blocks_ = divide_up(job_.groups, height_);
  if (blocks_ == 1) height_ = job_.groups;
}

/// A counting sort by block, in which each thread counts and then places one slice of the rows.
void OutputTiles::deal_rows(const Threads& threads) {
  const std::int64_t rows = job_.inner.size;
  const int pieces =
      static_cast<int>(std::min<std::int64_t>(threads.pieces(rows), rows / blocks_ + 1));
  const int shift = std::countr_zero(static_cast<std::uint64_t>(height_));
  // Threads share no cache line of their counts.
  const std::int64_t pitch = blocks_ + 8;
  std::vector<std::int64_t> counts(pitch * pieces);
  const auto pass = [&](const auto& step) {
    threads.run(pieces, [&](int piece) {
      std::int64_t* own = &counts[pitch * piece];
      for_each_key(slice_of(rows, piece, pieces, 1),
                   [=](KeyedRow keyed) { step(own[keyed.key >> shift], keyed); });
    });
  };

  pass([](std::int64_t& count, KeyedRow /*keyed*/) { ++count; });
  starts_.resize(blocks_ + 1);
  for (std::int64_t block = 0, place = 0; block < blocks_; starts_[++block] = place) {
    for (int piece = 0; piece < pieces; ++piece) {
      place += std::exchange(counts[pitch * piece + block], place);
    }
  }
  entries_ = std::make_unique_for_overwrite<std::int64_t[]>(starts_.back());
  pass([entries = entries_.get(), low = height_ - 1](std::int64_t& next, KeyedRow keyed) {
    entries[next++] = keyed.row << key_bits | (keyed.key & low);
  });
}

Tile OutputTiles::operator[](std::int64_t number) const {
  const std::int64_t block = quotient(number, strips_);
  const std::int64_t group = block * height_;
  const std::int64_t column = (number - block * strips_) * width_;
  Tile tile{{group, std::min(height_, job_.groups - group)},
            {column, std::min(width_, job_.outer.size - column)},
            {0, job_.inner.size}};
  if (job_.by == By::segments) {
    const std::int64_t first = job_.indices[group];
    tile.places = {first, job_.indices[group + tile.groups.count] - first};
  } else if (entries_ != nullptr) {
    tile.places = {starts_[block], starts_[block + 1] - starts_[block]};
  }
  return tile;
}

void OutputTiles::locate(const Tile& tile, std::int64_t* at) const {
  const auto origin = [&](std::int64_t group) {
    group += tile.groups.first;
    return (named_.empty() ? group : named_[group]) * job_.group_stride;
  };
  const std::int64_t stride = job_.outer.axis[0].stride.out;
  for_each_run(job_.outer, tile.columns, [&](Offsets start, std::int64_t done, std::int64_t count) {
    for (std::int64_t group = 0; group < tile.groups.count; ++group) {
      std::int64_t* run = at + group * tile.columns.count + done;
      const std::int64_t first = origin(group) + start.out;
      for (std::int64_t i = 0; i < count; ++i) run[i] = first + i * stride;
    }
  });
}

}  // namespace truevec::detail
