// A RawPartial's shape, and the sum of two.

#include <algorithm>
#include <utility>

#include "core/host/float_mode.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

std::vector<std::int64_t> zero_cells(std::span<const std::int64_t> extents, int words) {
  try {
    const auto count = static_cast<std::size_t>(count_of(extents));
    if (count > std::vector<std::int64_t>().max_size() / words) throw std::bad_alloc();
    return std::vector<std::int64_t>(count * words);
  } catch (const std::bad_alloc&) {
    throw Error(ErrorCode::out_of_memory,
                "cannot allocate host memory for partial sums of shape " + shape_text(extents));
  }
}

void add_sums(const RawPartial& a, const RawPartial& b, RawPartial& total) {
  const DefaultFloatMode mode;
  LongSum scratch;
  const std::int64_t* first = Cells::of(total).data();
  for_each_sum(total, [&](std::int64_t* cell, int number) {
    const std::int64_t* a_cell = Cells::of(a).data() + (cell - first);
    const std::int64_t* b_cell = Cells::of(b).data() + (cell - first);
    if (a_cell[0] > most_terms - b_cell[0]) refuse("a sum would have more than 2^62 terms");
    cell[0] = a_cell[0] + b_cell[0];

    const KeptSum x = KeptSum::load(a_cell, number);
    const KeptSum y = KeptSum::load(b_cell, number);
    TwoWords pair{x.high, x.low, 0};
    pair.add(TwoWords{y.high, y.low, 0});
    if (pair.is_exact()) return KeptSum{pair.high, pair.low}.store(cell, number);
    if (!is_finite(x.high) || !is_finite(y.high))
      return KeptSum{x.high + y.high, 0}.store(cell, number);
    Cells::add(scratch, a, x);
    Cells::add(scratch, b, y);
    Cells::keep(total, scratch.take()).store(cell, number);
  });
}

}  // namespace

int RawPartial::words(Op op) { return keeps_exact_sums(op) ? cell_words(facts(op).fold) : 2; }

RawPartial::RawPartial(Op op, Type type, std::vector<std::int64_t> extents)
    : op_(op), type_(type), extents_(std::move(extents)), cells_(zero_cells(extents_, words(op))) {}

void RawPartial::reshape(std::span<const std::int64_t> extents) {
  if (count_of(extents) != count_of(extents_))
    refuse("results of shape " + shape_text(extents_) + " do not fit " + shape_text(extents));
  extents_.assign(extents.begin(), extents.end());
}

void RawPartial::shift(std::int64_t first) {
  if (!facts(op_).is_index()) return;
  for_each_state(*this, [&](auto state, std::size_t at) {
    state.shift(first);
    std::memcpy(&cells_[at], &state, sizeof state);
  });
}

RawPartial RawPartial::operator+(const RawPartial& other) const {
  if (op_ != other.op_ || type_ != other.type_) {
    refuse(type_ != other.type_ ? "the partial results have different element types"
           : is_paired(facts(op_).fold) || is_paired(facts(other.op_).fold)
               ? "the partial results differ in having weights or a second array"
               : "only one of the partial results has squares");
  }
  if (extents_ != other.extents_) {
    refuse("the partial results have shapes " + shape_text(extents_) + " and " +
           shape_text(other.extents_));
  }
  RawPartial total(op_, type_, extents_);
  if (keeps_exact_sums(op_)) {
    add_sums(*this, other, total);
    return total;
  }
  for_each_state(*this, [&](auto state, std::size_t at) {
    auto theirs = state;
    std::memcpy(&theirs, &other.cells_[at], sizeof theirs);
    state.merge(theirs);
    std::memcpy(&total.cells_[at], &state, sizeof state);
  });
  return total;
}

}  // namespace truevec::detail
