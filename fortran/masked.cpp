// What the reductions with `dim` or `mask` call. masked.cmake writes their functions, which make
// the results.

#include "fortran/masked.hpp"

#include <memory>

#include "core/host/simd.hpp"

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

/// A copy of x with NaN where the mask is false, since skipping those is several times quicker than
/// grouping by keys. Null if the mask lets in a NaN, which must count.
template <class T>
std::unique_ptr<T[]> blanked(const Inputs<T>& in, const CFI_cdesc_t& mask, bool has_y) {
  std::vector<T> x_room;
  std::vector<T> y_room;
  std::vector<int> flags_room;
  const int* flags = packed(flags_of(mask, in.x.extents()), flags_room).data();
  const T* x = packed(in.x, x_room).data();
  const T* y = has_y ? packed(in.y, y_room).data() : x;
  const std::size_t size = in.x.size();
  auto copied = std::make_unique_for_overwrite<T[]>(size);
  int spoilt = 0;
  detail::run_vectorised(detail::best_simd(), [&, to = copied.get()](auto /*width*/) {
    int found = 0;
    for (std::size_t i = 0; i < size; ++i) {
      const T element = x[i];
      to[i] = flags[i] != 0 ? element : std::numeric_limits<T>::quiet_NaN();
      found |= flags[i] & -int{std::isunordered(element, y[i])};
    }
    spoilt = found;
  });
  return spoilt != 0 ? nullptr : std::move(copied);
}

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
  const detail::Operation& operation = detail::facts(given.op);
  const bool may_blank =
      given.mask != nullptr && given.mask->rank > 0 && in.x.size() > 0 && !operation.is_extreme();
  const auto blanks = may_blank ? blanked(in, *given.mask, operation.inputs > 1) : nullptr;
  if (!blanks && (given.mask != nullptr || in.x.size() == 0)) {
    results = Masked<T>(in, given.dim, given.mask)
                  .template reduce<Result>(given.op, given.correction, run);
  } else {
    const auto x = blanks ? NdView<const T>(blanks.get(), detail::PerAxis(in.x.extents())) : in.x;
    const Axes axes(given.dim != nullptr ? axis_of(*given.dim, given.x->rank) : 0);
    results.resize(out.size());
    const NdView<Result> dense(results.data(), extents);
    detail::reduce(context, given.op, x, in.y,
                   given.dim != nullptr ? raw_grouping(axes) : detail::RawGrouping{}, dense,
                   {.correction = given.correction, .skip_nan = blanks != nullptr});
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
