#pragma once

#include <map>
#include <memory>
#include <optional>

#include "perf/operation.hpp"
#include "perf/sequence.hpp"

namespace truevec::perf {

/// Code from outside the library that it is measured against.
enum class Peer { cub_direct, per_thread, cublas, native_loop };
inline constexpr std::array peer_names{"CUB direct", "one per thread", "cuBLAS", "native loop"};
inline std::string name(Peer peer) { return peer_names[static_cast<int>(peer)]; }

/// Where an array's elements sit in an aligned allocation.
struct Layout {
  Type type = Type::f32;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  std::size_t offset = 0;

  bool operator==(const Layout&) const = default;
};

/// One kind of memory, with the means to fill, check and time work there. Its arrays sit in
/// numbered slots that are reused from case to case, since allocating would outlast measuring.
class Site {
 public:
  virtual ~Site() = default;

  /// Element 0 of an uninitialised array. Whatever the slot held is gone.
  void* output(int slot, const Layout& layout);
  /// Element 0 of an array that holds `sequence`. Whatever else the slot held is gone.
  const void* input(int slot, const Layout& layout, const Sequence& sequence);

  [[nodiscard]] virtual bool is_device() const = 0;
  /// How long the work of one run of `call` takes.
  virtual double seconds(const Call& call) = 0;
  /// Empty if the peer does not run here, or has no such operation.
  virtual Call peer(Peer peer, const Operands& operands) = 0;

  /// Copies between this site and the host, either way, and waits.
  virtual void copy_bytes(void* to, const void* from, std::size_t bytes) = 0;
  /// Of an elementwise call: spoils the output, and counts the elements of it that are wrong.
  virtual void poison(const Operands& operands) = 0;
  virtual std::size_t count_wrong(const Operands& operands) = 0;

 private:
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void generate(void* first, const Layout& layout, const Sequence& sequence) = 0;

  struct Slot {
    std::shared_ptr<void> memory;
    std::size_t capacity = 0;
    Layout layout;
    std::optional<Sequence> contents;
    void* first = nullptr;
  };
  std::map<int, Slot> slots_;
};

using Allocator = std::shared_ptr<void> (*)(std::size_t bytes);
std::shared_ptr<void> allocate_pageable(std::size_t bytes);

/// Host memory, filled and checked by all cores, and timed by the wall clock.
std::unique_ptr<Site> make_host_site(Allocator allocator);

/// How long `call` takes to return.
double wall_seconds(const Call& call);

}  // namespace truevec::perf
