#pragma once

// What core needs to know of a call without knowing its types.

#include <cstddef>

#include "truevec/detail/calls.hpp"

namespace truevec::detail {

struct Signature {
  std::size_t element_size = 0;
  /// The bytes of one element of the output.
  std::size_t out_size = 0;
  int inputs = 0;
};

Signature signature_of(const MapCall& call);
Signature signature_of(const ReduceCall& call);

/// `count` elements of `view`, from index `first`. A view that a call leaves out stays empty.
inline RawView slice(RawView view, std::size_t element_size, std::size_t first, std::size_t count) {
  if (view.data == nullptr) return view;
  // Unsigned arithmetic wraps to the right offset for a negative stride.
  const auto offset = static_cast<std::ptrdiff_t>(first * element_size * view.stride);
  return {static_cast<std::byte*>(view.data) + offset, count, view.stride, view.memory};
}

}  // namespace truevec::detail
