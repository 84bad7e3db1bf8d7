#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_reduce.cuh>

#include "perf/harness/cuda.hpp"
#include "perf/terms/terms.hpp"
#include "truevec/cuda.cuh"

namespace truevec::perf {
namespace {

template <class T>
struct KineticEnergy {
  const T* m;
  const T* v;
  __device__ T operator()(std::size_t i) const { return T{0.5} * m[i] * v[i] * v[i]; }
};

template <class T>
void measure(Bench& bench, std::size_t size, Table& table) {
  Context& gpu = bench.context("cuda");
  const Bodies<T> bodies(bench.context("cpu"), size);
  const Buffer<T> m = upload(gpu, bodies.mass);
  const Buffer<T> v = upload(gpu, bodies.speed);
  Buffer<T> out(gpu, 1);
  const KineticEnergy<T> term{m.data(), v.data()};

  std::size_t bytes = 0;
  const auto with_cub = [&](void* scratch) {
    check(cub::DeviceReduce::TransformReduce(
              scratch, bytes, thrust::counting_iterator<std::size_t>(0), out.data(), size,
              ::cuda::std::plus<>{}, term, T{0}, as_stream(bench.stream())),
          "reducing with CUB");
  };
  with_cub(nullptr);
  const auto scratch = allocate_device<char>(bytes);
  const auto result = [&](bool spoil) {
    if (spoil) fill(gpu, NAN, out);
    return max(gpu, out);
  };
  compare(
      bench, [&](const Call& call) { return bench.device().seconds(call); }, "transform_sum, cuda",
      detail::type_of<T>, [&] { transform_sum(gpu, size, term, out); }, "CUB",
      [&] { with_cub(scratch.get()); }, bodies.energy, result, table);
}

}  // namespace

void measure_device_terms(Bench& bench, std::size_t size, Table& table) {
  measure<float>(bench, size, table);
  measure<double>(bench, size, table);
}

}  // namespace truevec::perf
