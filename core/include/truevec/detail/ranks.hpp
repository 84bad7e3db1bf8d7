#pragma once

// Exact sums over the ranks of a communicator, on nothing but an all-reduce of integers. So the
// library links to no MPI, and one copy of this serves C++, C, Fortran and Python.

#include <cstdint>
#include <functional>
#include <span>

#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {

enum class Combine { sum, max };

struct Ranks {
  int rank;
  int size;
  /// Replaces each word by its sum or maximum over the ranks. There are fewer than 2^31.
  std::function<void(std::span<std::int64_t>, Combine)> combine;
};

/// Runs `work`, which returns what must be the same on every rank. Throws on all ranks if it throws
/// on any, or if they differ. It takes one collective.
void agree(const Ranks& ranks, const std::function<std::vector<std::int64_t>()>& work);

/// The merge of what `local` returns on each rank. If that throws on any rank, this throws on all.
RawPartial all_reduce(const Ranks& ranks, const std::function<RawPartial()>& local);

/// Merges each of `count` states of Accumulators, which lie side by side.
void all_reduce(const Ranks& ranks, Type type, std::int64_t* states, std::size_t count);

/// A call on an array whose first axis is split over the ranks, in their order. If it reduces that
/// axis, every rank gets all the results, and else each gets its own.
void run(const Ranks& ranks, Context& context, const ReduceCall& call);

/// Both move bytes. Slice r of the whole has `counts[r]` of them, and belongs to rank r.
struct Exchanges {
  using Exchange = std::function<void(const void* from, std::span<const int> counts, void* to)>;
  /// From the whole on each rank, to every rank's copy of this rank's slice.
  Exchange all_to_all;
  /// From this rank's slice, to the whole.
  Exchange all_gather;
};

/// Each element of `out` becomes the sum over the ranks of that element of `x`, in the same type.
/// `out` may be `x`.
void all_reduce(const Ranks& ranks, const Exchanges& exchanges, Context& context, Type type,
                const RawArray& x, const RawArray& out);

}  // namespace truevec::detail
