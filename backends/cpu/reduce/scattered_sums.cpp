// Where groups are many, sorting the rows costs more than adding them, and leaves runs too short
// for vectors. So each thread adds a slice of the rows straight into a table with a cell for each
// group. The tables are then merged and rounded, for one column at a time.

#include "backends/cpu/reduce/scattered_sums.hpp"

#include <atomic>
#include <memory>
#include <tuple>

#include "backends/cpu/reduce/term_sums.hpp"
#include "core/host/memory.hpp"

namespace truevec::detail {
namespace {

struct Cell {
  TwoWords sum;
  /// Of its terms. NaN if one that is missing spoils the sum.
  double count;
};

/// A row's cell is fetched so many rows before it is needed.
constexpr int lookahead = 48;

/// What one thread works in.
struct Room {
  alignas(64) std::int64_t keys[tile_size + lookahead];
  alignas(64) double x[padded_tile];
  alignas(64) double y[padded_tile];
  /// As in a Cell: what each row adds, and later what each group has.
  alignas(64) double counts[padded_tile];
  Tallies tallies;
  Verdicts verdicts;
};

class ScatteredSums {
 public:
  ScatteredSums(const ReduceJob& job, int pieces, Simd simd)
      : job_(job),
        pieces_(pieces),
        simd_(simd),
        cells_(allocate_pageable(sizeof(Cell) * pitch() * pieces)),
        rooms_(std::make_unique_for_overwrite<Room[]>(pieces)) {}

  /// Makes a thread's table of its rows of the column that starts at `origin`.
  void fill(int piece, Offsets origin) const {
    Cell* cells = table(piece);
    std::fill(cells - 1, cells + job_.groups, Cell{});
    for_each_part(slice_of(job_.inner.size, piece, pieces_, 1), 1 << 20, [&](Slice part) {
      for (std::int64_t done = 0; done < part.count; done += tile_size) {
        const auto count = static_cast<int>(std::min<std::int64_t>(tile_size, part.count - done));
        read_keys(part.first + done, count, rooms_[piece]);
        read_terms(origin, part.first + done, count, rooms_[piece]);
        add(rooms_[piece], count, cells);
      }
    });
  }

  /// Merges a thread's share of the groups into the first table.
  void merge(int piece) const {
    const Slice groups = share(piece);
    for (int other = 1; other < pieces_; ++other) {
      Cell* cells = table(0) + groups.first;
      const Cell* more = table(other) + groups.first;
      for (std::int64_t i = 0; i < groups.count; ++i) {
        cells[i].sum.add(more[i].sum);
        cells[i].count += more[i].count;
      }
    }
  }

  /// Rounds that share of the column's results, and may write them. False if one is in doubt.
  [[nodiscard]] bool finish(int piece, Offsets origin, bool writes) const {
    const Epilogue epilogue = job_.epilogue;
    const Slice groups = share(piece);
    void* out = job_.out;
    const std::int64_t stride = job_.group_stride;
    Room& room = rooms_[piece];
    for (std::int64_t done = 0; done < groups.count; done += tile_size) {
      const auto count = static_cast<int>(std::min<std::int64_t>(tile_size, groups.count - done));
      const std::int64_t first = origin.out + (groups.first + done) * stride;
      unpack(table(0) + groups.first + done, count, room);
      for (int i = 0; epilogue.onto && i < count; ++i)
        room.tallies.sums[0].add(i, epilogue.load_real(out, first + i * stride));
      is_real(epilogue.type)
          ? round_tallies(room.tallies, room.counts, count, epilogue, room.verdicts, simd_)
          : take_integers(count, room);
      for (int i = 0; i < count; ++i) {
        if (epilogue.spares_empty() && room.counts[i] == 0) continue;
        if (room.verdicts.doubt[i] != 0) return false;
        if (writes) epilogue.store(out, first + i * stride, room.verdicts.bits[i]);
      }
    }
    return true;
  }

 private:
  /// Before each table is a cell for the rows of no group, in a cache line of its own.
  [[nodiscard]] std::int64_t pitch() const { return (job_.groups + 3) / 2 * 2; }
  [[nodiscard]] Cell* table(int piece) const {
    return static_cast<Cell*>(cells_.get()) + piece * pitch() + 2;
  }

  [[nodiscard]] Slice share(int piece) const { return slice_of(job_.groups, piece, pieces_, 16); }

  /// With those of the rows to fetch for. Every negative one becomes -1.
  void read_keys(std::int64_t first, int count, Room& room) const {
    const Indices keys = job_.indices;
    const Type type = keys.wide ? Type::i64 : Type::i32;
    const auto known =
        static_cast<int>(std::min<std::int64_t>(count + lookahead, job_.inner.size - first));
    gatherer(type, Type::i64)({advanced(keys.data, first * keys.stride, type), keys.stride}, known,
                              room.keys, simd_);
    std::fill(room.keys + known, room.keys + count + lookahead, -1);
    for_slots(known, simd_, [to = room.keys](int i) { to[i] = to[i] < 0 ? -1 : to[i]; });
  }

  /// The operands of a missing term become zeros.
  void read_terms(Offsets origin, std::int64_t first, int count, Room& room) const {
    const Offsets down = job_.inner.axis[0].stride;
    const Offsets at = origin + down * first;
    const Gatherer gather = gatherer(job_.type, Type::f64);
    double* x = room.x;
    double* y = job_.y != nullptr ? room.y : x;
    gather({advanced(job_.x, at.x, job_.type), down.x}, count, x, simd_);
    if (y != x) gather({advanced(job_.y, at.y, job_.type), down.y}, count, y, simd_);
    const double missing = job_.epilogue.skip_nan ? 0 : NAN;
    for_slots(count, simd_, [=, counts = room.counts](int i) {
      const double a = x[i];
      const double b = y[i];
      const bool absent = std::isunordered(a, b);
      x[i] = absent ? 0 : a;
      y[i] = absent ? 0 : b;
      counts[i] = absent ? missing : 1;
    });
  }

  void add(const Room& room, int count, Cell* cells) const {
    const bool two = job_.y != nullptr;
    const auto each_row = [&](const auto& step) {
      with_vectors(simd_, [&](auto /*width*/) {
        for (int i = 0; i < count; ++i) {
          __builtin_prefetch(cells + room.keys[i + lookahead], 1);
          Cell& cell = cells[room.keys[i]];
          step(cell.sum, i);
          cell.count += room.counts[i];
        }
      });
    };
    const Type result = job_.epilogue.type;
    if (!is_real(result) || operand_type(job_.type, result) == Type::f32) {
      // The product of two `float`s is exact. Rounding the low word errs by at most 2^-53 of it,
      // and it stays zero while one word holds the sum. That is fine enough for these results.
      each_row([&](TwoWords& sum, int i) {
        const Split top = two_sum(sum.high, two ? room.x[i] * room.y[i] : room.x[i]);
        const double low = sum.low + top.error;
        sum = {top.rounded, low, sum.slack + 0x1p-53 * std::fabs(low)};
      });
    } else if (two) {
      each_row([&](TwoWords& sum, int i) { sum.add(TwoWords::product(room.x[i], room.y[i])); });
    } else {
      each_row([&](TwoWords& sum, int i) { sum.add(room.x[i]); });
    }
  }

  void unpack(const Cell* cells, int count, Room& room) const {
    for_slots(count, simd_, [=, to = &room](int i) {
      const double terms = cells[i].count;
      to->tallies.sums[0].set(i, cells[i].sum);
      to->tallies.missing[i] = std::isnan(terms) ? 1 : 0;
      to->counts[i] = std::isnan(terms) ? 1 : terms;
    });
  }

  /// A sum that was rounded, or that may not fit, is in doubt.
  void take_integers(int count, Room& room) const {
    const double limit = job_.epilogue.size == 4 ? 0x1p31 : 0x1p63;
    for_slots(count, simd_, [=, to = &room](int i) {
      const auto [high, low, slack] = to->tallies.sums[0].get(i);
      const bool good = int{low == 0} & int{slack == 0} & int{std::fabs(high) < limit};
      to->verdicts.bits[i] = static_cast<std::int64_t>(good ? high : 0);
      to->verdicts.doubt[i] = good ? 0 : 1;
    });
  }

  const ReduceJob& job_;
  int pieces_;
  Simd simd_;
  Allocation cells_;
  std::unique_ptr<Room[]> rooms_;
};

/// Whether keys come in long runs, to judge by a few. Those are quick to sort, and slow to scatter
/// because each addition waits for the one before.
bool has_long_runs(const Indices& keys, std::int64_t rows) {
  constexpr int samples = 64;
  int changes = 0;
  for (std::int64_t row = 1, step = divide_up(rows, samples) | 1; row < rows; row += step)
    changes += keys[row] != keys[row - 1] ? 1 : 0;
  return changes < 2;
}

bool suits(const ReduceJob& job, int pieces) {
  const Epilogue& epilogue = job.epilogue;
  const bool has_formula =
      epilogue.fold == Fold::values || (epilogue.fold == Fold::products && is_real(job.type));
  if (job.by != By::keys || !has_formula || epilogue.form != Form::rounded) return false;
  // An output that is also a term must not be written while another may yet be in doubt.
  if (epilogue.onto && (job.outer.size > 1 || !is_real(epilogue.type))) return false;
  // The groups of one tile are sorted in a single step, and wide rows are added on vectors.
  if (job.outputs() <= tile_size || job.outer.size >= Band::least_columns) return false;
  // Clearing and merging the tables must not outweigh the rows. Beyond 32 MiB, they take no more
  // memory than sorting would.
  const std::int64_t rows = job.inner.size;
  const std::int64_t most_cells = std::min(2 * rows, std::max<std::int64_t>(1 << 20, rows / 4));
  return job.groups <= most_cells / pieces && !has_long_runs(job.indices, rows);
}

}  // namespace

bool scatter_sums(const ReduceJob& job, const Threads& threads, Simd simd) {
  const int pieces = threads.pieces(job.inner.size);
  if (!suits(job, pieces)) return false;
  const ScatteredSums sums(job, pieces, simd);
  std::atomic<bool> settled = true;
  for (std::int64_t column = 0; column < job.outer.size && settled; ++column) {
    const Offsets origin = job.outer.at(column);
    threads.run(pieces, [&](int piece) { sums.fill(piece, origin); });
    Interruption::check();
    threads.run(pieces, [&](int piece) {
      sums.merge(piece);
      if (!sums.finish(piece, origin, !job.epilogue.onto)) settled = false;
    });
    if (job.epilogue.onto && settled)
      threads.run(pieces, [&](int piece) { std::ignore = sums.finish(piece, origin, true); });
  }
  return settled;
}

}  // namespace truevec::detail
