#pragma once

// An operation as plain data: how the typed front ends reach the compiled library.

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "truevec/detail/array.hpp"
#include "truevec/detail/operations.hpp"

namespace truevec {
class Context;
}

namespace truevec::detail {

/// Whether a reduction writes its result, or a state that merges with others without rounding.
enum class Form { rounded, partial };

/// A View without its element type.
struct RawView {
  void* data = nullptr;
  std::size_t size = 0;
  std::ptrdiff_t stride = 1;
  Memory memory = Memory::host;
};

template <Vector A>
RawView raw(A& array) {
  const auto view = as_view(array);
  return {const_cast<ElementOf<A>*>(view.data()), view.size(), view.stride(), view.memory()};
}

/// One element of any type.
class Scalar {
 public:
  Scalar() = default;
  template <Element T>
  explicit Scalar(T value) {
    std::memcpy(&bytes_, &value, sizeof value);
  }

  template <Element T>
  [[nodiscard]] T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes_, sizeof value);
    return value;
  }

 private:
  std::uint64_t bytes_ = 0;
};

/// Inputs and scalars that the operation does not take are ignored.
struct MapCall {
  Op op;
  Type type;
  RawView x;
  RawView y;
  RawView out;
  Scalar alpha;
  Scalar beta;
};

struct OwnKernel;

struct ReduceCall {
  Op op;
  Type type;
  Form form;
  RawView x;
  RawView y;
  RawView out;
  /// For the cuda backend: it computes the elements of `x`, whose data is never read.
  const OwnKernel* kernel = nullptr;
};

/// The cuda backend's reduction kernel, as the user's compiler built it round a function.
struct OwnKernel {
  struct Place {
    void* stream;
    int blocks;
    int threads;
    void* scratch;
  };

  const void* function;
  /// Returns a `cudaError_t`.
  int (*launch)(const void* function, const ReduceCall& call, const Place& place);
};

/// Checks the call and runs it.
void run(Context& context, const MapCall& call);
void run(Context& context, const ReduceCall& call);

}  // namespace truevec::detail
