#include <chrono>
#include <cstring>
#include <new>

#include "perf/native_loop.hpp"
#include "perf/site.hpp"

namespace truevec::perf {
namespace {

/// Below this many elements, waking other threads costs more than it saves.
constexpr std::size_t parallel_size = 1 << 16;

template <class T>
Call native_call(const Operands& a) {
  const auto* x = static_cast<const T*>(a.x);
  const auto* y = static_cast<const T*>(a.y);
  auto* out = static_cast<T*>(a.out);
  const std::size_t n = a.size;
  if (a.op == Op::add) return [=] { NativeLoop<T>::add(x, y, out, n); };
  if (a.op == Op::sum) return [=] { *out = NativeLoop<T>::sum(x, n); };
  if (a.op == Op::dot) return [=] { *out = NativeLoop<T>::dot(x, y, n); };
  return {};
}

class HostSite : public Site {
 public:
  explicit HostSite(Allocator allocator) : allocator_(allocator) {}

  [[nodiscard]] bool is_device() const override { return false; }
  double seconds(const Call& call) override { return wall_seconds(call); }

  Call peer(Peer peer, const Operands& a) override {
    if (peer != Peer::native_loop || a.stride != 1 || !is_float_or_double(a.type)) return {};
    return a.type == Type::f32 ? native_call<float>(a) : native_call<double>(a);
  }

  void copy_bytes(void* to, const void* from, std::size_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  void poison(const Operands& a) override {
    with_type(a.type, [&]<class T>(T) {
#pragma omp parallel for if (a.size > parallel_size)
      for (std::size_t i = 0; i < a.size; ++i) OutputElement<T>(a, i).poison();
    });
  }

  std::size_t count_wrong(const Operands& a) override {
    return with_type(a.type, [&]<class T>(T) {
      std::size_t wrong = 0;
#pragma omp parallel for reduction(+ : wrong) if (a.size > parallel_size)
      for (std::size_t i = 0; i < a.size; ++i) wrong += !OutputElement<T>(a, i).is_right();
      return wrong;
    });
  }

 private:
  std::shared_ptr<void> allocate(std::size_t bytes) override { return allocator_(bytes); }

  void generate(void* first, const Layout& layout, const Sequence& sequence) override {
    with_type(layout.type, [&]<class T>(T) {
#pragma omp parallel for if (layout.size > parallel_size)
      for (std::size_t i = 0; i < layout.size; ++i) {
        static_cast<T*>(first)[static_cast<std::ptrdiff_t>(i) * layout.stride] = sequence.at<T>(i);
      }
    });
  }

  Allocator allocator_;
};

}  // namespace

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
