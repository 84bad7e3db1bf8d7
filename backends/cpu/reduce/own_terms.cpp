#include "backends/cpu/reduce/own_terms.hpp"

#include <atomic>
#include <cfenv>
#include <exception>
#include <mutex>

#include "backends/cpu/reduce/vector.hpp"

namespace truevec::detail {

AnyAccumulation sum_terms_on_host(const TermsCall& call, const Threads& threads) {
  // The terms of one batch stay in the first cache until they are added.
  constexpr std::int64_t batch = 2048;
  const auto size = static_cast<std::int64_t>(call.size);
  const int pieces = threads.pieces(size);
  std::fenv_t callers_mode;
  std::fegetenv(&callers_mode);

  AnyAccumulation total{};
  std::exception_ptr failure;
  std::atomic<bool> failed = false;
  std::mutex merging;
  threads.run(pieces, [&](int piece) {
    const Slice slice = slice_of(size, piece, pieces, batch);
    alignas(64) double terms[batch];
    AnyAccumulation own{};
    std::fenv_t threads_mode;
    std::fegetenv(&threads_mode);
    std::fesetenv(&callers_mode);
    try {
      for (std::int64_t done = 0; done < slice.count && !failed; done += batch) {
        const std::int64_t count = std::min(batch, slice.count - done);
        call.fill(slice.first + done, count, terms);
        merge_accumulations(call.type, own.data(),
                            sum_on_host(Op::sum, call.type, {terms, batch}, {}, {0, count}).data());
      }
    } catch (...) {
      if (!failed.exchange(true)) failure = std::current_exception();
    }
    std::fesetenv(&threads_mode);
    const std::lock_guard lock(merging);
    merge_accumulations(call.type, total.data(), own.data());
  });
  if (failure) std::rethrow_exception(failure);
  return total;
}

}  // namespace truevec::detail
