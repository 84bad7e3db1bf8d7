#pragma once

#include <cstddef>
#include <utility>

#include "truevec/context.hpp"
#include "truevec/detail/allocation.hpp"
#include "truevec/elementwise.hpp"

namespace truevec {
namespace detail {

/// What Buffer and PinnedBuffer share: elements that are owned, and gone after a move.
template <Element T>
class Storage {
 public:
  using value_type = T;

  [[nodiscard]] T* data() { return static_cast<T*>(allocation_.get()); }
  [[nodiscard]] const T* data() const { return static_cast<const T*>(allocation_.get()); }
  [[nodiscard]] std::size_t size() const { return allocation_ ? size_ : 0; }

 protected:
  Storage() = default;
  Storage(Context& context, Placement placement, std::size_t size)
      : allocation_(allocate(context, placement, size, sizeof(T))), size_(size) {}

 private:
  Allocation allocation_;
  std::size_t size_ = 0;
};

}  // namespace detail

/// An array in the memory where a context computes. It can be moved but not copied, may outlive
/// its context, and may be destroyed while work on it is queued.
template <Element T>
class Buffer : public detail::Storage<T> {
 public:
  Buffer() = default;
  /// The elements are not initialised.
  Buffer(Context& context, std::size_t size)
      : detail::Storage<T>(context, detail::Placement::compute, size), memory_(context.memory()) {}

  [[nodiscard]] Memory memory() const { return memory_; }

  [[nodiscard]] View<T> view() { return {this->data(), this->size(), 1, memory_}; }
  [[nodiscard]] View<const T> view() const { return {this->data(), this->size(), 1, memory_}; }
  operator View<T>() { return view(); }
  operator View<const T>() const { return view(); }

 private:
  Memory memory_ = Memory::host;
};

/// A contiguous range in host memory that the context's GPU reaches without a staging copy.
/// It is ordinary memory on a context without a GPU, or when no pinned memory can be had.
template <Element T>
class PinnedBuffer : public detail::Storage<T> {
 public:
  PinnedBuffer() = default;
  /// The elements are not initialised.
  PinnedBuffer(Context& context, std::size_t size)
      : detail::Storage<T>(context, detail::Placement::pinned, size) {}

  [[nodiscard]] T* begin() { return this->data(); }
  [[nodiscard]] T* end() { return this->data() + this->size(); }
  [[nodiscard]] const T* begin() const { return this->data(); }
  [[nodiscard]] const T* end() const { return this->data() + this->size(); }
  T& operator[](std::size_t index) { return this->data()[index]; }
  const T& operator[](std::size_t index) const { return this->data()[index]; }
};

template <Element T>
struct detail::ArrayTraits<Buffer<T>> {
  static auto view(auto& buffer) { return buffer.view(); }
};

/// A new Buffer with the elements of `x`, in C order.
template <detail::Array X>
[[nodiscard]] Buffer<detail::ElementOf<X>> upload(Context& context, X&& x) {
  Buffer<detail::ElementOf<X>> buffer(context, detail::as_view(x).size());
  if constexpr (detail::Vector<X>) {
    truevec::copy(context, x, buffer);
  } else {
    truevec::copy(context, x, NdView(buffer.view(), detail::as_view(x).extents()));
  }
  return buffer;
}

}  // namespace truevec
