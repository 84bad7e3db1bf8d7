#pragma once

// Which rows each group has. Indices are checked, and keys become segments of a list of rows:
// they are counted, the counts are scanned, and each row is placed, in no particular order.

#include "backends/kokkos/device_map.hpp"
#include "backends/kokkos/device_scan.hpp"

namespace truevec::detail::kokkos {

/// Group g has the positions from `begin(g)` to `begin(g + 1)`, and a row at each.
struct Members {
  /// Without data, there is one group of all rows.
  Indices offsets;
  /// If null, a position is its own row.
  const std::int64_t* rows;
  /// Points to 1 if the indices are bad. Then nothing else here may be used.
  const std::int64_t* verdict;

  [[nodiscard]] KOKKOS_INLINE_FUNCTION bool refused() const {
    return verdict != nullptr && *verdict != 0;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t begin(const ReduceJob& job,
                                                          std::int64_t group) const {
    return offsets.data != nullptr ? offsets[group] : group * job.inner.size;
  }

  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t row(std::int64_t position) const {
    return rows != nullptr ? rows[position] : position;
  }

  /// The group that has this position, or -1.
  [[nodiscard]] KOKKOS_INLINE_FUNCTION std::int64_t owner(const ReduceJob& job,
                                                          std::int64_t position) const {
    std::int64_t low = 0;
    std::int64_t high = job.groups;
    if (position < begin(job, low) || position >= begin(job, high)) return -1;
    while (high - low > 1) {
      const std::int64_t middle = low + (high - low) / 2;
      if (begin(job, middle) <= position) {
        low = middle;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

struct CheckIndices {
  ReduceJob job;
  std::int64_t* verdict;
  /// In host memory, which is slow to reach, so only the first item to refuse writes it.
  int* report;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t i) const {
    const std::int64_t column = i - job.index_count();
    const bool bad =
        column < 0 ? job.refuses_index(i) : job.lookup.refuses(job.lookup.columns[column]);
    if (bad && Kokkos::atomic_fetch_or(verdict, std::int64_t{1}) == 0) *report = 1;
  }
};

/// Counts the keys, or with `rows` places them. Many atomic additions to one counter would run one
/// after another, so an item makes one for all its equal keys, and few groups get several counters.
struct TallyKeys {
  static constexpr int batch = 32;

  Indices keys;
  std::int64_t size;
  std::int64_t groups;
  /// Counters for each group, which lie together.
  std::int64_t copies;
  /// For placing, each holds where its rows end, and is left at where they begin.
  std::int64_t* counters;
  std::int64_t* rows;

  KOKKOS_INLINE_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t first = item * batch;
    const std::int64_t copy = item % copies;
    std::int64_t own[batch];
    std::uint32_t left = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < batch; ++i) {
      own[i] = first + i < size ? keys[first + i] : -1;
      left |= own[i] >= 0 && own[i] < groups ? 1U << i : 0;
    }
    TRUEVEC_NO_UNROLL
    for (int leader = 0; leader < batch; ++leader) {
      if ((left >> leader & 1) == 0) continue;
      // Reading `own[leader]` would keep the array out of a GPU's registers.
      const std::int64_t key = keys[first + leader];
      std::uint32_t equal = 0;
      int count = 0;
      TRUEVEC_UNROLL
      for (int i = 0; i < batch; ++i) {
        equal |= own[i] == key ? 1U << i : 0;
        count += own[i] == key ? 1 : 0;
      }
      left &= ~equal;
      const std::int64_t change = rows == nullptr ? count : -count;
      std::int64_t place = Kokkos::atomic_fetch_add(counters + key * copies + copy, change) - count;
      if (rows == nullptr) continue;
      std::int64_t row = first + leader;
      for (equal >>= leader; equal != 0; equal >>= 1, ++row) {
        if ((equal & 1) != 0) rows[place++] = row;
      }
    }
  }
};

/// Queues the kernels that find a job's Members, and owns their memory.
template <class Space>
class MemberLists {
 public:
  /// Kernels set `report` if the job refuses an index.
  MemberLists(const Space& space, const ReduceJob& job, int* report) {
    if (job.by == By::axes) return;
    std::int64_t* verdict = zeros(space, verdict_, 1);
    const std::int64_t columns = job.lookup.is_used() ? job.inner.size : 0;
    launch(space, "truevec::check_indices", job.index_count() + columns,
           CheckIndices{job, verdict, report});
    members_ = {job.indices, nullptr, verdict};
    if (job.by == By::keys && job.outputs() > 0) sort(space, job);
  }

  [[nodiscard]] const Members& members() const { return members_; }

 private:
  static std::int64_t* zeros(const Space& space, Allocation& owner, std::int64_t count) {
    owner = scratch_on(space, count * sizeof(std::int64_t));
    queue_map(space,
              {Op::fill, Type::i64, {}, {}, {owner.get(), count, 1, Memory::device}, {}, {}});
    return static_cast<std::int64_t*>(owner.get());
  }

  void sort(const Space& space, const ReduceJob& job) {
    const std::int64_t size = job.inner.size;
    const std::int64_t items = pieces_in(size, TallyKeys::batch);
    // So many counters are seldom wanted twice at once, and still fit a cache.
    constexpr std::int64_t enough = 1 << 16;
    const std::int64_t copies = std::max(std::min(items, enough) / job.groups, std::int64_t{1});
    // One more, which no key counts in, comes to hold where the last group ends.
    const std::int64_t count = job.groups * copies + 1;
    std::int64_t* counters = zeros(space, counters_, count);
    rows_ = scratch_on(space, size * sizeof(std::int64_t));

    TallyKeys tally{job.indices, size, job.groups, copies, counters, nullptr};
    launch(space, "truevec::count_keys", items, tally);
    // Counts of rows cannot overflow.
    queue_scan(space, {Type::i64, counters, counters,
                       Epilogue(Op::sum, Type::i64, {}, false, Form::rounded),
                       Axis{count, {1, 0, 1}}, make_walk({}, Pace::given), nullptr});
    tally.rows = static_cast<std::int64_t*>(rows_.get());
    launch(space, "truevec::place_keys", items, tally);
    members_.offsets = {counters, copies, true};
    members_.rows = tally.rows;
  }

  Members members_{};
  Allocation verdict_;
  Allocation counters_;
  Allocation rows_;
};

}  // namespace truevec::detail::kokkos
