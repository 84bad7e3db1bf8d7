#pragma once

// Outputs that one kernel leaves to the next, filed by their number of terms so that the work can
// be shared evenly.

#include "backends/cuda/runtime/pdl.cuh"

namespace truevec::detail::cuda {

/// One of the `parts` shares of an output's terms. Those of a split output keep their states in
/// neighbouring slots, and count their arrivals.
struct Task {
  std::int64_t output;
  int part;
  int parts;
  std::int64_t first_slot;
  unsigned* arrived;
};

class Worklist {
 public:
  /// Zero between calls.
  struct Counts {
    unsigned long long small;
    unsigned long long whole;
    /// The split outputs in the high half and all their parts in the low, so that they rise
    /// together.
    unsigned long long split;
    unsigned readers_done;
    unsigned finely_cut;
  };

  struct Limits {
    /// The most outputs that can be filed, the most terms that one has, and that all have.
    std::int64_t outputs;
    std::int64_t longest;
    std::int64_t terms;
    /// Outputs with up to this many terms are small.
    std::int64_t small;
    /// No part is shorter than half of this.
    std::int64_t least_chunk;
    /// So many outputs, the first that are filed, are cut finely however many terms all have. Where
    /// only a few long ones are in doubt, they then keep the GPU busy.
    int fine = 0;
  };

  Worklist() = default;

  /// An output is split only if it has more than a chunk of terms, so into less than twice as many
  /// parts as it has chunks.
  Worklist(Arena& arena, Counts* counts, Limits limits)
      : counts_(counts),
        small_(limits.small),
        chunk_(std::max(limits.least_chunk, divide_up(limits.terms, most_chunks))),
        capacity_(limits.outputs),
        fine_(limits.fine),
        slots_((limits.longest > chunk_ ? 2 * divide_up(limits.terms, chunk_) : 0) +
               fine_ * fine_parts),
        outputs_(arena.take<std::int64_t>(capacity_)),
        splits_(arena.take<Split>(slots_ / 2)) {}

  /// The most parts that split outputs can have in all.
  [[nodiscard]] std::int64_t slots() const { return slots_; }

  /// Segments with bad offsets can overlap and exceed the limits. Then nothing more is filed or
  /// done.
  __device__ void push(std::int64_t output, std::int64_t terms) const {
    const bool fine = fine_ > 0 && __ldcg(&counts_->finely_cut) < fine_ &&
                      atomicAdd(&counts_->finely_cut, 1) < fine_;
    if (terms <= chunk_ && !fine) {
      const bool small = terms <= small_;
      const std::int64_t place =
          small ? atomicAdd(&counts_->small, 1) : atomicAdd(&counts_->whole, 1);
      if (place < capacity_) outputs_[small ? place : capacity_ - 1 - place] = output;
    } else if (static_cast<unsigned>(__ldcg(&counts_->split)) <= slots_) {
      const auto usual = static_cast<unsigned>(quotient(terms + chunk_ - 1, chunk_));
      const unsigned parts = fine && usual < fine_parts ? fine_parts : usual;
      const unsigned long long before = atomicAdd(&counts_->split, 1ULL << 32 | parts);
      const auto first = static_cast<unsigned>(before);
      if (first + parts <= slots_) splits_[before >> 32] = {output, first, parts, 0};
    }
  }

  /// What a reader finds.
  struct Contents {
    std::int64_t small;
    /// Parts of split outputs, then whole outputs.
    std::int64_t tasks;
    int parts;
    int splits;
    bool used;
  };

  __device__ Contents open() const {
    const Counts counts = *counts_;
    const auto parts = static_cast<unsigned>(counts.split);
    if (counts.small + counts.whole > static_cast<std::uint64_t>(capacity_) || parts > slots_)
      return {0, 0, 0, 0, true};
    return {static_cast<std::int64_t>(counts.small),
            static_cast<std::int64_t>(counts.whole + parts), static_cast<int>(parts),
            static_cast<int>(counts.split >> 32), (counts.small | counts.whole | parts) != 0};
  }

  __device__ std::int64_t small(std::int64_t index) const { return outputs_[index]; }

  __device__ Task task(const Contents& contents, std::int64_t index) const {
    if (index >= contents.parts)
      return {outputs_[capacity_ - 1 - (index - contents.parts)], 0, 1, 0, nullptr};
    int low = 0;
    for (int high = contents.splits; high - low > 1;) {
      const int middle = (low + high) / 2;
      (splits_[middle].first <= index ? low : high) = middle;
    }
    Split& split = splits_[low];
    return {split.output, static_cast<int>(index - split.first), static_cast<int>(split.parts),
            split.first, &split.arrived};
  }

  /// Every thread of the reading kernel calls it last, if the worklist was used.
  __device__ void close() const {
    if (arrives_last(&counts_->readers_done, gridDim.x) && threadIdx.x == 0) *counts_ = {};
  }

 private:
  /// About as many as the warps that an H100 runs at once.
  static constexpr std::int64_t most_chunks = 4096;
  static constexpr unsigned fine_parts = 32;

  struct Split {
    std::int64_t output;
    unsigned first;
    unsigned parts;
    unsigned arrived;
  };

  Counts* counts_;
  std::int64_t small_;
  std::int64_t chunk_;
  std::int64_t capacity_;
  unsigned fine_;
  std::int64_t slots_;
  /// The small ones from the front, and the whole ones from the back.
  std::int64_t* outputs_;
  Split* splits_;
};

}  // namespace truevec::detail::cuda
