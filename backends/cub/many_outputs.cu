// Sums of floats and doubles by row, by segment, by key and as prefixes.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <bit>
#include <cub/device/device_for.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "backends/cub/kernels.hpp"

namespace truevec::detail::yardstick {
namespace {

/// The sequence function(0), function(1), ...
template <class Index, class Function>
auto sequence(Function function) {
  return thrust::make_transform_iterator(thrust::counting_iterator<Index>(0), function);
}

/// A call of CUB's with the scratch that it asks for, which is taken before anything is launched.
template <class Call>
auto with_scratch(cuda::Arena& arena, Call call) {
  std::size_t bytes = 0;
  cuda::check(call(nullptr, bytes), "size CUB's scratch");
  void* scratch = arena.take<std::byte>(bytes);
  return [=]() mutable { cuda::check(call(scratch, bytes), "launch a CUB kernel"); };
}

/// Rows are segments without offsets, so that one kernel serves both.
struct Begin {
  Indices offsets;
  std::int64_t pitch;

  __host__ __device__ std::int64_t operator()(std::int64_t segment) const {
    return offsets.data == nullptr ? segment * pitch : offsets[segment];
  }
};

/// A bad segment ends where it begins, so CUB reads none of it.
struct End {
  ReduceJob job;
  int* fault;

  __host__ __device__ std::int64_t operator()(std::int64_t segment) const {
    if (job.by == By::axes) return segment * job.outer.axis[0].stride.x + job.inner.size;
    const std::int64_t begin = job.indices[segment];
    const std::int64_t end = job.indices[segment + 1];
    if (!job.refuses(begin, end)) return end;
    *fault = 1;
    return begin;
  }
};

template <class T>
void sum_segments(const cuda::Launch& launch, const ReduceJob& job) {
  if (job.outputs() == 0) return;
  const Begin begin{job.indices, job.outer.axis[0].stride.x};
  const End end{job, job.by == By::axes ? nullptr : launch.workspace->fault()};
  cuda::Arena arena(*launch.workspace, launch.stream);
  with_scratch(arena, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSegmentedReduce::Sum(
        scratch, bytes, static_cast<const T*>(job.x), static_cast<T*>(job.out), job.outputs(),
        sequence<std::int64_t>(begin), sequence<std::int64_t>(end), launch.stream);
  })();
}

/// Copies keys into the form that sorts fastest. A negative or refused key stays so.
struct Narrow {
  Indices keys;
  int* narrow;

  __device__ void operator()(int row) const {
    const std::int64_t key = keys[row];
    narrow[row] = key < 0 ? -1 : key > most_keys ? most_keys : static_cast<int>(key);
  }
};

/// Only the bits in `mask` are sorted, so a negative key lands among the keys that share those. It
/// takes their value, and its term is 0: it neither splits their run nor adds to it.
struct RunKey {
  const int* keys;
  int mask;
  int last_group;

  __host__ __device__ int operator()(int row) const {
    const int key = keys[row];
    return key >= 0 ? key : (key & mask) < last_group ? key & mask : last_group;
  }
};

template <class T>
struct RunTerm {
  const int* keys;
  const T* values;

  __host__ __device__ T operator()(int row) const {
    const T value = values[row];
    return keys[row] < 0 ? 0 : value;
  }
};

template <class T>
struct StoreRun {
  const int* count;
  const int* keys;
  const T* sums;
  T* out;
  int groups;
  int* fault;

  __device__ void operator()(int run) const {
    if (run >= *count) return;
    if (keys[run] >= groups) {
      *fault = 1;
    } else if (keys[run] >= 0) {
      out[keys[run]] = sums[run];
    }
  }
};

template <class T>
void sum_keys(const cuda::Launch& launch, const ReduceJob& job) {
  const auto rows = static_cast<int>(job.inner.size);
  const auto groups = static_cast<int>(job.groups);
  const int bits = std::bit_width(std::max(groups, 2) - 1U);
  const auto mask = static_cast<int>((1U << bits) - 1);

  cuda::Arena arena(*launch.workspace, launch.stream);
  int* narrow = job.indices.wide || job.indices.stride != 1 ? arena.take<int>(rows) : nullptr;
  const int* keys = narrow != nullptr ? narrow : static_cast<const int*>(job.indices.data);
  int* sorted_keys = arena.take<int>(rows);
  T* sorted_values = arena.take<T>(rows);
  // Refused keys can make a run of every row.
  int* run_keys = arena.take<int>(rows);
  T* run_sums = arena.take<T>(rows);
  int* run_count = arena.take<int>(1);
  auto sort = with_scratch(arena, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(scratch, bytes, keys, sorted_keys,
                                           static_cast<const T*>(job.x), sorted_values, rows, 0,
                                           bits, launch.stream);
  });
  auto sum_runs = with_scratch(arena, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::ReduceByKey(
        scratch, bytes, sequence<int>(RunKey{sorted_keys, mask, groups - 1}), run_keys,
        sequence<int>(RunTerm<T>{sorted_keys, sorted_values}), run_sums, run_count,
        ::cuda::std::plus<>{}, rows, launch.stream);
  });
  const StoreRun<T> store{
      run_count, run_keys, run_sums, static_cast<T*>(job.out), groups, launch.workspace->fault()};

  if (groups > 0) {
    cuda::check(cudaMemsetAsync(job.out, 0, groups * sizeof(T), launch.stream), "clear the output");
  }
  if (rows == 0) return;
  if (narrow != nullptr) {
    cuda::check(cub::DeviceFor::Bulk(rows, Narrow{job.indices, narrow}, launch.stream),
                "launch a CUB kernel");
  }
  sort();
  sum_runs();
  // Up to the first refused key, the runs' keys rise within -1 to groups - 1.
  const auto runs = static_cast<int>(std::min(job.inner.size, job.groups + 2));
  cuda::check(cub::DeviceFor::Bulk(runs, store, launch.stream), "launch a CUB kernel");
}

template <class T>
void sum_groups(const cuda::Launch& launch, const ReduceJob& job) {
  job.by == By::keys ? sum_keys<T>(launch, job) : sum_segments<T>(launch, job);
}

template <class T>
void sum_prefixes(const cuda::Launch& launch, const ScanJob& job) {
  cuda::Arena arena(*launch.workspace, launch.stream);
  with_scratch(arena, [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, static_cast<const T*>(job.x),
                                         static_cast<T*>(job.out), job.line.extent, launch.stream);
  })();
}

}  // namespace

void launch_group_sums(const cuda::Launch& launch, const ReduceJob& job) {
  job.type == Type::f32 ? sum_groups<float>(launch, job) : sum_groups<double>(launch, job);
}

void launch_prefix_sums(const cuda::Launch& launch, const ScanJob& job) {
  job.type == Type::f32 ? sum_prefixes<float>(launch, job) : sum_prefixes<double>(launch, job);
}

}  // namespace truevec::detail::yardstick
