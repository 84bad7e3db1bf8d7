#pragma once

#include <algorithm>
#include <initializer_list>

namespace truevec::detail::cuda {

/// Whether a GPU can run code that was built for these architectures, all numbered as 900 for
/// compute capability 9.0. Machine code runs within its generation. PTX runs on any later GPU too;
/// `least_ptx` is the oldest that the build kept, or 0.
constexpr bool can_run(int gpu, std::initializer_list<int> built, int least_ptx) {
  return (least_ptx > 0 && gpu >= least_ptx) || std::ranges::any_of(built, [=](int code) {
           return code / 100 == gpu / 100 && code <= gpu;
         });
}

}  // namespace truevec::detail::cuda
