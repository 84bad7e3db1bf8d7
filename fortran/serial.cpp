// The procedures that take no communicator.

#include <cstring>

#include "core/plan/arguments.hpp"
#include "fortran/entries.hpp"

namespace truevec::fortran {
namespace {

template <class T, class Result>
Result reduce_here(Op op, const auto* x, const auto* y, const int* correction,
                   truevec_context* const* ctx, int* stat) {
  return result_of<Result>(stat, [&] {
    Reduction<T, Result> reduction{context_of(ctx), {x, y}};
    detail::run(reduction.context, reduction.call(op, correction));
    return reduction.result;
  });
}

/// Whether the array's elements, from `axis` on, are evenly spaced.
template <class T>
bool is_one_run(const NdView<const T>& array, std::size_t axis) {
  for (std::size_t i = axis + 1; i < array.rank(); ++i) {
    if (array.strides()[i - 1] != array.strides()[i] * array.extents()[i]) return false;
  }
  return true;
}

/// Visits the longest runs from `axis` on. A Walk would not take all of Fortran's 15 dimensions.
template <class T>
void for_each_line(const Inputs<T>& in, std::size_t axis, const T* x, const T* y,
                   const auto& visit) {
  if (is_one_run(in.x, axis) && is_one_run(in.y, axis)) {
    const std::int64_t length = detail::count_of(in.x.extents().subspan(axis));
    return visit(View(x, length, in.x.strides().back()), View(y, length, in.y.strides().back()));
  }
  for (std::int64_t i = 0; i < in.x.extents()[axis]; ++i)
    for_each_line(in, axis + 1, x + i * in.x.strides()[axis], y + i * in.y.strides()[axis], visit);
}

/// Adds the elements of `x`, or with a `y` their products.
template <class T>
void add(truevec_accumulator* sum, const CFI_cdesc_t* x, const CFI_cdesc_t* y,
         truevec_context* const* ctx, int* stat) {
  report(c::guarded([&] {
           c::State& state = c::state_of(sum);
           const Inputs<T> in(x, y == nullptr ? x : y);
           Context& context = context_of(ctx);
           Accumulator<T> piece;
           for_each_line(in, 0, in.x.data(), in.y.data(), [&](View<const T> xs, View<const T> ys) {
             y == nullptr ? piece.add(context, xs) : piece.add_products(context, xs, ys);
           });
           c::merge(state, piece);
         }),
         stat);
}

template <class T>
void add(truevec_accumulator* sum, const T* x, const T* y, truevec_context* const*, int* stat) {
  report(c::guarded([&] {
           c::State& state = c::state_of(sum);
           y == nullptr ? state.add(*x) : state.add_product(*x, *y);
         }),
         stat);
}

}  // namespace
}  // namespace truevec::fortran

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define ENTRY(symbol, op, T, Result, y, correction, first, last)                            \
  Result truevec_f_##symbol(LIST first, truevec_context* const* ctx, int* stat LIST last) { \
    return f::reduce_here<T, Result>(f::Op::op, x, y, correction, ctx, stat);               \
  }

#define ADDITIONS(S, T)                                                                        \
  void truevec_f_add_##S(truevec_accumulator* sum, const f::S* x, truevec_context* const* ctx, \
                         int* stat) {                                                          \
    f::add<T>(sum, x, nullptr, ctx, stat);                                                     \
  }                                                                                            \
  void truevec_f_add_product_##S(truevec_accumulator* sum, const f::S* x, const f::S* y,       \
                                 truevec_context* const* ctx, int* stat) {                     \
    f::add<T>(sum, x, y, ctx, stat);                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

EVERY_ENTRY
ADDITIONS(f32_array, float)
ADDITIONS(f64_array, double)
ADDITIONS(f32_scalar, float)
ADDITIONS(f64_scalar, double)

void truevec_f_merge(truevec_accumulator* sum, const truevec_accumulator* other) {
  truevec_accumulator_merge(sum, other);
}

double truevec_f_value(const truevec_accumulator* sum) {
  double value = 0;
  truevec_accumulator_value_f64(sum, &value);
  return value;
}

double truevec_f_root(const truevec_accumulator* sum) {
  double root = 0;
  truevec_accumulator_root_f64(sum, &root);
  return root;
}

void truevec_f_create(const CFI_cdesc_t* backend, truevec_context** ctx, int* stat) {
  const std::string_view padded(static_cast<const char*>(backend->base_addr), backend->elem_len);
  *ctx = nullptr;
  f::report(truevec::c::guarded([&] {
              *ctx = new truevec_context(padded.substr(0, padded.find_last_not_of(' ') + 1));
            }),
            stat);
}

void truevec_f_destroy(truevec_context** ctx) {
  truevec_context_destroy(std::exchange(*ctx, nullptr));
}

const char* truevec_f_last_error(std::size_t* length) {
  *length = std::strlen(truevec_last_error());
  return truevec_last_error();
}

}  // extern "C"
