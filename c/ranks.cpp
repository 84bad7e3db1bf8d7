// Sums over ranks, by the collectives that truevec_mpi.h compiles into the caller.

#include "truevec/detail/ranks.hpp"

#include <numeric>
#include <vector>

#include "c/boundary.hpp"

namespace truevec::c {
namespace {

void check(int status, const char* collective) {
  if (status != 0) throw Error(ErrorCode::backend_failure, std::string(collective) + " failed");
}

detail::Ranks ranks_of(const truevec_detail_ranks& given) {
  return {given.rank, given.size, [&given](std::span<std::int64_t> words, detail::Combine how) {
            check(given.combine(words.data(), static_cast<int>(words.size()),
                                how == detail::Combine::max ? 1 : 0, given.comm),
                  "MPI_Allreduce");
          }};
}

/// A gather is an exchange in which every rank is sent the same slice.
detail::Exchanges::Exchange exchange_of(const truevec_detail_ranks& given, bool gathers) {
  return [&given, gathers](const void* from, std::span<const int> counts, void* to) {
    const std::size_t size = counts.size();
    std::vector<int> table(4 * size);
    const std::span slices = std::span(table).subspan(gathers ? 2 * size : 0, 2 * size);
    const std::span copies = std::span(table).subspan(gathers ? 0 : 2 * size, 2 * size);
    std::ranges::copy(counts, slices.begin());
    std::exclusive_scan(counts.begin(), counts.end(), &slices[size], 0);
    std::ranges::fill(copies.first(size), counts[given.rank]);
    if (!gathers) std::exclusive_scan(copies.data(), &copies[size], &copies[size], 0);
    check(given.exchange(from, to, table.data(), given.size, given.comm), "MPI_Alltoallv");
  };
}

}  // namespace
}  // namespace truevec::c

namespace c = truevec::c;
namespace detail = truevec::detail;

int truevec_detail_all_reduce_sums(truevec_accumulator* sums, int64_t count,
                                   const truevec_detail_ranks* ranks) {
  return c::guarded([&] {
    const detail::Ranks all = c::ranks_of(*ranks);
    detail::agree(all, [&] {
      if (count < 0) c::refuse("count is " + std::to_string(count) + ", which is negative");
      if (count > 0) c::required(sums, "sums");
      return std::vector{count};
    });
    if (count > 0) detail::all_reduce(all, detail::Type::f64, sums->state, count);
  });
}

int truevec_detail_all_reduce_array(truevec_context* context, int64_t n, int is_double,
                                    const void* x, int64_t x_stride, void* out, int64_t out_stride,
                                    truevec_memory memory, const truevec_detail_ranks* ranks) {
  return c::guarded([&] {
    const detail::Ranks all = c::ranks_of(*ranks);
    detail::agree(all, [&] {
      c::required(context, "context");
      c::view_of(static_cast<const float*>(x), n, x_stride, memory);
      return std::vector<std::int64_t>{};
    });
    const detail::RawView terms{const_cast<void*>(x), n, x_stride, c::memory_of(memory)};
    const detail::RawView sums{out, n, out_stride, terms.memory};
    detail::all_reduce(all, {c::exchange_of(*ranks, false), c::exchange_of(*ranks, true)}, *context,
                       is_double != 0 ? detail::Type::f64 : detail::Type::f32, terms.array(),
                       sums.array());
  });
}
