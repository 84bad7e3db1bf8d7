#pragma once

// The kernels of this folder are written once, as work items that never wait for each other, and
// every exact backend runs them.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>

#include "truevec/detail/portable.hpp"

namespace truevec::detail {

/// How a backend runs the items of one call. `each(label, count, kernel)` queues `kernel(i)` for
/// every i below `count`. Scratch lives until the call's kernels have run.
template <class Runner>
concept ItemRunner = requires(Runner runner, std::size_t bytes) {
  { runner.scratch(bytes) } -> std::same_as<void*>;
  /// Where kernels report a bad index. Null if core has checked them all.
  { runner.fault() } -> std::same_as<int*>;
  /// For items that need more memory than a GPU's stack should hold, as ScratchRooms does it.
  typename Runner::Rooms;
};

template <class T>
T* take(ItemRunner auto& runner, std::int64_t count) {
  return count > 0 ? static_cast<T*>(runner.scratch(count * sizeof(T))) : nullptr;
}

struct ClearFlags {
  int* flags;
  TRUEVEC_PORTABLE void operator()(std::int64_t i) const { flags[i] = 0; }
};

/// Zeros, for so many structs of `int`s.
template <class Flags>
Flags* take_flags(ItemRunner auto& runner, std::int64_t count = 1) {
  count *= sizeof(Flags);
  count /= sizeof(int);
  int* flags = take<int>(runner, count);
  runner.each("truevec::clear_flags", count, ClearFlags{flags});
  return reinterpret_cast<Flags*>(flags);
}

template <class Kernel>
struct InScratchRoom {
  Kernel kernel;
  std::int64_t items;
  std::int64_t* rooms;
  std::int64_t workers;
  int words;

  TRUEVEC_PORTABLE void operator()(std::int64_t worker) const {
    if (!kernel.is_wanted()) return;
    TRUEVEC_NO_UNROLL
    for (std::int64_t item = worker; item < items; item += workers)
      kernel(item, rooms + worker * words);
  }
};

/// Up to `MostWorkers` workers, each with so many words of its own, and at most 32 MiB in all.
template <class Runner, std::int64_t MostWorkers>
class ScratchRooms {
 public:
  ScratchRooms(Runner& runner, std::int64_t items, int words)
      : runner_(runner),
        words_(words),
        workers_(std::min({items, MostWorkers, std::int64_t{4 << 20} / words})),
        rooms_(take<std::int64_t>(runner, workers_ * words)) {}

  /// Queues `kernel(i, room)` for every i below `items`, unless `kernel.is_wanted()` is then false.
  template <class Kernel>
  void each(const char* label, std::int64_t items, const Kernel& kernel) const {
    runner_.each(label, workers_, InScratchRoom<Kernel>{kernel, items, rooms_, workers_, words_});
  }

 private:
  Runner& runner_;
  int words_;
  std::int64_t workers_;
  std::int64_t* rooms_;
};

}  // namespace truevec::detail
