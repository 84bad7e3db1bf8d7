#include "core/host/groups.hpp"

#include <algorithm>
#include <numeric>
#include <vector>

#include "core/groups/exact_group.hpp"
#include "core/host/float_mode.hpp"

namespace truevec::detail {
namespace {

/// The rows of each group: group g has `row(p)` for p from `begin(g)` to `begin(g + 1)`.
class Members {
 public:
  explicit Members(const GroupJob& job) : job_(job) {
    if (job.by != By::keys) return;
    starts_.resize(job.groups + 2);
    for (std::int64_t i = 0; i < job.inner.size; ++i) {
      if (job.indices[i] >= 0) ++starts_[job.indices[i] + 2];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    rows_.resize(starts_.back());
    for (std::int64_t i = 0; i < job.inner.size; ++i) {
      if (job.indices[i] >= 0) rows_[starts_[job.indices[i] + 1]++] = i;
    }
  }

  [[nodiscard]] std::int64_t begin(std::int64_t group) const {
    return job_.by == By::axes   ? group * job_.inner.size
           : job_.by == By::keys ? starts_[group]
                                 : job_.indices[group];
  }
  [[nodiscard]] std::int64_t row(std::int64_t place) const {
    return job_.by == By::keys ? rows_[place] : place;
  }

 private:
  const GroupJob& job_;
  std::vector<std::int64_t> starts_;
  std::vector<std::int64_t> rows_;
};

template <class Range>
void redo(const GroupJob& job, const Members& members, std::int64_t group, Offsets base) {
  ExactGroup<Range> exact{};
  for (std::int64_t p = members.begin(group); p < members.begin(group + 1); ++p) {
    const Offsets at = base + job.inner.at(members.row(p));
    exact.add(job.ending, load_any(job.type, job.x, at.x),
              job.y != nullptr ? load_any(job.type, job.y, at.y).rounded : 0);
    if ((p + 1) % (1 << 27) == 0) exact.carry(job.ending.fold);
  }
  exact.finish(job.ending, job.out, base.out);
}

}  // namespace

void reduce_groups_on_host(const GroupJob& job, const Threads& /*threads*/) {
  const DefaultFloatMode mode;
  const Members members(job);
  visit_group_reducer(job.op, job.type, [&]<GroupReducer R>(R) {
    using T = typename R::Element;
    for (std::int64_t output = 0; output < job.outputs(); ++output) {
      const std::int64_t group = output / job.outer.size;
      const Offsets base =
          job.outer.at(output % job.outer.size) + Offsets{0, 0, group * job.group_stride};
      const std::int64_t end = members.begin(group + 1);
      R state{};
      for (std::int64_t p = members.begin(group); p < end; ++p) {
        const Offsets at = job.inner.at(members.row(p));
        const T* x = static_cast<const T*>(job.x) + base.x + at.x;
        const T* y = R::inputs > 1 ? static_cast<const T*>(job.y) + base.y + at.y : x;
        state.template add<1>(x, y, 1, {at.out, 1}, job.ending);
      }
      if (state.finish(job.ending, end - members.begin(group), job.out, base.out)) continue;
      needs_double_range(job.type, job.ending) ? redo<double>(job, members, group, base)
                                               : redo<float>(job, members, group, base);
    }
  });
}

void scan_on_host(const ScanJob& job, const Threads& /*threads*/) {
  const DefaultFloatMode mode;
  visit_type(job.type, [&]<class T>(T) {
    for (std::int64_t line = 0; line < job.outer.size; ++line) {
      GroupSumOf<Values, T> state{};
      ExactGroup<double> exact{};
      for (std::int64_t i = 0; i < job.line.extent; ++i) {
        const Offsets at = job.outer.at(line) + job.line.stride * i;
        const T x = static_cast<const T*>(job.x)[at.x];
        state.template add<1>(&x, &x, 1, {}, job.ending);
        exact.add(job.ending, load_any(job.type, job.x, at.x), 0);
        if ((i + 1) % (1 << 27) == 0) exact.carry(Fold::values);
        if (!state.finish(job.ending, i + 1, job.out, at.out))
          ExactGroup(exact).finish(job.ending, job.out, at.out);
      }
    }
  });
}

}  // namespace truevec::detail
