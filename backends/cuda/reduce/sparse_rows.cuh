#pragma once

// A sparse matrix times a matrix. A thread takes a pack of neighbouring outputs, so an entry is
// read once for all of them.

#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/primitives/packs.cuh"
#include "backends/cuda/reduce/product_sum.cuh"
#include "backends/cuda/reduce/team_job.cuh"

namespace truevec::detail::cuda {

/// Whether the rows of the right factor and of the result are whole packs.
template <class T>
bool has_packed_rows(const ReduceJob& job) {
  constexpr int size = Pack<T>::size;
  const Offsets stride = job.outer.axis[0].stride;
  return job.lookup.is_used() && suits_product_sum(job) && job.epilogue.type == job.type &&
         job.outer.rank == 1 && stride.x == 0 && stride.y == 1 && stride.out == 1 &&
         (job.outer.size | job.lookup.stride | job.group_stride) % size == 0 &&
         (misalignment(job.y) | misalignment(job.out)) == 0;
}

template <class T>
__global__ void __launch_bounds__(TeamPlan::wide_threads)
    multiply_sparse_rows(const __grid_constant__ TeamJob work) {
  constexpr int size = Pack<T>::size;
  constexpr int batch = 4;
  pdl_wait();
  const ReduceJob& job = work.job;
  const std::int64_t output =
      (std::int64_t{blockIdx.x} * TeamPlan::wide_threads + threadIdx.x) * size;
  if (output >= work.outputs) return;
  TermRange terms = work.members.of(job, output);
  if (terms.count > work.teams.longest_kept) {
    for (int i = 0; i < size; ++i, ++terms.column) work.leave_long(output + i, terms);
    return;
  }

  const std::int64_t stride = job.inner.axis[0].stride.x;
  Cursor<const T> xs(static_cast<const T*>(job.x) + terms.begin * stride, stride);
  const T* ys = static_cast<const T*>(job.y) + terms.base.y;
  std::int64_t place = terms.begin;
  ProductSum<T> sums[size]{};
#pragma unroll 1
  for (int left = static_cast<int>(terms.count); left > 0; left -= batch, place += batch) {
    T x[batch]{};
    std::int64_t row[batch]{};
    Pack<T> y[batch]{};
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      xs.take(x[k], k < left);
      if (k < left) row[k] = job.lookup.columns[place + k];
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (job.lookup.refuses(row[k])) {
        *work.members.fault = 1;
      } else if (k < left) {
        y[k] = load_pack(ys + row[k] * job.lookup.stride);
      }
    }
#pragma unroll
    for (int i = 0; i < batch * size; ++i)
      sums[i % size].add(x[i / size], y[i / size].element[i % size]);
  }

  // An output in doubt keeps its bias for the exact pass.
  T* out = static_cast<T*>(job.out) + terms.base.out;
  Pack<T> results = job.epilogue.onto ? load_pack(out) : Pack<T>{};
#pragma unroll
  for (int i = 0; i < size; ++i) {
    Estimate sum = sums[i].estimate();
    if (job.epilogue.onto) sum.add(results.element[i]);
    if (T result; sum.round(false, result)) {
      results.element[i] = result;
    } else {
      work.doubts.push(output + i, terms.count);
    }
  }
  store_pack(out, results);
}

}  // namespace truevec::detail::cuda
