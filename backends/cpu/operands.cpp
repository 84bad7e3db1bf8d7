#include "backends/cpu/operands.hpp"

#include <cmath>

namespace truevec::detail {
namespace {

template <class To, class From>
To converted(From element) {
  if constexpr (std::is_same_v<From, std::int64_t> && std::is_same_v<To, double>) {
    const auto value = static_cast<double>(element);
    return std::fabs(value) < 0x1p53 ? value : INFINITY;
  } else {
    return static_cast<To>(element);
  }
}

template <class From, class To>
void gather(const Source& source, int count, void* buffer, Simd simd) {
  const auto* from = static_cast<const From*>(source.data);
  auto* to = static_cast<To*>(buffer);
  const std::int64_t stride = source.stride;
  if (const std::int64_t* listed = source.listed) {
    for (int i = 0; i < count; ++i) to[i] = converted<To>(from[listed[i] * stride]);
  } else if (stride == 1) {
    with_vectors(simd, [=](auto /*width*/) {
#pragma omp simd
      for (int i = 0; i < count; ++i) to[i] = converted<To>(from[i]);
    });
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
