// Prefix sums of lines that lie side by side, such as the columns of a table. Each thread walks one
// part of one line. If the lines are too few to fill the GPU whole, the parts are summed first.

#include "backends/cuda/primitives/async_copy.cuh"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/scan/scan.cuh"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = AcrossPlan::threads;
constexpr int run = AcrossPlan::run;
template <class Wide>
constexpr int plain_batch = AcrossPlan::batch_bytes / sizeof(Wide);

template <class Wide>
struct Parts {
  int count;
  std::int64_t length;
  /// Each part's sum, and then that of its run up to its end. Null for a single part.
  Running<Wide>* sums;

  __device__ Running<Wide>& sum(std::int64_t line, int part) const {
    return sums[line * count + part];
  }

  /// Once the runs are added up.
  __device__ Running<Wide> before(std::int64_t line, int part) const {
    if (part == 0) return {};
    Running<Wide> total = sum(line, part - 1);
#pragma unroll 4
    for (int last = run - 1; last < part - 1; last += run) total.merge(sum(line, last));
    total.tidy();
    return total;
  }
};

/// With `Writes` it writes a part's results, and without, its sum. `Plain` says that the input and
/// the results are of type `Wide`.
template <class Wide, bool Writes, bool Plain>
__global__ void __launch_bounds__(threads, 8)
    walk_parts(const __grid_constant__ ScanJob job, Parts<Wide> parts, ScanCounters* counters) {
  constexpr int batch = Plain ? plain_batch<Wide> : 4;
  pdl_wait();
  for_each_item(job.outer.size * parts.count, [&](std::int64_t item) {
    const auto part = static_cast<int>(quotient(item, job.outer.size));
    const std::int64_t line = item - part * job.outer.size;
    Offsets at = job.outer.at(line) + job.line.stride * (part * parts.length);
    Running<Wide> sum = parts.before(line, Writes ? part : 0);
    if (Writes && job.carry != nullptr) sum.merge(Running<Wide>::of(job.carry[at.y]));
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
        const auto bits = sum.template result<Plain>(job.epilogue, x[i], doubt);
        if (Plain) {
          output[0] = bit_cast<Wide>(bits);
        } else {
          job.epilogue.store(job.out, at.out + i * job.line.stride.out, bits);
        }
      }
      at = at + job.line.stride * batch;
      sum.tidy();
    }
    if (!Writes) parts.sum(line, part) = sum;
    if (doubt)
      Running<Wide>::report(job, counters, line * job.line.extent + part * parts.length,
                            parts.length);
  });
}

/// Writes as `walk_parts` does, for so few plain lines that a warp has several parts of each. The
/// lanes fetch and store each other's elements, row after row, and so fill whole sectors.
template <class Wide>
__global__ void __launch_bounds__(threads, 8)
    write_few_lines(const __grid_constant__ ScanJob job, Parts<Wide> parts,
                    ScanCounters* counters) {
  constexpr int batch = plain_batch<Wide>;
  // The padding spreads the lanes over the banks.
  __shared__ Wide batches[threads][batch + 1];
  pdl_wait();
  const auto lines = static_cast<int>(job.outer.size);
  const int together = warp_size / lines;
  const int lane = threadIdx.x % warp_size;
  const int line = lane % lines;
  const int place = lane / lines;
  const int first_part = (blockIdx.x * threads + threadIdx.x) / warp_size * together;
  const bool walks = place < together && first_part + place < parts.count;
  const Offsets start = job.outer.at(line);
  const Wide* x = static_cast<const Wide*>(job.x) + start.x;
  Wide* out = static_cast<Wide*>(job.out) + start.out;
  Running<Wide> sum = parts.before(line, walks ? first_part + place : 0);
  if (job.carry != nullptr) sum.merge(Running<Wide>::of(job.carry[start.y]));
  bool doubt = false;

  for (std::int64_t done = 0; done < parts.length; done += batch) {
    const std::int64_t first_row = first_part * parts.length + done;
    const auto for_each_moved = [&](const auto& visit) {
      if (place >= together) return;
#pragma unroll 4
      for (int i = 0; i < batch; ++i) {
        const unsigned at = i * together + place;
        visit(batches[threadIdx.x - lane + at / batch * lines + line][at % batch],
              first_row + at / batch * parts.length + at % batch);
      }
    };
    for_each_moved([&](Wide& slot, std::int64_t row) {
      if (row < job.line.extent) return start_copy(&slot, x + row * job.line.stride.x);
      slot = 0;
    });
    close_copies();
    finish_copies<0>();
    __syncwarp();
    if (walks) {
#pragma unroll 4
      for (int i = 0; i < batch; ++i) {
        Wide& element = batches[threadIdx.x][i];
        sum.add(element);
        element = bit_cast<Wide>(sum.template result<true>(job.epilogue, element, doubt));
      }
      sum.tidy();
    }
    __syncwarp();
    for_each_moved([&](const Wide& slot, std::int64_t row) {
      if (row < job.line.extent) out[row * job.line.stride.out] = slot;
    });
  }
  if (doubt) {
    Running<Wide>::report(
        job, counters, line * job.line.extent + (first_part + place) * parts.length, parts.length);
  }
}

/// A block for each run of each line, and a thread for each part.
template <class Wide>
__global__ void __launch_bounds__(run) add_up_runs(Parts<Wide> parts) {
  __shared__ Running<Wide> of_warp[run / warp_size];
  pdl_wait();
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int runs = (parts.count + run - 1) / run;
  const int line = blockIdx.x / runs;
  const int part = blockIdx.x % runs * run + threadIdx.x;
  Running<Wide> sum{};
  if (part < parts.count) sum = parts.sum(line, part);
  for (int distance = 1; distance < warp_size; distance *= 2) {
    const Running<Wide> below = from_below(sum, distance);
    if (lane >= distance) sum.merge(below);
  }
  if (lane == warp_size - 1) of_warp[warp] = sum;
  __syncthreads();
  for (int other = 0; other < warp; ++other) sum.merge(of_warp[other]);
  sum.tidy();
  if (part < parts.count) parts.sum(line, part) = sum;
}

}  // namespace

void launch_scan_across(const Launch& launch, Arena& arena, const ScanJob& job,
                        ScanCounters* counters) {
  const std::int64_t lines = job.outer.size;
  const AcrossPlan plan = plan_across(launch, job);
  const int count = plan.parts;
  const Grid grid = plan.grid;
  const bool plain = plan.plain;

  visit_wide(job, [&]<class Wide>(Wide) {
    Parts<Wide> parts{count, plan.part_length, nullptr};
    if (count > 1) {
      parts.sums = arena.take<Running<Wide>>(lines * count);
      launch_pdl(launch, plain ? walk_parts<Wide, false, true> : walk_parts<Wide, false, false>,
                 grid, job, parts, counters);
      const auto warps = static_cast<int>(divide_up(std::min(count, run), warp_size));
      launch_pdl(launch, add_up_runs<Wide>, {lines * divide_up(count, run), warps * warp_size},
                 parts);
    }
    if (plan.few_lines) {
      const std::int64_t warps = divide_up(count, warp_size / lines);
      return launch_pdl(launch, write_few_lines<Wide>,
                        {divide_up(warps * warp_size, threads), threads}, job, parts, counters);
    }
    launch_pdl(launch, plain ? walk_parts<Wide, true, true> : walk_parts<Wide, true, false>, grid,
               job, parts, counters);
  });
}

}  // namespace truevec::detail::cuda
