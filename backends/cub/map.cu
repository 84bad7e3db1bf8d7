#include <cub/device/device_for.cuh>
#include <cub/device/device_transform.cuh>
#include <cuda/functional>

#include "backends/cub/kernels.hpp"
#include "core/ops/functions.hpp"
#include "core/ops/map.hpp"
#include "core/ops/random.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail::yardstick {
namespace {

template <class Functor>
auto input_pointers(const Inputs<Functor>& in) {
  if constexpr (Functor::inputs == 0) return ::cuda::std::tuple<>{};
  if constexpr (Functor::inputs == 1) return ::cuda::std::make_tuple(in.xs.data);
  if constexpr (Functor::inputs == 2) return ::cuda::std::make_tuple(in.xs.data, in.ys.data);
}

}  // namespace

void launch_map(const cuda::Launch& launch, const MapJob& job) {
  const auto for_each = [&](std::int64_t items, const auto& work) {
    cuda::check(cub::DeviceFor::Bulk(items, work, launch.stream), "launch a CUB kernel");
  };
  if (facts(job.op).is_function()) return for_each(job.walk.size, FunctionAt{job});
  if (facts(job.op).is_random()) {
    return visit_draw(job, [&](auto draw, std::uint64_t start) {
      const DrawItems work(draw, start, job);
      for_each(work.items, work);
    });
  }
  const VectorMap call = as_vector(job).value();
  const auto size = call.out.size;
  visit_map(call, [&](auto functor) {
    const MapAt at(functor, call);
    // CUB uses its bulk-copy kernel only for a functor that does not need its arguments' addresses.
    cuda::check(at.contiguous() ? cub::DeviceTransform::Transform(
                                      input_pointers(at.in), at.out.data, size,
                                      ::cuda::proclaim_copyable_arguments(functor), launch.stream)
                                : cub::DeviceFor::Bulk(size, at, launch.stream),
                "launch a CUB kernel");
  });
}

}  // namespace truevec::detail::yardstick
