#include "backends/cpu/reduce/feed.hpp"

#include <algorithm>
#include <utility>

namespace truevec::detail {

Feed::Feed(const OutputTiles& tiling, Simd simd)
    : tiling_(tiling),
      job_(tiling.job()),
      simd_(simd),
      two_(job_.y != nullptr),
      down_(job_.inner.axis[0].stride),
      across_(job_.outer.axis[0].stride) {
  if (job_.by == By::keys) {
    sorted_ =
        std::make_unique_for_overwrite<std::int64_t[]>(std::min(most_sorted, job_.inner.size));
  }
}

void Feed::run(const Tile& tile, Slice places, TileState& state) {
  state_ = &state;
  gather_ = gatherer(job_.type, state.operand);
  if (job_.by == By::segments) return take_segments(tile, places);
  if (job_.by == By::keys) {
    for (std::int64_t done = 0; done < places.count; done += most_sorted) {
      take_keys(tile, {places.first + done, std::min(most_sorted, places.count - done)});
    }
    return;
  }
  for_each_run(job_.inner, places, [&](Offsets origin, std::int64_t /*done*/, std::int64_t count) {
    parts_[0] = {0, 0, count};
    take(tile, {origin, nullptr, count, 1});
  });
}

void Feed::take_segments(const Tile& tile, Slice places) {
  const auto width = static_cast<int>(tile.columns.count);
  Stretch stretch{down_ * places.first, nullptr, 0, 0, places.first};
  for (int group = 0; group < tile.groups.count; ++group) {
    const std::int64_t end =
        std::min(job_.indices[tile.groups.first + group + 1] - places.first, places.count);
    if (end <= stretch.rows) continue;
    parts_[stretch.parts++] = {group * width, stretch.rows, end - stretch.rows};
    stretch.rows = end;
  }
  take(tile, stretch);
}

/// A counting sort, which keeps the rows of a group in order.
void Feed::take_keys(const Tile& tile, Slice places) {
  const auto width = static_cast<int>(tile.columns.count);
  int next[tile_size];
  std::fill_n(next, tile.groups.count, 0);
  tiling_.for_each_row(places, [&](KeyedRow keyed) { ++next[keyed.key]; });
  std::int64_t* sorted = sorted_.get();
  Stretch stretch{{}, sorted, 0, 0};
  for (int group = 0; group < tile.groups.count; ++group) {
    const int count = std::exchange(next[group], static_cast<int>(stretch.rows));
    parts_[stretch.parts] = {group * width, stretch.rows, count};
    stretch.parts += count > 0 ? 1 : 0;
    stretch.rows += count;
  }
  tiling_.for_each_row(places, [&](KeyedRow keyed) { sorted[next[keyed.key]++] = keyed.row; });
  take(tile, stretch);
}

bool Feed::is_direct(Offsets stride) const {
  return state_->operand == job_.type && stride.x == 1 && (!two_ || stride.y == 1);
}

void Feed::take(const Tile& tile, const Stretch& stretch) {
  for_each_run(job_.outer, tile.columns, [&](Offsets at, std::int64_t done, std::int64_t count) {
    const Columns columns{stretch.origin + Offsets{at.x, at.y, 0}, static_cast<int>(done),
                          static_cast<int>(count)};
    if (tiling_.runs_across() && count >= Band::least_columns) {
      for (int i = 0; i < stretch.parts; ++i) add_bands(stretch, columns, parts_[i]);
    } else if (stretch.listed == nullptr && !job_.lookup.is_used() && is_direct(down_)) {
      add_lines(stretch, columns);
    } else {
      add_gathered_lines(stretch, columns);
    }
  });
}

void Feed::add_bands(const Stretch& stretch, const Columns& columns, const Part& part) {
  constexpr int pitch = buffer_size / Band::most_rows;
  const bool direct = is_direct(across_);
  const Type type = job_.type;
  const std::size_t bytes = pitch * size_of(state_->operand);
  Band band;
  // Rows that follow each other fetch the next band, or for short rows a later one. Those that lie
  // far apart may all fall in the same sets of the cache, so they fetch only further along.
  const int bands_ahead = std::max(1, 128 / columns.count);
  const bool adjacent =
      direct && stretch.listed == nullptr &&
      (columns.count < 256 || std::abs(down_.x) < 2 * std::int64_t{columns.count});
  band.ahead = adjacent ? down_ * Band::most_rows * bands_ahead : Offsets{64, 64, 0};
  for (std::int64_t done = 0; done < part.count; done += Band::most_rows) {
    band.rows = static_cast<int>(std::min<std::int64_t>(Band::most_rows, part.count - done));
    for (int column = 0; column < columns.count; column += band.columns) {
      const int left = columns.count - column;
      band.columns = direct ? left : Band::next_columns(left, pitch);
      band.slot = part.slot + columns.slot + column;
      if (!state_->wants(band.slot, band.columns)) continue;
      for (int r = 0; r < band.rows; ++r) {
        const std::int64_t i = part.first + done + r;
        Offsets at = columns.origin + down_ * (stretch.listed != nullptr ? stretch.listed[i] : i);
        at.y += job_.lookup.offset(stretch.place + i);
        band.index[r] = at.out;
        band.x[r] = advanced(job_.x, at.x + column * across_.x, type);
        band.y[r] = two_ ? advanced(job_.y, at.y + column * across_.y, type) : band.x[r];
        if (direct) continue;
        gather_({band.x[r], across_.x}, band.columns, x_buffer_ + r * bytes, simd_);
        if (two_) gather_({band.y[r], across_.y}, band.columns, y_buffer_ + r * bytes, simd_);
        band.x[r] = x_buffer_ + r * bytes;
        band.y[r] = (two_ ? y_buffer_ : x_buffer_) + r * bytes;
      }
      state_->add(band);
    }
  }
}

void Feed::add_lines(const Stretch& stretch, const Columns& columns) {
  Lines lines{nullptr, nullptr, 0, 0, columns.count, across_, 0, down_.out};
  if (!two_) lines.stride.y = across_.x;
  for (const Part& part : std::span(parts_, stretch.parts)) {
    const Offsets at = columns.origin + down_ * part.first;
    lines.x = advanced(job_.x, at.x, job_.type);
    lines.y = two_ ? advanced(job_.y, at.y, job_.type) : lines.x;
    lines.length = part.count;
    lines.slot = part.slot + columns.slot;
    lines.first_index = at.out;
    state_->add(lines);
  }
}

/// A buffer is filled in one loop whatever groups it spans, so that many loads are under way.
void Feed::add_gathered_lines(const Stretch& stretch, const Columns& columns) {
  constexpr std::int64_t chunk = buffer_size / 2;
  const std::span<const Part> parts(parts_, stretch.parts);
  const std::int64_t* listed = stretch.listed;
  const Type operand = state_->operand;
  auto begin = parts.begin();
  for (std::int64_t first = 0; first < stretch.rows; first += chunk) {
    const std::int64_t end = std::min(first + chunk, stretch.rows);
    while (begin->first + begin->count <= first) ++begin;
    const Lookup lookup = job_.lookup;
    for (std::int64_t i = first; lookup.is_used() && i < end; ++i) {
      looked_up_[i - first] = lookup.columns[stretch.place + i];
    }
    for (int column = 0; column < columns.count; ++column) {
      if (parts.size() == 1 && !state_->wants(begin->slot + columns.slot + column, 1)) continue;
      const Offsets at =
          columns.origin + across_ * column + down_ * (listed != nullptr ? 0 : first);
      const std::int64_t* rows = listed != nullptr ? listed + first : nullptr;
      const auto count = static_cast<int>(end - first);
      gather_({advanced(job_.x, at.x, job_.type), down_.x, rows}, count, x_buffer_, simd_);
      if (two_) {
        const void* y = advanced(job_.y, at.y, job_.type);
        gather_(lookup.is_used() ? Source{y, lookup.stride, looked_up_} : Source{y, down_.y, rows},
                count, y_buffer_, simd_);
      }
      Lines lines{};
      lines.index_step = down_.out;
      for (auto part = begin; part != parts.end() && part->first < end; ++part) {
        const std::int64_t from = std::max(part->first, first);
        lines.x = advanced(x_buffer_, from - first, operand);
        lines.y = two_ ? advanced(y_buffer_, from - first, operand) : lines.x;
        lines.length = std::min(part->first + part->count, end) - from;
        lines.slot = part->slot + columns.slot + column;
        lines.first_index = columns.origin.out + from * down_.out;
        lines.listed = listed != nullptr ? listed + from : nullptr;
        state_->add(lines);
      }
    }
  }
}

}  // namespace truevec::detail
