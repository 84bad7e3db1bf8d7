#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "perf/harness/sequence.hpp"

namespace truevec::perf {

/// Where an array's elements sit in an aligned allocation.
struct Placement {
  Type type = Type::f32;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  std::size_t offset = 0;

  bool operator==(const Placement&) const = default;
};

/// One kind of memory, with the means to fill, check and time work there. Its arrays sit in
/// numbered slots that are reused from case to case, since allocating would outlast measuring.
class Site {
 public:
  virtual ~Site() = default;

  /// Element 0 of an uninitialised array. Whatever the slot held is gone.
  void* output(int slot, const Placement& place);
  /// Element 0 of an array that holds `sequence`. Whatever else the slot held is gone.
  const void* input(int slot, const Placement& place, const Sequence& sequence);

  /// The cudaStream_t of device memory; null for host memory.
  [[nodiscard]] virtual void* stream() const = 0;
  /// How long the work of one run of `call` takes.
  virtual double seconds(const Call& call) = 0;

  /// Copies between this site and the host, either way, and waits.
  virtual void copy_bytes(void* to, const void* from, std::size_t bytes) = 0;
  /// Of an elementwise call: spoils the output, and counts the elements of it that are wrong.
  virtual void poison(const Operands& operands) = 0;
  virtual std::size_t count_wrong(const Operands& operands) = 0;

 private:
  virtual std::shared_ptr<void> allocate(std::size_t bytes) = 0;
  virtual void generate(void* first, const Placement& place, const Sequence& sequence) = 0;

  struct Slot {
    std::shared_ptr<void> memory;
    std::size_t capacity = 0;
    Placement place;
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

/// If false, the functions below do not exist: call them under `if constexpr`.
inline constexpr bool built_with_cuda = TRUEVEC_PERF_CUDA;

/// A cudaStream_t that does not wait for the default stream.
std::shared_ptr<void> make_stream();

std::shared_ptr<void> allocate_pinned(std::size_t bytes);

/// Device memory, filled and checked by kernels, and timed by CUDA events on an emptied L2 cache.
std::unique_ptr<Site> make_device_site(void* stream);

/// The versions of the runtime, the driver and CUB.
std::string describe_cuda();

}  // namespace truevec::perf
