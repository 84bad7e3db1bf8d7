#include "core/transfer/streaming.hpp"

#include <optional>
#include <ranges>

#include "core/host/interruption.hpp"
#include "core/partial/collect.hpp"
#include "core/plan/vectors.hpp"
#include "core/transfer/blocks.hpp"
#include "core/transfer/stage.hpp"
#include "core/transfer/staging.hpp"

namespace truevec::detail {
namespace {

/// Smaller blocks are not worth trying on a device that is nearly full.
constexpr std::size_t least_retry = 64 << 10;
/// Where the arrays need no room, only the carries of the lines are taken in blocks.
constexpr std::size_t most_carry_bytes = 16 << 20;

/// The bytes of an element on the device, if it has to go there.
std::int64_t cost(const Engine& engine, Memory home, Type type) {
  return home == engine.backend->memory ? 0 : static_cast<std::int64_t>(size_of(type));
}

/// Also reserves the device pool.
BlockShape choose_blocks(Engine& engine, const Box& whole, const Costs& costs, std::size_t limit) {
  if (limit == no_limit || costs.size == Offsets{}) return {whole, 0, false};
  for (;;) {
    const BlockShape shape = shape_blocks(whole, costs, limit);
    try {
      if (engine.backend->memory == Memory::device)
        engine.pipeline.workspace.device.reserve(shape.bytes);
      return shape;
    } catch (const Error& error) {
      limit = shape.bytes / 2;
      if (error.code() != ErrorCode::out_of_memory || limit < least_retry) throw;
    }
  }
}

AxisList joined(AxisList first, const AxisList& second) {
  for (const Axis& axis : second) first.push_back(axis);
  return first;
}

void poll() {
  if (Interruption::is_due()) Interruption::check();
}

void stage_indices(Staging& staging, Indices& indices, std::int64_t count, Memory home) {
  Axis axis{count, {indices.stride, 0, 0}};
  indices.data =
      staging.input({indices.data, indices.wide ? Type::i64 : Type::i32, home}, {&axis, 1});
  indices.stride = axis.stride.x;
}

/// The block of a reduction, with its inputs staged. Its output has the strides of `kept`.
ReduceJob stage_inputs(Staging& staging, ReduceJob job, const Homes& homes, const AxisList& kept,
                       const AxisList& terms, Offsets origin) {
  AxisList axes = joined(kept, terms);
  axes.push_back({job.lookup.rows, {0, job.lookup.stride, 0}});
  job.x =
      staging.input({advanced(job.x, origin.x, job.type), job.type, homes.x, &Offsets::x}, axes);
  job.y =
      staging.input({advanced(job.y, origin.y, job.type), job.type, homes.y, &Offsets::y}, axes);
  job.lookup.stride = axes.pop_back().stride.y;
  job.outer = make_walk(std::span(axes).first(kept.size()), Pace::inputs);
  job.inner = make_walk(std::span(axes).last(terms.size()), Pace::inputs);
  if (const std::int64_t count = job.index_count(); count > 0) {
    stage_indices(staging, job.indices, count, homes.indices);
    if (job.by == By::windows) stage_indices(staging, job.ends, count, homes.ends);
  }
  if (job.lookup.is_used() && job.inner.size > 0)
    stage_indices(staging, job.lookup.columns, job.inner.size, homes.columns);
  return job;
}

/// Numbers the outputs of a block in the order of their strides, and returns the way from those
/// numbers, in `x`, to their old offsets.
Walk renumber(AxisList& kept, std::int64_t Offsets::*array) {
  SmallVector<Axis*> order;
  for (Axis& axis : kept | std::views::reverse) order.push_back(&axis);
  order.sort_by([&](const Axis* axis) { return slowness(axis->stride.*array); });
  AxisList way;
  std::int64_t count = 1;
  for (Axis* axis : order) {
    way.push_back({axis->extent, {count, 0, std::exchange(axis->stride.*array, count)}});
    count *= axis->extent;
  }
  return make_walk(way, Pace::inputs);
}

const Carry* stage_carries(Staging& staging, const std::vector<Carry>& carries) {
  if (carries.empty()) return nullptr;
  return static_cast<const Carry*>(staging.input(
      carries.data(), Type::i64, std::ssize(carries) * std::int64_t{sizeof(Carry) / 8}));
}

/// A scan by segments or keys goes in one block, as such a reduction does.
void stream_groups(Engine& engine, ScanJob job, const Homes& homes, const RawPartial* carry) {
  const std::vector<Carry> carries = carry != nullptr ? carries_of(*carry) : std::vector<Carry>{};
  const bool in_place = job.x == job.out;
  Staging staging(engine);
  AxisList axes = axes_of(job.outer);
  axes.push_back(job.line);
  job.x = staging.input({job.x, job.type, homes.x, &Offsets::x}, axes);
  job.out = staging.output({job.out, job.epilogue.type, homes.out, &Offsets::out, in_place}, axes);
  job.line = axes.pop_back();
  job.outer = make_walk(axes, Pace::inputs);
  stage_indices(staging, job.indices, job.totals().index_count(), homes.indices);
  job.carry = stage_carries(staging, carries);
  engine.launch(job);
  staging.finish();
}

/// Rounds the partial results of a block into the job's output.
void deliver(Engine& engine, const ReduceJob& job, Memory home, const RawPartial& partial,
             const Walk& way, std::int64_t origin) {
  const Epilogue& epilogue = job.epilogue;
  if (epilogue.form == Form::wide)
    return partial.write(job.op, 0, epilogue.type, job.out, Form::wide);
  std::vector<std::int64_t> results(partial.size());
  partial.write(job.op, epilogue.correction, epilogue.type, results.data());
  Homes homes(engine.backend->memory);
  homes.x = Memory::host;
  homes.out = home;
  run(engine,
      {Op::copy,
       epilogue.type,
       results.data(),
       nullptr,
       advanced(job.out, origin, epilogue.type),
       {},
       {},
       way},
      homes);
}

}  // namespace

void stream(Engine& engine, const MapJob& job, const Homes& homes) {
  const Stage stage(*engine.backend, "truevec elementwise");
  const std::size_t limit = engine.pipeline.budget();
  const Box whole{axes_of(job.walk), {}};
  const Costs costs{{cost(engine, homes.x, job.type), cost(engine, homes.y, job.type),
                     cost(engine, homes.out, job.type)},
                    false};
  for_each_block(
      whole.kept, choose_blocks(engine, whole, costs, limit).box.kept,
      [&](AxisList& axes, Offsets origin) {
        Staging staging(engine, limit);
        MapJob block = job;
        block.beta = job.beta_from(origin.x);
        block.x = staging.input(
            {advanced(job.x, origin.x, job.type), job.type, homes.x, &Offsets::x}, axes);
        block.y = staging.input(
            {advanced(job.y, origin.y, job.type), job.type, homes.y, &Offsets::y}, axes);
        block.out = staging.output(
            {advanced(job.out, origin.out, job.type), job.type, homes.out, &Offsets::out}, axes);
        block.walk = make_walk(axes, Pace::output);
        engine.backend->map(main_queue, block);
        staging.finish();
      });
}

void stream(Engine& engine, const ReduceJob& job, const Homes& homes, std::size_t limit,
            RawPartial* cells) {
  const Stage stage(*engine.backend, "truevec reduction");
  const Epilogue& epilogue = job.epilogue;
  // Keys may send any row to any output, and an inexact backend merges only whole vectors.
  if (job.by != By::axes || epilogue.onto || job.inner.size == 0 ||
      (!engine.backend->exact && !as_vector(job)))
    limit = no_limit;
  const Box whole{axes_of(job.outer), axes_of(job.inner)};
  // A cell and its records take as much as so many words.
  const std::int64_t out_cost = cells != nullptr ? 16 * cost(engine, Memory::host, Type::i64)
                                                 : cost(engine, homes.out, epilogue.type);
  const BlockShape shape = choose_blocks(
      engine, whole,
      {{cost(engine, homes.x, job.type), cost(engine, homes.y, job.type), out_cost}, false}, limit);

  for_each_block(whole.kept, shape.box.kept, [&](AxisList& kept, Offsets origin) {
    // The groups are one more axis of the output, and so are the words of a wide sum.
    const bool wide = epilogue.form == Form::wide && !shape.splits_terms;
    const std::int64_t groups = wide ? wide_layout(job.type).words() : job.groups;
    kept.push_back({groups, {0, 0, wide || groups == 0 ? 1 : job.group_stride}});
    ReduceJob block = job;

    if (!shape.splits_terms && cells == nullptr) {
      poll();
      Staging staging(engine, limit);
      block.out =
          staging.output({advanced(job.out, origin.out, epilogue.type),
                          wide ? Type::i64 : epilogue.type, homes.out, &Offsets::out},
                         kept, epilogue.onto ? Staging::Start::itself : Staging::Start::anything);
      block.group_stride = kept.pop_back().stride.out;
      engine.launch(stage_inputs(staging, block, homes, kept, whole.terms, origin));
      return staging.finish();
    }

    const Walk way = renumber(kept, &Offsets::out);
    block.group_stride = kept.pop_back().stride.out;
    std::optional<RawPartial> total;
    for_each_block(whole.terms, shape.box.terms, [&](const AxisList& terms, Offsets start) {
      poll();
      Staging staging(engine, limit);
      RawPartial piece =
          collect(engine, stage_inputs(staging, block, homes, kept, terms, origin + start));
      piece.shift(start.out);
      total = total ? *total + piece : std::move(piece);
      staging.finish();
    });
    cells != nullptr ? move_cells(std::move(total.value()), *cells, way, origin.out)
                     : deliver(engine, job, homes.out, total.value(), way, origin.out);
  });
}

void stream(Engine& engine, const ScanPlan& scan, const Homes& homes, RawPartial* carry) {
  const Stage stage(*engine.backend, "truevec scan");
  const ScanJob& job = scan.job;
  if (job.by != By::axes) return stream_groups(engine, job, homes, carry);
  const Type out_type = job.epilogue.type;
  Box whole{axes_of(job.outer), axes_of(scan.line)};
  for (Axis& axis : whole.terms) axis.stride.y = 0;
  // A line of several axes becomes one in a copy, unless the array already runs evenly through it.
  const auto is_uneven = [&](std::int64_t Offsets::*array) {
    AxisList own = whole.terms;
    for (Axis& axis : own) axis.stride = {axis.stride.*array, 0, 0};
    return make_walk(own, Pace::given).rank > 1;
  };
  const bool resident = homes == Homes(engine.backend->memory);
  const bool x_in_order =
      scan.line.rank > 1 && (homes.x != engine.backend->memory || is_uneven(&Offsets::x));
  const bool out_in_order =
      (!job.is_plain() && job.x == job.out) ||
      (scan.line.rank > 1 && (homes.out != engine.backend->memory || is_uneven(&Offsets::out)));
  const std::size_t limit =
      resident || !engine.backend->exact ? no_limit : engine.pipeline.budget();
  const Costs costs{
      {x_in_order ? static_cast<std::int64_t>(size_of(job.type)) : cost(engine, homes.x, job.type),
       carry != nullptr ? std::int64_t{sizeof(Carry)} : 0,
       out_in_order ? static_cast<std::int64_t>(size_of(out_type))
                    : cost(engine, homes.out, out_type)},
      true};
  // A copy in C order has every repeat written out.
  Box costed = whole;
  for (Axis& axis : costed.terms) axis.stride.x += x_in_order && axis.stride.x == 0 ? 1 : 0;
  const BlockShape shape = resident && carry != nullptr
                               ? shape_blocks(whole, {{0, costs.size.y, 0}, true}, most_carry_bytes)
                               : choose_blocks(engine, costed, costs, limit);
  std::optional<RawPartial> next;
  if (carry != nullptr)
    next.emplace(carry->op(), job.type, Shape(carry->extents().begin(), carry->extents().end()));

  for_each_block(whole.kept, shape.box.kept, [&](AxisList& kept, Offsets origin) {
    const Walk way = renumber(kept, &Offsets::y);
    std::optional<RawPartial> before;
    if (carry != nullptr) before = cells_at(*carry, way, origin.y);
    for_each_block(whole.terms, shape.box.terms, [&](const AxisList& terms, Offsets start) {
      poll();
      Staging staging(engine, limit);
      AxisList axes = joined(kept, terms);
      const Offsets at = origin + start;
      ScanJob block = job;
      block.x = staging.input(
          {advanced(job.x, at.x, job.type), job.type, homes.x, &Offsets::x, x_in_order}, axes);
      block.out = staging.output(
          {advanced(job.out, at.out, out_type), out_type, homes.out, &Offsets::out, out_in_order},
          axes);
      // Without carries, their numbers would only keep axes from merging.
      const bool sums_wanted = carry != nullptr || shape.splits_terms;
      for (Axis& axis : axes) axis.stride.y *= sums_wanted ? 1 : 0;
      block.outer = make_walk(std::span(axes).first(kept.size()), Pace::inputs);
      block.line = make_walk(std::span(axes).last(terms.size()), Pace::given).axis[0];
      block.line.stride.y = 0;

      // The sums come first, since the scan may overwrite its input.
      const std::vector<Carry> carries = before ? carries_of(*before) : std::vector<Carry>{};
      if (sums_wanted) {
        ReduceJob totals = block.totals();
        if (carry != nullptr) totals.op = carry->op();
        const RawPartial sums = collect(engine, totals);
        before = before ? *before + sums : sums;
      }
      Staging room(engine);
      block.carry = stage_carries(room, carries);
      engine.launch(block);
      room.finish();
      staging.finish();
    });
    if (next) move_cells(std::move(before.value()), *next, way, origin.y);
  });
  if (next) *carry = std::move(*next);
}

}  // namespace truevec::detail
