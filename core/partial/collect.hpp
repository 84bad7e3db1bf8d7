#pragma once

// Partial results of blocks, for the streams that merge them.

#include <vector>

#include "core/engine.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {

/// Of a job whose inputs are where the backend computes, and whose strides in `out` number the
/// outputs. It has one axis.
RawPartial collect(Engine& engine, ReduceJob job);

/// In both, cell `x` of `way` in the block is cell `origin + out` of the whole.
void move_cells(RawPartial block, RawPartial& whole, const Walk& way, std::int64_t origin);
RawPartial cells_at(const RawPartial& whole, const Walk& way, std::int64_t origin);

/// Throws if a sum of integers does not fit in 64 bits.
std::vector<Carry> carries_of(const RawPartial& sums);

}  // namespace truevec::detail
