#include "core/host/copy.hpp"

#include <algorithm>
#include <cstring>

namespace truevec::detail {
namespace {

template <std::int64_t Size>
void copy_runs(const Walk& walk, const std::byte* x, std::byte* out, std::int64_t first,
               std::int64_t count) {
  const auto [extent, stride] = walk.axis[0];
  for (std::int64_t done = 0, run = 0; done < count; done += run) {
    run = std::min(extent - (first + done) % extent, count - done);
    const Offsets at = walk.at(first + done);
    if (stride.x == 1 && stride.out == 1) {
      std::memcpy(out + Size * at.out, x + Size * at.x, Size * run);
      continue;
    }
    for (std::int64_t i = 0; i < run; ++i)
      std::memcpy(out + Size * (at.out + i * stride.out), x + Size * (at.x + i * stride.x), Size);
  }
}

}  // namespace

void copy_elements(const Walk& walk, std::size_t size, const void* x, void* out, std::int64_t first,
                   std::int64_t count) {
  (size == 2   ? copy_runs<2>
   : size == 4 ? copy_runs<4>
               : copy_runs<8>)(walk, static_cast<const std::byte*>(x), static_cast<std::byte*>(out),
                               first, count);
}

}  // namespace truevec::detail
