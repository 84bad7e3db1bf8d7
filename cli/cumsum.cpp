#include "cli/cumsum.hpp"

#include <algorithm>
#include <cmath>

#include "cli/group_tiling.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::cli {
namespace {

/// How far apart a line's neighbours are in a box.
std::size_t step_along(const io::Shape& box, const std::vector<bool>& along, io::Order order) {
  std::size_t step = 1;
  for (const std::size_t axis : io::fastest_first(box, order)) {
    if (along[axis]) break;
    step *= box[axis];
  }
  return step;
}

/// Where a box of the input lies in the result, which is one vector if no axis was given.
io::Box in_result(const io::Box& box, const Plan& plan) {
  const io::Shape input = io::squeezed(plan.input.shape);
  if (io::squeezed(plan.result.shape) == input) return box;
  return {{io::position_of(box.corner, input, plan.input.order)}, {io::count(box.shape)}};
}

template <class T>
void cumsum_of(const Work& work) {
  using Sum = typename detail::Traits<T>::Sum;
  const std::size_t limit = work.job.piece_bytes / sizeof(Sum);
  const GroupTiling tiling(work.plan, work.files, limit, limit);
  const io::Shape tile = tiling.tile();
  work.result.prepare_for(in_result({io::Indices(tile.size()), tile}, work.plan).shape);
  work.prepare_inputs_for(tile);
  Pieces pieces(work, tile);
  std::vector<Sum> sums(io::count(tile));

  for (std::size_t number = 0; number < tiling.batches().size(); ++number) {
    const io::Box batch = tiling.batches()[number];
    const std::size_t count = io::count(batch.shape);
    detail::RawPartial carry(detail::Op::sum, io::type_of<T>,
                             {static_cast<std::int64_t>(tiling.parts() > 1 ? count : 0)});
    for (std::size_t part = 0; part < tiling.parts(); ++part) {
      const io::Box box = tiling.box(batch, part);
      const std::span values(static_cast<T*>(pieces.read(box)[0].data), io::count(box.shape));
      if (work.job.options.skip_nan)
        std::ranges::replace_if(
            values, [](T value) { return std::isnan(static_cast<Sum>(value)); }, T{});
      // The lines run along the middle axis.
      const std::size_t inner = step_along(box.shape, tiling.along(), work.plan.input.order);
      const NdView<T> x(values.data(), {count / inner, values.size() / count, inner});
      const NdView<Sum> out(sums.data(), {count / inner, values.size() / count, inner});
      run(work.context,
          detail::ScanCall{io::type_of<T>, io::type_of<Sum>, detail::raw_array(x),
                           detail::raw_array(out), 1, tiling.parts() > 1 ? &carry : nullptr});
      work.deliver(in_result(box, work.plan), sums.data());
    }
  }
}

}  // namespace

void cumsum(const Work& work) {
  if (io::count(work.plan.input.shape) == 0) return;
  io::with_type(work.plan.input.type, [&]<class T>(T) { cumsum_of<T>(work); });
}

}  // namespace truevec::cli
