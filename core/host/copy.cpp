#include "core/host/copy.hpp"

#include <algorithm>
#include <cstring>

namespace truevec::detail {
namespace {

/// `move(offset in the array, offset among the packed, bytes)` is in bytes.
template <std::int64_t Size>
void move_runs(const Walk& walk, std::int64_t first, std::int64_t count, const auto& move) {
  const std::int64_t extent = walk.axis[0].extent;
  const std::int64_t stride = walk.axis[0].stride.x;
  for (std::int64_t done = 0, run = 0; done < count; done += run) {
    run = std::min(extent - (first + done) % extent, count - done);
    const std::int64_t at = walk.at(first + done).x;
    if (stride == 1) {
      move(Size * at, Size * done, Size * run);
      continue;
    }
    for (std::int64_t i = 0; i < run; ++i) move(Size * (at + i * stride), Size * (done + i), Size);
  }
}

void move_elements(const Walk& walk, std::size_t size, std::int64_t first, std::int64_t count,
                   const auto& move) {
  size == 2   ? move_runs<2>(walk, first, count, move)
  : size == 4 ? move_runs<4>(walk, first, count, move)
              : move_runs<8>(walk, first, count, move);
}

}  // namespace

void gather(const Walk& walk, std::size_t size, const void* array, void* packed, std::int64_t first,
            std::int64_t count) {
  move_elements(walk, size, first, count,
                [=](std::int64_t at, std::int64_t place, std::size_t bytes) {
                  std::memcpy(static_cast<std::byte*>(packed) + place,
                              static_cast<const std::byte*>(array) + at, bytes);
                });
}

void scatter(const Walk& walk, std::size_t size, void* array, const void* packed,
             std::int64_t first, std::int64_t count) {
  move_elements(walk, size, first, count,
                [=](std::int64_t at, std::int64_t place, std::size_t bytes) {
                  std::memcpy(static_cast<std::byte*>(array) + at,
                              static_cast<const std::byte*>(packed) + place, bytes);
                });
}

}  // namespace truevec::detail
