#include "backends/cpu/map/map.hpp"

#include <algorithm>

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
                          [[maybe_unused]] std::size_t first, [[maybe_unused]] std::size_t count) {
  std::size_t done = 0;
#ifdef __x86_64__
  using T = typename Functor::Element;
  constexpr std::size_t run = 256 / sizeof(T);
  T* out = at.out.data + first;
  for (; done < count && reinterpret_cast<std::uintptr_t>(out + done) % 64 != 0; ++done) {
    at(first + done);
  }
  for (; done + run <= count; done += run) {
    alignas(64) T results[run];
    map_contiguous(at.functor, at.in, first + done, run, results);
    for (std::size_t i = 0; i < run; i += 16 / sizeof(T)) {
      _mm_stream_ps(reinterpret_cast<float*>(out + done + i),
                    _mm_load_ps(reinterpret_cast<const float*>(results + i)));
    }
  }
  _mm_sfence();
#endif
  return done;
}

}  // namespace

void map_on_host(const MapCall& call, std::size_t first, std::size_t count, Simd simd) {
  const bool in_place = call.out.data == call.x.data || call.out.data == call.y.data;
  const bool streaming = !in_place && call.out.size >= streaming_bytes / size_of(call.type);
  visit_map(call, [&](auto functor) {
    run_vectorised(simd, [&](auto /*width*/) {
      const MapAt at(functor, call);
      const std::size_t end = first + count;
      if (at.contiguous()) {
        const std::size_t next = first + (streaming ? map_streaming(at, first, count) : 0);
        map_contiguous(functor, at.in, next, end - next, at.out.data + next);
      } else {
        for (std::size_t i = first; i < end; ++i) at(i);
      }
    });
  });
}

void map_on_host(const MapCall& call, const Threads& threads) {
  const auto size = static_cast<std::int64_t>(call.out.size);
  const int pieces = threads.pieces(size);
  threads.run(pieces, [&](int piece) {
    // Threads seldom share a cache line.
    const Slice slice = slice_of(size, piece, pieces, 1024);
    map_on_host(call, slice.first, slice.count);
  });
}

void map_on_host(const MapJob& job, std::size_t first, std::size_t count) {
  const Axis fast = job.walk.axis[0];
  const int inputs = facts(job.op).inputs;
  const auto size = static_cast<std::int64_t>(size_of(job.type));
  for (std::size_t done = 0, run = 0; done < count; done += run) {
    run = std::min<std::size_t>(fast.extent - (first + done) % fast.extent, count - done);
    const Offsets at = job.walk.at(static_cast<std::int64_t>(first + done));
    const auto view = [&](const void* data, std::int64_t offset, std::int64_t stride) {
      return RawView{const_cast<char*>(static_cast<const char*>(data)) + offset * size, run,
                     stride};
    };
    map_on_host({job.op, job.type, inputs > 0 ? view(job.x, at.x, fast.stride.x) : RawView{},
                 inputs > 1 ? view(job.y, at.y, fast.stride.y) : RawView{},
                 view(job.out, at.out, fast.stride.out), job.alpha, job.beta},
                0, run);
  }
}

void map_on_host(const MapJob& job, const Threads& threads) {
  const int pieces = threads.pieces(job.walk.size);
  threads.run(pieces, [&](int piece) {
    const Slice slice = slice_of(job.walk.size, piece, pieces, 1024);
    map_on_host(job, slice.first, slice.count);
  });
}

}  // namespace truevec::detail
