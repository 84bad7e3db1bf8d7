#include "core/plan/matmul_job.hpp"

#include <algorithm>
#include <cstdlib>
#include <span>

#include "core/exact/matmul_bounds.hpp"

namespace truevec::detail {

std::optional<MatmulJob> as_product(const ReduceJob& job, std::int64_t least_outputs,
                                    std::int64_t least_in_batch) {
  const Epilogue& epilogue = job.epilogue;
  if (job.by != By::axes || job.y == nullptr || !is_real(job.type) || job.outer.rank < 2 ||
      job.inner.rank > 1 || job.inner.size == 0 || job.inner.size > most_tiled_terms ||
      epilogue.skip_nan || epilogue.form != Form::rounded) {
    return std::nullopt;
  }
  MatmulJob product{job, {}, job.inner.size, 0};
  const std::span<Axis> axes(product.job.outer.axis, job.outer.rank);
  for (const int i : {0, 1}) {
    const auto length = [i](const Axis& axis) {
      return (i == 0 ? axis.stride.x : axis.stride.y) == 0 ? axis.extent : 0;
    };
    std::swap(axes[i], *std::ranges::max_element(axes.subspan(i), {}, length));
    if (length(axes[i]) == 0) return std::nullopt;
  }
  constexpr std::int64_t thinnest = 8;
  const bool pays = std::min(axes[0].extent, axes[1].extent) >= thinnest &&
                    job.outputs() >= least_outputs &&
                    axes[0].extent * axes[1].extent >= least_in_batch;
  if (!pays && job.probe.tiles == Probe::Tiles::where_they_pay) return std::nullopt;

  // Each formula is symmetric, so the output's faster axis can always be the first.
  Offsets& term = product.job.inner.axis[0].stride;
  if (std::abs(axes[1].stride.out) < std::abs(axes[0].stride.out)) {
    std::swap(axes[0], axes[1]);
    std::swap(product.job.x, product.job.y);
    std::swap(term.x, term.y);
    for (Axis& axis : axes) std::swap(axis.stride.x, axis.stride.y);
  }
  product.factor[0] = {product.job.x, axes[1].extent, axes[1].stride.x, term.x};
  product.factor[1] = {product.job.y, axes[0].extent, axes[0].stride.y, term.y};
  product.batches = job.outer.size / axes[0].extent / axes[1].extent;
  return product;
}

}  // namespace truevec::detail
