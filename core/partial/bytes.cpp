// Partials and Accumulators to and from bytes.

#include <bit>

#include "core/host/float_mode.hpp"
#include "core/ops/exact_group.hpp"
#include "core/partial/cells.hpp"
#include "core/partial/format.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

/// Every element of a type is a multiple of 2^least, and at most 2^most in magnitude.
struct Span {
  int least;
  int most;
};

Span span_of(Type type) {
  return visit_type(type, []<class T>(T) {
    using Limits = std::numeric_limits<T>;
    return Real<T> ? Span{Limits::min_exponent - Limits::digits, Limits::max_exponent}
                   : Span{0, Limits::digits};
  });
}

/// Of `count` terms. The limits keep whatever is merged and finished later within a WideSum.
StoredSum read_sum(FormatReader& reader, Fold fold, int number, std::int64_t count) {
  const Span element = span_of(reader.header().type);
  int degree = 0;
  bool of_squares = false;
  visit_formula(fold, [&](auto formula) {
    formula.for_each([&]<class Terms>(Terms, int own) {
      if (own != number) return;
      degree = Terms::degree;
      of_squares = !Terms::can_cancel;
    });
  });
  const int term_bits = degree * element.most + (fold == Fold::squared_differences ? 2 : 0);
  const StoredSum sum = reader.read_sum(
      degree * element.least >> 5,
      term_bits + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))));
  const bool zero = sum.special == 0 && sum.record.digits.empty();
  if ((count == 0 && !zero) || (of_squares && (sum.record.negative || sum.special < 0)) ||
      (number > 0 && sum.special != 0))
    FormatReader::damaged("a sum is out of range for its terms");
  return sum;
}

/// Whether the leading doubles show a cell to be far from the limits that `check_spread` tests, as
/// nearly all data is.
bool is_plainly_spread(const RawPartial& partial, const std::int64_t* cell) {
  const auto sum = [&](int number) { return Cells::bounds(partial, KeptSum::load(cell, number)); };
  const auto n = static_cast<double>(cell[0]);
  if (n < 2 || n >= 0x1p53) return false;
  if (facts(partial.op()).fold == Fold::moments)
    return ends<true>(scaled_deviations(sum(0), sum(1), n)).lower > 0;
  const Interval correlation = ends<true>(pair_statistic<Finish::correlation>(sum, n, 0));
  return correlation.lower > -1 && correlation.upper < 1;
}

/// By the Cauchy-Schwarz inequality, no variance is negative, and no correlation is beyond 1.
void check_spread(const RawPartial& partial, const std::int64_t* cell, LongSum& scratch) {
  const Fold fold = facts(partial.op()).fold;
  if (!is_finite(KeptSum::load(cell, 0).high) || is_plainly_spread(partial, cell)) return;
  AnyExactGroup<double> exact;
  exact.clear(fold);
  exact.count = cell[0];
  for (int number = 0; number < sums_of(fold); ++number) {
    Cells::digits(partial, KeptSum::load(cell, number), scratch)
        .add_to(exact.wide(number).word, LongSum::first_place);
  }
  if (!exact.is_possible(fold)) FormatReader::damaged("no terms have such a sum and such squares");
}

/// What a Partial of each kind keeps, from StoredHeader::sums on.
constexpr Op stored_ops[] = {Op::mean, Op::var, Op::weighted_mean, Op::cov};

int kind_of(Op op) {
  const Op* stored = std::ranges::find(stored_ops, op);
  return stored != std::end(stored_ops) ? StoredHeader::sums + static_cast<int>(stored - stored_ops)
                                        : StoredHeader::transient + static_cast<int>(op);
}

Op op_of(const StoredHeader& header, bool any_op) {
  if (header.kind == StoredHeader::accumulator)
    refuse("these bytes hold an Accumulator, not a Partial");
  for (const Operation& operation : groupable) {
    if ((any_op || header.kind < StoredHeader::transient) && header.kind == kind_of(operation.op) &&
        operation.takes(header.type))
      return operation.op;
  }
  FormatReader::damaged("their kind is unknown");
}

}  // namespace

std::vector<std::byte> RawPartial::to_bytes() const {
  FormatWriter writer({kind_of(op_), type_, extents_});
  if (!keeps_exact_sums(op_)) {
    for (const std::int64_t word : cells_) writer.write(word);
    return writer.finish();
  }
  LongSum scratch;
  for_each_sum(*this, [&](const std::int64_t* cell, int number) {
    if (number == 0) writer.write(cell[0]);
    // What a void sum holds depends on the order of the terms.
    const bool is_void =
        number > 0 && voids_other_sums(facts(op_).fold, KeptSum::load(cell, 0).high);
    const KeptSum sum = is_void ? KeptSum{} : KeptSum::load(cell, number);
    writer.write(is_finite(sum.high) ? StoredSum{0, Cells::digits(*this, sum, scratch)}
                                     : StoredSum{sum.high});
  });
  return writer.finish();
}

RawPartial RawPartial::from_bytes(std::span<const std::byte> bytes, bool any_op) {
  FormatReader reader(bytes);
  const StoredHeader& header = reader.header();
  const Op op = op_of(header, any_op);
  reader.expect_groups(sizeof(std::int64_t));
  RawPartial partial(op, header.type, header.extents);

  if (keeps_exact_sums(op)) {
    const DefaultFloatMode mode;
    const Fold fold = facts(op).fold;
    const bool spread = fold == Fold::moments || fold == Fold::comoments;
    LongSum scratch;
    for_each_sum(partial, [&](std::int64_t* cell, int number) {
      if (number == 0) cell[0] = reader.read_word();
      if (cell[0] < 0 || cell[0] > most_terms) FormatReader::damaged("a count is out of range");
      const auto [special, record] = read_sum(reader, fold, number, cell[0]);
      (is_finite(special) ? Cells::keep(partial, record) : KeptSum{special, 0}).store(cell, number);
      if (number > 0 && !record.digits.empty() &&
          voids_other_sums(fold, KeptSum::load(cell, 0).high))
        FormatReader::damaged("a sum that is not finite has others beside it");
      if (spread && number + 1 == sums_of(fold)) check_spread(partial, cell, scratch);
    });
  } else {
    for (std::int64_t& word : partial.cells_) word = reader.read_word();
  }
  reader.finish();
  return partial;
}

std::vector<std::byte> accumulation_to_bytes(Type type, const std::int64_t* words) {
  LongSum sum;
  const double special = sum.add(type, words);
  FormatWriter writer({StoredHeader::accumulator, type, {}});
  writer.write(StoredSum{special, sum.take()});
  return writer.finish();
}

std::pair<Type, AnyAccumulation> accumulation_from_bytes(std::span<const std::byte> bytes) {
  FormatReader reader(bytes);
  const StoredHeader& header = reader.header();
  if (header.kind != StoredHeader::accumulator)
    refuse("these bytes hold a Partial, not an Accumulator");
  if (!header.extents.empty()) FormatReader::damaged("an Accumulator has no axes");

  const auto [first_place, digits] = wide_layout(header.type);
  const auto [special, record] =
      reader.read_sum(is_real(header.type) ? first_place : 0, 32 * (first_place + digits));
  const AnyAccumulation words = as_accumulation(header.type, special, record);
  reader.finish();
  return {header.type, words};
}

void check_stored_type(Type found, Type wanted) {
  if (found == wanted) return;
  refuse("these bytes hold sums of " + std::string(name(found)) + ", not of " +
         std::string(name(wanted)));
}

}  // namespace truevec::detail
