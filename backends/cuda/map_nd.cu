// Elementwise operations on axes that do not merge: broadcasts, transposes and blocks of matrices.
// Addresses cost more here than formulas do, so one kernel serves every operation on a type.

#include <bit>
#include <utility>

#include "backends/cuda/kernels.hpp"
#include "backends/cuda/launch.cuh"
#include "core/ops/map.hpp"

namespace truevec::detail::cuda {
namespace {

constexpr int threads = 256;
template <class T>
constexpr int batch = sizeof(T) > 4 ? 4 : 8;
constexpr std::size_t map_count = maps.size();

/// A block takes 2^`width_bits` elements along the fastest axis, from each of several rows. A row
/// is one place on all the other axes.
struct Tiling {
  int width_bits;
  int inputs;
  unsigned across;
  std::int64_t rows;
};

template <class T, std::size_t... Ops>
__device__ void apply(Op op, T alpha, T beta, T* x, const T* y, std::index_sequence<Ops...>) {
  const auto with = [&](auto functor) {
#pragma unroll
    for (int k = 0; k < batch<T>; ++k) x[k] = functor(x[k], y[k]);
  };
  ((op == static_cast<Op>(Ops) ? with(Map<static_cast<Op>(Ops), T>{alpha, beta}) : void()), ...);
}

template <class T>
__global__ void __launch_bounds__(threads, 4)
    map_tiles(const __grid_constant__ MapJob job, Tiling tiling, T alpha, T beta) {
  const Axis fast = job.walk.axis[0];
  const int rows_apart = threads >> tiling.width_bits;
  const std::int64_t column = (std::int64_t{blockIdx.x % tiling.across} << tiling.width_bits) +
                              threadIdx.x % (1U << tiling.width_bits);
  const std::int64_t first_row = std::int64_t{blockIdx.x / tiling.across} * rows_apart * batch<T> +
                                 (threadIdx.x >> tiling.width_bits);
  if (column >= fast.extent) return;

  const Offsets start = fast.stride * column;
  const Offsets step = job.walk.axis[1].stride * rows_apart;
  Offsets at = start + job.walk.axis[1].stride * first_row;
  T x[batch<T>]{};
  T y[batch<T>]{};
  std::int64_t out[batch<T>];
#pragma unroll
  for (int k = 0; k < batch<T>; ++k, at = at + step) {
    const std::int64_t row = first_row + k * rows_apart;
    if (row >= tiling.rows) break;
    if (job.walk.rank > 2) at = start + job.walk.at(row, 1);
    if (tiling.inputs > 0) x[k] = static_cast<const T*>(job.x)[at.x];
    if (tiling.inputs > 1) y[k] = static_cast<const T*>(job.y)[at.y];
    out[k] = at.out;
  }
  apply(job.op, alpha, beta, x, y, std::make_index_sequence<map_count>{});
#pragma unroll
  for (int k = 0; k < batch<T>; ++k) {
    if (first_row + k * rows_apart < tiling.rows) static_cast<T*>(job.out)[out[k]] = x[k];
  }
}

/// Makes second the axis along which an input is fastest, if that is not the first. A tile then
/// reads whole cache lines of it, each of which the L1 cache shares out among the block's warps.
bool face_transposed_input(Walk& walk) {
  for (const auto input : {&Offsets::x, &Offsets::y}) {
    const auto pace = [&](const Axis& axis) -> std::uint64_t {
      return std::abs(axis.stride.*input) - 1;
    };
    Axis* fastest = std::ranges::min_element(walk.axis, walk.axis + walk.rank, {}, pace);
    if (fastest != walk.axis && walk.axis[0].stride.*input != 0) {
      std::rotate(walk.axis + 1, fastest, fastest + 1);
      return true;
    }
  }
  return false;
}

}  // namespace

void launch_map_nd(const Launch& launch, const MapJob& given) {
  MapJob job = given;
  const std::int64_t extent = job.walk.axis[0].extent;
  const std::int64_t rows = job.walk.size / extent;
  // Narrow tiles touch fewer lines of a transposed input in each load; wide ones suit the memory.
  std::int64_t width =
      face_transposed_input(job.walk) && job.walk.axis[1].extent >= 16 ? 16 : threads;
  const auto wastes_threads = [&] {
    return divide_up(extent, width) * width > extent + extent / 4;
  };
  while (width / 2 >= extent || (width > 16 && wastes_threads())) width /= 2;

  visit_type(job.type, [&]<class T>(T) {
    while (width < std::min<std::int64_t>(extent, threads) && threads / width > rows) width *= 2;
    const std::int64_t across = divide_up(extent, width);
    const Tiling tiling{std::countr_zero<std::uint64_t>(width), facts(job.op).inputs,
                        static_cast<unsigned>(across), rows};
    launch_kernel(launch, map_tiles<T>, across * divide_up(rows, threads / width * batch<T>),
                  threads, job, tiling, job.alpha.as<T>(), job.beta.as<T>());
  });
}

}  // namespace truevec::detail::cuda
