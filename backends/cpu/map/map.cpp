#include "backends/cpu/map/map.hpp"

#include <algorithm>

#include "backends/cpu/map/families.hpp"
#include "backends/cpu/operands.hpp"
#include "backends/cpu/runs.hpp"
#include "core/ops/map.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail {
namespace {

/// An output this large would leave the caches before it is read again.
constexpr std::size_t streaming_bytes = std::size_t{64} << 20;

/// `out` may be the very same array as an input, which `omp simd` allows and `restrict` would not.
template <class Functor, class T>
void map_contiguous(Functor functor, const Inputs<Functor>& in, std::size_t first,
                    std::size_t count, T* out) {
  const T* x = in.xs.data;
  const T* y = in.ys.data;
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    out[i] =
        functor(Functor::inputs > 0 ? x[first + i] : T{}, Functor::inputs > 1 ? y[first + i] : T{});
  }
}

/// Writes whole cache lines past the caches, which saves reading them first. Returns how many
/// elements it did.
template <class Functor>
std::size_t map_streaming([[maybe_unused]] const MapAt<Functor> at,
                          [[maybe_unused]] std::size_t count) {
  std::size_t done = 0;
#ifdef __x86_64__
  using T = typename Functor::Element;
  constexpr std::size_t run = 256 / sizeof(T);
  T* out = at.out.data;
  for (; done < count && reinterpret_cast<std::uintptr_t>(out + done) % 64 != 0; ++done) {
    at(done);
  }
  for (; done + run <= count; done += run) {
    alignas(64) T results[run];
    map_contiguous(at.functor, at.in, done, run, results);
    for (std::size_t i = 0; i < run; i += 16 / sizeof(T)) {
      _mm_stream_ps(reinterpret_cast<float*>(out + done + i),
                    _mm_load_ps(reinterpret_cast<const float*>(results + i)));
    }
  }
  _mm_sfence();
#endif
  return done;
}

void map_run(const VectorMap& call, bool streaming, Simd simd) {
  visit_map(call, [&](auto functor) {
    run_vectorised(simd, [&](auto /*width*/) {
      const MapAt at(functor, call);
      const auto count = static_cast<std::size_t>(call.out.size);
      if (at.contiguous()) {
        const std::size_t next = streaming ? map_streaming(at, count) : 0;
        map_contiguous(functor, at.in, next, count - next, at.out.data + next);
      } else {
        for (std::size_t i = 0; i < count; ++i) at(i);
      }
    });
  });
}

void arithmetic_on_host(const MapJob& job, Slice slice, Simd simd) {
  const Axis fast = job.walk.axis[0];
  const int inputs = facts(job.op).inputs;
  const bool streaming =
      job.out != job.x && job.out != job.y && fast.extent * size_of(job.type) >= streaming_bytes;
  for_each_run(job.walk, slice, [&](Offsets at, std::int64_t /*done*/, std::int64_t run) {
    const auto view = [&](const void* data, std::int64_t Offsets::*array) {
      return RawView{const_cast<void*>(advanced(data, at.*array, job.type)), run,
                     fast.stride.*array};
    };
    map_run({job.op, job.type, inputs > 0 ? view(job.x, &Offsets::x) : RawView{},
             inputs > 1 ? view(job.y, &Offsets::y) : RawView{}, view(job.out, &Offsets::out),
             job.alpha, job.beta},
            streaming, simd);
  });
}

}  // namespace

void map_on_host(const MapJob& job, const Threads& threads, Simd simd) {
  const auto family = facts(job.op).is_function() ? function_on_host
                      : facts(job.op).is_random() ? draw_on_host
                                                  : arithmetic_on_host;
  const int pieces = threads.pieces(job.walk.size);
  // Threads seldom share a cache line.
  threads.run(pieces,
              [&](int piece) { family(job, slice_of(job.walk.size, piece, pieces, 1024), simd); });
}

}  // namespace truevec::detail
