#include "core/partial/take.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "core/host/float_mode.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {

RawPartial take_rows(const RawPartial& partial, std::span<const std::int64_t> rows) {
  std::vector extents(partial.extents().begin(), partial.extents().end());
  if (extents.empty()) refuse("a partial result without axes has no rows");
  const std::int64_t held = std::exchange(extents[0], std::ssize(rows));
  RawPartial taken(partial.op(), partial.type(), extents);
  const std::int64_t words =
      count_of(std::span(extents).subspan(1)) * RawPartial::words(taken.op());
  for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
    if (rows[i] >= held) refuse("the partial results have no row " + std::to_string(rows[i]));
    if (rows[i] < 0) continue;
    std::ranges::copy(Cells::of(partial).subspan(rows[i] * words, words),
                      Cells::of(taken).begin() + i * words);
  }
  if (!keeps_exact_sums(taken.op())) return taken;

  const DefaultFloatMode mode;
  for_each_sum(taken, [&](std::int64_t* cell, int number) {
    const KeptSum sum = KeptSum::load(cell, number);
    if (sum.has_record()) Cells::keep(taken, Cells::record(partial, sum)).store(cell, number);
  });
  return taken;
}

}  // namespace truevec::detail
