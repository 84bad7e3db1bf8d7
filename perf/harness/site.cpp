#include "perf/harness/site.hpp"

#include <chrono>
#include <cstdlib>
#include <cstring>
#include <new>
#include <stdexcept>

namespace truevec::perf {
namespace {

/// Below this many elements, waking other threads costs more than it saves.
constexpr std::size_t parallel_size = 1 << 16;

class HostSite : public Site {
 public:
  explicit HostSite(Allocator allocator) : allocator_(allocator) {}

  [[nodiscard]] void* stream() const override { return nullptr; }
  double seconds(const Call& call) override { return wall_seconds(call); }

  void copy_bytes(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void poison(const Operands& a) override {
    visit_type(a.type, [&]<class T>(T) {
#pragma omp parallel for if (a.size > parallel_size)
      for (std::size_t i = 0; i < a.size; ++i) OutputElement<T>(a, i).poison();
    });
  }

  std::size_t count_wrong(const Operands& a) override {
    return visit_type(a.type, [&]<class T>(T) {
      std::size_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong) if (a.size > parallel_size)
      for (std::size_t i = 0; i < a.size; ++i) wrong += !OutputElement<T>(a, i).is_right();
      return wrong;
    });
  }

 private:
  std::shared_ptr<void> allocate(std::size_t bytes) override { return allocator_(bytes); }

  void generate(void* first, const Placement& place, const Sequence& sequence) override {
    visit_type(place.type, [&]<class T>(T) {
#pragma omp parallel for if (place.size > parallel_size)
      for (std::size_t i = 0; i < place.size; ++i) {
        static_cast<T*>(first)[static_cast<std::ptrdiff_t>(i) * place.stride] = sequence.at<T>(i);
      }
    });
  }

  Allocator allocator_;
};

}  // namespace

void* Site::output(int slot_number, const Placement& place) {
  const auto step = static_cast<std::size_t>(std::abs(place.stride));
  if (static_cast<double>(place.size) * step + place.offset > 0x1p48) {
    throw std::length_error("the array is too large for any memory");
  }
  const std::size_t last = (place.size - 1) * step;
  const std::size_t bytes = (place.offset + last + 1) * size_of(place.type);

  Slot& slot = slots_[slot_number];
  if (bytes > slot.capacity) {
    slot = {};
    slot.memory = allocate(bytes);
    slot.capacity = bytes;
  }
  slot.place = place;
  slot.contents.reset();
  slot.first = static_cast<char*>(slot.memory.get()) +
               (place.offset + (place.stride < 0 ? last : 0)) * size_of(place.type);
  return slot.first;
}

const void* Site::input(int slot_number, const Placement& place, const Sequence& sequence) {
  Slot& slot = slots_[slot_number];
  if (slot.place != place || slot.contents != sequence) {
    generate(output(slot_number, place), place, sequence);
    slot.contents = sequence;
  }
  return slot.first;
}

std::shared_ptr<void> allocate_pageable(std::size_t bytes) {
  static constexpr std::align_val_t alignment{256};
  return {::operator new(bytes, alignment), [](void* p) { ::operator delete(p, alignment); }};
}

std::unique_ptr<Site> make_host_site(Allocator allocator) {
  return std::make_unique<HostSite>(allocator);
}

double wall_seconds(const Call& call) {
  const auto start = std::chrono::steady_clock::now();
  call();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace truevec::perf
