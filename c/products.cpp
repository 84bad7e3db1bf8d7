// Matrix products. The macros define each for float and double.

#include "c/boundary.hpp"

namespace truevec::c {
namespace {

template <class T>
struct Matrix {
  T* data;
  std::int64_t row_stride;
  std::int64_t column_stride;

  [[nodiscard]] NdView<T> view(std::int64_t rows, std::int64_t columns, Memory memory) const {
    return {data, {rows, columns}, {row_stride, column_stride}, memory};
  }
};

/// `left(memory)` gives the left factor.
template <class T>
int multiply(truevec_context* context, std::int64_t m, std::int64_t n, std::int64_t k,
             const auto& left, Matrix<const T> b, Matrix<T> c, int add, truevec_memory memory) {
  return guarded([&] {
    if (std::min({m, n, k}) < 0) {
      refuse("m, n and k are " + std::to_string(m) + ", " + std::to_string(n) + " and " +
             std::to_string(k) + ", and none may be negative");
    }
    const Memory where = memory_of(memory);
    Context& on = required(context, "context");
    const NdView<T> out = c.view(m, n, where);
    add != 0 ? matmul(on, left(where), b.view(k, n, where), out, out)
             : matmul(on, left(where), b.view(k, n, where), out);
  });
}

}  // namespace
}  // namespace truevec::c

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define DENSE(S, T)                                                                                \
  int truevec_matmul_##S(                                                                          \
      truevec_context* context, int64_t m, int64_t n, int64_t k, const T* a, int64_t a_row_stride, \
      int64_t a_column_stride, const T* b, int64_t b_row_stride, int64_t b_column_stride, T* c,    \
      int64_t c_row_stride, int64_t c_column_stride, int add, truevec_memory memory) {             \
    const auto left = [&](truevec::Memory where) {                                                 \
      return truevec::c::Matrix<const T>{a, a_row_stride, a_column_stride}.view(m, k, where);      \
    };                                                                                             \
    return truevec::c::multiply<T>(context, m, n, k, left, {b, b_row_stride, b_column_stride},     \
                                   {c, c_row_stride, c_column_stride}, add, memory);               \
  }

#define SPARSE(name, Index, T)                                                                   \
  int truevec_##name(truevec_context* context, int64_t m, int64_t n, int64_t k, int64_t entries, \
                     const Index* offsets, const Index* columns, const T* values, const T* b,    \
                     int64_t b_row_stride, int64_t b_column_stride, T* c, int64_t c_row_stride,  \
                     int64_t c_column_stride, int add, truevec_memory memory) {                  \
    const auto left = [&](truevec::Memory /*where*/) {                                           \
      using truevec::c::view_of;                                                                 \
      if (entries < 0 || m == INT64_MAX)                                                         \
        truevec::c::refuse("entries is negative, or m too great");                               \
      return truevec::Csr(view_of(offsets, m + 1, 1, memory),                                    \
                          view_of(columns, entries, 1, memory),                                  \
                          view_of(values, entries, 1, memory), k);                               \
    };                                                                                           \
    return truevec::c::multiply<T>(context, m, n, k, left, {b, b_row_stride, b_column_stride},   \
                                   {c, c_row_stride, c_column_stride}, add, memory);             \
  }
// NOLINTEND(bugprone-macro-parentheses)

DENSE(f32, float)
DENSE(f64, double)
SPARSE(csr_matmul_f32, int32_t, float)
SPARSE(csr_matmul_f64, int32_t, double)
SPARSE(csr64_matmul_f32, int64_t, float)
SPARSE(csr64_matmul_f64, int64_t, double)
