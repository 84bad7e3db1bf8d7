#include "backends/cuda/primitives/block_merge.cuh"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/reduce/keys.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr unsigned none = KeyLists::unwanted;
constexpr int threads = 256;
constexpr int batch = 4;
constexpr int tile = threads * batch;

struct Listing {
  Members members;
  unsigned* numbers;
  KeyLists::Tally* tally;
  bool only_wanted;
};

/// The keys of rows `first`, `first + apart` and so on, and 0 past the last row. With the choice of
/// type outside the loop, all the loads are in flight at once.
template <int Count>
__device__ void load_keys(std::int64_t (&given)[Count], const ReduceJob& job, std::int64_t first,
                          int apart) {
  const auto load = [&]<class Key>(const Key* keys) {
    Cursor<const Key> cursor(keys + first * job.indices.stride, apart * job.indices.stride);
    Key loaded[Count]{};
#pragma unroll
    for (int k = 0; k < Count; ++k) cursor.take(loaded[k], first + k * apart < job.inner.size);
#pragma unroll
    for (int k = 0; k < Count; ++k) given[k] = loaded[k];
  };
  job.indices.wide ? load(static_cast<const std::int64_t*>(job.indices.data))
                   : load(static_cast<const std::int32_t*>(job.indices.data));
}

__global__ void clear_counts(Listing listing, std::int64_t groups) {
  pdl_wait();
  if (blockIdx.x == 0 && threadIdx.x == 0) *listing.tally = {0, 1};
  for_each_item(groups, [&](std::int64_t group) { listing.members.counts[group] = 0; });
}

/// A tile of rows is counted in a hash table first, so that a hot key costs one atomic addition to
/// global memory for each tile, and not for each row.
__global__ void __launch_bounds__(threads)
    number_rows(Listing listing, const __grid_constant__ ReduceJob job) {
  constexpr int slot_bits = 11;
  constexpr int slots = 1 << slot_bits;
  static_assert(slots > tile);
  __shared__ unsigned key_in[slots];
  __shared__ unsigned count_in[slots];
  pdl_wait();
  if (listing.only_wanted && listing.tally->any_wanted == 0) return;
  unsigned* counts = listing.members.counts;

  for (std::int64_t first = std::int64_t{blockIdx.x} * tile + threadIdx.x;
       first - threadIdx.x < job.inner.size; first += std::int64_t{gridDim.x} * tile) {
    std::int64_t given[batch];
    load_keys(given, job, first, threads);
    __syncthreads();
    for (int slot = threadIdx.x; slot < slots; slot += threads) {
      key_in[slot] = none;
      count_in[slot] = 0;
    }
    __syncthreads();

    int slot[batch];
    unsigned number[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      slot[k] = -1;
      number[k] = none;
      if (first + k * threads >= job.inner.size) continue;
      if (job.refuses(given[k])) *listing.members.fault = 1;
      if (given[k] < 0 || given[k] >= job.groups) continue;
      const auto key = static_cast<unsigned>(given[k]);
      if (listing.only_wanted && __ldcg(counts + key) == none) continue;
      for (slot[k] = key * 0x9e3779b1U >> (32 - slot_bits);; slot[k] = (slot[k] + 1) % slots) {
        const unsigned held = atomicCAS(key_in + slot[k], none, key);
        if (held == none || held == key) break;
      }
      number[k] = atomicAdd(count_in + slot[k], 1);
    }
    __syncthreads();
    unsigned before[batch];
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (number[k] == 0) before[k] = atomicAdd(counts + given[k], count_in[slot[k]]);
    }
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (number[k] == 0) count_in[slot[k]] = before[k];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < batch; ++k) {
      if (first + k * threads >= job.inner.size) continue;
      listing.numbers[first + k * threads] = slot[k] < 0 ? none : count_in[slot[k]] + number[k];
    }
  }
}

/// The first of `count` places for each lane. A warp takes them at once.
__device__ unsigned take_places(unsigned* taken, unsigned count) {
  const int lane = threadIdx.x % warp_size;
  unsigned through = count;
#pragma unroll
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const unsigned below = __shfl_up_sync(all_lanes, through, distance);
    if (lane >= distance) through += below;
  }
  unsigned start = 0;
  if (lane == warp_size - 1 && through > 0) start = atomicAdd(taken, through);
  return __shfl_sync(all_lanes, start, warp_size - 1) + through - count;
}

__global__ void allot_places(Listing listing, std::int64_t groups, Worklist worklist) {
  pdl_wait();
  if (listing.only_wanted && listing.tally->any_wanted == 0) return;
  for_each_item(divide_up(groups, warp_size) * warp_size, [&](std::int64_t group) {
    const unsigned count = group < groups ? listing.members.counts[group] : none;
    const unsigned start = take_places(&listing.tally->places_taken, count != none ? count : 0);
    if (count == none) return;
    listing.members.starts[group] = start;
    if (listing.only_wanted) worklist.push(group, count);
  });
}

__global__ void place_rows(Listing listing, Indices keys, std::int64_t rows) {
  pdl_wait();
  if (listing.only_wanted && listing.tally->any_wanted == 0) return;
  for_each_item(rows, [&](std::int64_t row) {
    const std::int64_t key = keys[row];
    const unsigned number = listing.numbers[row];
    if (number != none)
      listing.members.rows[listing.members.starts[key] + number] = static_cast<unsigned>(row);
  });
}

/// Few rows are listed in one launch and not four. Each block reads all the keys, and lists the
/// rows of its own range of groups, after as many places as there are rows with lower keys.
constexpr int few_threads = 1024;
constexpr int few_rows = 16 * few_threads;

__global__ void __launch_bounds__(few_threads)
    list_few(Members members, unsigned range, const __grid_constant__ ReduceJob job) {
  constexpr int each = few_rows / few_threads;
  __shared__ unsigned places[few_threads];
  __shared__ unsigned taken;
  places[threadIdx.x] = 0;
  if (threadIdx.x == 0) taken = 0;
  pdl_wait();
  std::int64_t given[each];
  load_keys(given, job, threadIdx.x, few_threads);
  __syncthreads();

  const unsigned lowest = blockIdx.x * range;
  unsigned lower = 0;
  unsigned place[each];
#pragma unroll
  for (int k = 0; k < each; ++k) {
    const bool present = k * few_threads + threadIdx.x < job.inner.size;
    const bool named = present && given[k] >= 0 && given[k] < job.groups;
    if (present && job.refuses(given[k])) *members.fault = 1;
    const unsigned key = named ? static_cast<unsigned>(given[k]) : none;
    lower += key < lowest ? 1 : 0;
    place[k] = key - lowest;
    if (place[k] < range) atomicAdd(places + place[k], 1);
  }
  take_places(&taken, lower);
  __syncthreads();

  const unsigned count = places[threadIdx.x];
  const unsigned start = places[threadIdx.x] = take_places(&taken, count);
  if (threadIdx.x < range && lowest + threadIdx.x < job.groups) {
    members.counts[lowest + threadIdx.x] = count;
    members.starts[lowest + threadIdx.x] = start;
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < each; ++k) {
    if (place[k] < range)
      members.rows[atomicAdd(places + place[k], 1)] = k * few_threads + threadIdx.x;
  }
}

}  // namespace

KeyLists::KeyLists(const Launch& launch, Arena& arena, const ReduceJob& job)
    : launch_(launch), job_(job) {
  if (std::max(job.inner.size, job.groups) >= none) {
    throw Error(ErrorCode::invalid_argument,
                "the cuda backend takes fewer than 2^32 - 1 keys, and as few groups");
  }
  tally_ = arena.take<Tally>(1);
  members_ = {arena.take<unsigned>(job.groups), arena.take<unsigned>(job.groups),
              arena.take<unsigned>(job.inner.size), launch.workspace->fault()};
  numbers_ = arena.take<unsigned>(job.inner.size);
}

void KeyLists::list_all() const {
  const std::int64_t blocks = divide_up(launch_.multiprocessors, 2);
  if (const std::int64_t range = divide_up(job_.groups, blocks);
      job_.inner.size <= few_rows && range <= few_threads) {
    return launch_pdl(launch_, list_few, {blocks, few_threads}, members_,
                      static_cast<unsigned>(range), job_);
  }
  launch_pdl(launch_, clear_counts, grid_for(launch_, job_.groups, threads),
             {members_, numbers_, tally_, false}, job_.groups);
  list(nullptr);
}

void KeyLists::list(const Worklist* worklist) const {
  const Listing listing{members_, numbers_, tally_, worklist != nullptr};
  const std::int64_t rows = job_.inner.size;
  launch_pdl(launch_, number_rows, grid_for(launch_, divide_up(rows, batch), threads), listing,
             job_);
  launch_pdl(launch_, allot_places, grid_for(launch_, job_.groups, threads), listing, job_.groups,
             worklist != nullptr ? *worklist : Worklist{});
  launch_pdl(launch_, place_rows, grid_for(launch_, rows, threads), listing, job_.indices, rows);
}

}  // namespace truevec::detail::cuda
