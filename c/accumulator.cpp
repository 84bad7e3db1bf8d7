// Accumulators.

#include "c/boundary.hpp"

namespace truevec::c {
namespace {

/// `add` puts an array in an Accumulator.
template <class T>
int add_piece(truevec_accumulator* sum, truevec_context* context, const auto& add) {
  return guarded([&] {
    State& state = state_of(sum);
    Accumulator<T> piece;
    add(piece, required(context, "context"));
    merge(state, piece);
  });
}

template <class T>
int finish(const truevec_accumulator* sum, bool root, T* result) {
  return guarded([&] {
    detail::round_accumulation(detail::Type::f64, required(sum, "sum").state, root,
                               detail::type_of<T>, &required(result, "result"));
  });
}

}  // namespace
}  // namespace truevec::c

namespace c = truevec::c;

int truevec_accumulator_add(truevec_accumulator* sum, double term) {
  return c::guarded([&] { c::state_of(sum).add(term); });
}

int truevec_accumulator_add_product(truevec_accumulator* sum, double a, double b) {
  return c::guarded([&] { c::state_of(sum).add_product(a, b); });
}

int truevec_accumulator_merge(truevec_accumulator* sum, const truevec_accumulator* other) {
  return c::guarded([&] {
    c::state_of(sum).merge(reinterpret_cast<const c::State&>(c::required(other, "other")));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define FOR_TYPE(S, T)                                                                          \
  int truevec_accumulator_add_array_##S(truevec_accumulator* sum, truevec_context* context,     \
                                        int64_t n, const T* x, int64_t x_stride,                \
                                        truevec_memory memory) {                                \
    return c::add_piece<T>(sum, context, [&](auto& piece, auto& on) {                           \
      piece.add(on, c::view_of(x, n, x_stride, memory));                                        \
    });                                                                                         \
  }                                                                                             \
  int truevec_accumulator_add_products_##S(truevec_accumulator* sum, truevec_context* context,  \
                                           int64_t n, const T* x, int64_t x_stride, const T* y, \
                                           int64_t y_stride, truevec_memory memory) {           \
    return c::add_piece<T>(sum, context, [&](auto& piece, auto& on) {                           \
      piece.add_products(on, c::view_of(x, n, x_stride, memory),                                \
                         c::view_of(y, n, y_stride, memory));                                   \
    });                                                                                         \
  }                                                                                             \
  int truevec_accumulator_value_##S(const truevec_accumulator* sum, T* result) {                \
    return c::finish(sum, false, result);                                                       \
  }                                                                                             \
  int truevec_accumulator_root_##S(const truevec_accumulator* sum, T* result) {                 \
    return c::finish(sum, true, result);                                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

FOR_TYPE(f32, float)
FOR_TYPE(f64, double)
