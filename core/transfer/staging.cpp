#include "core/transfer/staging.hpp"

#include <algorithm>
#include <numeric>

#include "core/engine.hpp"
#include "core/host/copy.hpp"
#include "core/host/memory.hpp"
#include "core/plan/plans.hpp"

namespace truevec::detail {

Compact::Compact(Context& context, const RawArray& original, Type type, Order order)
    : context_(context),
      original_(original),
      type_(type),
      strides_(original.extents.size()),
      extents_(original.extents.begin(), original.extents.end()) {
  std::vector<std::size_t> fastest_first(extents_.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (order == Order::alike) {
    std::ranges::stable_sort(fastest_first, {},
                             [&](std::size_t axis) { return std::abs(original.strides[axis]); });
  }
  std::int64_t count = 1;
  for (const std::size_t axis : fastest_first) {
    const bool repeats = order == Order::alike && original.strides[axis] == 0;
    if (repeats) extents_[axis] = std::min<std::int64_t>(extents_[axis], 1);
    strides_[axis] = repeats ? 0 : count;
    count *= extents_[axis];
  }
  count_ = count;
  if (count_ > PTRDIFF_MAX / size_of(type)) {
    throw Error(ErrorCode::out_of_memory,
                "no memory can hold an array of shape " + shape_text(extents_));
  }
  if (count_ > 0) storage_ = Engine::of(context).backend->scratch(count_ * size_of(type));
}

RawArray Compact::array() const {
  return {storage_.get(), original_.extents, strides_, context_.memory()};
}

void Compact::load() { copy(original_, array()); }
void Compact::store() { copy(array(), original_); }

void Compact::copy(const RawArray& from, const RawArray& to) {
  if (count_ == 0) return;
  const auto copying = [&](RawArray x, RawArray out) {
    x.extents = out.extents = extents_;
    return NdMapCall{Op::copy, type_, x, {}, out, {}, {}};
  };
  if (from.memory == to.memory) return run(context_, copying(from, to));

  // Only what has no gaps crosses between host and device.
  bool gapless = true;
  for (std::size_t axis = 0; axis < extents_.size(); ++axis) {
    gapless = gapless && (extents_[axis] == 1 || original_.strides[axis] == strides_[axis]);
  }
  const Allocation between = gapless ? nullptr : allocate_pageable(count_ * size_of(type_));
  const RawArray host{gapless ? original_.data : between.get(), extents_, strides_, Memory::host};
  const auto rearrange = [&](const RawArray& x, const RawArray& out) {
    if (gapless) return;
    const MapJob job = plan(*Engine::of(context_).backend, copying(x, out));
    copy_elements(job.walk, size_of(type_), job.x, job.out, 0, job.walk.size);
  };
  const auto transfer = [&](const RawArray& x, const RawArray& out) {
    run(context_, MapCall{Op::copy,
                          type_,
                          {x.data, count_, 1, x.memory},
                          {},
                          {out.data, count_, 1, out.memory},
                          {},
                          {}});
  };
  if (from.memory == Memory::host) {
    rearrange(from, host);
    transfer(host, to);
  } else {
    transfer(from, host);
    rearrange(host, to);
  }
}

}  // namespace truevec::detail
