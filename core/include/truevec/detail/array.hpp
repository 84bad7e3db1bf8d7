#pragma once

// What the operations accept as an array argument.

#include <concepts>
#include <ranges>
#include <type_traits>
#include <utility>

#include "truevec/nd_view.hpp"

namespace truevec::detail {

/// Turns an `A` into a View or an NdView. Each kind of array specialises it.
template <class A>
struct ArrayTraits {
  template <class Same>
  static auto view(Same& array) -> decltype(View(array)) {
    return View(array);
  }

  template <class Same>
  requires MdSpan<Same> &&(!std::ranges::contiguous_range<Same>)static auto view(Same& array)
      -> NdView<MdSpanElement<Same>> {
    return array;
  }
};

template <class T>
struct ArrayTraits<NdView<T>> {
  static NdView<T> view(const NdView<T>& array) { return array; }
};

template <class A>
auto as_view(A& array) -> decltype(ArrayTraits<std::remove_const_t<A>>::view(array)) {
  return ArrayTraits<std::remove_const_t<A>>::view(array);
}

template <class A>
using ViewOf = decltype(as_view(std::declval<A&>()));

template <class A>
using ElementOf = std::remove_const_t<typename ViewOf<A>::element_type>;

template <class A>
concept Array = requires {
  typename ViewOf<A>;
};

/// An array that has one axis by its type.
template <class A>
concept Vector = Array<A> && std::same_as<ViewOf<A>, View<typename ViewOf<A>::element_type>>;

template <class A, class T>
concept VectorWith = Vector<A> && std::same_as<ElementOf<A>, T>;

template <class A, class T>
concept ArrayWith = Array<A> && std::same_as<ElementOf<A>, T>;

template <class A>
concept IndexVector = Vector<A> && std::integral<ElementOf<A>>;

template <class A>
concept RealArray = Array<A> && Real<ElementOf<A>>;

/// An array with the element type of `Other`.
template <class A, class Other>
concept Like = Array<A> && std::same_as<ElementOf<A>, ElementOf<Other>>;

/// A writable array of `T`.
template <class A, class T>
concept OutputOf = Array<A> && std::same_as<typename ViewOf<A>::element_type, T>;

/// A writable array with the element type of `Other`.
template <class A, class Other>
concept OutputLike = OutputOf<A, ElementOf<Other>>;

/// A writable array of any real type.
template <class A>
concept RealOutput = RealArray<A> && OutputLike<A, A>;

/// What takes sums of the elements of `X`: any real type, or for integers `int64_t`.
template <class A, class X>
concept SumOutput = RealOutput<A> || OutputOf<A, Sum<ElementOf<X>>>;

/// A value that converts to the element type of `A`.
template <class S, class A>
concept ScalarFor = std::constructible_from<ElementOf<A>, S>;

}  // namespace truevec::detail
