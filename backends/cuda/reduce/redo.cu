#include "backends/cuda/primitives/exact_lanes.cuh"
#include "backends/cuda/reduce/counters.cuh"
#include "backends/cuda/reduce/redo.cuh"

namespace truevec::detail::cuda {
namespace {

/// Up to here one lane takes a whole output, since finishing it costs more than its terms do.
constexpr std::int64_t small_terms = 256;
constexpr std::int64_t least_chunk = 8192;

/// Adds terms `first`, `first + step` and so on.
template <class Range>
__device__ void add_exactly(AnyExactGroup<Range>& exact, const ReduceJob& job,
                            const Members& members, const TermRange& terms, std::int64_t first,
                            std::int64_t step) {
  constexpr int batch = 8;
  for (unsigned turn = 1; first < terms.count; first += batch * step, ++turn) {
    std::int64_t x_at[batch];
    std::int64_t y_at[batch];
    int count = 0;
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (first + i * step >= terms.count) continue;
      const std::int64_t place = terms.begin + first + i * step;
      const Offsets at =
          terms.base + job.inner.at(members.rows != nullptr ? members.rows[place] : place);
      x_at[i] = at.x;
      y_at[i] = at.y + job.lookup.offset(place);
      ++count;
    }
    AnyBatch<batch> x(job.type, job.x, x_at, count);
    AnyBatch<batch> y(job.type, job.y, y_at, job.y != nullptr ? count : 0);
#pragma unroll 1
    for (; count > 0; --count)
      exact.add(job.epilogue, x.pop(), job.y != nullptr ? y.pop().rounded : 0);
    if (turn % (1 << 19) == 0) exact.carry(job.epilogue.fold);
  }
}

/// Sets lane 0's words to their sums over `count` states, which stand side by side. A word is below
/// 2^56 after 2^22 terms, and below 2^32 after a carry, so neither 32 of the one overflow nor 2^14
/// of the other.
template <class Load>
__device__ void add_states(std::int64_t* total, int words, int count, const Load& load) {
  __syncwarp();
  for (int word = threadIdx.x; word < words; word += warp_size) {
    std::int64_t sum = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i) sum += load(std::int64_t{i} * words + word);
    total[word] = sum;
  }
  __syncwarp();
}

template <class Range>
__global__ void __launch_bounds__(warp_size)
    redo(Worklist doubts, Members members, std::int64_t* states,
         const __grid_constant__ ReduceJob job) {
  pdl_wait();
  const Worklist::Contents contents = doubts.open();
  if (!contents.used) return;
  const Fold fold = job.epilogue.fold;
  const int lanes = exact_lanes<Range>(fold);
  const int words = ExactGroup<Range>::words(fold);
  const int lane = threadIdx.x;
  AnyExactGroup<Range>& exact = exact_group_of<Range, most_sums>(lane, fold);
  std::int64_t* total = exact_group_of<Range>(0, fold).data();

  // After the tasks come the small outputs, one for each lane.
  const std::int64_t end = contents.tasks + divide_up(contents.small, lanes);
  for (std::int64_t index = blockIdx.x; index < end; index += gridDim.x) {
    const bool shared = index < contents.tasks;
    const std::int64_t small = (index - contents.tasks) * lanes + lane;
    const bool active = lane < lanes && (shared || small < contents.small);
    const Task task = shared ? doubts.task(contents, index)
                             : Task{active ? doubts.small(small) : 0, 0, 1, 0, nullptr};
    const TermRange terms = members.of(job, task.output);
    __syncwarp();
    if (active) {
      exact.clear(fold);
      add_exactly(exact, job, members, terms, shared ? task.part * lanes + lane : 0,
                  shared ? task.parts * lanes : 1);
    }
    if (shared) add_states(total, words, lanes, [&](std::int64_t at) { return total[at]; });
    if (task.parts > 1) {
      if (lane == 0) exact.carry(fold);
      __syncwarp();
      std::int64_t* parts = states + task.first_slot * words;
      for (int word = lane; word < words; word += warp_size)
        parts[std::int64_t{task.part} * words + word] = total[word];
      if (!arrives_last(task.arrived, task.parts)) continue;
      add_states(total, words, task.parts, [&](std::int64_t at) { return __ldcg(parts + at); });
    }
    if (shared ? lane == 0 : active) exact.finish(job.epilogue, job.out, terms.base.out);
  }
  doubts.close();
}

}  // namespace

Redo::Redo(const Launch& launch, Arena& arena, const ReduceJob& job, int fine)
    : launch_(launch), job_(job) {
  const std::int64_t terms = job.outer.size * job.inner.size;
  // A group without terms comes here only for its state, or for a bias that is not finite. Bad
  // offsets may exceed these limits; the worklist allows for that.
  const bool any_group =
      job.epilogue.form == Form::partial || (job.epilogue.onto && !job.epilogue.spares_empty());
  const std::int64_t outputs = any_group ? job.outputs() : std::min(job.outputs(), terms);
  doubts_ = Worklist(arena, &Counters::of(launch)->doubts,
                     {outputs, job.inner.size, terms, small_terms, least_chunk, fine});
  visit_range(job.type, job.epilogue, [&]<class Range>(Range) {
    states_ =
        arena.take<std::int64_t>(doubts_.slots() * ExactGroup<Range>::words(job.epilogue.fold));
  });
}

void Redo::launch(const Members& members, std::int64_t most_blocks) const {
  const std::int64_t tasks =
      divide_up(job_.outer.size * job_.inner.size + job_.outputs(), 4 * small_terms);
  visit_range(job_.type, job_.epilogue, [&]<class Range>(Range) {
    launch_pdl(launch_, redo<Range>,
               exact_grid<Range>(launch_, job_.epilogue.fold, std::min(tasks, most_blocks)),
               doubts_, members, states_, job_);
  });
}

}  // namespace truevec::detail::cuda
