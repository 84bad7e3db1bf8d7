// The procedures that take a communicator. A program that calls none does not link this file.

#include <optional>

#include "fortran/masked.hpp"
#include "truevec/mpi.hpp"
#include "truevec/truevec_mpi.h"

namespace truevec::fortran {
namespace {

/// Outside MPI's lifetime a handle cannot be converted, and whoever takes it will say so.
MPI_Comm converted(int comm) {
  int started = 0;
  int finished = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&finished);
  return started != 0 && finished == 0 ? MPI_Comm_f2c(comm) : MPI_COMM_NULL;
}

template <class T, class Result>
Result reduce_over(Op op, const auto* x, const auto* y, const int* comm, const int* correction,
                   const CFI_cdesc_t* mask, truevec_context* const* ctx, int* stat) {
  return result_of<Result>(stat, [&] {
    const detail::Ranks ranks = detail::ranks_of(converted(*comm));
    std::optional<Reduction<T, Result>> reduction;
    std::optional<Masked<T>> masked;
    detail::agree(ranks, [&] {
      reduction.emplace(Reduction<T, Result>{context_of(ctx), {x, y}});
      if (mask != nullptr) masked.emplace(reduction->in, nullptr, mask);
      return std::vector<std::int64_t>{mask != nullptr};
    });
    const auto run = [&](const detail::ReduceCall& call) {
      detail::run(ranks, reduction.value().context, call);
    };
    const detail::ReduceCall call = reduction.value().call(op, correction);
    if (masked) return masked->template reduce<Result>(op, call.options.correction, run).front();
    run(call);
    return reduction.value().result;
  });
}

template <class T>
void all_reduce(const auto* values, const int* comm, truevec_context* const* ctx, int* stat) {
  report(c::guarded([&] {
           MPI_Comm ranks = converted(*comm);
           detail::agree(detail::ranks_of(ranks), [&] {
             context_of(ctx);
             output_of<T>(*values);
             return std::vector<std::int64_t>{};
           });
           const NdView<T> sums = output_of<T>(*values);
           mpi::all_reduce(context_of(ctx), sums, sums, ranks);
         }),
         stat);
}

}  // namespace
}  // namespace truevec::fortran

// mpi_f08's communicator holds the integer one and nothing else, so both arrive alike.
// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define ENTRY(symbol, op, T, Result, y, correction, first, last)                             \
  Result truevec_f_##symbol##_over(LIST first, const int* comm, truevec_context* const* ctx, \
                                   int* stat LIST last, const CFI_cdesc_t* mask) {           \
    return f::reduce_over<T, Result>(f::Op::op, x, y, comm, correction, mask, ctx, stat);    \
  }                                                                                          \
  Result truevec_f_##symbol##_over_integer(LIST first, truevec_context* const* ctx,          \
                                           int* stat LIST last, const CFI_cdesc_t* mask,     \
                                           const int* comm) {                                \
    return f::reduce_over<T, Result>(f::Op::op, x, y, comm, correction, mask, ctx, stat);    \
  }

#define ALL_REDUCE(S, T)                                                                          \
  void truevec_f_all_reduce_##S(const f::S* values, const int* comm, truevec_context* const* ctx, \
                                int* stat) {                                                      \
    f::all_reduce<T>(values, comm, ctx, stat);                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

EVERY_ENTRY
ALL_REDUCE(f32_array, float)
ALL_REDUCE(f64_array, double)
ALL_REDUCE(f32_scalar, float)
ALL_REDUCE(f64_scalar, double)

void truevec_f_all_reduce_scalar(truevec_accumulator* sum, const int* comm, int* stat) {
  f::report(truevec_accumulator_all_reduce(sum, 1, f::converted(*comm)), stat);
}

void truevec_f_all_reduce_array(const CFI_cdesc_t* sums, const int* comm, int* stat) {
  std::int64_t count = 1;
  for (int dimension = 0; dimension < sums->rank; ++dimension)
    count *= f::extent_of(sums->dim[dimension]);
  f::report(truevec_accumulator_all_reduce(static_cast<truevec_accumulator*>(sums->base_addr),
                                           count, f::converted(*comm)),
            stat);
}

}  // extern "C"
