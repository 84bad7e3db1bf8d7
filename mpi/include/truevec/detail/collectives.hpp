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
      ReduceCall{op, type_of<ElementOf<X>>, type_of<ElementOf<Out>>, raw_array(as_nd_view(x)),
                 raw_array(as_nd_view(y)), raw_array(as_nd_view(out)), grouping, options});
}

/// The least or the greatest of some elements, if there are any.
template <class T, bool Greatest>
struct Best {
  bool found;
  T value;

  void merge(const Best& other) {
    if (other.found && (!found || other.rank() > rank())) *this = other;
  }

 private:
  /// NaN wins, and -0 is below +0. It needs only integers, whatever the compiler's flags.
  [[nodiscard]] __int128_t rank() const {
    if constexpr (Real<T>) {
      const RealBits bits(value);
      const __int128_t magnitude = (__int128_t{bits.exponent() + 4096} << 64) + bits.significand();
      return bits.nan()                    ? __int128_t{1} << 100
             : bits.negative() == Greatest ? -magnitude
                                           : magnitude;
    } else {
      return Greatest ? value : -__int128_t{value};
    }
  }
};

/// One result. Vectors whose states merge as they are take a single MPI_Allreduce.
template <Op Which, class Result, class X, class Y>
Result over_ranks(Context& context, X& x, Y& y, MPI_Comm comm, const ReduceOptions& options) {
  using T = ElementOf<X>;
  const bool plain = !options.skip_nan && options.correction == 0;
  if constexpr (Vector<X> && Vector<Y> && facts(Which).is_sum()) {
    if (plain) {
      const auto total = all_reduce<Accumulation<T>>(
          comm, [&] { return accumulate<T>(context, Which, raw(x), raw(y)); });
      return returned<Result>([&](auto out) {
        round_accumulation(type_of<T>, total.word, facts(Which).finish == Finish::root,
                           type_of<Result>, out.data());
      });
    }
  } else if constexpr (Vector<X> && (Which == Op::min || Which == Op::max)) {
    if (plain) {
      using State = Best<T, Which == Op::max>;
      const auto best = all_reduce<State>(comm, [&] {
        return raw(x).size > 0 ? State{true, reduced<T>(context, Which, x, x, {})} : State{};
      });
      if (best.found) return best.value;
      throw Error(ErrorCode::invalid_argument,
                  "x is empty on every rank, so it has no least or greatest element");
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
