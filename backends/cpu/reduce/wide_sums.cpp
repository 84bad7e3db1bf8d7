#include <algorithm>

#include "backends/cpu/reduce/tile_state.hpp"
#include "backends/cpu/reduce/vector.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail {
namespace {

template <class Range>
class WideSums final : public TileState {
 public:
  WideSums(const ReduceJob& job, Simd simd, int slots)
      : TileState(job.type),
        job_(job),
        epilogue_(job.epilogue),
        simd_(simd),
        entries_(std::make_unique_for_overwrite<Entry[]>(slots)) {}

  void start(int /*count*/, const Slots& doubts) override {
    doubts_.count = 0;
    for (const int slot : doubts.all()) {
      Entry& entry = entries_[doubts_.count];
      entry.group.clear(epilogue_.fold);
      entry.uncarried = entry.repeats = 0;
      entry.constant = 0;
      entry.varies = epilogue_.fold != Fold::moments || epilogue_.form != Form::rounded;
      doubts_.add(slot);
    }
  }

  [[nodiscard]] bool wants(int slot, int count) const override {
    const int first = first_from(slot);
    return first < doubts_.count && doubts_.slot[first] < slot + count;
  }

  void add(const Lines& lines) override {
    for_each_doubt(lines.slot, lines.count, [&](Entry& entry, int line) {
      const void* x = advanced(lines.x, line * lines.stride.x, operand);
      const void* y = job_.y != nullptr ? advanced(lines.y, line * lines.stride.y, operand) : x;
      std::int64_t i = 0;
      for (; i < lines.length && !entry.varies; ++i) add_term(entry, x, y, i);
      for (; is_real(operand) && lines.length - i >= least_block; i += block) {
        add_block(entry, advanced(x, i, operand), advanced(y, i, operand),
                  static_cast<int>(std::min<std::int64_t>(block, lines.length - i)));
      }
      for (; i < lines.length; ++i) add_term(entry, x, y, i);
    });
  }

  void add(const Band& band) override {
    for_each_doubt(band.slot, band.columns, [&](Entry& entry, int column) {
      for (int row = 0; row < band.rows; ++row) add_term(entry, band.x[row], band.y[row], column);
    });
  }

  void merge(const TileState& state) override {
    for (int i = 0; i < doubts_.count; ++i) {
      Entry& entry = entries_[i];
      Entry& other = static_cast<const WideSums&>(state).entries_[i];
      if (!entry.varies && entry.repeats == 0) entry.constant = other.constant;
      if (!other.varies && other.repeats == 0) continue;
      if (!entry.varies && !other.varies && entry.constant == other.constant) {
        entry.repeats += other.repeats;
      } else {
        add_repeats(entry);
        add_repeats(other);
        entry.group.merge(other.group, epilogue_.fold);
      }
    }
  }

  void finish(const std::int64_t* at, Slots& /*doubts*/) override {
    for (int i = 0; i < doubts_.count; ++i) {
      Entry& entry = entries_[i];
      if (!entry.varies &&
          static_cast<double>(entry.repeats) > std::max(epilogue_.correction, 0.0)) {
        epilogue_.store(job_.out, at[doubts_.slot[i]], 0);
      } else {
        entry.group.finish(epilogue_, job_.out, at[doubts_.slot[i]]);
      }
    }
  }

 private:
  /// Terms that go through the vector loops of whole sums at once, and the fewest worth it.
  static constexpr int block = 2048;
  static constexpr int least_block = 96;

  /// No bounds show that a variance is 0 once a square was rounded, and constant groups are common.
  /// So until a term `varies`, they are only counted.
  struct Entry {
    bool varies;
    double constant;
    std::int64_t repeats;
    std::int64_t uncarried;
    AnyExactGroup<Range> group;
  };

  [[nodiscard]] int first_from(int slot) const {
    return static_cast<int>(std::ranges::lower_bound(doubts_.all(), slot) - doubts_.all().begin());
  }

  void for_each_doubt(int slot, int count, const auto& step) {
    for (int i = first_from(slot); i < doubts_.count && doubts_.slot[i] < slot + count; ++i) {
      step(entries_[i], doubts_.slot[i] - slot);
    }
  }

  void add_term(Entry& entry, const void* x, const void* y, std::int64_t i) {
    const Split term = load_any(operand, x, i);
    if (!entry.varies) {
      if (epilogue_.skip_nan && std::isnan(term.rounded)) return;
      const Split whole = two_sum(term.rounded, term.error);
      if (entry.repeats == 0) entry.constant = whole.rounded;
      if (whole.rounded == entry.constant && whole.error == 0) {
        ++entry.repeats;
        return;
      }
      add_repeats(entry);
    }
    add_exactly(entry, term, job_.y != nullptr ? load_any(operand, y, i).rounded : 0);
  }

  void add_exactly(Entry& entry, Split x, double y) {
    entry.group.add(epilogue_, x, y);
    if (++entry.uncarried % (1 << 27) == 0) entry.group.carry(epilogue_.fold);
  }

  void add_repeats(Entry& entry) {
    for (; entry.repeats > 0; --entry.repeats) add_exactly(entry, {entry.constant, 0}, 0);
    entry.varies = true;
  }

  void add_block(Entry& entry, const void* x, const void* y, int count) {
    const bool two = job_.y != nullptr;
    const Gatherer widen_all = gatherer(operand, type_of<Range>);
    widen_all({x, 1}, count, xs_, simd_);
    if (two) widen_all({y, 1}, count, ys_, simd_);
    int missing = 0;
    for (int i = 0; i < count; ++i) {
      if (!std::isunordered(xs_[i], two ? ys_[i] : 0)) continue;
      xs_[i] = ys_[i] = 0;
      ++missing;
    }
    entry.group.count += count - (epilogue_.skip_nan ? missing : 0);
    if (missing > 0 && !epilogue_.skip_nan) entry.group.sum.add_non_finite(NAN);

    for (int number = 0; number < sums_of(epilogue_.fold); ++number) {
      const auto [op, of_y] = op_of_sum(job_.op, operand, number);
      WideSum<Range> sum;
      std::copy_n(sum_on_host(op, type_of<Range>, {of_y ? ys_ : xs_, count}, {ys_, count},
                              {0, count}, simd_)
                      .begin(),
                  sum.size, sum.word);
      // As in ExactGroup, only the first sum records what is not finite.
      if (of_y && !is_finite(sum.non_finite_sum())) entry.group.sum.add_non_finite(NAN);
      if (number > 0) std::fill_n(sum.word + sum.digits, WideLayout::flags, 0);
      entry.group.wide(number).merge(sum);
    }
  }

  const ReduceJob& job_;
  Epilogue epilogue_;
  Simd simd_;
  Slots doubts_;
  /// One for each doubt.
  std::unique_ptr<Entry[]> entries_;
  alignas(64) Range xs_[block];
  alignas(64) Range ys_[block];
};

}  // namespace

std::shared_ptr<TileState> wide_sums(const StateKit& kit, int slots) {
  return visit_range(kit.job.type, kit.job.epilogue,
                     [&]<class Range>(Range) -> std::shared_ptr<TileState> {
                       return kit.make<WideSums<Range>>(slots);
                     });
}

}  // namespace truevec::detail
