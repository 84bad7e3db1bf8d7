// Rounds partial results: from bounds where they settle it, as any first pass does.

#include <memory>

#include "core/host/float_mode.hpp"
#include "core/host/tallies.hpp"
#include "core/ops/exact_group.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/plans.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::detail {
namespace {

using Exact = AnyExactGroup<double>;

class Rounder {
 public:
  Rounder(const RawPartial& partial, const Epilogue& epilogue, void* out)
      : partial_(partial),
        words_(RawPartial::words(partial.op())),
        epilogue_(epilogue),
        out_(out) {}

  void round_tile(std::int64_t first, int count) {
    for (int i = 0; i < count; ++i) {
      const std::int64_t* cell = cell_of(first + i);
      terms_[i] = static_cast<double>(cell[0]);
      tallies_.missing[i] = std::isnan(KeptSum::load(cell, 0).high) ? 1 : 0;
      for (int number = 0; number < sums_of(epilogue_.fold); ++number)
        tallies_.sums[number].set(i, Cells::bounds(partial_, KeptSum::load(cell, number)));
    }
    round_tallies(tallies_, terms_, count, epilogue_, verdicts_, best_simd());
    for (int i = 0; i < count; ++i) {
      const bool settled = verdicts_.doubt[i] == 0 && terms_[i] < 0x1p53;
      settled ? epilogue_.store(out_, first + i, verdicts_.bits[i]) : round_exactly(first + i);
    }
  }

 private:
  [[nodiscard]] const std::int64_t* cell_of(std::int64_t group) const {
    return &Cells::of(partial_)[group * words_];
  }

  void round_exactly(std::int64_t group) {
    const std::int64_t* cell = cell_of(group);
    exact_.clear(epilogue_.fold);
    exact_.count = cell[0];
    for (int number = 0; number < sums_of(epilogue_.fold); ++number) {
      const KeptSum sum = KeptSum::load(cell, number);
      if (!is_finite(sum.high)) {
        exact_.sum.add_non_finite(sum.high);
        continue;
      }
      Cells::digits(partial_, sum, scratch_)
          .add_to(exact_.wide(number).word, Exact::Wide::first_place);
    }
    exact_.finish(epilogue_, out_, group);
  }

  const RawPartial& partial_;
  int words_;
  Epilogue epilogue_;
  void* out_;
  LongSum scratch_;
  Exact exact_;
  Tallies tallies_;
  Verdicts verdicts_;
  alignas(64) double terms_[tile_size];
};

/// Calls `step(special, digits)` with the first sum of each cell.
void for_each_first_sum(const RawPartial& partial, const auto& step) {
  LongSum scratch;
  for_each_sum(partial, [&](const std::int64_t* cell, int number) {
    const KeptSum sum = KeptSum::load(cell, 0);
    if (number == 0)
      step(sum.high, is_finite(sum.high) ? Cells::digits(partial, sum, scratch) : Record{});
  });
}

/// A formula's sums also serve those formulas whose sums they start with.
void check_kept(Fold wanted, Fold kept) {
  const bool starts_with = kept == Fold::weighted ? wanted == Fold::products
                           : kept == Fold::comoments
                               ? wanted == Fold::values || wanted == Fold::moments
                               : kept == Fold::moments && wanted == Fold::values;
  if (wanted == kept || starts_with) return;
  refuse(kept == Fold::weighted      ? "a partial result with weights gives only a sum or a mean"
         : wanted == Fold::comoments ? "the partial result is of one array, and this needs two"
         : wanted == Fold::weighted  ? "the partial result has no weights"
                                     : "the partial result has no squares, which a variance needs");
}

}  // namespace

void RawPartial::write(Op op, double correction, Type out_type, void* out, Form form) const {
  const Operation& operation = facts(op);
  check_types(operation, operation.name, type_, out_type);
  check_correction(operation, correction);
  check_kept(operation.fold, facts(op_).fold);

  const DefaultFloatMode mode;
  const Epilogue epilogue(op, out_type, {correction, false}, false, Form::rounded);
  if (!keeps_exact_sums(op_)) {
    std::int64_t group = 0;
    return for_each_state(
        *this, [&](auto state, std::size_t /*at*/) { state.finish(epilogue, 0, out, group++); });
  }
  if (form == Form::wide) {
    auto* next = static_cast<std::int64_t*>(out);
    return for_each_first_sum(*this, [&](double special, const Record& record) {
      next = std::copy_n(as_accumulation(type_, special, record).begin(),
                         wide_layout(type_).words(), next);
    });
  }
  if (!is_real(out_type)) {
    std::int64_t group = 0;
    return for_each_first_sum(*this, [&](double /*special*/, const Record& record) {
      epilogue.store(out, group++, record.as_integer(out_type));
    });
  }
  const auto rounder = std::make_unique<Rounder>(*this, epilogue, out);
  const auto groups = static_cast<std::int64_t>(size());
  for (std::int64_t first = 0; first < groups; first += tile_size) {
    rounder->round_tile(first, static_cast<int>(std::min<std::int64_t>(tile_size, groups - first)));
  }
}

void RawPartial::write(Context& context, const ReduceCall& call) const {
  const RawArray& out = call.out;
  const PerAxis strides = PerAxis(out.extents).c_order();
  if (out.memory == Memory::host && std::ranges::equal(out.strides, strides.numbers()))
    return write(call.op, call.options.correction, call.out_type, out.data, call.form);
  std::vector<std::byte> results(size() * size_of(call.out_type));
  write(call.op, call.options.correction, call.out_type, results.data());
  run(context,
      MapCall{Op::copy, call.out_type, {results.data(), out.extents, strides.numbers()}, {}, out});
  context.synchronize();
}

void RawPartial::write_counts(std::int64_t* out) const {
  for_each_sum(*this, [&](const std::int64_t* cell, int number) {
    if (number == 0) *out++ = cell[0];
  });
}

void merge_accumulations(Type type, std::int64_t* into, const std::int64_t* other) {
  visit_range(type, [&]<class Range>(Range) {
    struct {
      const std::int64_t* word;
    } const theirs{other};
    WideSum<Range> sum;
    std::copy_n(into, sum.size, sum.word);
    sum.merge(theirs);
    std::copy_n(sum.word, sum.size, into);
  });
}

void round_accumulation(Type type, const std::int64_t* words, bool root, Type out_type, void* out) {
  const Op op = root ? Op::norm : Op::sum;
  check_types(facts(op), root ? "root" : "sum", type, out_type);
  const Epilogue epilogue(op, out_type, {}, false, Form::rounded);
  if (!is_real(out_type)) {
    LongSum sum;
    sum.add(type, words);
    return epilogue.store(out, 0, sum.take().as_integer(out_type));
  }
  visit_range(type, [&]<class Range>(Range) {
    WideSum<Range> sum;
    std::copy_n(words, sum.size, sum.word);
    epilogue.store(out, 0, sum.round(out_type, root));
  });
}

}  // namespace truevec::detail
