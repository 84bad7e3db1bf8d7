// Prefix sums of lines that lie side by side, such as the columns of a table. Each thread walks one
// part of one line. If the lines are too few to fill the GPU whole, the parts are summed first.

#include "backends/cuda/cursor.cuh"
#include "backends/cuda/scan/scan.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 128;
/// Shorter parts would keep more states than elements.
constexpr std::int64_t least_part = 64;
/// One block adds up the parts of a line, and with more it would take longer than walking them.
constexpr std::int64_t most_parts = 32768;
constexpr int most_scanners = 1024;

template <class Wide>
struct Parts {
  int count;
  std::int64_t length;
  /// A line's parts are added up by so many threads, each with a run of them.
  int scanners;
  int run;
  /// Each part's sum, and then the sum before it. Null for a single part.
  Running<Wide>* sums;

  /// Those that the scanners take at the same time are neighbours.
  __device__ Running<Wide>& sum(std::int64_t line, int scanner, int turn) const {
    return sums[(line * run + turn) * scanners + scanner];
  }
};

/// With `Writes` it writes a part's results, and without, its sum. `Plain` says that the input and
/// the results are of type `Wide`.
template <class Wide, bool Writes, bool Plain>
__global__ void __launch_bounds__(threads, 8)
    walk_parts(const __grid_constant__ ScanJob job, Parts<Wide> parts, ScanCounters* counters) {
  constexpr int batch = Plain ? 64 / sizeof(Wide) : 4;
  join_chain();
  for_each_item(job.outer.size * parts.count, [&](std::int64_t item) {
    const auto part = static_cast<int>(quotient(item, job.outer.size));
    const std::int64_t line = item - part * job.outer.size;
    Offsets at = job.outer.at(line) + job.line.stride * (part * parts.length);
    Running<Wide> sum{};
    if (Writes && part > 0) sum = parts.sum(line, part / parts.run, part % parts.run);
    bool doubt = false;
    for (std::int64_t left = ::min(parts.length, job.line.extent - part * parts.length); left > 0;
         left -= batch) {
      const int count = static_cast<int>(::min(left, std::int64_t{batch}));
      Wide x[batch]{};
      Cursor<const Wide> input(static_cast<const Wide*>(job.x) + at.x, job.line.stride.x);
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        if (Plain) {
          input.take(x[i], i < count);
        } else if (i < count) {
          x[i] = Running<Wide>::load(job.type, job.x, at.x + i * job.line.stride.x);
        }
      }
      Cursor<Wide> output(static_cast<Wide*>(job.out) + at.out, job.line.stride.out);
#pragma unroll
      for (int i = 0; i < batch; ++i, output.advance()) {
        if (i >= count) break;
        sum.add(x[i]);
        if (!Writes) continue;
        const auto bits = sum.template result<Plain>(job.ending, doubt);
        if (Plain) {
          output[0] = bit_cast<Wide>(bits);
        } else {
          job.ending.store(job.out, at.out + i * job.line.stride.out, bits);
        }
      }
      at = at + job.line.stride * batch;
      sum.tidy();
    }
    if (!Writes) parts.sum(line, part / parts.run, part % parts.run) = sum;
    if (doubt) counters->any_doubt = 1;
  });
}

/// A block for each line, and a run of its parts for each thread.
template <class Wide>
__global__ void __launch_bounds__(most_scanners) scan_parts(Parts<Wide> parts) {
  __shared__ Running<Wide> of_warp[most_scanners / warp_size];
  join_chain();
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int turns = ::min(parts.run, parts.count - static_cast<int>(threadIdx.x) * parts.run);
  Running<Wide> sum{};
#pragma unroll 4
  for (int turn = 0; turn < turns; ++turn) sum.merge(parts.sum(blockIdx.x, threadIdx.x, turn));
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const Running<Wide> below = from_below(sum, distance);
    if (lane >= distance) sum.merge(below);
  }
  if (lane == warp_size - 1) of_warp[warp] = sum;
  sum = from_below(sum, 1);
  if (lane == 0) sum = {};
  __syncthreads();
  for (int other = 0; other < warp; ++other) sum.merge(of_warp[other]);
#pragma unroll 4
  for (int turn = 0; turn < turns; ++turn) {
    const Running<Wide> own = parts.sum(blockIdx.x, threadIdx.x, turn);
    sum.tidy();
    parts.sum(blockIdx.x, threadIdx.x, turn) = sum;
    sum.merge(own);
  }
}

}  // namespace

void launch_scan_across(const Launch& launch, Arena& arena, const ScanJob& job,
                        ScanCounters* counters) {
  const std::int64_t lines = job.outer.size;
  // Parts read the input twice, which a quarter of the GPU's threads would not make up for.
  const std::int64_t resident = launch.multiprocessors * 1024;
  const std::int64_t wanted = lines < resident / 4 ? std::min(resident / lines, most_parts) : 1;
  const std::int64_t length = std::max(divide_up(job.line.extent, wanted), least_part);
  const auto count = static_cast<int>(divide_up(job.line.extent, length));
  const int scanners =
      std::min(static_cast<int>(divide_up(count, 4 * warp_size)) * warp_size, most_scanners);
  const Grid grid{std::min<std::int64_t>(divide_up(lines * count, threads), INT_MAX), threads};

  visit_wide(job, [&]<class Wide>(Wide) {
    const bool plain = job.type == Running<Wide>::type && job.ending.type == job.type;
    Parts<Wide> parts{count, length, std::min(scanners, count),
                      static_cast<int>(divide_up(count, scanners)), nullptr};
    if (count > 1) {
      parts.sums = arena.take<Running<Wide>>(lines * parts.run * parts.scanners);
      launch_chained(launch, plain ? walk_parts<Wide, false, true> : walk_parts<Wide, false, false>,
                     grid, job, parts, counters);
      launch_chained(launch, scan_parts<Wide>, {lines, scanners}, parts);
    }
    launch_chained(launch, plain ? walk_parts<Wide, true, true> : walk_parts<Wide, true, false>,
                   grid, job, parts, counters);
  });
}

}  // namespace truevec::detail::cuda
