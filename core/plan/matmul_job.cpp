#include "core/plan/matmul_job.hpp"

#include <algorithm>
#include <cstdlib>

namespace truevec::detail {

ReduceJob MatmulJob::as_reduction() const {
  ReduceJob plain = job;
  plain.outer = make_walk(axes_of(job.outer), Pace::inputs);
  return plain;
}

MatmulJob MatmulJob::block(const AxisList& axes, Offsets start) const {
  MatmulJob part = *this;
  Walk& outer = part.job.outer;
  outer.size = 1;
  for (int i = 0; i < outer.rank; ++i) {
    outer.axis[i] = axes[outer.rank - 1 - i];
    outer.size *= outer.axis[i].extent;
  }
  part.factor[0].data = part.job.x = advanced(job.x, start.x, job.type);
  part.factor[1].data = part.job.y = advanced(job.y, start.y, job.type);
  part.job.out = advanced(job.out, start.out, job.epilogue.type);
  part.factor[0].lines = outer.axis[1].extent;
  part.factor[1].lines = outer.axis[0].extent;
  part.batches = outer.size / outer.axis[0].extent / outer.axis[1].extent;
  return part;
}

std::optional<MatmulJob> as_matmul(const ReduceJob& job) {
  const Epilogue& epilogue = job.epilogue;
  if (job.lookup.is_used()) return MatmulJob{job, {}, 0, 0, {}};
  if (job.by != By::axes || job.outer.size < 2 || !is_real(job.type) || job.inner.rank > 1 ||
      job.inner.size == 0 ||
      (epilogue.fold != Fold::products && epilogue.fold != Fold::squared_differences) ||
      epilogue.skip_nan || epilogue.form != Form::rounded) {
    return std::nullopt;
  }
  MatmulJob product{job, {}, job.inner.size, 0, {}};
  Walk& outer = product.job.outer;
  Axis* axes = outer.axis;
  for (const int i : {0, 1}) {
    const auto length = [i](const Axis& axis) {
      return (i == 0 ? axis.stride.x : axis.stride.y) == 0 ? axis.extent : 0;
    };
    Axis* lines = std::ranges::max_element(axes + i, axes + outer.rank, {}, length);
    if (lines == axes + outer.rank || length(*lines) == 0) {
      if (outer.rank == max_rank) return std::nullopt;
      *(lines = axes + outer.rank++) = {1, {}};
    }
    std::swap(axes[i], *lines);
  }
  if (axes[0].extent * axes[1].extent == 1) return std::nullopt;

  // Each formula is symmetric, so the output's faster axis can always be the first.
  Offsets& term = product.job.inner.axis[0].stride;
  if (std::min(axes[0].extent, axes[1].extent) > 1 &&
      std::abs(axes[1].stride.out) < std::abs(axes[0].stride.out)) {
    std::swap(axes[0], axes[1]);
    std::swap(product.job.x, product.job.y);
    std::swap(term.x, term.y);
    for (Axis& axis : outer.axis) std::swap(axis.stride.x, axis.stride.y);
  }
  product.factor[0] = {product.job.x, axes[1].extent, axes[1].stride.x, term.x};
  product.factor[1] = {product.job.y, axes[0].extent, axes[0].stride.y, term.y};
  product.batches = job.outer.size / axes[0].extent / axes[1].extent;
  return product;
}

}  // namespace truevec::detail
