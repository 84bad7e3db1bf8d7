// The first kernel of a product by residues. Its first blocks each try one output, and together
// choose the count of moduli. The others find the norm and the greatest magnitude of each line.

#include "backends/cuda/matmul/line_reader.cuh"
#include "backends/cuda/matmul/residue_job.cuh"
#include "backends/cuda/reduce/counters.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = LineReader::threads;
__constant__ const Moduli moduli = make_moduli();

/// Thread 0 of each line gets the merged stats of all.
template <class Stats>
__device__ void merge_sharers(const LineReader& reader, Stats& stats, void* memory) {
  auto& all = *static_cast<Stats(*)[LineReader::sharers][ResiduePlan::block_lines]>(memory);
  all[reader.member][reader.slot] = stats;
  __syncthreads();
  if (reader.member != 0) return;
#pragma unroll
  for (int i = 1; i < LineReader::sharers; ++i) stats.merge(all[i][reader.slot]);
}

template <class T>
__device__ void survey_lines(const MatmulJob& product, const ResidueJob& job, Counters* counters,
                             unsigned task, void* memory) {
  using Stats = LineStats<Compute<T>>;
  const int parts = job.plan.survey_parts;
  const unsigned blocks = LineReader::blocks(product);
  const LineReader reader(product, task % blocks, warp_size);
  Stats stats = Stats::empty();
  for (int step = task / blocks; step * Brick::side < product.terms; step += parts) {
    Compute<T> x[LineReader::terms];
    reader.read<T>(product, step, x);
#pragma unroll
    for (const Compute<T> element : x) stats.add(element);
    if (product.job.epilogue.fold != Fold::products) {
#pragma unroll
      for (const Compute<T> element : x) stats.add_square(element);
    }
    if (stats.has_special()) {
#pragma unroll
      for (int i = 0; i < LineReader::terms; ++i) stats.note(x[i], reader.term(step, i));
    }
  }
  merge_sharers(reader, stats, memory);
  const bool leads = reader.exists && reader.member == 0;
  if (parts > 1) {
    Stats* own = static_cast<Stats*>(job.stats) + reader.number(product) * parts;
    if (leads) own[task / blocks] = stats;
    if (!arrives_last(counters->arrived + task % blocks, parts)) return;
    stats = Stats::empty();
    for (int part = reader.member; reader.exists && part < parts; part += LineReader::sharers)
      stats.merge(own[part]);
    merge_sharers(reader, stats, memory);
  }
  if (!leads) return;
  job.lines[reader.number(product)] = stats.line();
  job.scaled[reader.number(product)].dropped = 0;
}

/// The terms of one output, or of very long lines an even sample of them.
template <class T>
class SampleReader {
 public:
  static constexpr int batch = 4;

  __device__ SampleReader(const MatmulJob& product, unsigned sample)
      : product_(product),
        every_(static_cast<int>(divide_up(product.terms, 1 << 16))),
        count_(static_cast<int>(product.terms) / every_) {
    // Three sequences that each fill their range evenly, and miss the diagonal.
    const auto pick = [](unsigned number, unsigned step, std::int64_t range) {
      return __umulhi((number + 1) * step, static_cast<unsigned>(range));
    };
    // Where lines are neighbours in memory, eight samples share their sectors.
    const auto line = [&](const Factor& factor, unsigned step) -> unsigned {
      if (factor.runs_along()) return pick(sample, step, factor.lines);
      return (pick(sample / 8, step, factor.lines) / 8 * 8 + sample % 8) %
             static_cast<unsigned>(factor.lines);
    };
    const unsigned which = pick(sample / 8, 0xd1b54a32, product.batches);
    const unsigned row = line(product.factor[0], 0xabc98388);
    const unsigned column = line(product.factor[1], 0x8cb92ba7);
    x_ = product.line<T>(which, 0, row);
    y_ = product.line<T>(which, 1, column);
    out = product.job.outer
              .at((which * product.factor[0].lines + row) * product.factor[1].lines + column)
              .out;
  }

  /// Calls `visit(x, y, number)` on each batch of this thread's share.
  template <class Visit>
  __device__ void for_each(const Visit& visit) const {
    for (int first = threadIdx.x; first < count_; first += batch * threads) {
      Compute<T> x[batch];
      Compute<T> y[batch];
#pragma unroll
      for (int i = 0; i < batch; ++i) {
        const int term = first + i * threads;
        x[i] = widen(term < count_ ? x_[term * every_ * product_.factor[0].term_stride] : T{});
        y[i] = widen(term < count_ ? y_[term * every_ * product_.factor[1].term_stride] : T{});
      }
      visit(x, y, first / (batch * threads));
    }
  }

  __device__ int batches() const { return static_cast<int>(divide_up(count_, batch * threads)); }

  /// The norms of the whole lines are about the root of this times those of the samples.
  __device__ int every() const { return every_; }

  std::int64_t out;

 private:
  const MatmulJob& product_;
  int every_;
  int count_;
  const T* x_;
  const T* y_;
};

/// Chances are added up as whole numbers of this, so that their order does not matter.
constexpr double chance_unit = 0x1p-24;
using Slacks = float[most_moduli + 1][threads];

template <class T>
__device__ void try_output(const MatmulJob& product, const ResidueJob& job, Counters* counters,
                           Slacks& slacks) {
  using Stats = LineStats<Compute<T>>;
  const Epilogue& epilogue = product.job.epilogue;
  const SampleReader<T> reader(product, blockIdx.x);
  const double old = epilogue.onto ? epilogue.load_real(product.job.out, reader.out) : 0;
  struct Both {
    Stats a, b;
    __device__ void merge(const Both& other) { a.merge(other.a), b.merge(other.b); }
  } stats{Stats::empty(), Stats::empty()};
  reader.for_each([&](const auto& x, const auto& y, int /*number*/) {
#pragma unroll
    for (int i = 0; i < reader.batch; ++i) stats.a.add(x[i]), stats.b.add(y[i]);
  });
  merge_team<threads>(stats);

  const SampledOutput output(stats.a.line(), stats.b.line());
  const int most = job.plan.most_moduli;
  const double shrink = rsqrt(static_cast<double>(reader.every()));
  SampledOutput::Sums sums{};
  for (int count = 0; count <= most; ++count) slacks[count][threadIdx.x] = 0;
  reader.for_each([&](const auto& x, const auto& y, int number) {
#pragma unroll
    for (int i = 0; i < reader.batch; ++i)
      output.add(sums, x[i], y[i], epilogue.fold != Fold::products);
    // One batch stands for all.
    if (number != blockIdx.x % reader.batches()) return;
#pragma unroll 1
    for (int count = least_moduli; count <= most; ++count) {
      const double slack = output.slack(moduli.root[count] * shrink, x, y);
      // More moduli then drop nothing either.
      if (!(slack > 0)) break;
      slacks[count][threadIdx.x] = __double2float_ru(slack * reader.batches());
    }
  });
  merge_team<threads>(sums);

  // Eight threads add up the slack of each count.
  const int count = threadIdx.x / 8;
  float slack = 0;
  for (int i = threadIdx.x % 8; count <= most && i < threads; i += 8) slack += slacks[count][i];
  for (int distance = 1; distance < 8; distance *= 2) slack += from_lane_across(slack, distance);
  if (threadIdx.x % 8 != 0 || count > most) return;
  // An interval widens by the last place of its sum at each term, and that sum is about the terms'
  // magnitudes over the root of their number. Two words leave next to no doubt.
  const bool intervals = job.direct.sums != DirectPlan::Sums::plain;
  const double direct =
      intervals ? 0x1p-54 * sums.magnitudes * sqrt(static_cast<double>(product.terms)) : 0;
  const double value = sums.value + output.in_units(old) * shrink;
  // A sum of exactly zero is mostly one that an interval holds without rounding.
  const double chance = chance_of_doubt(count > 0    ? slack / shrink
                                        : value != 0 ? direct
                                                     : 0,
                                        value, epilogue.digits());
  if (chance > 0 && is_finite(value))
    atomicAdd(counters->chances + count, static_cast<unsigned>(chance / chance_unit));
}

template <class T>
__global__ void __launch_bounds__(threads, 3)
    survey(const __grid_constant__ MatmulJob product, const __grid_constant__ ResidueJob job,
           Counters* counters) {
  __shared__ alignas(16) Slacks memory;
  static_assert(sizeof memory >= threads * sizeof(LineStats<double>));
  pdl_wait();
  for_each_item(job.direct.tiles(product), [&](std::int64_t tile) { job.doubts.counts[tile] = 0; });
  if (blockIdx.x >= ResiduePlan::samples)
    return survey_lines<T>(product, job, counters, blockIdx.x - ResiduePlan::samples, memory);

  try_output<T>(product, job, counters, memory);
  if (!arrives_last(&counters->sampled, ResiduePlan::samples)) return;
  float* doubt = memory[0];
  if (threadIdx.x <= most_moduli)
    doubt[threadIdx.x] =
        atomicExch(counters->chances + threadIdx.x, 0) * (chance_unit / ResiduePlan::samples);
  __syncthreads();
  if (threadIdx.x != 0) return;
  job.doubts.listed[0] = job.doubts.listed[1] = 0;
  *job.doubts.moduli =
      product.probe.moduli > 0
          ? ::min(product.probe.moduli, job.plan.most_moduli)
          : job.plan.costs.cheapest(job.plan.most_moduli, [&](int count) { return doubt[count]; });
}

}  // namespace

void launch_survey(const Launch& launch, const MatmulJob& product, const ResidueJob& job) {
  const Grid grid{ResiduePlan::samples + LineReader::blocks(product) * job.plan.survey_parts,
                  threads};
  visit_type(product.job.type, [&]<class T>(T) {
    if constexpr (Real<T>) launch_pdl(launch, survey<T>, grid, product, job, Counters::of(launch));
  });
}

}  // namespace truevec::detail::cuda
