// Convolution's two kernels. One packs a panel of the input for the product (im2col). The other is
// for depthwise filters, and others with few to a group, which would not repay that: it sums each
// output from the input in place.

#include "backends/cuda/layers/layers.hpp"
#include "backends/cuda/layers/team_sum.cuh"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/runtime/pdl.cuh"
#include "core/layers/step_job.hpp"

namespace truevec::detail::cuda {
namespace {

__device__ bool is_inside(const ConvJob& job, int axis, int q) {
  return static_cast<unsigned>(static_cast<int>(job.start[axis]) + q) <
         static_cast<unsigned>(job.inside[axis]);
}

template <class Word>
__global__ void unfold(const __grid_constant__ UnfoldJob job,
                       const __grid_constant__ UnfoldPlan plan) {
  constexpr int lines = UnfoldPlan::lines;
  constexpr int batch = 8;
  __shared__ ConvAxes::Spot of_line[lines];
  // Neighbouring blocks read the same elements, for other taps.
  const auto bands = static_cast<unsigned>(divide_up(plan.across.size, lines));
  const std::int64_t first = std::int64_t{blockIdx.x % bands} * lines;
  const std::int64_t index = std::int64_t{blockIdx.x / bands} * blockDim.x + threadIdx.x;
  const auto count = static_cast<int>(::min(plan.across.size - first, std::int64_t{lines}));
  if (threadIdx.x < lines) of_line[threadIdx.x] = plan.across.at(first + threadIdx.x % count);
  __syncthreads();
  pdl_wait();
  if (index >= plan.along.size) return;

  const ConvAxes::Spot own = plan.along.at(index);
  const Word* x = static_cast<const Word*>(job.x) + job.origin + own.at.x;
  Word* out = static_cast<Word*>(job.out) + own.at.out;
  for (int done = 0; done < count; done += batch) {
    Word words[batch];
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      const ConvAxes::Spot& line = of_line[done + i];
      bool inside = true;
#pragma unroll
      for (int axis = 0; axis < ConvJob::spatial; ++axis)
        inside &= is_inside(job, axis, own.q[axis] + line.q[axis]);
      words[i] = inside ? x[line.at.x] : 0;
    }
#pragma unroll
    for (int i = 0; i < batch; ++i) {
      if (done + i < count) out[of_line[done + i].at.out] = words[i];
    }
  }
}

/// Where a tap lies from the first of its channel.
struct alignas(8) Tap {
  int x;
  int w;
  int q[ConvJob::spatial];
};

__shared__ Tap table[DepthwisePlan::table];

/// A team's sums: one output of each of a few images, which share their taps and weights.
template <class T>
class DepthwiseTeam {
 public:
  __device__ DepthwiseTeam(const ConvJob& job, const DepthwisePlan& plan)
      : job_(job),
        plan_(plan),
        exists_(team_number(plan.team) < plan.outputs.size),
        member_(threadIdx.x & (plan.team - 1)),
        own_(plan.outputs.at(exists_ ? team_number(plan.team) : 0)) {}

  /// Calls `add(i, x, w)` with this member's terms of image `first + i`. Every thread of the block
  /// must call it, and pass a barrier before calling it again.
  template <int Images, class Add>
  __device__ void for_each_term(int first, const Add& add) const {
    if (job_.bias != nullptr && member_ == 0) {
      const double bias = load_number(job_.out_type, job_.bias, own_.bias);
#pragma unroll
      for (int i = 0; i < Images; ++i) add(i, bias, 1);
    }
    const auto taps = static_cast<int>(plan_.taps.size);
#pragma unroll 1
    for (int done = 0; done < taps; done += DepthwisePlan::table) {
      const int count = ::min(taps - done, DepthwisePlan::table);
      if (done > 0) __syncthreads();
#pragma unroll 1
      for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const ConvAxes::Spot tap = plan_.taps.at(done + i);
        table[i] = {
            static_cast<int>(tap.at.x), static_cast<int>(tap.at.y), {tap.q[0], tap.q[1], tap.q[2]}};
      }
      __syncthreads();
      add_table<Images>(first, count, add);
    }
  }

  __device__ void store(int image, std::uint64_t bits) const {
    if (!exists_ || member_ != 0) return;
    const std::int64_t at = own_.at.out + image * job_.places.axis[0].stride.out;
    if (job_.out_type == Type::f32) {
      static_cast<std::uint32_t*>(job_.out)[at] = static_cast<std::uint32_t>(bits);
    } else {
      static_cast<std::uint16_t*>(job_.out)[at] = static_cast<std::uint16_t>(bits);
    }
  }

 private:
  template <int Images, class Add>
  __device__ void add_table(int first, int count, const Add& add) const {
    constexpr int batch = 3;
    const Axis& channels = job_.taps.axis[0];
    const std::int64_t apart = job_.places.axis[0].stride.x;
    const int shift = __ffs(plan_.abreast) - 1;
#pragma unroll 1
    for (int channel = member_ >> shift; channel < static_cast<int>(channels.extent);
         channel += plan_.team >> shift) {
      const T* x = static_cast<const T*>(job_.x) + job_.origin + own_.at.x + first * apart +
                   channel * channels.stride.x;
      const T* w = static_cast<const T*>(job_.w) + own_.at.y + channel * channels.stride.y;
#pragma unroll 1
      for (int next = member_ & (plan_.abreast - 1); next < count; next += batch * plan_.abreast) {
        T a[batch][Images]{};
        T b[batch]{};
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          bool wanted = next + i * plan_.abreast < count;
          const Tap tap = table[wanted ? next + i * plan_.abreast : 0];
          if (wanted) b[i] = w[tap.w];
#pragma unroll
          for (int axis = 0; axis < ConvJob::spatial; ++axis)
            wanted &= is_inside(job_, axis, own_.q[axis] + tap.q[axis]);
          Cursor<const T> element(x + tap.x, apart);
#pragma unroll
          for (T& each : a[i]) element.take(each, wanted);
        }
#pragma unroll
        for (int i = 0; i < batch; ++i) {
#pragma unroll
          for (int image = 0; image < Images; ++image) add(image, widen(a[i][image]), widen(b[i]));
        }
      }
    }
  }

  const ConvJob& job_;
  const DepthwisePlan& plan_;
  bool exists_;
  int member_;
  ConvAxes::Spot own_;
};

/// It is out of line so that it takes no registers from the usual pass.
template <class T>
__device__ __noinline__ void sum_carefully(const ConvJob& job, const DepthwisePlan& plan) {
  const DepthwiseTeam<T> team(job, plan);
#pragma unroll 1
  for (int image = 0; image < plan.images; ++image) {
    team.store(image, team_sum<Interval>(job.out_type, plan.team, [&](const auto& add) {
                 team.template for_each_term<1>(
                     image, [&](int /*image*/, double x, double w) { add(x * w); });
               }));
  }
}

template <class T, int Images>
__global__ void __launch_bounds__(most_team_threads, 2)
    depthwise(const __grid_constant__ ConvJob job, const __grid_constant__ DepthwisePlan plan) {
  const DepthwiseTeam<T> team(job, plan);
  pdl_wait();
  Interval sums[Images]{};
  team.template for_each_term<Images>(
      0, [&](int image, double x, double w) { sums[image].add_product(x, w); });
  bool in_doubt = false;
#pragma unroll
  for (int image = 0; image < Images; ++image) {
    merge_team<most_team_threads>(sums[image], plan.team);
    const Rounded sum = settle(job.out_type, sums[image]);
    team.store(image, sum.bits);
    in_doubt |= !sum.settled;
  }
  if (__syncthreads_or(in_doubt) != 0) sum_carefully<T>(job, plan);
}

}  // namespace

bool launch_fused(const Launch& launch, const UnfoldJob& job) {
  const std::optional<UnfoldPlan> plan = plan_unfold(job);
  if (!plan) return false;
  visit_type(job.type,
             [&]<class T>(T) { launch_pdl(launch, unfold<Bits<T>>, plan->grid, job, *plan); });
  return true;
}

bool launch_fused(const Launch& launch, const ConvJob& job) {
  const std::optional<DepthwisePlan> plan = plan_depthwise(launch, job);
  if (!plan) return false;
  visit_type(job.type, [&]<class T>(T) {
    if constexpr (Real<T> && sizeof(T) < 8) {
      const auto kernel =
          plan->images == 1 ? depthwise<T, 1> : depthwise<T, DepthwisePlan::most_images>;
      launch_pdl(launch, kernel, with_wide_sum(plan->grid), job, *plan);
    }
  });
  return true;
}

}  // namespace truevec::detail::cuda
