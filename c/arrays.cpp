// Operations on arrays. The macros define each for float and double.

#include "c/boundary.hpp"

namespace truevec::c {
namespace {

using detail::Op;

template <class T>
struct Array {
  T* data;
  std::int64_t stride;
};

template <class T>
int map(Op op, truevec_context* context, std::int64_t n, T alpha, Array<const T> x, T beta,
        Array<const T> y, Array<T> out, truevec_memory memory) {
  return guarded([&] {
    const auto xs = view_of(x.data, n, x.stride, memory);
    const auto ys = view_of(y.data, n, y.stride, memory);
    const auto outs = view_of(out.data, n, out.stride, memory);
    detail::map_arrays(required(context, "context"), op, xs, ys, outs, alpha, beta);
  });
}

template <class T, class Result>
int reduce(Op op, truevec_context* context, std::int64_t n, Array<const T> x, Array<const T> y,
           truevec_memory memory, double correction, Result* result) {
  return guarded([&] {
    Result& place = required(result, "result");
    const auto xs = view_of(x.data, n, x.stride, memory);
    const auto ys = view_of(y.data, n, y.stride, memory);
    place = detail::reduced<Result>(required(context, "context"), op, xs, ys,
                                    {.correction = correction});
  });
}

}  // namespace
}  // namespace truevec::c

namespace c = truevec::c;

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define OF_ONE(name, S, T, Result)                                                                 \
  int truevec_##name##_##S(truevec_context* context, int64_t n, const T* x, int64_t x_stride,      \
                           truevec_memory memory, Result* result) {                                \
    return c::reduce<T>(c::Op::name, context, n, {x, x_stride}, {x, x_stride}, memory, 0, result); \
  }

#define OF_TWO(name, S, T)                                                                         \
  int truevec_##name##_##S(truevec_context* context, int64_t n, const T* x, int64_t x_stride,      \
                           const T* y, int64_t y_stride, truevec_memory memory, T* result) {       \
    return c::reduce<T>(c::Op::name, context, n, {x, x_stride}, {y, y_stride}, memory, 0, result); \
  }

#define OF_SPREAD(name, S, T)                                                                      \
  int truevec_##name##_##S(truevec_context* context, int64_t n, const T* x, int64_t x_stride,      \
                           truevec_memory memory, double correction, T* result) {                  \
    return c::reduce<T>(c::Op::name, context, n, {x, x_stride}, {x, x_stride}, memory, correction, \
                        result);                                                                   \
  }

#define FOR_TYPE(S, T)                                                                    \
  int truevec_add_##S(truevec_context* context, int64_t n, const T* x, int64_t x_stride,  \
                      const T* y, int64_t y_stride, T* out, int64_t out_stride,           \
                      truevec_memory memory) {                                            \
    return c::map<T>(c::Op::add, context, n, 0, {x, x_stride}, 0, {y, y_stride},          \
                     {out, out_stride}, memory);                                          \
  }                                                                                       \
  int truevec_axpby_##S(truevec_context* context, int64_t n, T alpha, const T* x,         \
                        int64_t x_stride, T beta, const T* y, int64_t y_stride, T* out,   \
                        int64_t out_stride, truevec_memory memory) {                      \
    return c::map<T>(c::Op::axpby, context, n, alpha, {x, x_stride}, beta, {y, y_stride}, \
                     {out, out_stride}, memory);                                          \
  }                                                                                       \
  TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, S, T)
// NOLINTEND(bugprone-macro-parentheses)

FOR_TYPE(f32, float)
FOR_TYPE(f64, double)
