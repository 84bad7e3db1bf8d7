#include "tests/groups/support/choices.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace test {
namespace {

Arrangement any_arrangement(Random& random) {
  return {.offset = random.coin() ? 0 : random.below(8),
          .place = !random.one_in(8)  ? Place::compute
                   : random.one_in(4) ? Place::pinned
                                      : Place::pageable,
          .tight = random.one_in(4)};
}

Numbers make_keys(Random& random, Skew skew, std::int64_t rows, std::int64_t groups) {
  Numbers keys(rows);
  const auto any = [&] { return static_cast<std::int64_t>(random.below(groups)); };
  std::int64_t hot = any();
  for (std::int64_t row = 0; row < rows; ++row) {
    switch (skew) {
      case Skew::even:
        keys[row] = (hot + row) % groups;
        break;
      case Skew::uniform:
        keys[row] = any();
        break;
      case Skew::zipf: {
        const double share = static_cast<double>(random.bits() >> 11) * 0x1p-53;
        const auto rank = static_cast<std::int64_t>(std::pow(groups + 1, share));
        keys[row] = (hot + rank * 7919) % groups;
        break;
      }
      case Skew::one_group:
        keys[row] = hot;
        break;
      case Skew::one_giant:
        keys[row] = random.one_in(10) ? any() : hot;
        break;
      case Skew::runs:
        keys[row] = hot = random.one_in(40) ? any() : hot;
        break;
    }
  }
  return keys;
}

}  // namespace

const std::vector<Formula>& all_formulas() {
  static const std::vector<Formula> formulas = [] {
    std::vector<Formula> list;
    for (const auto& row : tv::detail::groupable) {
      for (const Type type : all_types) {
        for (const Type result : all_types) {
          if (row.takes(type) && row.can_give(type, result)) list.push_back({row.op, type, result});
        }
      }
    }
    return list;
  }();
  return formulas;
}

std::vector<Type> running_types(Type type) {
  if (format(type).is_real()) return {real_types.begin(), real_types.end()};
  return type == Type::i64 ? std::vector{type} : std::vector{type, Type::i64};
}

Formula with_any_options(Formula formula, Random& random) {
  formula.skip_nan = random.one_in(3);
  if (facts(formula.op).takes_correction() && random.coin()) {
    formula.correction = random.pick(std::array{1.0, 1.0, 1.0, 2.0, 1.5, 0.1, -1.0, -0.3, 0x1p-11,
                                                1 - 0x1p-53, 31.0, 0x1p53, -0x1p53});
  }
  return formula;
}

Formula any_formula(Random& random) {
  Formula formula = random.pick(all_formulas());
  if (random.coin()) formula.out_type = facts(formula.op).result_type(formula.type);
  return with_any_options(formula, random);
}

Numbers any_shape(Random& random, int least_rank, std::int64_t most) {
  Numbers shape(random.between(least_rank, 5));
  for (std::int64_t& extent : shape) {
    const std::int64_t wish =
        random.coin() ? random.between(1, 5)
                      : random.pick(std::array{7, 8, 16, 31, 32, 33, 64, 100, 128, 257, 1000});
    extent = std::min(wish, most);
    most /= extent;
  }
  if (!shape.empty() && random.one_in(30)) shape[0] = 0;
  random.shuffle(shape);
  return shape;
}

Layout any_layout(Random& random, const Numbers& extents, Role role) {
  Layout layout = c_order(extents);
  layout.arrangement = any_arrangement(random);
  if (random.one_in(4)) return layout;
  Numbers fastest_first(extents.size());
  std::iota(fastest_first.rbegin(), fastest_first.rend(), 0);
  if (random.coin()) random.shuffle(fastest_first);
  std::int64_t stride = 1;
  for (const std::int64_t axis : fastest_first) {
    if (random.one_in(8)) stride *= random.between(2, 3);
    if (random.one_in(6)) stride += random.between(1, 4);
    const bool repeats = role == Role::input && random.one_in(12);
    layout.strides[axis] = repeats ? 0 : random.one_in(5) ? -stride : stride;
    if (!repeats) stride *= std::max<std::int64_t>(extents[axis], 1);
  }
  return layout;
}

Numbers any_part_of(Random& random, Numbers shape) {
  for (std::int64_t& extent : shape) extent = random.one_in(3) ? 1 : extent;
  while (!shape.empty() && random.one_in(3)) shape.erase(shape.begin());
  return shape;
}

Grouping any_axes(Random& random, std::size_t rank) {
  if (random.one_in(12)) return {};
  Numbers axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  random.shuffle(axes);
  axes.resize(rank > 1 && !random.one_in(8) ? 1 + random.below(rank - 1) : random.below(rank + 1));
  for (std::int64_t& axis : axes) axis -= random.one_in(4) ? static_cast<std::int64_t>(rank) : 0;
  return by_axes(std::move(axes));
}

Grouping make_groups(Random& random, By by, Skew skew, std::int64_t rows, std::int64_t groups,
                     bool leave_out) {
  Numbers keys = make_keys(random, skew, rows, groups);
  const Type index_type = random.pick(integer_types);
  const auto least = static_cast<std::int64_t>(~(format(index_type).sign() - 1));
  for (std::int64_t& key : keys) {
    if (leave_out && random.one_in(7))
      key = random.pick(std::array<std::int64_t, 3>{-1, -9, least});
  }
  std::string name = std::array{
      "even", "uniform", "Zipf", "one group", "one giant", "runs"}[static_cast<std::size_t>(skew)];
  if (leave_out) name += ", some rows left out";
  if (by == By::keys) return {by, std::move(keys), groups, name, index_type};

  Numbers offsets(groups + 1);
  for (const std::int64_t key : keys) {
    if (key >= -1) ++offsets[key + 1];
  }
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return {by, std::move(offsets), groups, name, index_type};
}

Grouping make_windows(Random& random, std::int64_t rows, std::int64_t longest) {
  const auto up_to = [&](std::int64_t most) {
    return static_cast<std::int64_t>(random.below(most + 1));
  };
  if (random.coin()) return by_window(1 + up_to(longest), rows);
  const std::int64_t count = up_to(random.one_in(4) ? 5 : rows + rows / 2);
  const std::int64_t length = up_to(longest);
  const int kind = random.between(0, 3);
  Numbers begins(count);
  Numbers ends(count);
  for (std::int64_t i = 0; i < count; ++i) {
    ends[i] = kind == 0 ? std::min(i + 1, rows) : up_to(rows);
    begins[i] =
        kind == 1 ? 0 : std::max<std::int64_t>(ends[i] - (kind == 0 ? length : up_to(length)), 0);
  }
  std::ranges::sort(begins);
  std::ranges::sort(ends);
  Grouping windows = by_windows(begins, ends);
  windows.name = std::array{"trailing", "expanding", "uneven", "uneven"}[kind];
  windows.index_type = random.pick(integer_types);
  return windows;
}

Reduction with_any_layouts(Reduction reduction, Random& random) {
  reduction.x = any_layout(random, reduction.x.extents, Role::input);
  reduction.y = any_layout(random, reduction.y.extents, Role::input);
  reduction.out = any_layout(random, reduction.out.extents, Role::output);
  reduction.grouping.arrangement = any_arrangement(random);
  reduction.grouping.arrangement.stride = random.pick(std::array{1, 1, 1, 1, -1, 3});
  return reduction;
}

}  // namespace test
