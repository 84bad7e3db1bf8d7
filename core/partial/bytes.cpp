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
  const int degree = fold == Fold::values || (fold == Fold::moments && number == 0) ? 1 : 2;
  const int term_bits = degree * element.most + (fold == Fold::squared_differences ? 2 : 0);
  const StoredSum sum = reader.read_sum(
      degree * element.least >> 5,
      term_bits + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count))));
  const bool zero = sum.special == 0 && sum.record.digits.empty();
  const bool of_squares = degree == 2 && fold != Fold::products;
  if ((count == 0 && !zero) || (of_squares && (sum.record.negative || sum.special < 0)))
    FormatReader::damaged("a sum is out of range for its terms");
  return sum;
}

/// By the Cauchy-Schwarz inequality, the count times the squares is at least the sum squared.
void check_spread(const RawPartial& partial, const std::int64_t* cell, LongSum& scratch) {
  const KeptSum sum = KeptSum::load(cell, 0);
  const KeptSum squares = KeptSum::load(cell, 1);
  if (!is_finite(sum.high)) return;
  // Far from equality, as nearly all data is, the leading doubles tell.
  const double least = sum.high * sum.high;
  if (!sum.has_record() && !squares.has_record() && cell[0] > 1 && is_finite(squares.high) &&
      least > 0x1p-900 && static_cast<double>(cell[0]) * squares.high > 1.01 * least) {
    return;
  }
  ExactGroup<double> exact{cell[0], {}, {}};
  if (is_finite(squares.high)) {
    Cells::digits(partial, sum, scratch).add_to(exact.sum.word, LongSum::first_place);
    Cells::digits(partial, squares, scratch).add_to(exact.squares.word, LongSum::first_place);
  }
  if (!is_finite(squares.high) || !exact.is_possible())
    FormatReader::damaged("no terms have such a sum and such squares");
}

Op op_of(const StoredHeader& header, bool any_op) {
  if (header.kind == StoredHeader::accumulator)
    refuse("these bytes hold an Accumulator, not a Partial");
  if (header.kind <= StoredHeader::moments)
    return header.kind == StoredHeader::sums ? Op::mean : Op::var;
  for (const Operation& operation : groupable) {
    if (any_op && header.kind == StoredHeader::transient + static_cast<int>(operation.op) &&
        operation.takes(header.type))
      return operation.op;
  }
  FormatReader::damaged("their kind is unknown");
}

}  // namespace

std::vector<std::byte> RawPartial::to_bytes() const {
  const int kind = op_ == Op::mean  ? StoredHeader::sums
                   : op_ == Op::var ? StoredHeader::moments
                                    : StoredHeader::transient + static_cast<int>(op_);
  FormatWriter writer({kind, type_, extents_});
  if (!keeps_exact_sums(op_)) {
    for (const std::int64_t word : cells_) writer.write(word);
    return writer.finish();
  }
  LongSum scratch;
  for_each_sum(*this, [&](const std::int64_t* cell, int number) {
    if (number == 0) writer.write(cell[0]);
    // Where the sum is not finite, what the squares hold depends on the order of the terms.
    const bool void_squares = number > 0 && !is_finite(KeptSum::load(cell, 0).high);
    const KeptSum sum = void_squares ? KeptSum{} : KeptSum::load(cell, number);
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
    LongSum scratch;
    for_each_sum(partial, [&](std::int64_t* cell, int number) {
      if (number == 0) cell[0] = reader.read_word();
      if (cell[0] < 0 || cell[0] > most_terms) FormatReader::damaged("a count is out of range");
      const auto [special, record] = read_sum(reader, facts(op).fold, number, cell[0]);
      (is_finite(special) ? Cells::keep(partial, record) : KeptSum{special, 0}).store(cell, number);
      if (number == 1) check_spread(partial, cell, scratch);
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
