#pragma once

// Cuts the outputs of a job into tiles, and finds the rows that each tile takes.

#include <memory>
#include <vector>

#include "backends/cpu/operands.hpp"
#include "backends/cpu/runs.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// Some columns, which are elements of the job's outer walk, of some groups. Its slots number them
/// group by group. Its terms are at `places`: elements of the inner walk, or for keys, entries.
struct Tile {
  Slice groups;
  Slice columns;
  Slice places;

  [[nodiscard]] int slots() const { return static_cast<int>(groups.count * columns.count); }
  [[nodiscard]] std::int64_t work() const { return (places.count + groups.count) * columns.count; }
};

/// A row, and its key counted from the first group of its tile.
struct KeyedRow {
  std::int64_t row;
  std::int64_t key;
};

class OutputTiles {
 public:
  OutputTiles(const ReduceJob& job, const Threads& threads);

  /// The same outputs of the same terms, in an order that suits a processor.
  [[nodiscard]] const ReduceJob& job() const { return job_; }
  /// Whether loops do better to run across columns than along the terms of each.
  [[nodiscard]] bool runs_across() const { return across_; }
  [[nodiscard]] int pieces() const { return pieces_; }
  [[nodiscard]] int most_slots() const { return static_cast<int>(height_ * width_); }
  [[nodiscard]] std::int64_t size() const { return blocks_ * strips_; }
  [[nodiscard]] Tile operator[](std::int64_t number) const;

  /// Whether one thread would keep the others waiting. At most `4 * pieces()` tiles are.
  [[nodiscard]] bool is_large(const Tile& tile) const { return tile.work() > fair_work_; }

  /// Where each slot's result belongs.
  void locate(const Tile& tile, std::int64_t* at) const;

  /// Calls `step(KeyedRow)` for some places of a tile. The rows rise.
  void for_each_row(Slice places, const auto& step) const {
    if (entries_ == nullptr) return for_each_key(places, step);
    const std::int64_t* entries = entries_.get() + places.first;
    for (std::int64_t i = 0; i < places.count; ++i) {
      step(KeyedRow{entries[i] >> key_bits, entries[i] & ((1 << key_bits) - 1)});
    }
  }

 private:
  /// The low bits of an entry.
  static constexpr int key_bits = 10;
  static_assert(tile_size <= 1 << key_bits);

  void for_each_key(Slice rows, const auto& step) const {
    const Indices keys = job_.indices;
    for (std::int64_t row = rows.first; row < rows.first + rows.count; ++row) {
      const std::int64_t key = keys[row];
      if (key >= 0) step(KeyedRow{row, key});
    }
  }

  void drop_unnamed_groups();
  void choose_shape();
  void deal_rows(const Threads& threads);

  ReduceJob job_;
  bool across_;
  int pieces_;
  std::int64_t fair_work_;
  /// The groups and columns of a whole tile, and how many tiles there are each way.
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t blocks_;
  std::int64_t strips_;
  /// For keys in several blocks of groups: the rows of each block in turn, and where those start.
  std::unique_ptr<std::int64_t[]> entries_;
  std::vector<std::int64_t> starts_;
  /// If not empty, the job's groups stand for these, and its keys are `renamed_`.
  std::vector<std::int64_t> named_;
  std::vector<std::int64_t> renamed_;
};

}  // namespace truevec::detail
