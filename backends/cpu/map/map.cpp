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

/// An input that is broadcast along a run.
template <class T>
struct Repeated {
  T value;

  T operator[](std::int64_t /*index*/) const { return value; }
};

/// Each input is a pointer or `Repeated`. `out` may be the very same array as one, which `omp simd`
/// allows and `restrict` would not.
template <class Functor, class T>
void map_contiguous(Functor functor, auto x, auto y, std::int64_t first, std::int64_t count,
                    T* out) {
#pragma omp simd
  for (std::int64_t i = 0; i < count; ++i) {
    out[i] =
        functor(Functor::inputs > 0 ? x[first + i] : T{}, Functor::inputs > 1 ? y[first + i] : T{});
  }
}

/// Writes whole cache lines past the caches, which saves reading them first. Returns how many
/// elements it did.
template <class Functor>
std::int64_t map_streaming([[maybe_unused]] const MapAt<Functor> at,
                           [[maybe_unused]] std::int64_t count) {
  std::int64_t done = 0;
#ifdef __x86_64__
  using T = typename Functor::Element;
  constexpr std::int64_t run = 256 / sizeof(T);
  T* out = at.out.data;
  for (; done < count && reinterpret_cast<std::uintptr_t>(out + done) % 64 != 0; ++done) {
    at(done);
  }
  for (; done + run <= count; done += run) {
    alignas(64) T results[run];
    map_contiguous(at.functor, at.in.xs.data, at.in.ys.data, done, run, results);
    for (std::int64_t i = 0; i < run; i += 16 / sizeof(T)) {
      _mm_stream_ps(reinterpret_cast<float*>(out + done + i),
                    _mm_load_ps(reinterpret_cast<const float*>(results + i)));
    }
  }
  _mm_sfence();
#endif
  return done;
}

template <class Functor>
void map_run(const MapAt<Functor> at, std::int64_t count, bool streaming) {
  using T = typename Functor::Element;
  const Strided<const T> x = at.in.xs;
  const Strided<const T> y = at.in.ys;
  const bool may_repeat = Functor::inputs > 1 && at.out.stride == 1;
  if (at.contiguous()) {
    const std::int64_t next = streaming ? map_streaming(at, count) : 0;
    map_contiguous(at.functor, x.data, y.data, next, count - next, at.out.data + next);
  } else if (may_repeat && x.stride == 1 && y.stride == 0) {
    map_contiguous(at.functor, x.data, Repeated<T>{y[0]}, 0, count, at.out.data);
  } else if (may_repeat && x.stride == 0 && y.stride == 1) {
    map_contiguous(at.functor, Repeated<T>{x[0]}, y.data, 0, count, at.out.data);
  } else {
    for (std::int64_t i = 0; i < count; ++i) at(i);
  }
}

void arithmetic_on_host(const MapJob& job, Slice slice, Simd simd) {
  const bool streaming = job.out != job.x && job.out != job.y &&
                         job.walk.axis[0].extent * size_of(job.type) >= streaming_bytes;
  const VectorMap first = first_run(job);
  visit_map(first, [&]<class Functor>(Functor functor) {
    run_vectorised(simd, [&](auto /*width*/) {
      const MapAt origin(functor, first);
      for_each_run(job.walk, slice, [&](Offsets by, std::int64_t /*done*/, std::int64_t count) {
        MapAt at = origin;
        if (Functor::inputs > 0) at.in.xs.data += by.x;
        if (Functor::inputs > 1) at.in.ys.data += by.y;
        at.out.data += by.out;
        map_run(at, count, streaming);
      });
    });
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
