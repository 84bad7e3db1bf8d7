#pragma once

// Sums of a few wide rows each, such as the gradient of an embedding. Finding a group's rows takes
// three loads in turn, so a thread that has found them adds several of their columns.

#include "backends/cuda/reduce/team_job.cuh"

namespace truevec::detail::cuda {

template <Real T>
__global__ void __launch_bounds__(TeamPlan::wide_threads)
    reduce_wide_rows(const __grid_constant__ TeamJob work) {
  constexpr int columns = TeamPlan::wide_columns;
  constexpr int batch = 2;
  pdl_wait();
  const ReduceJob& job = work.job;
  const std::int64_t span = divide_up(job.outer.size, columns);
  const std::int64_t item = std::int64_t{blockIdx.x} * TeamPlan::wide_threads + threadIdx.x;
  const std::int64_t group = quotient(item, span);
  if (group >= job.groups) return;
  const std::int64_t first_output = group * job.outer.size + item - group * span;
  const TermRange first_terms = work.members.of(job, first_output);
  const Offsets apart = job.outer.axis[0].stride * span;
  // Only the last of a thread's columns can lie past the end of the row.
  const bool has_last = first_terms.column + (columns - 1) * span < job.outer.size;
  const auto for_each_column = [&](const auto& visit) {
#pragma unroll
    for (int k = 0; k < columns; ++k) {
      if (k == columns - 1 && !has_last) break;
      visit(k, TermRange{first_terms.base + apart * k, first_terms.begin, first_terms.count,
                         first_terms.column + k * span});
    }
  };
  if (first_terms.count > work.teams.longest_kept) {
    return for_each_column(
        [&](int k, const TermRange& terms) { work.leave_long(first_output + k * span, terms); });
  }
  const int count = static_cast<int>(first_terms.count);
  if (count == 0 && job.epilogue.onto) return;

  // What the outputs hold is asked for now, and not one by one at the end.
  GroupSum<Values, T> state[columns]{};
  Epilogue epilogue = as_usual<GroupSum<Values, T>>(job.epilogue);
  if (epilogue.onto) {
    for_each_column([&](int k, const TermRange& terms) {
      state[k].sum.estimate.head = epilogue.load_real(job.out, terms.base.out);
    });
  }
  epilogue.onto = false;

#pragma unroll 1
  for (int first = 0; first < count; first += batch) {
    T x[columns][batch]{};
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i >= count) continue;
      const std::int64_t place = first_terms.begin + first + i;
      const std::int64_t row = job.by == By::keys ? work.members.rows[place] : place;
      const T* xs = static_cast<const T*>(job.x) + row * job.inner.axis[0].stride.x;
      for_each_column([&](int k, const TermRange& terms) { x[k][i] = xs[terms.base.x]; });
    }
    const unsigned mask = (1U << ::min(count - first, batch)) - 1;
#pragma unroll
    for (int k = 0; k < columns; ++k) state[k].template add<batch>(x[k], x[k], mask, {}, epilogue);
  }
  for_each_column([&](int k, const TermRange& terms) {
    work.finish(state[k], epilogue, first_output + k * span, terms);
  });
}

}  // namespace truevec::detail::cuda
