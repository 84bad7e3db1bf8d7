// Keys, offsets, windows and columns in host memory, which are checked before anything is written.

#include <algorithm>

#include "core/host/simd.hpp"
#include "core/plan/plans.hpp"

namespace truevec::detail {
namespace {

[[noreturn]] void refuse_index(const std::string& reason) {
  throw Error(ErrorCode::out_of_range, reason);
}

/// Whether the indices are contiguous, from `least` to below `end`, and if asked never fall. This
/// is a vector loop, which spares good ones the search for the first that is bad.
bool are_plainly_good(const Indices& indices, std::int64_t count, std::int64_t least,
                      std::int64_t end, bool rising) {
  if (indices.stride != 1 || count == 0) return false;
  bool good = false;
  const auto survey = [&]<class Index>(const Index* index) {
    with_vectors(best_simd(), [&](auto /*width*/) {
      Index low = index[0];
      Index high = index[0];
      Index falls = 0;
      for (std::int64_t i = 1; i < count; ++i) {
        low = std::min(low, index[i]);
        high = std::max(high, index[i]);
        falls |= Index{index[i] < index[i - 1]};
      }
      good = low >= least && high < end && !(rising && falls != 0);
    });
  };
  indices.wide ? survey(static_cast<const std::int64_t*>(indices.data))
               : survey(static_cast<const std::int32_t*>(indices.data));
  return good;
}

std::string element(const char* name, const Indices& indices, std::int64_t i) {
  return std::string(name) + "[" + std::to_string(i) + "] is " + std::to_string(indices[i]);
}

void check_keys(const ReduceJob& job) {
  const std::int64_t least = job.epilogue.onto ? 0 : INT64_MIN;
  if (are_plainly_good(job.indices, job.inner.size, least, job.groups, false)) return;
  for (std::int64_t row = 0; row < job.inner.size; ++row) {
    if (job.refuses_index(row)) {
      refuse_index(element("keys", job.indices, row) + ", which is out of range for " +
                   std::to_string(job.groups) + " groups");
    }
  }
}

/// Offsets, or one side of the windows.
void check_bounds(const ReduceJob& job, const char* name, const Indices& bounds) {
  if (are_plainly_good(bounds, job.index_count(), 0, job.inner.size + 1, true)) return;
  for (std::int64_t i = 0; i < job.index_count(); ++i) {
    if (job.refuses(0, bounds[i])) {
      refuse_index(element(name, bounds, i) + ", which is out of range for " +
                   std::to_string(job.inner.size) + " rows");
    }
    if (i > 0 && bounds[i] < bounds[i - 1]) {
      refuse_index(name + (" fall: " + element(name, bounds, i - 1)) + " and " +
                   element(name, bounds, i));
    }
  }
}

void check_windows(const ReduceJob& job) {
  check_bounds(job, "begins", job.indices);
  check_bounds(job, "ends", job.ends);
  for (std::int64_t i = 0, count = job.index_count(); i < count; ++i) {
    if (job.indices[i] > job.ends[i]) {
      refuse_index("a window ends before it begins: " + element("begins", job.indices, i) +
                   " and " + element("ends", job.ends, i));
    }
  }
}

void check_columns(const ReduceJob& job) {
  const Lookup lookup = job.lookup;
  if (are_plainly_good(lookup.columns, job.inner.size, 0, lookup.rows, false)) return;
  for (std::int64_t i = 0; i < job.inner.size; ++i) {
    if (lookup.refuses(lookup.columns[i])) {
      refuse_index("columns[" + std::to_string(i) + "] is " + std::to_string(lookup.columns[i]) +
                   ", which is out of range for " + std::to_string(lookup.rows) + " columns");
    }
  }
}

}  // namespace

void check_indices(const ReduceJob& job, const Homes& homes) {
  if (homes.indices == Memory::host) {
    if (job.by == By::keys) check_keys(job);
    if (job.by == By::segments) check_bounds(job, "offsets", job.indices);
    if (job.by == By::windows && homes.ends == Memory::host) check_windows(job);
  }
  if (job.lookup.is_used() && homes.columns == Memory::host) check_columns(job);
}

Error overflow_error() {
  return {
      ErrorCode::overflow,
      "a sum of integers does not fit its type, so the call's results are not to be used; ask for "
      "a wider or a real type"};
}

Error bad_indices_error() {
  return {ErrorCode::out_of_range,
          "a queued call met a key or an offset that is out of range, offsets that fall, or a bad "
          "window or column; its results are not to be used"};
}

}  // namespace truevec::detail
