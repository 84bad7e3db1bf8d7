// Random numbers. A vectorised loop draws whole blocks, and the elements that are wanted are
// copied.

#include "core/ops/random.hpp"

#include "backends/cpu/map/families.hpp"
#include "backends/cpu/runs.hpp"

namespace truevec::detail {
namespace {

constexpr std::int64_t most_blocks = 128;

/// Those that hold the indices `first`, `first + step` and so on.
template <class Drawing, class T>
void draw_blocks(Drawing draw, std::uint64_t first, std::uint64_t step, std::int64_t blocks, T* out,
                 Simd simd) {
  with_vectors(simd, [=](auto /*width*/) {
    for (std::int64_t i = 0; i < blocks; ++i) draw(first + i * step, out + i * Drawing::count);
  });
}

/// `stride.x` is between the indices. Unless it is 1, each element takes a block of its own.
template <class Drawing, class T>
void draw_run(Drawing draw, std::uint64_t index, T* out, Offsets stride, std::int64_t size,
              Simd simd) {
  constexpr std::int64_t count = Drawing::count;
  const bool dense = stride.x == 1;
  alignas(64) T drawn[most_blocks * count];
  for (std::int64_t done = 0, taken = 0; done < size; done += taken) {
    const std::uint64_t first = index + done * stride.x;
    const auto skipped = static_cast<std::int64_t>(first % count);
    taken = std::min(size - done, dense ? most_blocks * count - skipped : most_blocks);
    draw_blocks(draw, first, dense ? count : stride.x,
                dense ? divide_up(skipped + taken, count) : taken, drawn, simd);
    if (dense && stride.out == 1) {
      std::copy_n(drawn + skipped, taken, out + done);
      continue;
    }
    for (std::int64_t i = 0; i < taken; ++i) {
      out[(done + i) * stride.out] =
          drawn[dense ? skipped + i : i * count + (skipped + i * stride.x) % count];
    }
  }
}

}  // namespace

void draw_on_host(const MapJob& job, Slice slice, Simd simd) {
  const DefaultFloatMode mode;
  visit_draw(job, [&]<class Drawing>(Drawing draw, std::uint64_t start) {
    auto* const out = static_cast<typename Drawing::Element*>(job.out);
    for_each_run(job.walk, slice, [&](Offsets at, std::int64_t /*done*/, std::int64_t run) {
      draw_run(draw, start + at.x, out + at.out, job.walk.axis[0].stride, run, simd);
    });
  });
}

}  // namespace truevec::detail
