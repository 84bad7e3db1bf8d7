// Convolution's two kernels. One packs a panel of the input for the product (im2col). The other is
// for depthwise filters, and others with few to a group, which would not repay that: it sums each
// output from the input in place.

#include "backends/cuda/layers/layers.hpp"
#include "backends/cuda/layers/team_sum.cuh"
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

template <class T>
__global__ void __launch_bounds__(most_team_threads, 2)
    depthwise(const __grid_constant__ ConvJob job, const __grid_constant__ DepthwisePlan plan) {
  __shared__ Tap table[DepthwisePlan::table];
  const std::int64_t number = team_number(plan.team);
  const bool exists = number < plan.outputs.size;
  const ConvAxes::Spot own = plan.outputs.at(exists ? number : 0);
  const int member = threadIdx.x & (plan.team - 1);
  pdl_wait();

  const auto add_taps = [&](int count, const auto& add) {
    constexpr int batch = 3;
    const Axis& channels = job.taps.axis[0];
    const int shift = __ffs(plan.abreast) - 1;
#pragma unroll 1
    for (int channel = member >> shift; channel < static_cast<int>(channels.extent);
         channel += plan.team >> shift) {
      const T* x =
          static_cast<const T*>(job.x) + job.origin + own.at.x + channel * channels.stride.x;
      const T* w = static_cast<const T*>(job.w) + own.at.y + channel * channels.stride.y;
#pragma unroll 1
      for (int next = member & (plan.abreast - 1); next < count; next += batch * plan.abreast) {
        T a[batch]{};
        T b[batch]{};
#pragma unroll
        for (int i = 0; i < batch; ++i) {
          bool wanted = next + i * plan.abreast < count;
          const Tap tap = table[wanted ? next + i * plan.abreast : 0];
          if (wanted) b[i] = w[tap.w];
#pragma unroll
          for (int axis = 0; axis < ConvJob::spatial; ++axis)
            wanted &= is_inside(job, axis, own.q[axis] + tap.q[axis]);
          if (wanted) a[i] = x[tap.x];
        }
#pragma unroll
        for (int i = 0; i < batch; ++i) add(double{widen(a[i])} * widen(b[i]));
      }
    }
  };
  const auto terms = [&](const auto& add) {
    if (job.bias != nullptr && member == 0) add(load_number(job.out_type, job.bias, own.bias));
    const auto taps = static_cast<int>(plan.taps.size);
#pragma unroll 1
    for (int first = 0; first < taps; first += DepthwisePlan::table) {
      const int count = ::min(taps - first, DepthwisePlan::table);
      if (first > 0) __syncthreads();
#pragma unroll 1
      for (int i = threadIdx.x; i < count; i += blockDim.x) {
        const ConvAxes::Spot tap = plan.taps.at(first + i);
        table[i] = {
            static_cast<int>(tap.at.x), static_cast<int>(tap.at.y), {tap.q[0], tap.q[1], tap.q[2]}};
      }
      __syncthreads();
      add_taps(count, add);
    }
  };
  const std::uint64_t bits = team_sum<Interval>(job.out_type, plan.team, terms);
  if (!exists || member != 0) return;
  if (job.out_type == Type::f32) {
    static_cast<std::uint32_t*>(job.out)[own.at.out] = static_cast<std::uint32_t>(bits);
  } else {
    static_cast<std::uint16_t*>(job.out)[own.at.out] = static_cast<std::uint16_t>(bits);
  }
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
    if constexpr (Real<T> && sizeof(T) < 8)
      launch_pdl(launch, depthwise<T>, with_wide_sum(plan->grid), job, *plan);
  });
  return true;
}

}  // namespace truevec::detail::cuda
