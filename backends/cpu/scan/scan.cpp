// Prefix sums. Threads share out the lines if there are enough. If not, each takes a slice of every
// line, and starts from the exact sum of the slices before it.

#include "backends/cpu/scan/scan.hpp"

#include <cstdlib>
#include <memory>
#include <vector>

#include "backends/cpu/operands.hpp"
#include "backends/cpu/reduce/vector.hpp"
#include "backends/cpu/runs.hpp"
#include "backends/cpu/scan/groups.hpp"
#include "backends/cpu/scan/prefix.hpp"
#include "core/host/memory.hpp"

namespace truevec::detail {
namespace {

using Wide = WideSum<double>;

/// The most lines that advance side by side.
constexpr int most_abreast = 512;

/// One thread's part of a job.
struct Share {
  Slice lines;
  Slice places;
  /// For each line, the sum of the earlier places; or null.
  const Wide* before;
  /// How many lines advance side by side, and a Remainder for each.
  int abreast;
  Remainder* remainders;
};

template <class T, class Result>
struct Running {
  std::conditional_t<Real<T>, TwoWords, std::uint64_t> sum;

  void start(Remainder& remainder, const Wide* before) {
    if constexpr (Real<T>) {
      sum = before != nullptr ? remainder.start(*before) : remainder.start();
    } else {
      // If it has more than 64 bits, an earlier prefix did not fit.
      const std::int64_t* units = before != nullptr ? before->word - Wide::first_place : nullptr;
      sum = units != nullptr ? units[0] + (static_cast<std::uint64_t>(units[1]) << 32) : 0;
    }
  }

  /// Clears `fits` if an integer does not. Without `stores`, integers are only checked.
  void next(Remainder& remainder, T element, Result& out, bool stores, bool& fits) {
    if constexpr (Real<T>) {
      out = next_prefix<Result>(sum, remainder, element);
    } else {
      fits &= prefix_fits(sum += element, element, sizeof(Result));
      if (stores) out = static_cast<Result>(sum);
    }
  }
};

template <class T, class Result>
[[gnu::flatten]] void scan_share(const ScanJob& job, const Share& share) {
  const Offsets down = job.line.stride;
  const Offsets across = job.outer.axis[0].stride;
  const std::int64_t length = share.places.count;
  Remainder* remainders = share.remainders;
  const bool stores = !job.epilogue.checks_only;
  const auto term = [skips = job.epilogue.skip_nan](T element) {
    return skips && !is_number(element) ? T{} : element;
  };
  bool fits = true;
  for_each_run(job.outer, share.lines, [&](Offsets origin, std::int64_t done, std::int64_t lines) {
    for (std::int64_t line = 0; line < lines; line += share.abreast) {
      const Offsets at = origin + across * line + down * share.places.first;
      const T* x = static_cast<const T*>(job.x) + at.x;
      Result* out = static_cast<Result*>(job.out) + at.out;
      const auto before = [&](int i) {
        return share.before != nullptr ? share.before + (done + line + i)
               : job.carry != nullptr  ? &job.carry[at.y + i * across.y].exact
                                       : nullptr;
      };
      const auto abreast = static_cast<int>(std::min<std::int64_t>(share.abreast, lines - line));
      if (abreast == 1) {
        Running<T, Result> running;
        running.start(*remainders, before(0));
        for (std::int64_t p = 0; p < length; ++p) {
          running.next(*remainders, term(x[p * down.x]), out[p * down.out], stores, fits);
        }
        continue;
      }
      Running<T, Result> running[most_abreast];
      for (int i = 0; i < abreast; ++i) running[i].start(remainders[i], before(i));
      for (std::int64_t p = 0; p < length; ++p) {
        for (int i = 0; i < abreast; ++i) {
          running[i].next(remainders[i], term(x[p * down.x + i * across.x]),
                          out[p * down.out + i * across.out], stores, fits);
        }
      }
    }
  });
  if (!fits) job.epilogue.report_overflow();
}

void scan_share(const ScanJob& job, const Share& share) {
  visit_type(job.type, [&]<class T>(T) {
    if constexpr (Real<T>) {
      visit_real(job.epilogue.type,
                 [&]<class Result>(Result) { scan_share<T, Result>(job, share); });
    } else {
      job.epilogue.type == job.type ? scan_share<T, T>(job, share)
                                    : scan_share<T, Sum<T>>(job, share);
    }
  });
}

/// Adds some places of each line to its total, `step` at a time.
void add_places(const ScanJob& job, Slice places, std::int64_t step, Wide* totals) {
  for (std::int64_t done = 0; done < places.count; done += step) {
    for (std::int64_t line = 0; line < job.outer.size; ++line) {
      const RawView x{const_cast<void*>(advanced(job.x, job.outer.at(line).x, job.type)),
                      job.line.extent, job.line.stride.x};
      const AnyAccumulation sum = sum_on_host(
          Op::sum, job.type, x, {}, {places.first + done, std::min(step, places.count - done)});
      visit_range(job.type, [&]<class Range>(Range) {
        WideSum<Range> own;
        std::copy_n(sum.begin(), own.size, own.word);
        Wide wide;
        wide.assign(own);
        totals[line].merge(wide);
      });
    }
  }
}

}  // namespace

void scan_on_host(const ScanJob& job, const Threads& threads) {
  if (job.by != By::axes) return scan_groups_on_host(job, threads);
  const std::int64_t lines = job.outer.size;
  const std::int64_t length = job.line.extent;
  const auto gap = [](const Axis& axis) {
    return std::abs(axis.stride.x) + std::abs(axis.stride.out);
  };
  const Axis& fastest = job.outer.axis[0];
  const int abreast = gap(fastest) < gap(job.line)
                          ? static_cast<int>(std::min<std::int64_t>(fastest.extent, most_abreast))
                          : 1;
  // Neighbouring lines share cache lines. A slice is long enough that its total is small beside it.
  const int granule = abreast > 1 ? 16 : 1;
  constexpr std::int64_t least_slice = 1024;
  const int pieces = threads.pieces(lines * length);
  const bool cut = pieces > 1 && job.is_plain() && lines < std::int64_t{4} * granule * pieces &&
                   length >= least_slice * pieces &&
                   (lines < granule * pieces || lines % (granule * pieces) != 0);

  const Allocation remainders = allocate_pageable(sizeof(Remainder) * abreast * pieces);
  const Allocation sums = cut ? allocate_pageable(sizeof(Wide) * lines * pieces) : nullptr;
  auto* before = static_cast<Wide*>(sums.get());
  if (cut) {
    std::fill_n(before, lines * pieces, Wide{});
    for (std::int64_t line = 0; job.carry != nullptr && line < lines; ++line)
      before[line] = job.carry[job.outer.at(line).y].exact;
    threads.run(pieces, [&](int piece) {
      if (piece + 1 == pieces) return;
      add_places(job, slice_of(length, piece, pieces, 16), abreast > 1 ? least_slice : length,
                 before + lines * (piece + 1));
    });
    for (std::int64_t i = lines; i < lines * pieces; ++i) before[i].merge(before[i - lines]);
  }
  threads.run(pieces, [&](int piece) {
    scan_share(job, {cut ? Slice{0, lines} : slice_of(lines, piece, pieces, granule),
                     cut ? slice_of(length, piece, pieces, 16) : Slice{0, length},
                     cut && piece > 0 ? before + lines * piece : nullptr, abreast,
                     static_cast<Remainder*>(remainders.get()) + abreast * piece});
  });
}

}  // namespace truevec::detail
