// The elementary functions, in blocks that stay in the first cache: elements are widened to
// doubles, the function runs over those, and its results are rounded into place. So each function
// has one loop for each vector width, whatever the type and the strides.

#include "core/ops/functions.hpp"

#include "backends/cpu/map/families.hpp"
#include "backends/cpu/runs.hpp"

namespace truevec::detail {
namespace {

constexpr std::int64_t block = 256;

template <class T>
void round_run(const double* from, std::int64_t count, T* to, std::int64_t stride) {
  if (stride == 1) {
    for (std::int64_t i = 0; i < count; ++i) to[i] = functions::rounded<T>(from[i]);
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i * stride] = functions::rounded<T>(from[i]);
  }
}

struct Block {
  alignas(64) double x[block];
  alignas(64) double y[block];
  alignas(64) double results[block];
};

bool has_nan(const double* values, std::int64_t count, Simd simd) {
  std::uint64_t found = 0;
  with_vectors(simd, [&found, values, count](auto /*width*/) {
    // A magnitude above infinity's carries into the sign.
    std::uint64_t signs = 0;
    for (std::int64_t i = 0; i < count; ++i)
      signs |= functions::bits(std::fabs(values[i])) + ((std::uint64_t{1} << 52) - 1);
    found = signs >> 63;
  });
  return found != 0;
}

template <class F>
void compute(Block& values, std::int64_t count, Precision precision, Simd simd) {
  with_vectors(simd, [&values, count, precision](auto /*width*/) {
    for (std::int64_t i = 0; i < count; ++i)
      values.results[i] = F::quick(values.x[i], F::inputs > 1 ? values.y[i] : 0, precision);
  });
  if constexpr (F::has_careful) {
    if (!has_nan(values.results, count, simd)) return;
    // AVX-512 would gain nothing here, but a fused multiply-add is an instruction from AVX2 on.
    with_vectors(std::min(simd, Simd::avx2), [&](auto width) {
      for (std::int64_t i = 0; width < 64 && i < count; ++i) {
        if (is_number(values.results[i])) continue;
        values.results[i] = F::careful(values.x[i], F::inputs > 1 ? values.y[i] : 0);
      }
    });
  }
}

using Computation = void (*)(Block&, std::int64_t, Precision, Simd);

template <class T>
void run_blocks(const MapJob& job, Slice slice, Computation computation, Simd simd) {
  const Offsets stride = job.walk.axis[0].stride;
  const bool has_y = facts(job.op).inputs > 1;
  Block values;
  for (std::int64_t first = 0; first < slice.count; first += block) {
    const Slice part{slice.first + first, std::min(block, slice.count - first)};
    const auto load = [&](const void* array, std::int64_t Offsets::*which, double* to) {
      with_vectors(simd, [&](auto /*width*/) {
        for_each_run(job.walk, part, [&](Offsets at, std::int64_t done, std::int64_t run) {
          widen_run(static_cast<const T*>(array) + at.*which, stride.*which, run, to + done);
        });
      });
    };
    load(job.x, &Offsets::x, values.x);
    if (has_y) load(job.y, &Offsets::y, values.y);
    computation(values, part.count, Precision::of<T>(), simd);
    with_vectors(simd, [&](auto /*width*/) {
      for_each_run(job.walk, part, [&](Offsets at, std::int64_t done, std::int64_t run) {
        round_run(values.results + done, run, static_cast<T*>(job.out) + at.out, stride.out);
      });
    });
  }
}

}  // namespace

void function_on_host(const MapJob& job, Slice slice, Simd simd) {
  Computation computation = nullptr;
  visit_function(job.op, [&]<class F>(F) { computation = compute<F>; });
  const DefaultFloatMode mode;
  visit_type(job.type, [&]<class T>(T) {
    if constexpr (Real<T> && sizeof(T) < 8) run_blocks<T>(job, slice, computation, simd);
  });
}

}  // namespace truevec::detail
