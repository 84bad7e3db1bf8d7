#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "core/host/float_mode.hpp"
#include "core/host/interruption.hpp"

namespace truevec::detail {

/// Part of a range.
struct Slice {
  std::int64_t first;
  std::int64_t count;
};

/// One of `pieces` nearly equal slices, which start at multiples of `granule`. It may be empty.
inline Slice slice_of(std::int64_t size, int piece, int pieces, std::int64_t granule) {
  if (pieces == 1) return {0, size};
  const std::int64_t share = ((size - 1) / pieces / granule + 1) * granule;
  const std::int64_t first = std::min(share * piece, size);
  return {first, std::min(share, size - first)};
}

/// Calls `step(part)` for the parts of a slice, of `most` elements, until an interruption is due.
void for_each_part(Slice slice, std::int64_t most, const auto& step) {
  for (std::int64_t done = 0; done < slice.count; done += most) {
    if (done > 0 && Interruption::is_due()) return;
    step(Slice{slice.first + done, std::min(most, slice.count - done)});
  }
}

/// The threads that a backend lends to core's loops. This base has only the calling thread.
class Threads {
 public:
  /// Below this many elements, waking a thread costs more than it saves.
  static constexpr std::int64_t least_share = 16384;

  virtual ~Threads() = default;

  /// How many threads so much work deserves.
  [[nodiscard]] int pieces(std::int64_t elements) const {
    if (elements < 2 * least_share) return 1;
    return static_cast<int>(std::min<std::int64_t>(elements / least_share, count()));
  }

  /// Calls `work(piece)` for each piece, in the default floating-point mode. Pieces must not throw,
  /// wait for each other or call `run`.
  void run(int pieces, const auto& work) const {
    const auto in_mode = [&, interruption = Interruption::current()](int piece) {
      const DefaultFloatMode mode;
      const Interruption::Scope scope(interruption);
      work(piece);
    };
    pieces == 1 ? Threads::launch(1, std::cref(in_mode)) : launch(pieces, std::cref(in_mode));
  }

 private:
  [[nodiscard]] virtual int count() const { return 1; }

  virtual void launch(int pieces, const std::function<void(int)>& work) const {
    for (int piece = 0; piece < pieces; ++piece) work(piece);
  }
};

}  // namespace truevec::detail
