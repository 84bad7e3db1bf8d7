#pragma once

#include <array>
#include <limits>
#include <string>

#include "perf/harness/sequence.hpp"

namespace truevec::perf {

/// How many elements past an aligned address x, y and out begin.
using Offsets = std::array<std::size_t, 3>;

/// One piece of work to time.
struct Case {
  TimedOp op = Op::add;
  Type type = Type::f32;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  Offsets offsets{};
  Data data = Data::uniform;

  /// Why there is no such case; empty if there is.
  [[nodiscard]] std::string objection() const;
  /// The bytes of the elements that are read and written.
  [[nodiscard]] double bytes() const;
  /// All but the size, in words: "add f32 stride 2".
  [[nodiscard]] std::string label() const;
  /// The label and the size.
  [[nodiscard]] std::string title() const;
};

/// Every combination of these.
struct Grid {
  std::vector<TimedOp> ops;
  std::vector<Type> types;
  std::vector<std::size_t> sizes;
  std::vector<std::ptrdiff_t> strides{1};
  std::vector<Offsets> offsets{Offsets{}};
  std::vector<Data> data{Data::uniform};
  /// Sizes are cut so that no array stretches over more elements than this.
  std::size_t max_span = std::numeric_limits<std::size_t>::max();

  /// Those that exist, in the order that lets neighbours share their data. Throws if none does.
  [[nodiscard]] std::vector<Case> cases() const;
};

/// "1:2:3".
std::string offsets_text(const Offsets& offsets);
/// "2^20" or "96000".
std::string size_text(std::size_t size);

}  // namespace truevec::perf
