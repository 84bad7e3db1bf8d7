#include "cli/reduce.hpp"

#include <ranges>

#include "cli/group_tiling.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::cli {
namespace {

using detail::PerAxis;
using detail::RawArray;

/// Every backend has these reductions. Pieces may come in any order, so they suit the files alone.
void reduce_everything(const Work& work) {
  const detail::Operation& operation = work.job.command.operation;
  const auto [type, shape, order] = work.plan.input;
  const io::Shape axes = io::squeezed(shape);
  const io::Tiling tiling(
      shape, std::array{work.files.front().info().order, work.files.back().info().order},
      work.job.piece_bytes / io::size_of(type));
  Pieces pieces(work, tiling.tile());
  detail::RawPartial total(operation.op, type, {});
  for (std::size_t number = 0; number < tiling.size(); ++number) {
    const io::Box box = tiling[number];
    auto [x, y] = pieces.read(box);
    std::size_t first = io::position_of(box.corner, axes, order);
    if (operation.is_index() && io::run_length(box.shape, shape, order) != io::count(box.shape)) {
      // A piece in Fortran order is no range of indices, so only its winner enters, at its own.
      std::int64_t winner = 0;
      run(work.context,
          detail::ReduceCall{operation.op, type, io::Type::i64, x.array(), {}, {&winner}});
      first += io::position_of(io::indices_of(winner, box.shape, order), axes, order);
      x = {static_cast<std::byte*>(x.data) + winner * io::size_of(type), 1};
    }
    detail::RawPartial piece(work.context,
                             {.op = operation.op, .type = type, .x = x.array(), .y = y.array()});
    piece.shift(static_cast<std::int64_t>(first));
    total = total + piece;
  }
  Word value = 0;
  total.write(operation.op, 0, work.plan.result.type, &value);
  work.deliver(io::whole(work.plan.result.shape), &value);
}

/// A box in memory, with its axes arranged for the library. Those that are kept come first, from
/// the slowest, so that results come in the plan's order. The reduced ones follow as they are, so
/// that indices count row by row.
class Arranged {
 public:
  Arranged(const io::Shape& box, const std::vector<bool>& along, io::Order order) {
    const auto steps = io::strides_of(box, order);
    const auto append = [&](std::size_t axis) {
      extents_.push_back(static_cast<std::int64_t>(box[axis]));
      strides_.push_back(static_cast<std::int64_t>(steps[axis]));
    };
    const auto fastest = io::fastest_first(box, order);
    for (const std::size_t axis : std::views::reverse(fastest)) {
      if (!along[axis]) append(axis);
    }
    result_extents_ = extents_;
    result_strides_ = extents_.c_order();
    for (std::size_t axis = 0; axis < box.size(); ++axis) {
      if (!along[axis]) continue;
      reduced_.push_back(std::ssize(extents_.numbers()));
      append(axis);
    }
  }

  [[nodiscard]] RawArray input(detail::RawView piece) const {
    return {piece.data, extents_.numbers(), strides_.numbers()};
  }
  [[nodiscard]] RawArray result(void* values) const {
    return {values, result_extents_.numbers(), result_strides_.numbers()};
  }
  [[nodiscard]] detail::RawGrouping grouping() const {
    return {detail::By::axes, reduced_.numbers()};
  }

 private:
  PerAxis extents_;
  PerAxis strides_;
  PerAxis reduced_;
  PerAxis result_extents_;
  PerAxis result_strides_;
};

void reduce_groups(const Work& work) {
  const Job& job = work.job;
  const detail::Op op = job.command.operation.op;
  const io::ArrayInfo& input = work.plan.input;
  const io::Type result_type = work.plan.result.type;
  const GroupTiling tiling(work.plan, work.files, job.piece_bytes / io::size_of(input.type),
                           job.piece_bytes / io::size_of(result_type));
  work.result.prepare_for(tiling.batches().tile());
  work.prepare_inputs_for(tiling.tile());
  Pieces pieces(work, tiling.tile());
  std::vector<Word> results(words_for(io::count(tiling.batches().tile()), result_type));

  for (std::size_t number = 0; number < tiling.batches().size(); ++number) {
    const io::Box batch = tiling.batches()[number];
    if (tiling.parts() == 1) {
      const io::Box box = tiling.box(batch, 0);
      const auto [x, y] = pieces.read(box);
      const Arranged view(box.shape, tiling.along(), input.order);
      run(work.context,
          detail::ReduceCall{op, input.type, result_type, view.input(x), view.input(y),
                             view.result(results.data()), view.grouping(), job.options});
    } else {
      const std::size_t groups = io::count(batch.shape);
      detail::RawPartial totals(op, input.type, {static_cast<std::int64_t>(groups)});
      for (std::size_t part = 0, first = 0; part < tiling.parts(); ++part) {
        const io::Box box = tiling.box(batch, part);
        const auto [x, y] = pieces.read(box);
        const Arranged view(box.shape, tiling.along(), input.order);
        detail::RawPartial piece(work.context, {op,
                                                input.type,
                                                result_type,
                                                view.input(x),
                                                view.input(y),
                                                {},
                                                view.grouping(),
                                                job.options});
        piece.reshape(totals.extents());
        piece.shift(static_cast<std::int64_t>(first));
        totals = totals + piece;
        first += io::count(box.shape) / groups;
      }
      totals.write(op, job.options.correction, result_type, results.data());
    }
    work.deliver(batch, results.data());
  }
}

}  // namespace

void reduce(const Work& work) {
  const bool is_plain = !work.job.command.operation.is_statistic() && !work.job.options.skip_nan;
  if (work.plan.gives_number && is_plain) return reduce_everything(work);
  reduce_groups(work);
}

}  // namespace truevec::cli
