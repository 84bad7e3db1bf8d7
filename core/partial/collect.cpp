// Makes a RawPartial of arrays.

#include "core/partial/collect.hpp"

#include "core/host/float_mode.hpp"
#include "core/host/memory.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/vectors.hpp"
#include "core/transfer/staging.hpp"
#include "core/transfer/streaming.hpp"

namespace truevec::detail {
namespace {

/// Fills the cells, and returns the records that they point to.
Allocation run_into(Engine& engine, ReduceJob job, RawPartial& partial, std::int64_t spill_words,
                    bool second_run) {
  // On the host, pages of it that no record needs are never touched.
  Allocation records = allocate_pageable(sizeof(std::uint32_t) * (spill_words + 1));
  const std::span cells = Cells::of(partial);
  Staging staging(engine);
  job.out = staging.output(cells.data(), Type::i64, std::ssize(cells),
                           second_run ? Staging::Start::itself : Staging::Start::zeros);
  job.epilogue.spill = {static_cast<std::uint32_t*>(staging.output(
                            records.get(), Type::i32, spill_words, Staging::Start::zeros)),
                        second_run};
  engine.launch(job);
  staging.finish();
  engine.backend->wait(main_queue);
  return records;
}

/// One output has all its sums from the kernels for vectors, whose exact pass is the fastest.
bool collect_vector(Engine& engine, const ReduceJob& job, RawPartial& partial) {
  const int sums = sums_of(facts(job.op).fold);
  const auto job_of = [&](int number) {
    const auto [op, of_y] = op_of_sum(job.op, job.type, number);
    ReduceJob one = job;
    Offsets& stride = one.inner.axis[0].stride;
    one.op = op;
    one.epilogue = {
        op, facts(op).result_type(job.type), {0, job.epilogue.skip_nan}, false, Form::wide};
    if (of_y) {
      one.x = job.y;
      stride.x = stride.y;
    } else if (facts(op).inputs > facts(job.op).inputs) {
      one.y = job.x;
      stride.y = stride.x;
    }
    return one;
  };
  if (!as_vector(job_of(0))) return false;

  // Each state takes the room of the longest, so that all come back as one output.
  AnyAccumulation words[most_sums];
  constexpr std::int64_t pitch = std::tuple_size_v<AnyAccumulation>;
  Staging staging(engine);
  auto* out = static_cast<std::int64_t*>(
      staging.output(words, Type::i64, (sums - 1) * pitch + wide_layout(job.type).words(),
                     sums > 1 ? Staging::Start::zeros : Staging::Start::anything));
  for (int number = 0; number < sums; ++number) {
    ReduceJob one = job_of(number);
    one.out = out + number * pitch;
    engine.launch(one);
  }
  staging.finish();

  const DefaultFloatMode mode;
  LongSum scratch;
  std::int64_t* cell = Cells::of(partial).data();
  cell[0] = job.inner.size;
  for (int number = 0; number < sums; ++number) {
    const double special = scratch.add(job.type, words[number].data());
    const Record record = scratch.take();
    // Only the first sum records what is not finite, and in y that makes it NaN.
    (is_finite(special) ? Cells::keep(partial, record) : KeptSum{number == 0 ? special : 0, 0})
        .store(cell, number);
    if (!is_finite(special) && op_of_sum(job.op, job.type, number).of_y)
      KeptSum{NAN, 0}.store(cell, 0);
  }
  return true;
}

void copy_cell(const RawPartial& from, std::int64_t at, RawPartial& to, std::int64_t place) {
  const int words = RawPartial::words(from.op());
  std::int64_t* cell = &Cells::of(to)[place * words];
  std::copy_n(&Cells::of(from)[at * words], words, cell);
  for (int number = 0; keeps_exact_sums(from.op()) && number < sums_of(facts(from.op()).fold);
       ++number) {
    const KeptSum sum = KeptSum::load(cell, number);
    if (sum.has_record()) Cells::keep(to, Cells::record(from, sum)).store(cell, number);
  }
}

/// Replaces each sum that points into `spilt` by `step(sum, record)`.
void for_each_record(RawPartial& partial, const Allocation& spilt, const auto& step) {
  for_each_sum(partial, [&](std::int64_t* cell, int number) {
    const KeptSum sum = KeptSum::load(cell, number);
    if (!sum.has_record()) return;
    step(sum, Record::at(static_cast<std::uint32_t*>(spilt.get()) + sum.offset()))
        .store(cell, number);
  });
}

bool is_cut_short(RawPartial& partial, const Allocation& spilt) {
  bool any = false;
  for_each_record(partial, spilt, [&](KeptSum place, const Record& record) {
    any = any || std::ssize(record.digits) > place.room();
    return place;
  });
  return any;
}

/// Gives each record the room that it needs, and returns the words of them all.
std::int64_t place_records(RawPartial& partial, const Allocation& spilt) {
  std::int64_t words = 0;
  for_each_record(partial, spilt, [&](KeptSum /*place*/, const Record& record) {
    const auto length = static_cast<int>(record.digits.size());
    return KeptSum::at_record(std::exchange(words, words + 1 + length), length);
  });
  return words;
}

}  // namespace

RawPartial collect(Engine& engine, ReduceJob job) {
  RawPartial partial(job.op, job.type, {job.outputs()});
  const bool of_sums = keeps_exact_sums(job.op);
  if (of_sums && collect_vector(engine, job, partial)) return partial;
  // A first pass for doubles is the likeliest to lose nothing.
  const Type type = of_sums && is_real(job.type) ? Type::f64 : facts(job.op).result_type(job.type);
  job.epilogue = {job.op, type, {0, job.epilogue.skip_nan}, false, Form::partial};
  const std::int64_t sums = of_sums ? job.outputs() * sums_of(job.epilogue.fold) : 0;
  Allocation spilt = run_into(engine, job, partial, sums * (1 + Spill::usual_digits), false);
  if (!of_sums) return partial;
  if (is_cut_short(partial, spilt)) {
    const std::int64_t words = place_records(partial, spilt);
    spilt = run_into(engine, job, partial, words, true);
    if (is_cut_short(partial, spilt)) refuse("x changed while it was being read");
  }

  const DefaultFloatMode mode;
  for_each_record(partial, spilt, [&](KeptSum /*place*/, const Record& record) {
    return Cells::keep(partial, record);
  });
  return partial;
}

void move_cells(RawPartial block, RawPartial& whole, const Walk& way, std::int64_t origin) {
  if (block.size() == whole.size()) {
    block.reshape(whole.extents());
    whole = std::move(block);
    return;
  }
  const DefaultFloatMode mode;
  for (std::int64_t i = 0; i < way.size; ++i) copy_cell(block, i, whole, origin + way.at(i).out);
}

RawPartial cells_at(const RawPartial& whole, const Walk& way, std::int64_t origin) {
  const DefaultFloatMode mode;
  RawPartial block(whole.op(), whole.type(), {way.size});
  for (std::int64_t i = 0; i < way.size; ++i) copy_cell(whole, origin + way.at(i).out, block, i);
  return block;
}

std::vector<Carry> carries_of(const RawPartial& sums) {
  const DefaultFloatMode mode;
  std::vector<Carry> carries(sums.size());
  auto carry = carries.begin();
  LongSum scratch;
  for_each_sum(sums, [&](const std::int64_t* cell, int /*number*/) {
    auto& [exact, estimate, integer] = *carry++;
    const KeptSum sum = KeptSum::load(cell, 0);
    estimate = {sum.high, {}};
    if (!is_finite(sum.high)) return exact.add_non_finite(sum.high);
    const Record record = Cells::digits(sums, sum, scratch);
    record.add_to(exact.word, LongSum::first_place);
    if (!is_real(sums.type())) integer = record.as_integer();
    const TwoWords near = Cells::bounds(sums, sum);
    estimate = {near.high, {Down::add(near.low, -near.slack), Up::add(near.low, near.slack)}};
  });
  return carries;
}

RawPartial::RawPartial(Context& context, const ReduceCall& call, std::int64_t groups)
    : RawPartial(call.op, call.type, result_shape(call, groups)) {
  const PerAxis strides = PerAxis(extents()).c_order();
  ReduceCall into = call;
  into.out_type = facts(op_).result_type(type_);
  into.out = {cells_.data(), extents(), strides.numbers()};
  into.form = Form::partial;
  Engine& engine = Engine::of(context);
  const ReduceJob job = plan(*engine.backend, into);
  const Homes homes(engine.backend->memory, into, facts(op_).inputs);
  check_indices(job, homes);
  if (has_work(job, homes)) stream(engine, job, homes, engine.pipeline.budget(), this);
}

}  // namespace truevec::detail
