#pragma once

// What takes more than one state over ranks.

#include <mpi.h>

#include <numeric>
#include <vector>

#include "truevec/detail/all_reduce.hpp"
#include "truevec/detail/ranks.hpp"
#include "truevec/truevec.hpp"

namespace truevec::detail {

template <class A>
inline constexpr bool is_accumulator = false;
template <class T>
inline constexpr bool is_accumulator<Accumulator<T>> = true;

inline Ranks ranks_of(MPI_Comm comm) {
  Ranks ranks{rank_in(comm), 0, [comm](std::span<std::int64_t> words, Combine how) {
                check_mpi(MPI_Allreduce(MPI_IN_PLACE, words.data(), static_cast<int>(words.size()),
                                        MPI_INT64_T, how == Combine::sum ? MPI_SUM : MPI_MAX, comm),
                          "MPI_Allreduce");
              }};
  check_mpi(MPI_Comm_size(comm, &ranks.size), "MPI_Comm_size");
  return ranks;
}

template <class X, class Y, class Out>
void reduce_over_ranks(Context& context, Op op, X& x, Y& y, const RawGrouping& grouping, Out& out,
                       MPI_Comm comm, const ReduceOptions& options) {
  run(ranks_of(comm), context,
      GroupCall{op, type_of<ElementOf<X>>, type_of<ElementOf<Out>>, raw_array(as_nd_view(x)),
                raw_array(as_nd_view(y)), raw_array(as_nd_view(out)), grouping, options});
}

/// One result. Vectors whose states merge as they are take a single MPI_Allreduce.
template <Op Which, class Result, class X, class Y>
Result over_ranks(Context& context, X& x, Y& y, MPI_Comm comm, const ReduceOptions& options) {
  if constexpr (Vector<X> && Vector<Y> && !facts(Which).is_statistic() &&
                !facts(Which).is_index()) {
    if (!options.skip_nan && options.correction == 0) {
      constexpr Type type = type_of<ElementOf<X>>;
      using State = Total<partial_words(Which, type)>;
      const State total = all_reduce<State>(comm, [&] {
        State local(Which, type);
        local.add(context, raw(x), facts(Which).inputs > 1 ? raw(y) : RawView{});
        return local;
      });
      if (!total.has_result()) {
        throw Error(ErrorCode::invalid_argument,
                    "x is empty on every rank, so it has no least or greatest element");
      }
      return returned<Result>([&](auto out) { total.write(Form::rounded, out.data()); });
    }
  }
  return returned<Result>(
      [&](auto out) { reduce_over_ranks(context, Which, x, y, {}, out, comm, options); });
}

/// The exchanges of an elementwise sum, as `Exchanges` describes them.
inline Exchanges exchanges_of(MPI_Comm comm) {
  const auto starts_of = [](std::span<const int> counts) {
    std::vector<int> starts(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), starts.begin(), 0);
    return starts;
  };
  const int rank = rank_in(comm);
  return {[=](const void* from, std::span<const int> counts, void* to) {
            const std::vector<int> mine(counts.size(), counts[rank]);
            check_mpi(MPI_Alltoallv(from, counts.data(), starts_of(counts).data(), MPI_BYTE, to,
                                    mine.data(), starts_of(mine).data(), MPI_BYTE, comm),
                      "MPI_Alltoallv");
          },
          [=](const void* from, std::span<const int> counts, void* to) {
            check_mpi(MPI_Allgatherv(from, counts[rank], MPI_BYTE, to, counts.data(),
                                     starts_of(counts).data(), MPI_BYTE, comm),
                      "MPI_Allgatherv");
          }};
}

}  // namespace truevec::detail
