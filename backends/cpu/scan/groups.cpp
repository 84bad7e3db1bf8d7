// Prefix sums by segments or keys. One pass through the rows keeps bounds on each group's sum. If
// they leave any prefix in doubt, the rows of its group are listed and summed again, exactly.

#include "backends/cpu/scan/groups.hpp"

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

#include "backends/cpu/operands.hpp"
#include "backends/cpu/scan/prefix.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail {
namespace {

/// Tells each row's group, as a number below `count()`, or a negative one for none.
class RowGroups {
 public:
  explicit RowGroups(const ScanJob& job) : job_(job), keys_(job.indices), count_(job.groups) {
    if (job.by != By::keys || job.carry != nullptr) return;
    const std::int64_t rows = job.line.extent;
    std::int64_t greatest = -1;
    for (std::int64_t row = 0; row < rows; ++row) greatest = std::max(greatest, keys_[row]);
    count_ = greatest + 1;
    if (count_ > 2 * rows + tile_size) rename();
  }

  [[nodiscard]] std::int64_t count() const { return count_; }

  void read(Slice rows, std::int64_t* groups) const {
    const Indices keys = keys_;
    if (job_.by == By::keys) {
      for (std::int64_t i = 0; i < rows.count; ++i) groups[i] = keys[rows.first + i];
      return;
    }
    // The first offset beyond the row ends its segment.
    std::int64_t next = 0;
    for (std::int64_t end = count_ + 1; next < end;) {
      const std::int64_t middle = next + (end - next) / 2;
      keys[middle] > rows.first ? end = middle : next = middle + 1;
    }
    for (std::int64_t i = 0; i < rows.count; ++i) {
      while (next <= count_ && keys[next] <= rows.first + i) ++next;
      groups[i] = next <= count_ ? next - 1 : -1;
    }
  }

 private:
  /// Keys far beyond the number of rows become their ranks, so that memory follows the rows.
  void rename() {
    renamed_.resize(job_.line.extent);
    read({0, job_.line.extent}, renamed_.data());
    std::vector<std::int64_t> named = renamed_;
    std::ranges::sort(named);
    named.erase(std::ranges::unique(named).begin(), named.end());
    for (std::int64_t& key : renamed_) {
      if (key >= 0) key = std::ranges::lower_bound(named, key) - named.begin();
    }
    keys_ = {renamed_.data(), 1, true};
    count_ = std::ssize(named);
  }

  const ScanJob& job_;
  Indices keys_;
  std::int64_t count_;
  std::vector<std::int64_t> renamed_;
};

/// One thread's work on some lines, a bundle of neighbours at a time, since they share cache lines.
class GroupScanner {
 public:
  /// It takes all its memory here, so that nothing can fail once outputs are being written. What
  /// only doubts need is seldom touched.
  GroupScanner(const ScanJob& job, const RowGroups& groups, Slice lines)
      : job_(job),
        groups_(groups),
        lines_(lines),
        bundle_(std::min(lines.count,
                         std::clamp<std::int64_t>(most_states / (groups.count() + 1), 1, 16))) {
    const std::int64_t states = bundle_ * groups.count();
    if (is_real(job.type)) {
      reals_.reserve(states);
      doubts_.reserve(states);
      ends_.reserve(groups.count());
      rows_.reserve(job.line.extent);
    } else {
      integers_.reserve(states);
    }
  }

  void scan() {
    for (std::int64_t done = 0; done < lines_.count; done += bundle_) {
      const Slice some{lines_.first + done, std::min(bundle_, lines_.count - done)};
      is_real(job_.type) ? scan_reals(some) : scan_integers(some);
    }
  }

 private:
  /// Of a bundle of several lines.
  static constexpr std::int64_t most_states = 1 << 20;

  struct alignas(32) Running {
    /// Of the finite terms.
    TwoWords sum;
    /// The plain sum of the others.
    double special;
  };

  [[nodiscard]] const Carry& carry(Offsets line, std::int64_t group) const {
    return job_.carry[group * job_.outer.size + line.y];
  }

  /// Gives each line of a bundle a state for each group. Then calls `step(origin, at, count)` for
  /// each line of each block of rows, with the number of its first state. `owners_` has their
  /// groups.
  template <class State>
  void for_each_block(Slice lines, std::vector<State>& states, const auto& start,
                      const auto& step) {
    const std::int64_t groups = groups_.count();
    states.assign(lines.count * groups, State{});
    for (std::int64_t line = 0; job_.carry != nullptr && line < lines.count; ++line) {
      const Offsets origin = job_.outer.at(lines.first + line);
      for (std::int64_t group = 0; group < groups; ++group)
        states[line * groups + group] = start(carry(origin, group));
    }
    for (std::int64_t first = 0; first < job_.line.extent; first += tile_size) {
      const auto count =
          static_cast<int>(std::min<std::int64_t>(tile_size, job_.line.extent - first));
      groups_.read({first, count}, owners_);
      for (std::int64_t line = 0; line < lines.count; ++line)
        step(line * groups, job_.outer.at(lines.first + line) + job_.line.stride * first, count);
    }
  }

  void scan_integers(Slice lines) {
    const Epilogue epilogue = job_.epilogue;
    const Offsets down = job_.line.stride;
    bool fits = true;
    for_each_block(
        lines, integers_, [](const Carry& from) { return from.integer; },
        [&](std::int64_t origin, Offsets at, int count) {
          std::int64_t terms[tile_size];
          gatherer(job_.type, Type::i64)({advanced(job_.x, at.x, job_.type), down.x}, count, terms,
                                         simd_);
          for (int i = 0; i < count; ++i) {
            std::uint64_t sum = 0;
            if (owners_[i] >= 0) {
              sum = integers_[origin + owners_[i]] += terms[i];
              fits &= prefix_fits(sum, terms[i], epilogue.size);
            }
            epilogue.store(job_.out, at.out + i * down.out, sum);
          }
        });
    if (!fits) epilogue.report_overflow();
  }

  void scan_reals(Slice lines) {
    const std::int64_t groups = groups_.count();
    doubts_.assign(lines.count * groups, false);
    for_each_block(
        lines, reals_,
        [](const Carry& from) {
          return Running{as_two_words(from.estimate), from.exact.non_finite_sum()};
        },
        [&](std::int64_t origin, Offsets at, int count) { add_block(origin, at, count); });
    for (std::int64_t line = 0; line < lines.count; ++line) {
      const auto own = doubts_.begin() + line * groups;
      if (std::find(own, own + groups, true) != own + groups)
        redo(job_.outer.at(lines.first + line), line * groups);
    }
  }

  void add_block(std::int64_t origin, Offsets at, int count) {
    const Epilogue epilogue = job_.epilogue;
    const Offsets down = job_.line.stride;
    Running* states = reals_.data() + origin;
    gatherer(job_.type, Type::f64)({advanced(job_.x, at.x, job_.type), down.x}, count, terms_,
                                   simd_);
    for (int i = 0; i < count; ++i) {
      constexpr int lookahead = 16;
      if (i + lookahead < count && owners_[i + lookahead] >= 0)
        __builtin_prefetch(states + owners_[i + lookahead]);
      Running none{{}, NAN};
      Running& running = owners_[i] >= 0 ? states[owners_[i]] : none;
      const double term = terms_[i];
      if (is_finite(term)) [[likely]] {
        running.sum.add(term);
      } else if (!epilogue.skip_nan || !std::isnan(term)) {
        running.special += term;
      }
      sums_.set(i, running.sum);
      terms_[i] = running.special;
    }
    round_numbers(sums_, count, epilogue.type, verdicts_, simd_);
    void* out = job_.out;
    for (int i = 0; i < count; ++i) {
      const bool finite = is_finite(terms_[i]);
      if (verdicts_.doubt[i] != 0 && finite) doubts_[origin + owners_[i]] = true;
      epilogue.store(out, at.out + i * down.out,
                     finite ? verdicts_.bits[i] : epilogue.non_finite(terms_[i]));
    }
  }

  /// Writes again the groups of a line whose doubts, from `origin` on, are set.
  void redo(Offsets line, std::int64_t origin) {
    // A counting sort, after which each group's number is where its rows end.
    ends_.assign(groups_.count(), 0);
    const auto for_each_doubt = [&](const auto& step) {
      for (std::int64_t first = 0; first < job_.line.extent; first += tile_size) {
        const std::int64_t count = std::min<std::int64_t>(tile_size, job_.line.extent - first);
        groups_.read({first, count}, owners_);
        for (std::int64_t i = 0; i < count; ++i) {
          if (owners_[i] >= 0 && doubts_[origin + owners_[i]]) step(ends_[owners_[i]], first + i);
        }
      }
    };
    for_each_doubt([](std::int64_t& count, std::int64_t /*row*/) { ++count; });
    std::int64_t total = 0;
    for (std::int64_t& end : ends_) total += std::exchange(end, total);
    rows_.resize(total);
    for_each_doubt([&](std::int64_t& next, std::int64_t row) { rows_[next++] = row; });

    visit_real(job_.epilogue.type, [&]<class Result>(Result) {
      Remainder remainder;
      for (std::int64_t group = 0, place = 0; group < groups_.count(); ++group) {
        if (place == ends_[group]) continue;
        TwoWords sum =
            job_.carry != nullptr ? remainder.start(carry(line, group).exact) : remainder.start();
        for (; place < ends_[group]; ++place) {
          const Offsets at = line + job_.line.stride * rows_[place];
          const double term = load_any(job_.type, job_.x, at.x).rounded;
          static_cast<Result*>(job_.out)[at.out] = next_prefix<Result>(
              sum, remainder, job_.epilogue.skip_nan && std::isnan(term) ? 0 : term);
        }
      }
    });
  }

  const ScanJob& job_;
  const RowGroups& groups_;
  Slice lines_;
  std::int64_t bundle_;
  Simd simd_ = best_simd();
  std::vector<Running> reals_;
  std::vector<std::uint64_t> integers_;
  std::vector<bool> doubts_;
  std::vector<std::int64_t> ends_;
  std::vector<std::int64_t> rows_;
  std::int64_t owners_[tile_size];
  double terms_[tile_size];
  TwoWordsArray sums_;
  Verdicts verdicts_;
};

}  // namespace

void scan_groups_on_host(const ScanJob& job, const Threads& threads) {
  const std::int64_t lines = job.outer.size;
  const auto pieces =
      static_cast<int>(std::min<std::int64_t>(threads.pieces(lines * job.line.extent), lines));
  try {
    const RowGroups groups(job);
    std::vector<std::unique_ptr<GroupScanner>> scanners(pieces);
    for (int piece = 0; piece < pieces; ++piece)
      scanners[piece] =
          std::make_unique<GroupScanner>(job, groups, slice_of(lines, piece, pieces, 1));
    threads.run(pieces, [&](int piece) { scanners[piece]->scan(); });
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory, "cannot allocate host memory for the sums of the groups");
  }
}

}  // namespace truevec::detail
