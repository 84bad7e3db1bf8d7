#include "backends/cuda/scan/plan.hpp"

#include <algorithm>
#include <climits>
#include <cstdlib>

namespace truevec::detail::cuda {

bool scans_along(const ScanJob& job) {
  // A tile knows where its lines start, but not which they are, and so takes only a single carry.
  return job.outer.size == 1 ||
         (job.carry == nullptr &&
          std::abs(job.line.stride.out) < std::abs(job.outer.axis[0].stride.out));
}

AcrossPlan plan_across(const Gpu& gpu, const ScanJob& job) {
  // Shorter parts would keep more states than elements.
  constexpr std::int64_t least_part = 64;
  // Fewer lines than this leave most of each 32-byte sector of `float`s to other stores.
  constexpr std::int64_t few_lines = 8;
  constexpr int threads = AcrossPlan::threads;
  constexpr int unit = AcrossPlan::batch_bytes / sizeof(float);

  const std::int64_t lines = job.outer.size;
  // Parts read the input twice, which a quarter of the GPU's threads would not make up for.
  const std::int64_t resident = std::int64_t{gpu.multiprocessors} * 1024;
  const std::int64_t wanted = lines < resident / 4 ? resident / lines : 1;
  const std::int64_t length =
      std::max(divide_up(job.line.extent, wanted * unit) * unit, least_part);
  const auto parts = static_cast<int>(divide_up(job.line.extent, length));
  const bool plain = job.type == facts(job.type).sum && job.epilogue.type == job.type;
  // That kernel has more to do for each element, which only parts that crowd the GPU repay.
  return {parts,
          length,
          plain,
          plain && lines < few_lines && parts > AcrossPlan::run,
          {std::min<std::int64_t>(divide_up(lines * parts, threads), INT_MAX), threads}};
}

std::string describe(const AcrossPlan& plan) {
  return (plan.few_lines ? "few lines in " : "lines in ") + std::to_string(plan.parts) +
         " parts, " + describe(plan.grid);
}

}  // namespace truevec::detail::cuda
