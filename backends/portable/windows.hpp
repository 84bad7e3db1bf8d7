#pragma once

// Reductions over windows, at a cost that does not grow with their length.
//
// The first pass is the two-stacks method. Neighbouring windows that all reach some row are split
// there: each is a suffix of the rows before it plus a prefix of those after it. Nothing is
// subtracted, so a row that has left a window leaves no trace in its bounds. An item takes a run of
// windows, and has the rows that they all share from a TileTree.
//
// The second pass keeps one exact sum, adds the rows that enter it and subtracts those that leave.

#include <bit>
#include <functional>
#include <optional>

#include "backends/portable/group_sums.hpp"
#include "backends/portable/tile_tree.hpp"

namespace truevec::detail {

/// Splits windows 0 to `count` of a run, whose rows `bounds.begin(i)` and `bounds.end(i)` give. For
/// each it calls `suffix(i, sum)`, and later `prefix(i, sum)`.
template <class Sum, class Bounds, class Suffix, class Prefix>
TRUEVEC_PORTABLE void split_windows(const TileTree<Sum>& tree, const WindowJob& work,
                                    const Lane& lane, const Bounds& bounds, int count,
                                    const Suffix& suffix, const Prefix& prefix) {
  const Fold fold = work.job.epilogue.fold;
  TRUEVEC_NO_UNROLL
  for (int first = 0, stop = 0; first < count; first = stop) {
    const std::int64_t pivot = bounds.end(first);
    for (stop = first + 1; stop < count && bounds.begin(stop) <= pivot;) ++stop;
    Sum sum;
    sum.clear(fold);
    std::int64_t reached = pivot;
    TRUEVEC_NO_UNROLL
    for (int i = stop - 1; i >= first; --i) {
      const std::int64_t begin = bounds.begin(i);
      tree.add(sum, work, lane, begin, reached);
      reached = begin;
      suffix(i, sum);
    }
    sum.clear(fold);
    reached = pivot;
    TRUEVEC_NO_UNROLL
    for (int i = first; i < stop; ++i) {
      const std::int64_t end = bounds.end(i);
      tree.add(sum, work, lane, reached, end);
      reached = end;
      prefix(i, sum);
    }
  }
}

/// `min` to `argmax` of every element type, in one kernel. The key is that of the job's type.
struct AnyExtreme {
  GroupExtreme<std::int64_t> best;

  TRUEVEC_PORTABLE static int words(Fold /*fold*/) { return 2; }
  TRUEVEC_PORTABLE void clear(Fold /*fold*/) { best = {}; }
  TRUEVEC_PORTABLE void carry(Fold /*fold*/) {}

  TRUEVEC_PORTABLE void add(const ReduceJob& job, Offsets at) {
    visit(job.type, [&](auto element) {
      const auto* x = static_cast<const decltype(element)*>(job.x) + at.x;
      GroupExtreme<decltype(element)> one{};
      one.template add<1>(x, x, 1, {at.out, 1}, job.epilogue);
      best.merge(GroupExtreme<std::int64_t>{one.earliness, one.key});
    });
  }

  TRUEVEC_PORTABLE void merge(const void* saved, Fold /*fold*/) {
    best.merge(static_cast<const AnyExtreme*>(saved)->best);
  }

  TRUEVEC_PORTABLE bool finish(const ReduceJob& job, std::int64_t terms, std::int64_t at) const {
    visit(job.type, [&](auto element) {
      using Own = GroupExtreme<decltype(element)>;
      Own{best.earliness, static_cast<typename Own::Key>(best.key)}.finish(job.epilogue, terms,
                                                                           job.out, at);
    });
    return true;
  }

 private:
  template <class Visitor>
  TRUEVEC_PORTABLE static void visit(Type type, const Visitor& visitor) {
    if (type == Type::i64) return visitor(std::int64_t{});
    if (type == Type::i32) return visitor(std::int32_t{});
    visit_real(type, visitor);
  }
};

/// What the windows of a scan add up in.
using RealScanSum = FirstSum<GroupSum<Values, double>>;
using IntegerScanSum = FirstSum<IntegerSum<Values, std::int64_t>>;

/// The first pass over `Run` windows of a lane.
template <class Sum, int Run>
struct SlideWindows {
  WindowJob work;
  TileTree<Sum> tree;

  struct Bounds {
    const ReduceJob& job;
    std::int64_t first;

    [[nodiscard]] TRUEVEC_PORTABLE std::int64_t begin(int i) const {
      return job.window_begin(first + i);
    }
    [[nodiscard]] TRUEVEC_PORTABLE std::int64_t end(int i) const {
      return job.window_end(first + i);
    }
  };

  TRUEVEC_PORTABLE void operator()(std::int64_t item) const {
    if (work.flags->refused != 0) return;
    if (work.was_tried && (work.flags->any_left == 0 || work.doubts[item] == 0)) return;
    const ReduceJob& job = work.job;
    const std::int64_t run = quotient(item, work.lanes());
    const std::int64_t number = item - run * work.lanes();
    const Lane lane{number, job.outer.at(number)};
    const Bounds bounds{job, run * Run};
    const std::int64_t left = job.groups - bounds.first;

    Sum suffixes[Run];
    unsigned doubts = 0;
    split_windows(
        tree, work, lane, bounds, left < Run ? static_cast<int>(left) : Run,
        [&](int i, const Sum& suffix) { suffixes[i] = suffix; },
        [&](int i, Sum sum) {
          sum.merge(&suffixes[i], job.epilogue.fold);
          const std::int64_t rows = bounds.end(i) - bounds.begin(i);
          if (finish(sum, lane.origin, bounds.first + i, rows)) return;
          doubts |= 1U << i % WindowJob::mask_bits;
          work.note_doubt(bounds.begin(i), bounds.end(i));
        });
    if (work.doubts != nullptr) work.doubts[item] = static_cast<std::uint16_t>(doubts);
  }

 private:
  TRUEVEC_PORTABLE bool finish(Sum& sum, Offsets lane, std::int64_t window,
                               std::int64_t rows) const {
    const ReduceJob& job = work.job;
    const std::int64_t at = work.output(lane, window);
    if constexpr (std::is_same_v<Sum, RealScanSum>) {
      if (work.is_scan && rows == 0) {
        job.epilogue.store(job.out, at, job.epilogue.nan());
        return true;
      }
      if (work.carry != nullptr)
        sum.reducer.sum.estimate.merge(work.carry_of(lane, window).estimate);
    } else if constexpr (std::is_same_v<Sum, IntegerScanSum>) {
      if (work.carry != nullptr && rows > 0)
        sum.reducer.total.add(work.carry_of(lane, window).integer);
    }
    return sum.finish(job, rows, at);
  }
};

/// An exact sum that merges word by word, so that its flags stay counts and it can be subtracted.
/// A word changes by less than 2^34 for a row and 2^32 for a node, and a run of windows takes fewer
/// than 2^21 of those, so it needs no carry.
struct SlidingSum : SecondSum<AnyExactGroup<double>> {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): kernels know the type
  TRUEVEC_PORTABLE void merge(const void* saved, Fold fold) {
    TRUEVEC_UNROLL_PARTLY
    for (int i = 0; i < words(fold); ++i)
      exact.data()[i] += static_cast<const std::int64_t*>(saved)[i];
  }
};

/// The second pass over a run of windows, in a room for two sums.
struct RedoWindows {
  static constexpr int masks_in_run = 16;

  WindowJob work;
  TileTree<SlidingSum> tree;

  [[nodiscard]] TRUEVEC_PORTABLE bool is_wanted() const { return work.has_doubts(); }

  TRUEVEC_PORTABLE void operator()(std::int64_t item, std::int64_t* room) const {
    const std::int64_t run = quotient(item, work.lanes());
    const std::int64_t lane = item - run * work.lanes();
    unsigned any = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < masks_in_run; ++i) any |= mask_at(run * masks_in_run + i, lane);
    if (any != 0) redo(run, lane, room);
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE unsigned mask_at(std::int64_t at, std::int64_t lane) const {
    return at < work.masks() ? work.doubts[at * work.lanes() + lane] : 0;
  }

  TRUEVEC_PORTABLE void redo(std::int64_t run, std::int64_t number, std::int64_t* own) const {
    const ReduceJob& job = work.job;
    const Fold fold = job.epilogue.fold;
    const int words = SlidingSum::words(fold);
    SlidingSum& held = *reinterpret_cast<SlidingSum*>(own);
    SlidingSum& spare = *reinterpret_cast<SlidingSum*>(own + words);
    const Lane lane{number, job.outer.at(number)};
    // The rows that `held` has. It starts with none that any window could keep.
    std::int64_t from = -1;
    std::int64_t to = -1;
    TRUEVEC_NO_UNROLL
    for (std::int64_t at = run * masks_in_run; at < (run + 1) * masks_in_run; ++at) {
      std::int64_t window = at * WindowJob::mask_bits;
      TRUEVEC_NO_UNROLL
      for (unsigned mask = mask_at(at, number); mask != 0; mask >>= 1, ++window) {
        if ((mask & 1) == 0) continue;
        const std::int64_t begin = job.window_begin(window);
        const std::int64_t end = job.window_end(window);
        if ((begin - from) + (end - to) > end - begin) {
          held.clear(fold);
          from = to = begin;
        }
        spare.clear(fold);
        TRUEVEC_NO_UNROLL
        for (int leaving = 0; leaving < 2; ++leaving)
          tree.add(leaving != 0 ? spare : held, work, lane, leaving != 0 ? from : to,
                   leaving != 0 ? begin : end);
        from = begin;
        to = end;
        TRUEVEC_UNROLL_PARTLY
        for (int i = 0; i < words; ++i) own[words + i] = own[i] -= own[words + i];
        if (work.carry != nullptr) spare.exact.sum.merge(work.carry_of(lane.origin, window).exact);
        spare.finish(job, end - begin, work.output(lane.origin, window));
      }
    }
  }
};

/// The second pass, whose kernels end at once if the first left no doubt.
template <ItemRunner Runner>
class ExactWindows {
 public:
  /// Takes its scratch, and gives the job the places where the first pass leaves doubts.
  ExactWindows(Runner& runner, WindowJob& work)
      : runs_(divide_up(work.masks(), RedoWindows::masks_in_run) * work.lanes()),
        tree_(take_tree<SlidingSum>(runner, work,
                                    {work.job.inner.size, work.longest, WantedTiles::tile_bits})),
        rooms_(runner, std::max(runs_, tree_.plan.leaves),
               2 * SlidingSum::words(work.job.epilogue.fold)) {
    work.doubts = take<std::uint16_t>(runner, work.masks() * work.lanes());
    if (tree_.plan.levels == 0) return;
    const auto leaves =
        static_cast<std::int64_t>(std::bit_ceil<std::uint64_t>(tree_.plan.leaves + 1));
    work.wanted = {take_flags<int>(runner, 2 * leaves), leaves};
  }

  void queue(const WindowJob& work) const {
    queue_tree(rooms_, work, tree_);
    rooms_.each("truevec::exact_windows", runs_, RedoWindows{work, tree_});
  }

 private:
  std::int64_t runs_;
  TileTree<SlidingSum> tree_;
  typename Runner::Rooms rooms_;
};

/// Queues kernels that write some windows, and mark the others in the job's `doubts`.
using QuickTry = std::function<void(const WindowJob&)>;

/// Only a Run of `mask_bits` may leave doubts.
template <class Sum, int Run = WindowJob::mask_bits>
void queue_first_pass(ItemRunner auto& runner, WindowJob work, const QuickTry& quick_try = {}) {
  const auto tree =
      take_tree<Sum>(runner, work, plan_first_tree(work.job.inner.size, work.longest, Run));
  work.was_tried = quick_try != nullptr;
  if (work.was_tried) quick_try(work);
  queue_tree(runner, work, tree);
  runner.each("truevec::windows", divide_up(work.job.groups, Run) * work.lanes(),
              SlideWindows<Sum, Run>{work, tree});
}

/// Whether a job's first pass works on bounds.
inline bool can_doubt(const ReduceJob& job) {
  return facts(job.op).is_statistic() || (facts(job.op).is_sum() && is_real(job.type));
}

/// Calls `visitor(Sum{}, can_doubt)` for a job, with a constant. Elements are widened, so that few
/// kernels serve all types.
void visit_window_sum(const ReduceJob& job, const auto& visitor) {
  const auto choose = [&]<Reducer R>(R) {
    if constexpr (std::is_same_v<R, GroupExtreme<typename R::Element>>) {
      visitor(AnyExtreme{}, std::false_type{});
    } else {
      visitor(FirstSum<R>{}, std::bool_constant<R::can_doubt>{});
    }
  };
  is_real(job.type) ? visit_reducer<double>(job.op, choose)
                    : visit_reducer<std::int64_t>(job.op, choose);
}

/// Both passes. All their scratch is taken before any output is written.
template <ItemRunner Runner>
void queue_passes(Runner& runner, WindowJob work, const QuickTry& quick_try = {}) {
  if (work.job.outputs() == 0) return;
  std::optional<ExactWindows<Runner>> redo;
  if (can_doubt(work.job)) redo.emplace(runner, work);
  visit_window_sum(work.job,
                   [&]<class Sum>(Sum, auto) { queue_first_pass<Sum>(runner, work, quick_try); });
  if (redo) redo->queue(work);
}

/// Queues the checks of a job by windows on a device, which is not asked for the longest of them.
WindowJob start_windows(ItemRunner auto& runner, const ReduceJob& job) {
  return {job, job.window_length > 0 ? job.window_length : job.inner.size,
          queue_checks(runner, job)};
}

}  // namespace truevec::detail
