#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "truevec/view.hpp"

namespace truevec {
namespace detail {
class Backend;
class Engine;
}  // namespace detail

struct ContextOptions {
  /// A `cudaStream_t` to queue work on, which must outlive the context; null is CUDA's default
  /// stream. Without one, a GPU context makes its own.
  std::optional<void*> stream = std::nullopt;
  /// From 1 to 32: host arrays go through the GPU in that many segments, each on its own stream.
  /// With 0 the library picks the method.
  int pipeline_streams = 0;
  /// The most device memory, in bytes, that holds pieces of host arrays. At least 16.
  std::size_t memory_budget = std::size_t{256} << 20;
};

/// Bytes of array data and results that crossed between host and device.
struct Transfers {
  std::uint64_t to_device = 0;
  std::uint64_t to_host = 0;
};

/// A backend on one device, with one queue of work. One thread uses a context at a time; separate
/// contexts are independent. A context that was moved from can only be assigned to or destroyed.
class Context {
 public:
  /// The backend that the environment's TRUEVEC_BACKEND names, else the first exact backend that
  /// has a GPU, else "cpu".
  Context();
  /// "cpu", "cuda", "cub" or "kokkos", or one device such as "cuda:1". Throws if that backend is
  /// not built or has no device. An empty name chooses as `Context()` does.
  explicit Context(std::string_view backend, const ContextOptions& options = {});

  Context(Context&& other) noexcept;
  Context& operator=(Context&& other) noexcept;
  /// Waits for queued work.
  ~Context();

  /// The backend's name, without a device number.
  [[nodiscard]] const std::string& backend() const;
  /// Whether reductions are exactly rounded. False on "cub" alone.
  [[nodiscard]] bool is_exact() const;
  /// Where this context computes, and so where its Buffers live.
  [[nodiscard]] Memory memory() const;
  /// The `cudaStream_t` that work is queued on; null where the backend does not use CUDA.
  [[nodiscard]] void* stream() const;
  /// What this context has moved so far, counted as work is issued.
  [[nodiscard]] Transfers transfers() const;

  /// Waits for queued work, and throws if any of it failed.
  void synchronize();

 private:
  friend class detail::Engine;
  Context(std::unique_ptr<detail::Backend> backend, const ContextOptions& options);

  std::unique_ptr<detail::Engine> engine_;
};

}  // namespace truevec
