#pragma once

#include <array>
#include <string>

#include "perf/operation.hpp"
#include "perf/sequence.hpp"

namespace truevec::perf {

/// How many elements past an aligned address x, y and out begin.
using Offsets = std::array<std::size_t, 3>;

/// One piece of work to time.
struct Case {
  Op op = Op::add;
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

/// "1:2:3".
std::string offsets_text(const Offsets& offsets);
/// "2^20" or "96000".
std::string size_text(std::size_t size);

}  // namespace truevec::perf
