// Sums and means of single values by key, with atomic additions. Each returns the old value, so
// TwoSum gives exactly what it lost, and that is added to a second word in the same way. What the
// second word loses is only bounded.

#include "backends/cuda/reduce/keys.cuh"
#include "backends/cuda/reduce/redo.cuh"
#include "backends/cuda/reduce/scatter.hpp"
#include "core/ops/reducers.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int batch = ScatterPlan::batch;
constexpr unsigned none = ~0U;

/// The sums of all groups. Floats seldom need more than the heads, so each word has its own array.
struct Sums {
  /// -0 until a key names the group, since zeros are added as +0.
  double* heads;
  double* tails;
  /// The greatest magnitude that an addition to a tail lost. A row causes at most three of those:
  /// its own, and two when its slot is emptied.
  double* lost;
  /// Null unless a mean is wanted.
  unsigned* counts;
};

/// Returns what the addition lost.
__device__ double add_atomically(double* sum, double term) {
  return two_sum(atomicAdd(sum, term), term).error;
}

/// Magnitudes, NaN too, are ordered as their bits are. The greatest soon stops rising, so looking
/// first spares a hot key an atomic operation for each row. An old value read there does no harm.
__device__ void note_lost(double* lost, double left) {
  auto* word = reinterpret_cast<unsigned long long*>(lost);
  const auto bits = bit_cast<unsigned long long>(left) << 1 >> 1;
  if (bits > __ldca(word)) atomicMax(word, bits);
}

/// `error` is NaN if a sum is not finite, which its head shows without help.
__device__ void add_to_tail(double* tail, double* lost, double error) {
  if (!(std::fabs(error) > 0)) return;
  const double left = add_atomically(tail, error);
  if (left != 0) note_lost(lost, left);
}

/// An overflow inside TwoSum that left the head finite would go unseen, so it spoils the bound.
__device__ void add_term(double* head, double* tail, double* lost, double term) {
  const Split sum = two_sum(atomicAdd(head, term), term);
  if (sum.error == 0 || !is_finite(sum.rounded)) return;
  if (is_finite(sum.error)) return add_to_tail(tail, lost, sum.error);
  note_lost(lost, sum.error);
}

__global__ void clear_sums(Sums sums, std::int64_t groups, KeyLists::Tally* tally) {
  pdl_wait();
  if (blockIdx.x == 0 && threadIdx.x == 0) *tally = {};
  for_each_item(groups, [&](std::int64_t group) {
    sums.heads[group] = -0.0;
    sums.tails[group] = 0;
    sums.lost[group] = 0;
    if (sums.counts != nullptr) sums.counts[group] = 0;
  });
}

/// The first key to reach a slot of shared memory keeps it. Hot keys come early, and so are
/// combined in the block; the rest go straight to global memory.
template <class T, class Key>
__global__ void __launch_bounds__(ScatterPlan::resident_threads / 2, 2)
    scatter(Sums sums, ScatterPlan plan, int* fault, const __grid_constant__ ReduceJob job) {
  extern __shared__ double heads[];
  const int threads = blockDim.x;
  const int slots = 1 << plan.slot_bits;
  double* tails = heads + slots;
  auto* counts = reinterpret_cast<unsigned*>(tails + slots);
  unsigned* owners = counts + slots;
  pdl_wait();
  const auto* keys = static_cast<const Key*>(job.indices.data);
  const auto* values = static_cast<const Bits<T>*>(job.x);
  const std::int64_t rows = job.inner.size;
  const unsigned copy = threadIdx.x % (1U << plan.copy_bits);

  for (std::int64_t lowest = 0; lowest < job.groups; lowest += plan.keys_at_once) {
    const auto range =
        static_cast<std::uint64_t>(::min(job.groups - lowest, std::int64_t{plan.keys_at_once}));
    for (int slot = threadIdx.x; slot < slots; slot += threads) {
      heads[slot] = -0.0;
      tails[slot] = 0;
      counts[slot] = 0;
      owners[slot] = none;
    }
    __syncthreads();

    for (std::int64_t first = std::int64_t{blockIdx.x} * threads * batch + threadIdx.x;
         first < rows; first += std::int64_t{gridDim.x} * threads * batch) {
      const int left = static_cast<int>(::min(rows - first, std::int64_t{threads * batch}));
      Key given[batch];
      Bits<T> bits[batch];
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (k * threads >= left) break;
        given[k] = __ldcs(keys + (first + k * threads) * job.indices.stride);
        bits[k] = __ldcs(values + (first + k * threads) * job.inner.axis[0].stride.x);
      }
#pragma unroll
      for (int k = 0; k < batch; ++k) {
        if (k * threads >= left) break;
        if (static_cast<std::uint64_t>(given[k]) - lowest >= range) {
          if (job.refuses(given[k])) *fault = 1;
          continue;
        }
        if (job.epilogue.skip_nan && !is_number(bit_cast<T>(bits[k]))) continue;
        const double term = double{widen(bit_cast<T>(bits[k]))} + 0.0;
        const auto key = static_cast<unsigned>(given[k]);
        const unsigned slot =
            ((key + (key >> plan.slot_bits)) << plan.copy_bits | copy) & (slots - 1);
        unsigned owner = *static_cast<volatile unsigned*>(owners + slot);
        if (owner == none) owner = atomicCAS(owners + slot, none, key);
        if (owner == key || owner == none) {
          if (sums.counts != nullptr) atomicAdd(counts + slot, 1);
          add_term(heads + slot, tails + slot, sums.lost + key, term);
        } else {
          if (sums.counts != nullptr) atomicAdd(sums.counts + key, 1);
          add_term(sums.heads + key, sums.tails + key, sums.lost + key, term);
        }
      }
    }

    __syncthreads();
    for (int slot = threadIdx.x; slot < slots; slot += threads) {
      const unsigned key = owners[slot];
      if (key == none) continue;
      if (sums.counts != nullptr) atomicAdd(sums.counts + key, counts[slot]);
      add_term(sums.heads + key, sums.tails + key, sums.lost + key, heads[slot]);
      add_to_tail(sums.tails + key, sums.lost + key, tails[slot]);
    }
  }
}

/// Writes the outputs that the bounds settle, and marks the others as wanted.
template <class T>
__global__ void settle(Sums sums, unsigned* wanted, KeyLists::Tally* tally,
                       const __grid_constant__ ReduceJob job) {
  pdl_wait();
  for_each_item(job.groups, [&](std::int64_t group) {
    const double head = sums.heads[group];
    const double slack = 4 * static_cast<double>(job.inner.size) * sums.lost[group];
    GroupSum<Values, T> sum{{{head + 0.0, {sums.tails[group], sums.tails[group]}}}, 0};
    sum.sum.estimate.tail.add({-slack, slack});
    // Only a mean needs to know how many; index_add needs to know whether any.
    sum.count = sums.counts != nullptr            ? sums.counts[group]
                : head == 0 && std::signbit(head) ? 0
                                                  : 1;
    const bool settled = sum.finish(job.epilogue, sum.count, job.out, group * job.group_stride);
    wanted[group] = settled ? KeyLists::unwanted : 0;
    if (!settled) tally->any_wanted = 1;
  });
}

}  // namespace

void launch_scatter(const Launch& launch, const ReduceJob& job) {
  Arena arena(*launch.workspace, launch.stream);
  const KeyLists lists(launch, arena, job);
  const Redo redo(launch, arena, job);
  const bool counts = job.epilogue.finish == Finish::mean;
  double* words = arena.take<double>(3 * job.groups);
  const Sums sums{words, words + job.groups, words + 2 * job.groups,
                  counts ? arena.take<unsigned>(job.groups) : nullptr};

  const Grid groups = grid_for(launch, job.groups, 256);
  const ScatterPlan plan = plan_scatter(launch, job);
  launch_pdl(launch, clear_sums, groups, sums, job.groups, lists.tally());
  visit_type(job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      launch_pdl(launch, job.indices.wide ? scatter<T, std::int64_t> : scatter<T, std::int32_t>,
                 plan.grid, sums, plan, lists.members().fault, job);
      launch_pdl(launch, settle<T>, groups, sums, lists.members().counts, lists.tally(), job);
    }
  });
  lists.list_wanted(redo.doubts());
  redo.launch(lists.members());
}

}  // namespace truevec::detail::cuda
