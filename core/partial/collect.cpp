// Makes a RawPartial of arrays.

#include "core/engine.hpp"
#include "core/host/float_mode.hpp"
#include "core/host/memory.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/plans.hpp"

namespace truevec::detail {
namespace {

/// Where a backend writes what is to end in a host array: in that very array, if it can.
class Mirror {
 public:
  Mirror(Context& context, void* host, std::size_t count, Type type)
      : context_(context), host_{host, count}, there_(host_), type_(type) {
    if (context.memory() == Memory::host || count == 0) return;
    storage_ = Engine::of(context).backend->scratch(count * size_of(type));
    there_ = {storage_.get(), count, 1, Memory::device};
    run(context, MapCall{Op::fill, type, {}, {}, there_, {}, {}});
  }

  [[nodiscard]] void* data() const { return there_.data; }
  void send() { copy(host_, there_); }
  void fetch() { copy(there_, host_); }

 private:
  void copy(const RawView& from, const RawView& to) {
    if (storage_ != nullptr) run(context_, MapCall{Op::copy, type_, from, {}, to, {}, {}});
  }

  Context& context_;
  RawView host_;
  RawView there_;
  Type type_;
  Allocation storage_;
};

/// Fills the cells, and returns the records that they point to.
Allocation run_into(Context& context, const PartialCall& call, RawPartial& partial,
                    std::size_t spill_words, bool second_run) {
  // On the host, pages of it that no record needs are never touched.
  Allocation records = allocate_pageable(sizeof(std::uint32_t) * (spill_words + 1));
  Mirror spilt(context, records.get(), spill_words, Type::i32);
  Mirror cells(context, Cells::of(partial).data(), Cells::of(partial).size(), Type::i64);
  if (second_run) cells.send();

  const Spill spill{static_cast<std::uint32_t*>(spilt.data()), second_run};
  const PerAxis strides = PerAxis(partial.extents()).c_order();
  run(context, GroupCall{call.op,
                         call.type,
                         facts(call.op).result_type(call.type),
                         call.x,
                         call.y,
                         {cells.data(), partial.extents(), strides.numbers(), context.memory()},
                         call.grouping,
                         {.skip_nan = call.skip_nan},
                         false,
                         &spill});
  cells.fetch();
  spilt.fetch();
  context.synchronize();
  return records;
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

RawPartial::RawPartial(Context& context, const PartialCall& call)
    : RawPartial(call.op, call.type,
                 result_shape(common_shape(call.x, facts(call.op).inputs > 1 ? call.y : call.x),
                              call.grouping, call.groups)) {
  if (!keeps_exact_sums(op_, type_)) {
    run_into(context, call, *this, 0, false);
    return;
  }
  const std::size_t sums = size() * sums_in_cell(facts(op_).fold);
  Allocation spilt = run_into(context, call, *this, sums * (1 + Spill::usual_digits), false);
  if (is_cut_short(*this, spilt)) {
    const std::int64_t words = place_records(*this, spilt);
    spilt = run_into(context, call, *this, words, true);
    if (is_cut_short(*this, spilt)) refuse("x changed while it was being read");
  }

  const DefaultFloatMode mode;
  for_each_record(*this, spilt, [&](KeptSum /*place*/, const Record& record) {
    return Cells::keep(*this, record);
  });
}

}  // namespace truevec::detail
