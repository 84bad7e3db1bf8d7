#include "tests/support/guarded.hpp"

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <stdexcept>
#include <utility>

namespace test {
namespace {

constexpr std::size_t margin = 32;

/// Arrays made in turn get different guards, so that copying one over another shows.
Bits next_guard(const Format& f) {
  static std::atomic<unsigned> made = 0;
  return (f.is_real() ? f.infinity() : 0x5a5a5a00) + 1 + made++ % 31;
}

// Each size has its own call, which compiles to one instruction.

void store(void* slots, std::size_t slot, std::size_t bytes, Bits bits) {
  void* const to = static_cast<std::byte*>(slots) + slot * bytes;
  if (bytes == 2) std::memcpy(to, &bits, 2);
  if (bytes == 4) std::memcpy(to, &bits, 4);
  if (bytes == 8) std::memcpy(to, &bits, 8);
}

Bits load(const void* slots, std::size_t slot, std::size_t bytes) {
  const auto read = [from = static_cast<const std::byte*>(slots) + slot * bytes](auto word) {
    std::memcpy(&word, from, sizeof word);
    return Bits{word};
  };
  return bytes == 2 ? read(std::uint16_t{}) : bytes == 4 ? read(std::uint32_t{}) : read(Bits{});
}

}  // namespace

std::string describe(const Arrangement& arrangement) {
  return std::array{"compute", "pageable", "pinned"}[static_cast<std::size_t>(arrangement.place)] +
         (" offset " + std::to_string(arrangement.offset) + " stride " +
          std::to_string(arrangement.stride));
}

Guarded::Guarded(tv::Context& context, Type type, const std::vector<Bits>& values,
                 Arrangement arrangement)
    : Guarded(context, type, values.size(), values.data(), arrangement) {}

Guarded Guarded::blank(tv::Context& context, Type type, std::size_t size, Arrangement arrangement) {
  return {context, type, size, nullptr, arrangement};
}

Guarded::Guarded(tv::Context& context, Type type, std::size_t size, const Bits* values,
                 Arrangement arrangement)
    : context_(&context),
      guard_(next_guard(format(type))),
      view_{type, nullptr, size, arrangement.stride} {
  const std::size_t bytes = format(type).bytes;
  const std::size_t reach = size == 0 ? 0 : (size - 1) * std::abs(arrangement.stride);
  const std::size_t padding = arrangement.tight ? 0 : margin;
  const std::size_t slots = padding + arrangement.offset + reach + 1 + padding;
  first_slot_ = padding + arrangement.offset + (arrangement.stride < 0 ? reach : 0);

  const std::size_t units = slots * bytes / sizeof(Unit);
  if (arrangement.place == Place::pinned) {
    pinned_ = tv::PinnedBuffer<Unit>(context, units);
    storage_ = pinned_;
  } else if (arrangement.place == Place::compute && context.memory() == tv::Memory::host) {
    buffer_ = tv::Buffer<Unit>(context, units);
    storage_ = buffer_.view();
  } else {
    pageable_.resize(units);
    storage_ = pageable_;
  }
  for (std::size_t slot = 0; slot < slots; ++slot) store(storage_.data(), slot, bytes, guard_);
  for (std::size_t i = 0; values != nullptr && i < size; ++i) {
    store(storage_.data(), slot_of(i), bytes, values[i]);
  }
  if (arrangement.place == Place::compute && context.memory() == tv::Memory::device) {
    buffer_ = tv::upload(context, std::exchange(pageable_, {}));
    storage_ = buffer_.view();
  }
  // NOLINTNEXTLINE(bugprone-sizeof-expression): from bytes to units
  view_.data = storage_.data() + first_slot_ * bytes / sizeof(Unit);
  view_.memory = storage_.memory();
}

std::size_t Guarded::slot_of(std::size_t index) const { return first_slot_ + index * view_.stride; }

void Guarded::set(std::size_t index, Bits value) {
  map(*context_, Op::copy, {view_.type, &value, 1}, {}, view_.slice(index, 1));
}

std::vector<Bits> Guarded::read() const {
  // Host memory is read with no wait, because a call that touches it has finished when it returns.
  std::vector<Unit> image(storage_.size());
  if (storage_.memory() == tv::Memory::host) {
    std::memcpy(image.data(), storage_.data(), image.size() * sizeof(Unit));
  } else {
    tv::copy(*context_, storage_, image);
  }

  const std::size_t bytes = format(view_.type).bytes;
  std::vector<Bits> values(view_.size);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = load(image.data(), slot_of(i), bytes);
  for (std::size_t i = 0; i < values.size(); ++i) store(image.data(), slot_of(i), bytes, guard_);
  const std::size_t slots = image.size() * sizeof(Unit) / bytes;
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (load(image.data(), slot, bytes) == guard_) continue;
    throw std::runtime_error(
        "the guard " + std::to_string(static_cast<std::ptrdiff_t>(slot - first_slot_)) +
        " places from element 0 was overwritten, in " + std::to_string(view_.size) + " " +
        std::string(name(view_.type)) + " at stride " + std::to_string(view_.stride));
  }
  return values;
}

}  // namespace test
