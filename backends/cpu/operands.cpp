#include "backends/cpu/operands.hpp"

namespace truevec::detail {
namespace {

template <class To, class From>
To converted(From element) {
  if constexpr (std::is_same_v<From, std::int64_t> && std::is_same_v<To, double>) {
    return as_operand(element);
  } else {
    return static_cast<To>(element);
  }
}

template <class From, class To>
void gather(const Source& source, int count, void* buffer, Simd simd) {
  const auto* from = static_cast<const From*>(source.data);
  auto* to = static_cast<To*>(buffer);
  const std::int64_t stride = source.stride;
  const auto on_vectors = [&]<int Stride>() {
    with_vectors(simd, [=](auto /*width*/) {
#pragma omp simd
      for (std::int64_t i = 0; i < count; ++i) to[i] = converted<To>(from[i * Stride]);
    });
  };
  if (const std::int64_t* listed = source.listed) {
    for (int i = 0; i < count; ++i) to[i] = converted<To>(from[listed[i] * stride]);
  } else if (stride == 1) {
    on_vectors.template operator()<1>();
  } else if (stride == 2) {  // As the parts of complex numbers have.
    on_vectors.template operator()<2>();
  } else {
    for (int i = 0; i < count; ++i) to[i] = converted<To>(from[i * stride]);
  }
}

}  // namespace

Gatherer gatherer(Type from, Type to) {
  return visit_type(from, [=]<class T>(T) -> Gatherer {
    return to == from ? gather<T, T> : to == Type::f64 ? gather<T, double> : gather<T, Sum<T>>;
  });
}

}  // namespace truevec::detail
