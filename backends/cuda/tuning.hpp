#pragma once

// Launch sizes, measured on Hopper (H100 and H200). Other generations use them untuned.

#include <climits>
#include <cstddef>
#include <cstdint>

namespace truevec::detail::cuda::tuning {

/// With one pack for each thread, for every element size. Two or four packs gain nothing, and lose
/// up to 3% on `scale`. A block that only stores is larger, or it ends before the next can start.
constexpr int map_threads(int inputs) { return inputs == 0 ? 512 : 256; }

/// Arrays of up to this many bytes take 8-byte packs. Twice the threads are 3% quicker at 4 MiB,
/// and 1% slower at 16 MiB.
constexpr std::size_t narrow_map_bytes = 8 << 20;

/// Up to this many elements, arrays that are aligned unlike each other take one for each thread,
/// since the longer code that shifts packs must be fetched too.
constexpr std::size_t most_unshifted = 1 << 17;

/// On host memory, few blocks that loop write one way over the link while they read the other.
/// That is 6% quicker at 96,000 elements, and leaves the rest of the GPU free.
constexpr int host_map_blocks = 32;

/// The packs that a reducing thread has in flight, over all inputs. Two leave the memory 4% idle;
/// eight slow small arrays.
constexpr int reduce_packs = 4;

struct ReduceBlock {
  /// Up to this many threads' worth of packs.
  std::int64_t work;
  int threads;
};

constexpr ReduceBlock reduce_blocks[] = {
    {256, 256},         // A lone block has nothing to exchange, which saves 0.7 us.
    {512, 512},         //
    {1024, 1024},       //
    {1 << 15, 256},     // Small blocks merge sooner,
    {1 << 18, 512},     //
    {INT64_MAX, 1024},  // but only full ones keep the memory busy.
};

/// One block on each multiprocessor. On Hopper 128 beat all 132, by 1% on large arrays and more on
/// small ones, where each leader then polls a single post.
constexpr int most_reduce_blocks(int compute_major) { return compute_major == 9 ? 128 : 512; }

}  // namespace truevec::detail::cuda::tuning
