// Elementwise operations on axes that do not merge: broadcasts, transposes and blocks of matrices.
// Addresses cost more here than formulas do, so one kernel serves every cheap operation on a
// type. Division and the functions have another, because they need more registers.

#include "backends/cuda/map/families.hpp"
#include "backends/cuda/map/plan.hpp"
#include "backends/cuda/primitives/cursor.cuh"
#include "backends/cuda/runtime/launch.cuh"
#include "core/ops/functions.hpp"
#include "core/ops/map.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = PlaneTiles::threads;
template <class T>
constexpr int batch = PlaneTiles::batch(sizeof(T));
constexpr int cheap_maps = static_cast<int>(Op::divide);
constexpr int arithmetic_maps = static_cast<int>(arithmetic_end);

/// Called, so that the functions are compiled once and not for each element of a batch.
__device__ __noinline__ double call_function(Op op, double x, double y, Precision result) {
  return evaluate(op, x, y, result);
}

template <bool Cheap, int Index = Cheap ? 0 : cheap_maps, class T, int Count>
__device__ void apply(Op op, T alpha, T beta, T (&x)[Count], const T* y) {
  if constexpr (Index < (Cheap ? cheap_maps : arithmetic_maps)) {
    constexpr Op which = static_cast<Op>(Index);
    if (op != which) return apply<Cheap, Index + 1>(op, alpha, beta, x, y);
    if constexpr (has_map<which, T>) {
#pragma unroll
      for (int k = 0; k < Count; ++k) x[k] = Map<which, T>{alpha, beta}(x[k], y[k]);
    }
  } else if constexpr (!Cheap && sizeof(T) < 8) {
#pragma unroll
    for (int k = 0; k < Count; ++k)
      x[k] = from_double<T>(call_function(op, widen(x[k]), widen(y[k]), Precision::of<T>()));
  }
}

template <class T, bool Cheap>
__global__ void __launch_bounds__(threads)
    map_tiles(const __grid_constant__ MapJob job, PlaneTiles tiling, int inputs, T alpha, T beta) {
  const Walk& walk = job.walk;
  const unsigned band = blockIdx.x / tiling.across;
  const unsigned plane = walk.rank > 2 ? band / tiling.down : 0;
  const int rows_apart = threads >> tiling.width_bits;
  const std::int64_t column =
      (std::int64_t{blockIdx.x - band * tiling.across} << tiling.width_bits) +
      (threadIdx.x & ((1U << tiling.width_bits) - 1));
  const std::int64_t row = std::int64_t{band - plane * tiling.down} *
                           (rows_apart * batch<T>)+(threadIdx.x >> tiling.width_bits);
  if (column >= walk.axis[0].extent) return;
  const int rows = static_cast<int>(::min(walk.axis[1].extent - row, std::int64_t{1} << 30));

  Offsets at = walk.axis[0].stride * column + walk.axis[1].stride * row;
  if (walk.rank > 2) at = at + walk.at(plane, 2);
  const Offsets step = walk.axis[1].stride * rows_apart;
  const auto load = [&](T* elements, const void* data, std::int64_t first, std::int64_t stride) {
    Cursor<const T> input(static_cast<const T*>(data) + first, stride);
#pragma unroll
    for (int k = 0; k < batch<T>; ++k) input.take(elements[k], k * rows_apart < rows);
  };
  T x[batch<T>]{};
  T y[batch<T>]{};
  if (inputs > 0) load(x, job.x, at.x, step.x);
  if (inputs > 1) load(y, job.y, at.y, step.y);
  apply<Cheap>(job.op, alpha, beta, x, y);
  Cursor<T> output(static_cast<T*>(job.out) + at.out, step.out);
#pragma unroll
  for (int k = 0; k < batch<T>; ++k, output.advance()) {
    if (k * rows_apart < rows) output[0] = x[k];
  }
}

/// For planes that would leave most of each tile empty.
template <class T, bool Cheap>
__global__ void __launch_bounds__(threads)
    map_singly(const __grid_constant__ MapJob job, int inputs, T alpha, T beta) {
  const std::int64_t index = std::int64_t{blockIdx.x} * threads + threadIdx.x;
  if (index >= job.walk.size) return;
  const Offsets at = job.walk.at(index);
  T x[]{inputs > 0 ? static_cast<const T*>(job.x)[at.x] : T{}};
  const T y[]{inputs > 1 ? static_cast<const T*>(job.y)[at.y] : T{}};
  apply<Cheap>(job.op, alpha, beta, x, y);
  static_cast<T*>(job.out)[at.out] = x[0];
}

}  // namespace

void launch_map_tiles(const Launch& launch, const MapJob& given) {
  const TiledMapPlan plan = plan_map(given);
  MapJob job = given;
  job.walk = plan.walk;
  const int inputs = facts(job.op).inputs;
  const bool cheap = static_cast<int>(job.op) < cheap_maps;
  visit_type(job.type, [&]<class T>(T) {
    const T alpha = job.alpha.as<T>();
    const T beta = job.beta.as<T>();
    if (plan.singly)
      return launch_kernel(launch, cheap ? map_singly<T, true> : map_singly<T, !Real<T>>,
                           plan.grid.blocks, threads, job, inputs, alpha, beta);
    launch_kernel(launch, cheap ? map_tiles<T, true> : map_tiles<T, !Real<T>>, plan.grid.blocks,
                  threads, job, plan.tiles, inputs, alpha, beta);
  });
}

}  // namespace truevec::detail::cuda
