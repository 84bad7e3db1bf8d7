// Windows, by the portable kernels. Sums of reals and statistics have a first pass of their own,
// which splits a long run of windows into tallies, and then merges and rounds those on vectors.

#include "backends/cpu/reduce/windows.hpp"

#include <cstring>
#include <memory>
#include <numeric>
#include <vector>

#include "backends/cpu/operands.hpp"
#include "backends/portable/windows.hpp"
#include "core/host/memory.hpp"

namespace truevec::detail {
namespace {

/// The ItemRunner of one call. Each thread takes a slice of the items.
class Items {
 public:
  static constexpr std::int64_t most_parts = 256;
  using Rooms = ScratchRooms<Items, most_parts>;

  Items(const Threads& threads, std::int64_t work)
      : threads_(threads), pieces_(threads.pieces(work)) {}

  [[nodiscard]] int pieces() const { return pieces_; }

  /// Calls `step(piece, part)` for parts of the items, of which there are some hundreds.
  void each_part(std::int64_t items, const auto& step) const {
    const auto pieces = static_cast<int>(std::min<std::int64_t>(pieces_, items));
    threads_.run(pieces, [&](int piece) {
      for_each_part(slice_of(items, piece, pieces, 1), divide_up(items, most_parts),
                    [&](Slice part) { step(piece, part); });
    });
    Interruption::check();
  }

  void each(const char* /*label*/, std::int64_t items, const auto& kernel) const {
    each_part(items, [&](int /*piece*/, Slice part) {
      for (std::int64_t i = 0; i < part.count; ++i) kernel(part.first + i);
    });
  }

  void* scratch(std::size_t bytes) { return scratch_.emplace_back(allocate_pageable(bytes)).get(); }
  static int* fault() { return nullptr; }

 private:
  const Threads& threads_;
  int pieces_;
  std::vector<Allocation> scratch_;
};

/// The tallies of some rows, in the form of group_sums.hpp.
template <Fold Which>
struct RowTally {
  static constexpr bool two = Formula<Which>::has_two_inputs;

  TwoWords sums[Formula<Which>::sums];
  double missing;
  /// As in GroupMoments, these show that a window is constant.
  std::uint64_t ones;
  std::uint64_t zeros;

  static int words(Fold /*fold*/) { return sizeof(RowTally) / sizeof(std::int64_t); }
  void clear(Fold /*fold*/) { *this = {}; }
  void carry(Fold /*fold*/) {}

  void add(const ReduceJob& job, Offsets at) {
    const double x = operand(job.type, job.x, at.x);
    const double y = two ? operand(job.type, job.y, at.y) : 0;
    if (std::isunordered(x, y)) {
      ++missing;
    } else {
      add(x, y, ~std::uint64_t{0});
    }
  }

  /// `present` has every bit set, or none for a row that has been made zeros.
  void add(double x, double y, std::uint64_t present) {
    if constexpr (Which == Fold::moments) {
      ones |= bit_cast<std::uint64_t>(x);
      zeros |= present & ~bit_cast<std::uint64_t>(x);
    }
    if constexpr (Which == Fold::squared_differences) {
      sums[0].add(TwoWords::squared_difference(x, y));
    } else {
      Formula<Which>::for_each(
          [&](auto terms, int number) { terms.expand(x, y, Emit{sums[number]}); });
    }
  }

  void merge(const void* saved, Fold /*fold*/) {
    const auto& other = *static_cast<const RowTally*>(saved);
    Formula<Which>::for_each(
        [&](auto /*terms*/, int number) { sums[number].add(other.sums[number]); });
    missing += other.missing;
    ones |= other.ones;
    zeros |= other.zeros;
  }

 private:
  struct Emit {
    TwoWords& sum;
    void operator()(double value) const { sum.add(value); }
    void operator()(double a, double b, int factor) const {
      sum.add(TwoWords::product(factor * a, b));
    }
  };

  static double operand(Type type, const void* data, std::int64_t at) {
    if (type == Type::f64) [[likely]]
      return static_cast<const double*>(data)[at];
    return type == Type::i64 ? as_operand(static_cast<const std::int64_t*>(data)[at])
                             : load_any(type, data, at).rounded;
  }
};

/// One thread's first pass over a run of up to `tile_size` windows.
class WindowRun {
 public:
  /// Takes the run that starts with this window, unless it has that already.
  void seek(const ReduceJob& job, std::int64_t first, Simd simd) {
    if (std::exchange(first_, first) == first) return;
    count_ = static_cast<int>(std::min<std::int64_t>(tile_size, job.groups - first));
    if (const std::int64_t length = job.window_length; job.index_count() == 0) {
      for_slots(count_, simd, [=, this](int i) {
        begins_[i] = first + i;
        ends_[i] = first + i + length;
      });
    } else {
      for (int i = 0; i < count_; ++i) begins_[i] = job.window_begin(first + i);
      for (int i = 0; i < count_; ++i) ends_[i] = job.window_end(first + i);
    }
    for_slots(count_, simd,
              [this](int i) { terms_[i] = static_cast<double>(ends_[i] - begins_[i]); });
  }

  [[nodiscard]] std::int64_t begin(int i) const { return begins_[i]; }
  [[nodiscard]] std::int64_t end(int i) const { return ends_[i]; }

  template <Fold Which>
  void split(const TileTree<RowTally<Which>>& tree, const WindowJob& work, const Lane& lane) {
    const auto put = [](Tallies& tallies, int i, const RowTally<Which>& part) {
      Formula<Which>::for_each(
          [&](auto /*terms*/, int number) { tallies.sums[number].set(i, part.sums[number]); });
      tallies.missing[i] = part.missing;
    };
    split_windows(
        tree, work, lane, *this, count_,
        [&](int i, const RowTally<Which>& suffix) {
          put(suffixes_, i, suffix);
          if constexpr (Which == Fold::moments) {
            ones_[i] = suffix.ones;
            zeros_[i] = suffix.zeros;
          }
        },
        [&](int i, const RowTally<Which>& prefix) {
          put(prefixes_, i, prefix);
          if constexpr (Which == Fold::moments) {
            ones_[i] |= prefix.ones;
            zeros_[i] |= prefix.zeros;
          }
        });
  }

  /// Writes the windows that their bounds settle, and the masks of the others.
  void finish(const WindowJob& work, const Lane& lane, Simd simd) {
    const Epilogue epilogue = work.job.epilogue;
    void* out = work.job.out;
    const std::int64_t stride = work.job.group_stride;
    const std::int64_t origin = work.output(lane.origin, first_);
    prefixes_.merge(suffixes_, count_, epilogue.fold, simd);
    if (epilogue.form == Form::partial) {
      for (int i = 0; i < count_; ++i)
        verdicts_.doubt[i] =
            prefixes_.keep(i, terms_[i], epilogue, out, origin + i * stride) ? 0 : 1;
    } else {
      round_tallies(prefixes_, terms_, count_, epilogue, verdicts_, simd);
      if (epilogue.is_fine() && stride == 1) {
        std::memcpy(static_cast<double*>(out) + origin, verdicts_.bits, count_ * sizeof(double));
      } else {
        for (int i = 0, count = count_; i < count; ++i)
          epilogue.store(out, origin + i * stride, verdicts_.bits[i]);
      }
    }

    constexpr int bits = WindowJob::mask_bits;
    const bool any =
        std::reduce(verdicts_.doubt, verdicts_.doubt + count_, std::uint64_t{}, std::bit_or()) != 0;
    for (int first = 0; first < count_; first += bits) {
      unsigned mask = 0;
      for (int i = first; any && i < std::min(first + bits, count_); ++i) {
        if (verdicts_.doubt[i] == 0) [[likely]]
          continue;
        if (is_constant(epilogue, i)) {
          epilogue.store(out, origin + i * stride, 0);
        } else {
          mask |= 1U << (i - first);
          work.note_doubt(begins_[i], ends_[i]);
        }
      }
      work.doubts[(first_ + first) / bits * work.lanes() + lane.number] =
          static_cast<std::uint16_t>(mask);
    }
  }

 private:
  /// Whether a variance in doubt is that of one finite value.
  [[nodiscard]] bool is_constant(const Epilogue& epilogue, int i) const {
    return epilogue.fold == Fold::moments && epilogue.form == Form::rounded &&
           (ones_[i] & zeros_[i]) == 0 && is_finite(bit_cast<double>(ones_[i]));
  }

  std::int64_t first_ = -1;
  int count_ = 0;
  std::int64_t begins_[padded_tile];
  std::int64_t ends_[padded_tile];
  std::uint64_t ones_[padded_tile];
  std::uint64_t zeros_[padded_tile];
  alignas(64) double terms_[padded_tile];
  Verdicts verdicts_;
  Tallies suffixes_;
  Tallies prefixes_;
};

/// Scalar code gains only the fused multiply-add from wider vectors, so two copies of it serve.
void with_fma([[maybe_unused]] Simd simd, const auto& loop) {
#ifdef __x86_64__
  if (simd != Simd::baseline) return run_avx2(loop);
#endif
  run_baseline(loop);
}

/// Runs the items of a tree's level with `with_fma`.
struct FusedItems : Items {
  FusedItems(const Threads& threads, std::int64_t work, Simd widest)
      : Items(threads, work), simd(widest) {}

  void each(const char* /*label*/, std::int64_t items, const auto& kernel) const {
    each_part(items, [&](int /*piece*/, Slice part) {
      with_fma(simd, [&](auto /*width*/) {
        for (std::int64_t i = 0; i < part.count; ++i) kernel(part.first + i);
      });
    });
  }

  Simd simd;
};

/// A RowTally in each lane of a vector.
template <Fold Which>
class LaneTallies {
 public:
  static constexpr int lanes = 8;

  /// Adds a row to each.
  void add(const double* x, const double* y) {
#pragma omp simd
    for (int i = 0; i < lanes; ++i) add(i, x[i], y[i]);
  }

  [[nodiscard]] RowTally<Which> total() const {
    RowTally<Which> sum = get(0);
    for (int i = 1; i < lanes; ++i) {
      const RowTally<Which> lane = get(i);
      sum.merge(&lane, Which);
    }
    return sum;
  }

 private:
  static constexpr int sums = Formula<Which>::sums;

  [[nodiscard]] RowTally<Which> get(int i) const {
    RowTally<Which> tally{{}, missing_[i], ones_[i], zeros_[i]};
    Formula<Which>::for_each([&](auto /*terms*/, int n) {
      tally.sums[n] = {high_[n][i], low_[n][i], slack_[n][i]};
    });
    return tally;
  }

  void add(int i, double x, double y) {
    const std::uint64_t present = std::isunordered(x, y) ? 0 : ~std::uint64_t{0};
    const auto masked = [=](double value) {
      return bit_cast<double>(bit_cast<std::uint64_t>(value) & present);
    };
    RowTally<Which> tally = get(i);
    tally.add(masked(x), masked(y), present);
    Formula<Which>::for_each([&](auto /*terms*/, int n) {
      high_[n][i] = tally.sums[n].high;
      low_[n][i] = tally.sums[n].low;
      slack_[n][i] = tally.sums[n].slack;
    });
    missing_[i] += 1 - masked(1);
    ones_[i] = tally.ones;
    zeros_[i] = tally.zeros;
  }

  double high_[sums][lanes]{};
  double low_[sums][lanes]{};
  double slack_[sums][lanes]{};
  double missing_[lanes]{};
  std::uint64_t ones_[lanes]{};
  std::uint64_t zeros_[lanes]{};
};

/// Makes the leaves of a tree on vectors. False unless it has some, and rows are in their order.
template <Fold Which>
bool sum_leaves(const FusedItems& items, const WindowJob& work,
                const TileTree<RowTally<Which>>& tree) {
  constexpr int most_rows = 128;
  const ReduceJob& job = work.job;
  const std::int64_t leaves = tree.plan.leaves;
  const int rows = 1 << tree.plan.tile_bits;
  if (tree.plan.levels == 0 || work.order != nullptr || rows > most_rows) return false;
  const Gatherer gather = gatherer(job.type, Type::f64);
  const Offsets down = job.inner.axis[0].stride;
  items.each_part(leaves * work.lanes(), [&](int /*piece*/, Slice part) {
    alignas(64) double x[most_rows];
    alignas(64) double y[most_rows]{};
    for (std::int64_t item = part.first; item < part.first + part.count; ++item) {
      const std::int64_t leaf = item / work.lanes();
      const std::int64_t lane = item % work.lanes();
      const Offsets at = work.term(job.outer.at(lane), leaf * rows);
      gather({advanced(job.x, at.x, job.type), down.x}, rows, x, items.simd);
      if (RowTally<Which>::two)
        gather({advanced(job.y, at.y, job.type), down.y}, rows, y, items.simd);
      with_vectors(items.simd, [&](auto /*width*/) {
        LaneTallies<Which> tallies;
        for (int row = 0; row < rows; row += tallies.lanes) tallies.add(x + row, y + row);
        *tree.node(work, leaf, lane) = tallies.total();
      });
    }
  });
  return true;
}

template <Fold Which>
void tally_windows(FusedItems& items, const WindowJob& work) {
  const auto tree = take_tree<RowTally<Which>>(
      items, work, plan_first_tree(work.job.inner.size, work.longest, tile_size));
  const auto runs = std::make_unique_for_overwrite<WindowRun[]>(items.pieces());
  queue_tree(items, work, tree, sum_leaves(items, work, tree) ? 1 : 0);
  items.each_part(divide_up(work.job.groups, tile_size) * work.lanes(), [&](int piece, Slice part) {
    WindowRun& run = runs[piece];
    for (std::int64_t item = part.first; item < part.first + part.count; ++item) {
      const std::int64_t number = item % work.lanes();
      const Lane lane{number, work.job.outer.at(number)};
      run.seek(work.job, item / work.lanes() * tile_size, items.simd);
      with_fma(items.simd, [&](auto /*width*/) { run.split(tree, work, lane); });
      run.finish(work, lane, items.simd);
    }
  });
}

std::int64_t longest_window(const ReduceJob& job) {
  std::int64_t longest = job.window_length;
  for (std::int64_t i = 0, count = job.index_count(); i < count; ++i)
    longest = std::max(longest, job.ends[i] - job.indices[i]);
  return longest;
}

}  // namespace

void reduce_windows_on_host(const ReduceJob& job, const Threads& threads, Simd simd) {
  FusedItems fused(threads, (job.inner.size + job.groups) * job.outer.size, simd);
  Items& items = fused;
  WindowFlags flags{};
  WindowJob work{job, longest_window(job), &flags};
  if (!can_doubt(job)) {
    return visit_window_sum(job, [&]<class Sum>(Sum, auto doubts) {
      if constexpr (!doubts) queue_first_pass<Sum, 256>(items, work);
    });
  }
  const ExactWindows redo(items, work);
  visit_enum<Fold::least>(job.epilogue.fold,
                          [&]<class Which>(Which) { tally_windows<Which::value>(fused, work); });
  if (work.has_doubts()) redo.queue(work);
}

}  // namespace truevec::detail
