#pragma once

#include <cstddef>
#include <ranges>
#include <type_traits>

#include "truevec/element.hpp"

namespace truevec {
namespace detail {

template <class Range>
using RangeElement = std::remove_reference_t<std::ranges::range_reference_t<Range>>;

/// A contiguous range whose elements are `T`, but perhaps less const.
template <class Range, class T>
concept RangeOf = std::ranges::contiguous_range<Range> &&
    (std::same_as<RangeElement<Range>, T> || std::same_as<const RangeElement<Range>, T>);

}  // namespace detail

/// Where an array lives. Pinned memory is `host`.
enum class Memory { host, device };

/// An array that someone else owns. `View<const T>` is read-only.
template <class T>
requires Element<std::remove_const_t<T>>
class View {
 public:
  using element_type = T;

  constexpr View() = default;

  /// Element i is `data[i * stride]`. The stride may be negative, or zero for an input.
  constexpr View(T* data, std::size_t size, std::ptrdiff_t stride = 1, Memory memory = Memory::host)
      : data_(data), size_(size), stride_(stride), memory_(memory) {}

  /// All of a contiguous range, which counts as host memory.
  template <detail::RangeOf<T> Range>
  // NOLINTNEXTLINE(bugprone-forwarding-reference-overload): no View is a range
  constexpr View(Range&& range) : View(std::ranges::data(range), std::ranges::size(range)) {}

  template <class Mutable>
  requires std::same_as<const Mutable, T>
  constexpr View(const View<Mutable>& other)
      : View(other.data(), other.size(), other.stride(), other.memory()) {}

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr std::ptrdiff_t stride() const { return stride_; }
  [[nodiscard]] constexpr Memory memory() const { return memory_; }

 private:
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::ptrdiff_t stride_ = 1;
  Memory memory_ = Memory::host;
};

template <std::ranges::contiguous_range Range>
View(Range&&) -> View<detail::RangeElement<Range>>;

}  // namespace truevec
