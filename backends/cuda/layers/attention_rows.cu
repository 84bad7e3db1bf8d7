// A sweep of attention with a block for each row of the output. It is the whole of a call with few
// rows, as when a model generates, and otherwise takes the rows that tiles leave in doubt. It
// settles anything: it keeps the row's weights in scratch memory, and falls back on wide sums.

#include "backends/cuda/layers/attention.cuh"
#include "backends/cuda/layers/team_sum.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/ops/visit.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = most_team_threads;

/// The sum of `term(i)` below `count`, which are finite products of floats, in one thread.
template <class Term>
__device__ __noinline__ std::uint64_t sum_alone(Type type, int count, const Term term) {
  WideSum<float> sum{};
  for (int i = 0; i < count; ++i) add_value(sum, term(i));
  return sum.round(type, false);
}

/// A NaN stays.
struct Top {
  double value;
  __device__ void merge(const Top& other) {
    if (other.value > value || !is_number(other.value)) value = other.value;
  }
};

class SweptRow {
 public:
  __device__ SweptRow(const AttentionJob& job, std::int64_t number, float* scratch)
      : job_(job),
        head_(job, quotient(number, job.rows())),
        row_(static_cast<int>(number - quotient(number, job.rows()) * job.rows())),
        first_(head_.first_other(row_)),
        end_(head_.end_of_others(row_ + 1)),
        weights_(scratch) {}

  __device__ void run(int first_column, int columns) const {
#pragma unroll 1
    for (int which = 0; which < (needs_slopes(job_.sweep) ? 2 : 1); ++which) multiply(which);
    __syncthreads();
    const float total = weigh();
    __syncthreads();
    sum_columns(first_column, first_column + columns, head_.factor(total));
  }

 private:
  __device__ int query(int other) const { return is_by_query(job_.sweep) ? row_ : other; }
  __device__ int key(int other) const { return is_by_query(job_.sweep) ? other : row_; }

  __device__ float bias(int other) const {
    const HeadLines& mask = job_.mask;
    if (mask.data == nullptr) return 0;
    const std::int64_t at = head_.at(mask, query(other)) + key(other) * mask.stride;
    return head_.bias(static_cast<float>(load_number(mask.type, mask.data, at)), 0);
  }

  /// The products of this row's line with each of the others, by a few threads for each.
  __device__ void multiply(int which) const {
    const HeadLines& own = head_.own(which);
    const HeadLines& others = head_.other(which);
    const int team = own.length <= 64 ? 4 : 8;
    const std::int64_t own_at = head_.at(own, row_);
    const auto own_piece = [&](int start) {
      const Share share(start, own.length, team, threadIdx.x % team, true);
      const Piece<float> piece = load_piece(share, own.type, own.data, own_at, own.stride);
      Piece<double> wide;
#pragma unroll
      for (int i = 0; i < piece_size; ++i) wide.value[i] = piece.value[i];
      return wide;
    };
    const bool one_piece = own.length <= piece_size * team;
    Piece<double> a = own_piece(0);
#pragma unroll 1
    for (int base = first_; base < end_; base += threads / team) {
      const int other = base + static_cast<int>(threadIdx.x) / team;
      const int length = other < end_ && bias(other) != steps::minus_infinity ? own.length : 0;
      const std::int64_t other_at = head_.at(others, other);
      Interval sum{};
#pragma unroll 1
      for (int start = 0; start < length; start += piece_size * team) {
        const Share share(start, length, team, threadIdx.x % team, true);
        const Piece<float> b = load_piece(share, others.type, others.data, other_at, others.stride);
        if (!one_piece) a = own_piece(start);
#pragma unroll
        for (int i = 0; i < piece_size; ++i) sum.add_product(a.value[i], b.value[i]);
      }
      merge_team<threads>(sum, team);
      if (other >= end_ || threadIdx.x % team != 0) continue;
      Rounded product = settle(Type::f32, sum);
      if (!product.settled) {
        product.bits = sum_alone(Type::f32, length, [=, &own, &others](int i) {
          return load_number(own.type, own.data, own_at + i * own.stride) *
                 load_number(others.type, others.data, other_at + i * others.stride);
        });
      }
      weights_[which * std::int64_t{job_.others()} + other] =
          bit_cast<float>(static_cast<std::uint32_t>(product.bits));
    }
  }

  template <class Visit>
  __device__ void for_own_others(const Visit& visit) const {
#pragma unroll 1
    for (int other = first_ + static_cast<int>(threadIdx.x); other < end_; other += threads)
      visit(other);
  }

  /// Turns the products into weights. The forward sweep returns their sum.
  __device__ float weigh() const {
    const bool forward = job_.sweep == Sweep::output;
    Top top{steps::minus_infinity};
    const double unit = forward ? head_.facts(row_).unit : 0;
    if (forward) {
      for_own_others([&](int i) { top.merge({steps::Score::apply(weights_[i], unit, bias(i))}); });
      merge_team<threads>(top);
    }
    for_own_others([&](int i) {
      const QueryFacts facts = forward ? QueryFacts{unit, top.value} : head_.facts(query(i));
      const float second = needs_slopes(job_.sweep) ? weights_[job_.others() + i] : 0;
      const float weight = pair_weight(job_.sweep, facts, weights_[i], bias(i), second);
      weights_[i] = weight;
      if (job_.mask_gradient.data != nullptr && !steps::is_hidden(weight))
        head_.write_mask_gradient(row_, i, weight);
    });
    if (!forward) return 0;
    const auto total = bit_cast<float>(
        static_cast<std::uint32_t>(team_sum<Interval>(Type::f32, threads, [&](const auto& add) {
          for_own_others([&](int i) { add(weights_[i]); });
        })));
    if (threadIdx.x == 0) {
      head_.facts(row_).top = steps::stored<double>(top.value);
      head_.facts(row_).total = steps::stored<double>(total);
    }
    return total;
  }

  /// A hidden line is not read.
  template <class T>
  __device__ T element(const HeadLines& lines, int other, int column, float weight) const {
    if (steps::is_hidden(weight)) return T{};
    return static_cast<const T*>(lines.data)[head_.at(lines, other) + column * lines.stride];
  }

  /// Neighbouring threads have neighbouring columns, and the rest of the block shares the lines.
  __device__ void sum_columns(int first, int end, double factor) const {
    __shared__ Estimate parts[threads];
    const HeadLines& lines = head_.other(needs_slopes(job_.sweep) ? 0 : 1);
    const int abreast = end - first <= 4 ? 4 : end - first <= 64 ? 64 : 128;
    const int sharers = threads / abreast;
#pragma unroll 1
    for (int base = first; base < end; base += abreast) {
      const int column = base + static_cast<int>(threadIdx.x) % abreast;
      Estimate sum{};
      const auto add_share = [&]<class T>(T) {
        constexpr int batch = 16;
#pragma unroll 1
        for (int next = first_ + threadIdx.x / abreast; next < end_; next += batch * sharers) {
          float weight[batch];
          T value[batch];
#pragma unroll
          for (int i = 0; i < batch; ++i)
            weight[i] = next + i * sharers < end_ ? weights_[next + i * sharers] : -0.0F;
#pragma unroll
          for (int i = 0; i < batch; ++i)
            value[i] = element<T>(lines, next + i * sharers, column, weight[i]);
#pragma unroll
          for (int i = 0; i < batch; ++i) sum.add(double{weight[i]} * widen(value[i]));
        }
      };
      if (column < end) {
        lines.type == Type::f32    ? add_share(float{})
        : lines.type == Type::bf16 ? add_share(bfloat16{})
                                   : add_share(float16{});
      }
      parts[threadIdx.x] = sum;
      __syncthreads();
      if (column < end && threadIdx.x < abreast) {
        for (int i = 1; i < sharers; ++i) sum.merge(parts[threadIdx.x + i * abreast]);
        write(lines, column, sum, factor);
      }
      __syncthreads();
    }
  }

  __device__ void write(const HeadLines& lines, int column, const Estimate& bounds,
                        double factor) const {
    Rounded sum = settle(Type::f64, bounds);
    if (!sum.settled) {
      sum.bits = sum_alone(Type::f64, end_ - first_, [*this, &lines, column](int i) {
        const float weight = weights_[first_ + i];
        const std::int64_t at = head_.at(lines, first_ + i) + column * lines.stride;
        return steps::is_hidden(weight) ? 0 : weight * load_number(lines.type, lines.data, at);
      });
    }
    store_number(job_.out.type, job_.out.data, head_.at(job_.out, row_) + column * job_.out.stride,
                 steps::Product::apply(bit_cast<double>(sum.bits), factor));
  }

  const AttentionJob& job_;
  SweptHead head_;
  int row_;
  int first_;
  int end_;
  /// A float for each other line, and then a second product for each.
  float* weights_;
};

__global__ void __launch_bounds__(threads)
    sweep_rows(const __grid_constant__ AttentionJob job, DoubtfulRows doubts, float* scratch) {
  pdl_wait();
  const bool all = doubts.count == nullptr;
  const std::int64_t count = all ? job.all_heads() * job.rows() : *doubts.count;
  float* const own = scratch + std::int64_t{2} * job.others() * blockIdx.x;
  for (std::int64_t i = blockIdx.x; i < count; i += gridDim.x) {
    const RowPart part = all ? RowPart{i, 0, job.out.length} : doubts.parts[i];
    SweptRow(job, part.row, own).run(part.first_column, part.columns);
  }
}

}  // namespace

bool launch_fused(const Launch& launch, const AttentionJob& job) {
  const SweepPlan plan = plan_sweep(launch, job);
  Arena arena(*launch.workspace, launch.stream);
  float* const scratch = arena.take<float>(2 * plan.rows.blocks * job.others());
  DoubtfulRows doubts{};
  if (plan.tiles) {
    doubts = {arena.take<unsigned long long>(1),
              arena.take<RowPart>(job.all_heads() * job.rows() * plan.tiles->chunks)};
    check(cudaMemsetAsync(doubts.count, 0, sizeof *doubts.count, launch.stream), "clear a count");
    launch_sweep_tiles(launch, job, *plan.tiles, doubts);
  }
  launch_pdl(launch, sweep_rows, with_wide_sum(plan.rows), job, doubts, scratch);
  return true;
}

}  // namespace truevec::detail::cuda
