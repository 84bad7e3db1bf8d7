#include "backends/cuda/reduce/scatter_plan.hpp"

#include <algorithm>
#include <bit>

namespace truevec::detail::cuda {

bool suits_scatter(const ReduceJob& job) {
  return job.by == By::keys && job.outer.size == 1 && job.epilogue.fold == Fold::values &&
         is_real(job.type) && job.epilogue.form == Form::rounded &&
         job.groups <= job.inner.size / 2;
}

ScatterPlan plan_scatter(const Gpu& gpu, const ReduceJob& job) {
  constexpr int usual_slot_bits = 11;
  // A head, a tail, a count and an owner.
  constexpr int slot_bytes = 24;
  // What the atomic additions keep busy of an H100's 50 MB.
  constexpr std::int64_t cache_bytes = 36 << 20;
  constexpr std::int64_t most_passes = 8;
  const int bytes = (job.type == Type::f64 ? 16 : 8) + (job.epilogue.divides() ? 4 : 0);
  const std::int64_t passes = std::min(divide_up(job.groups * bytes, cache_bytes), most_passes);
  // Keys that miss their slot, and are too few to spread over the L2 cache, queue up there. So up
  // to 2^15 of them get a larger table, though it takes more rows to repay emptying it.
  int slot_bits = usual_slot_bits;
  while (job.groups <= 1 << 15 && job.groups > 1 << slot_bits &&
         job.inner.size >> slot_bits > 1024 &&
         slot_bytes << (slot_bits + 1) <= gpu.most_shared_bytes()) {
    ++slot_bits;
  }
  // At the end every block adds each of its slots to the same few lines of global memory, so a few
  // keys get no more copies than they need.
  const int for_few = std::bit_width(static_cast<std::uint64_t>(256 / job.groups)) - 1;
  const int room = std::bit_width(static_cast<std::uint64_t>((1 << slot_bits) / job.groups)) - 1;
  constexpr int for_hot = 2;
  const bool crowded = room < 0 && slot_bits == usual_slot_bits;
  const int table_bytes = slot_bytes << slot_bits;
  const int resident = std::clamp(gpu.most_shared_bytes() / table_bytes, 1, 3);
  const int threads = ScatterPlan::resident_threads / std::max(resident, 2);
  const std::int64_t blocks =
      divide_up(job.inner.size, std::int64_t{2} * threads * ScatterPlan::batch);
  return {slot_bits,
          crowded ? for_hot : std::max(for_few, std::clamp(room, 0, for_hot)),
          static_cast<unsigned>(divide_up(job.groups, passes)),
          {std::min(blocks, std::int64_t{gpu.multiprocessors} * resident), threads,
           static_cast<std::size_t>(table_bytes)}};
}

std::string describe(const ScatterPlan& plan) {
  return std::to_string(1 << plan.slot_bits) + " slots, " + std::to_string(1 << plan.copy_bits) +
         " for a key, " + describe(plan.grid);
}

}  // namespace truevec::detail::cuda
