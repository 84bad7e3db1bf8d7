#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "truevec/detail/per_axis.hpp"
#include "truevec/view.hpp"

namespace truevec {
namespace detail {

template <class A>
struct ArrayTraits;

/// Its type says where its elements are, as that of a `Kokkos::View` does.
template <class A>
concept InMemorySpace = requires {
  typename A::memory_space;
};

/// Has the members of a `std::mdspan` over a plain pointer. Some Kokkos Views have them too, but
/// must not be taken for host memory.
template <class A>
concept MdSpan = !InMemorySpace<A> && requires(const A& array) {
  requires std::is_pointer_v<std::remove_cvref_t<decltype(array.data_handle())>>;
  array.rank();
  array.extent(0);
};

template <MdSpan A>
using MdSpanElement = std::remove_reference_t<decltype(*std::declval<const A&>().data_handle())>;

}  // namespace detail

/// An array with any number of axes that someone else owns. `NdView<const T>` is read-only.
template <class T>
requires Element<std::remove_const_t<T>>
class NdView {
 public:
  using element_type = T;

  /// In C order: the last axis is contiguous.
  constexpr NdView(T* data, const detail::PerAxis& extents, Memory memory = Memory::host)
      : NdView(data, extents, extents.c_order(), memory) {}

  /// Strides count elements. They may be negative, or zero for an input.
  constexpr NdView(T* data, const detail::PerAxis& extents, const detail::PerAxis& strides,
                   Memory memory = Memory::host)
      : data_(data), extents_(extents), strides_(strides), memory_(memory) {
    if (this->strides().size() != rank()) {
      throw Error(ErrorCode::invalid_argument,
                  "an NdView was given " + std::to_string(rank()) + " extents but " +
                      std::to_string(this->strides().size()) + " strides");
    }
  }

  /// All the elements of a View, Buffer or contiguous range, in C order.
  constexpr NdView(View<T> elements, const detail::PerAxis& extents)
      : NdView(elements.data(), extents, elements.memory()) {
    if (size() != elements.size()) {
      throw Error(ErrorCode::invalid_argument, "an NdView of " + std::to_string(size()) +
                                                   " elements was given " +
                                                   std::to_string(elements.size()));
    }
    const detail::PerAxis dense = strides_;
    strides_ = {};
    for (const std::int64_t stride : dense.numbers())
      strides_.push_back(stride * elements.stride());
  }

  /// With one axis.
  constexpr NdView(View<T> vector)
      : NdView(vector.data(), vector.size(), vector.stride(), vector.memory()) {}

  /// Anything shaped like a `std::mdspan` with a strided layout.
  template <detail::MdSpan A>
  requires std::same_as<detail::MdSpanElement<A>, T> ||
      std::same_as<const detail::MdSpanElement<A>, T>
  constexpr NdView(const A& array, Memory memory = Memory::host)
      : data_(array.data_handle()), memory_(memory) {
    if constexpr (A::rank() > 0) {
      for (std::size_t axis = 0; axis < A::rank(); ++axis) {
        extents_.push_back(static_cast<std::int64_t>(array.extent(axis)));
        strides_.push_back(static_cast<std::int64_t>(array.stride(axis)));
      }
    }
  }

  /// A `Kokkos::View` of any rank, with `truevec/kokkos.hpp`. It keeps its memory.
  template <detail::InMemorySpace A>
  requires std::same_as<typename A::value_type, T> || std::same_as<const typename A::value_type, T>
  NdView(const A& array) : NdView(detail::ArrayTraits<A>::view(array)) {}

  template <class Mutable>
  requires std::same_as<const Mutable, T>
  constexpr NdView(const NdView<Mutable>& other)
      : NdView(other.data(), other.extents(), other.strides(), other.memory()) {}

  [[nodiscard]] constexpr T* data() const { return data_; }
  [[nodiscard]] constexpr std::size_t rank() const { return extents().size(); }
  [[nodiscard]] constexpr std::span<const std::int64_t> extents() const {
    return extents_.numbers();
  }
  [[nodiscard]] constexpr std::span<const std::int64_t> strides() const {
    return strides_.numbers();
  }
  [[nodiscard]] constexpr Memory memory() const { return memory_; }

  /// The product of the extents.
  [[nodiscard]] constexpr std::size_t size() const {
    std::size_t size = 1;
    for (const std::int64_t extent : extents()) size *= extent;
    return size;
  }

 private:
  T* data_;
  detail::PerAxis extents_;
  detail::PerAxis strides_;
  Memory memory_;
};

template <detail::MdSpan A>
NdView(const A&, Memory = Memory::host) -> NdView<detail::MdSpanElement<A>>;

template <detail::InMemorySpace A>
NdView(const A&) -> NdView<typename A::value_type>;

}  // namespace truevec
