// The procedures that take a communicator. A program that calls none does not link this file.

#include <optional>

#include "fortran/entries.hpp"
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
Result reduce_over(Op op, const CFI_cdesc_t* x, const CFI_cdesc_t* y, const int* comm,
                   const int* correction, truevec_context* const* ctx, int* stat) {
  return result_of<Result>(stat, [&] {
    const detail::Ranks ranks = detail::ranks_of(converted(*comm));
    std::optional<Reduction<T, Result>> reduction;
    detail::agree(ranks, [&] {
      reduction.emplace(Reduction<T, Result>{context_of(ctx), {x, y}});
      return std::vector<std::int64_t>{};
    });
    detail::run(ranks, reduction.value().context, reduction.value().call(op, correction));
    return reduction.value().result;
  });
}

}  // namespace
}  // namespace truevec::fortran

namespace f = truevec::fortran;

// NOLINTBEGIN(bugprone-macro-parentheses): types take none
#define OF_ONE(name, S, T, Result)                                                 \
  Result truevec_f_##name##_over_##S(const CFI_cdesc_t* x, const int* comm,        \
                                     truevec_context* const* ctx, int* stat) {     \
    return f::reduce_over<T, Result>(f::Op::name, x, x, comm, nullptr, ctx, stat); \
  }

#define OF_TWO(name, S, T)                                                                   \
  T truevec_f_##name##_over_##S(const CFI_cdesc_t* x, const CFI_cdesc_t* y, const int* comm, \
                                truevec_context* const* ctx, int* stat) {                    \
    return f::reduce_over<T, T>(f::Op::name, x, y, comm, nullptr, ctx, stat);                \
  }

#define OF_SPREAD(name, S, T)                                                                    \
  T truevec_f_##name##_over_##S(const CFI_cdesc_t* x, const int* comm,                           \
                                truevec_context* const* ctx, const int* correction, int* stat) { \
    return f::reduce_over<T, T>(f::Op::name, x, x, comm, correction, ctx, stat);                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {

TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f32, float)
TRUEVEC_REDUCTIONS(OF_ONE, OF_TWO, OF_SPREAD, f64, double)

void truevec_f_all_reduce(const CFI_cdesc_t* sums, const int* comm, int* stat) {
  std::int64_t count = 1;
  for (int dimension = 0; dimension < sums->rank; ++dimension) count *= sums->dim[dimension].extent;
  f::report(truevec_accumulator_all_reduce(static_cast<truevec_accumulator*>(sums->base_addr),
                                           count, f::converted(*comm)),
            stat);
}

}  // extern "C"
