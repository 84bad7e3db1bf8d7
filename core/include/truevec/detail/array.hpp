#pragma once

// What the operations accept as an array argument.

#include <concepts>
#include <ranges>
#include <type_traits>
#include <utility>

#include "truevec/view.hpp"

namespace truevec::detail {

/// Turns an `A` into a View. Each kind of array specialises it.
template <class A>
struct ArrayTraits {
  template <class Same>
  static auto view(Same& array) -> decltype(View(array)) {
    return View(array);
  }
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

template <class A>
concept RealArray = Array<A> && Real<ElementOf<A>>;

/// An array with the element type of `Other`.
template <class A, class Other>
concept Like = Array<A> && std::same_as<ElementOf<A>, ElementOf<Other>>;

/// A writable array of `T`.
template <class A, class T>
concept OutputOf = Array<A> && std::same_as<ViewOf<A>, View<T>>;

/// A writable array with the element type of `Other`.
template <class A, class Other>
concept OutputLike = OutputOf<A, ElementOf<Other>>;

/// A value that converts to the element type of `A`.
template <class S, class A>
concept ScalarFor = std::constructible_from<ElementOf<A>, S>;

}  // namespace truevec::detail
