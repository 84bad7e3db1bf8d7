#include "perf/site.hpp"

#include <cstdlib>
#include <stdexcept>

namespace truevec::perf {

void* Site::output(int slot_number, const Layout& layout) {
  const auto step = static_cast<std::size_t>(std::abs(layout.stride));
  if (static_cast<double>(layout.size) * step + layout.offset > 0x1p48) {
    throw std::length_error("the array is too large for any memory");
  }
  const std::size_t last = (layout.size - 1) * step;
  const std::size_t bytes = (layout.offset + last + 1) * size_of(layout.type);

  Slot& slot = slots_[slot_number];
  if (bytes > slot.capacity) {
    slot = {};
    slot.memory = allocate(bytes);
    slot.capacity = bytes;
  }
  slot.layout = layout;
  slot.contents.reset();
  slot.first = static_cast<char*>(slot.memory.get()) +
               (layout.offset + (layout.stride < 0 ? last : 0)) * size_of(layout.type);
  return slot.first;
}

const void* Site::input(int slot_number, const Layout& layout, const Sequence& sequence) {
  Slot& slot = slots_[slot_number];
  if (slot.layout != layout || slot.contents != sequence) {
    generate(output(slot_number, layout), layout, sequence);
    slot.contents = sequence;
  }
  return slot.first;
}

}  // namespace truevec::perf
