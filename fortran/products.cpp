// What truevec_matmul calls. products.cmake writes its functions, which make the results.

#include <vector>

#include "fortran/entries.hpp"

namespace truevec::fortran {
namespace {

/// With Fortran's order of dimensions.
template <class T>
NdView<T> matrix_of(const CFI_cdesc_t& array) {
  const NdView<const T> reversed = view_of<T>(array);
  detail::PerAxis extents;
  detail::PerAxis strides;
  for (int axis = array.rank - 1; axis >= 0; --axis) {
    extents.push_back(reversed.extents()[axis]);
    strides.push_back(reversed.strides()[axis]);
  }
  return {static_cast<T*>(array.base_addr), extents, strides};
}

/// Counted from 0. Each must be from 1 to `most`.
template <class Index>
std::vector<Index> from_zero(const CFI_cdesc_t& array, const char* name, std::int64_t most) {
  const NdView<const Index> given = view_of<Index>(array);
  std::vector<Index> indices(given.size());
  const std::int64_t stride = given.strides()[0];
  for (std::int64_t i = 0; i < std::ssize(indices); ++i) {
    const Index index = given.data()[i * stride];
    if (index < 1 || index > most) {
      c::refuse(std::string(name) + "(" + std::to_string(i + 1) + ") is " + std::to_string(index) +
                ", which is not from 1 to " + std::to_string(most));
    }
    indices[i] = index - 1;
  }
  return indices;
}

/// After a failure the result is NaN.
template <class T>
void multiply(const CFI_cdesc_t& result, int* stat, const auto& work) {
  const int status = c::guarded([&] { work(matrix_of<T>(result)); });
  if (status != TRUEVEC_OK) fill_with_nan(output_of<T>(result));
  report(status, stat);
}

template <class T>
void dense(const CFI_cdesc_t& a, const CFI_cdesc_t& b, const CFI_cdesc_t& result,
           truevec_context* const* ctx, int* stat) {
  multiply<T>(result, stat, [&](const NdView<T>& out) {
    matmul(context_of(ctx), matrix_of<T>(a), matrix_of<T>(b), out);
  });
}

template <class T, class Index>
void sparse(const CFI_cdesc_t& offsets, const CFI_cdesc_t& columns, const CFI_cdesc_t& values,
            const CFI_cdesc_t& b, const CFI_cdesc_t& result, truevec_context* const* ctx,
            int* stat) {
  multiply<T>(result, stat, [&](const NdView<T>& out) {
    const NdView<const T> all = view_of<T>(values);
    const View<const T> entries(all.data(), all.size(), all.strides()[0]);
    const std::int64_t rows_of_b = extent_of(b.dim[0]);
    const auto starts = from_zero<Index>(offsets, "offsets", extent_of(values.dim[0]) + 1);
    const auto places = from_zero<Index>(columns, "columns", rows_of_b);
    matmul(context_of(ctx), Csr(starts, places, entries, rows_of_b), matrix_of<T>(b), out);
  });
}

}  // namespace
}  // namespace truevec::fortran

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define PRODUCTS(S, T)                                                                          \
  void truevec_f_matmul_##S(const CFI_cdesc_t* a, const CFI_cdesc_t* b, const CFI_cdesc_t* c,   \
                            truevec_context* const* ctx, int* stat) {                           \
    f::dense<T>(*a, *b, *c, ctx, stat);                                                         \
  }                                                                                             \
  void truevec_f_csr_matmul_##S(const CFI_cdesc_t* offsets, const CFI_cdesc_t* columns,         \
                                const CFI_cdesc_t* values, const CFI_cdesc_t* b,                \
                                const CFI_cdesc_t* c, truevec_context* const* ctx, int* stat) { \
    (offsets->elem_len == 8                                                                     \
         ? f::sparse<T, std::int64_t>                                                           \
         : f::sparse<T, std::int32_t>)(*offsets, *columns, *values, *b, *c, ctx, stat);         \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
PRODUCTS(f32, float)
PRODUCTS(f64, double)
}
