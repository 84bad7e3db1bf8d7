// Partial results over ranks. The ranks agree on the places that any of their sums uses, and then
// add the digits in those places as plain integers.

#include <algorithm>
#include <array>
#include <optional>

#include "core/host/float_mode.hpp"
#include "core/partial/cells.hpp"
#include "core/plan/arguments.hpp"
#include "core/ranks/agreement.hpp"

namespace truevec::detail {
namespace {

/// Ranks are counted in fields of this many bits, one for each kind of sum that is not finite.
constexpr int field_bits = 21;

std::int64_t to_fields(double special) {
  return std::int64_t{1} << field_bits * (special > 0 ? 0 : special < 0 ? 1 : 2);
}

double from_fields(std::int64_t fields) {
  const bool above = fields % (1 << field_bits) != 0;
  const std::int64_t others = fields >> field_bits;
  return others >> field_bits != 0 || (above && others != 0) ? NAN : above ? INFINITY : -INFINITY;
}

/// What the ranks learn of each other's sums, as maxima.
struct Survey {
  Survey() { words.fill(INT32_MIN); }

  /// For each sum of a cell, the negative of the first place in use; then the ends of those places;
  /// then the most terms.
  std::array<std::int64_t, 2 * most_sums + 1> words;

  [[nodiscard]] int place(int sum) const {
    return width(sum) > 0 ? static_cast<int>(-words[sum]) : 0;
  }
  [[nodiscard]] int width(int sum) const {
    return static_cast<int>(std::max<std::int64_t>(words[sum] + words[most_sums + sum], 0));
  }
  [[nodiscard]] std::int64_t most_terms() const { return words.back(); }

  void take(const RawPartial& partial) {
    LongSum scratch;
    for_each_sum(partial, [&](const std::int64_t* cell, int number) {
      words.back() = std::max(words.back(), cell[0]);
      const KeptSum sum = KeptSum::load(cell, number);
      const Record record = is_finite(sum.high) ? Cells::digits(partial, sum, scratch) : Record{};
      if (record.digits.empty()) return;
      words[number] = std::max<std::int64_t>(words[number], -record.place);
      words[most_sums + number] = std::max<std::int64_t>(words[most_sums + number], record.end());
    });
  }
};

/// A group travels as its count, the fields of what is not finite, and the digits of each sum.
RawPartial add_sums(const Ranks& ranks, const RawPartial& local, const Survey& survey) {
  if (survey.most_terms() > most_terms / ranks.size || ranks.size >> field_bits != 0)
    refuse("there are too many terms or ranks: a sum takes 2^62 terms from 2^21 ranks");
  const Fold fold = facts(local.op()).fold;
  std::array<std::size_t, most_sums + 1> digits_at{2};
  for (int sum = 0; sum < most_sums; ++sum) digits_at[sum + 1] = digits_at[sum] + survey.width(sum);
  const std::size_t stride = digits_at.back();
  RawPartial total(local.op(), local.type(), {local.extents().begin(), local.extents().end()});

  LongSum scratch;
  std::vector<std::int64_t> words;
  const std::size_t groups = local.size();
  for (std::size_t first = 0; first < groups; first += batch_words / stride) {
    const std::size_t count = std::min(batch_words / stride, groups - first);
    words.assign(count * stride, 0);
    for (std::size_t i = 0; i < count; ++i) {
      const std::int64_t* cell = &Cells::of(local)[(first + i) * cell_words(fold)];
      std::int64_t* sent = &words[i * stride];
      sent[0] = cell[0];
      for (int number = 0; number < sums_of(fold); ++number) {
        const KeptSum sum = KeptSum::load(cell, number);
        if (is_finite(sum.high)) {
          Cells::digits(local, sum, scratch).add_to(sent + digits_at[number], survey.place(number));
        } else {
          sent[1] |= to_fields(sum.high);
        }
      }
    }
    ranks.combine(words, Combine::sum);

    const DefaultFloatMode mode;
    for (std::size_t i = 0; i < count; ++i) {
      std::int64_t* cell = &Cells::of(total)[(first + i) * cell_words(fold)];
      const auto got = std::span(words).subspan(i * stride, stride);
      cell[0] = got[0];
      if (got[1] != 0) KeptSum{from_fields(got[1]), 0}.store(cell, 0);
      for (int number = got[1] != 0 ? 1 : 0; number < sums_of(fold); ++number) {
        scratch.add(got.subspan(digits_at[number], survey.width(number)), survey.place(number));
        Cells::keep(total, scratch.take()).store(cell, number);
      }
    }
  }
  return total;
}

/// First the best key of each group, and then the earliest index among the ranks that have it.
void choose_extremes(const Ranks& ranks, RawPartial& partial) {
  const auto in_signed_order = [](std::uint64_t bits) { return bits ^ std::uint64_t{1} << 63; };
  std::vector<std::int64_t> keys(partial.size());
  std::vector<std::int64_t> earliness(partial.size());
  const auto for_each_extreme = [&](const auto& step) {
    for_each_state(partial, [&](auto state, std::size_t at) {
      step(state, at / 2);
      std::memcpy(&Cells::of(partial)[at], &state, sizeof state);
    });
  };
  for_each_extreme([&](auto& state, std::size_t i) { keys[i] = in_signed_order(state.key); });
  combine_in_batches(ranks, keys, Combine::max);
  for_each_extreme([&](auto& state, std::size_t i) {
    earliness[i] = in_signed_order(state.key == in_signed_order(keys[i]) ? state.earliness : 0);
  });
  combine_in_batches(ranks, earliness, Combine::max);
  for_each_extreme([&](auto& state, std::size_t i) {
    state = {in_signed_order(earliness[i]),
             static_cast<decltype(state.key)>(in_signed_order(keys[i]))};
  });
}

}  // namespace

RawPartial all_reduce(const Ranks& ranks, const std::function<RawPartial()>& local) {
  std::optional<RawPartial> made;
  Survey survey;
  agree(ranks, survey.words, [&] {
    const RawPartial& partial = made.emplace(local());
    if (keeps_exact_sums(partial.op())) survey.take(partial);
    Shape signature(partial.extents().begin(), partial.extents().end());
    signature.insert(signature.end(),
                     {static_cast<int>(partial.op()), static_cast<int>(partial.type())});
    return signature;
  });
  RawPartial& partial = made.value();
  if (keeps_exact_sums(partial.op())) return add_sums(ranks, partial, survey);
  choose_extremes(ranks, partial);
  return std::move(partial);
}

}  // namespace truevec::detail
