// What the reductions with `dim` or `mask` call. masked.cmake writes their functions, which make
// the results.

#include "fortran/masked.hpp"

namespace truevec::fortran {
namespace {

struct Arguments {
  Op op;
  const CFI_cdesc_t* x;
  const CFI_cdesc_t* y;
  const int* dim;
  const CFI_cdesc_t* mask;
  double correction;
  truevec_context* const* ctx;
};

template <class T, class Result>
void reduce_into(const Arguments& given, const NdView<Result>& out) {
  Context& context = context_of(given.ctx);
  const Inputs<T> in(given.x, given.y);
  const bool may_lack_size = given.x->rank > 0 && given.x->dim[given.x->rank - 1].extent == -1;
  if (given.dim == nullptr && given.mask->rank == 0 && may_lack_size)
    c::refuse("x may be of assumed size; give its bounds, or a mask of its shape");

  const detail::PerAxis extents(out.extents());
  std::vector<Result> results;
  const auto run = [&](const detail::ReduceCall& call) { detail::run(context, call); };
  if (given.mask != nullptr || in.x.size() == 0) {
    results = Masked<T>(in, given.dim, given.mask)
                  .template reduce<Result>(given.op, given.correction, run);
  } else {
    const Axes axes(axis_of(*given.dim, given.x->rank));
    results.resize(out.size());
    const NdView<Result> packed(results.data(), extents);
    detail::reduce(context, given.op, in.x, in.y, raw_grouping(axes), packed,
                   {.correction = given.correction});
  }
  if constexpr (std::is_integral_v<Result>) {
    for (Result& index : results) ++index;
  }
  copy(context_of(nullptr), NdView<const Result>(results.data(), extents), out);
}

/// After a failure the results are NaN, or the index 0.
template <class T, class Result>
int reduce(const Arguments& given, const CFI_cdesc_t& result) {
  const int status = c::guarded([&] { reduce_into<T>(given, output_of<Result>(result)); });
  if (status != TRUEVEC_OK) fill_with_nan(output_of<Result>(result));
  return status;
}

template <class T>
int reduce(const Arguments& given, const CFI_cdesc_t& result) {
  return detail::facts(given.op).is_index() ? reduce<T, std::int64_t>(given, result)
                                            : reduce<T, T>(given, result);
}

}  // namespace
}  // namespace truevec::fortran

extern "C" void truevec_f_masked(const char* name, const CFI_cdesc_t* x, const CFI_cdesc_t* y,
                                 const CFI_cdesc_t* result, const int* dim, const CFI_cdesc_t* mask,
                                 const int* correction, truevec_context* const* ctx, int* stat) {
  using truevec::detail::Operation;
  const auto row = std::ranges::find(truevec::detail::operations, name, &Operation::name);
  const f::Arguments given{row->op, x, y, dim, mask, correction == nullptr ? 0.0 : *correction,
                           ctx};
  f::report(x->elem_len == sizeof(float) ? f::reduce<float>(given, *result)
                                         : f::reduce<double>(given, *result),
            stat);
}
