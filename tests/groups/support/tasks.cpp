#include "tests/groups/support/tasks.hpp"

#include <atomic>
#include <bit>
#include <numeric>
#include <sstream>
#include <utility>

#include "tests/support/checks.hpp"

namespace test {
namespace {

/// Below this many elements, threads cost the oracle more than they save.
constexpr std::int64_t worth_threads = 500'000;

std::vector<bool> reduced_axes(std::size_t rank, const Grouping& grouping) {
  std::vector<bool> reduced(rank, grouping.by == By::everything);
  if (grouping.by == By::axes) {
    for (const std::int64_t axis : grouping.numbers) reduced[(axis + rank) % rank] = true;
  } else if (grouping.by != By::everything) {
    reduced[0] = true;
  }
  return reduced;
}

bool groups_rows(const Grouping& grouping) { return grouping.by > By::axes; }

Numbers common_shape(const Numbers& a, const Numbers& b) {
  if (a.size() < b.size()) return common_shape(b, a);
  Numbers shape = a;
  for (std::size_t axis = 0; axis < b.size(); ++axis) {
    if (b[axis] != 1) shape[a.size() - b.size() + axis] = b[axis];
  }
  return shape;
}

/// An array's elements as a table: the axes that are kept, by those that are reduced.
struct Table {
  Table(const Numbers& shape, const Numbers& strides, const std::vector<bool>& reduced) {
    std::array<Layout, 2> parts;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      parts[reduced[axis] ? 1 : 0].extents.push_back(shape[axis]);
      parts[reduced[axis] ? 1 : 0].strides.push_back(strides[axis]);
    }
    outer = offsets_of(parts[0].extents, parts[0].strides);
    inner = offsets_of(parts[1].extents, parts[1].strides);
  }

  Numbers outer;
  Numbers inner;
};

/// Group g takes `rows[p]` for p from `begins[g]` up to `ends[g]`.
struct Members {
  Members(const Grouping& grouping, std::int64_t count) : rows(count) {
    std::iota(rows.begin(), rows.end(), 0);
    const Numbers& numbers = grouping.numbers;
    if (grouping.by == By::windows) {
      for (std::int64_t g = 0; g < grouping.groups; ++g) {
        begins.push_back(grouping.window_length ? g : numbers[g]);
        ends.push_back(grouping.window_length ? g + *grouping.window_length
                                              : numbers[grouping.groups + g]);
      }
      return;
    }
    Numbers starts = grouping.by == By::segments ? numbers : Numbers{0, count};
    if (grouping.by == By::keys) {
      starts.assign(grouping.groups + 1, 0);
      for (const std::int64_t key : numbers) {
        if (key >= 0) ++starts[key + 1];
      }
      std::partial_sum(starts.begin(), starts.end(), starts.begin());
      Numbers next = starts;
      for (std::int64_t row = 0; row < count; ++row) {
        if (numbers[row] >= 0) rows[next[numbers[row]]++] = row;
      }
    }
    begins.assign(starts.begin(), starts.end() - 1);
    ends.assign(starts.begin() + 1, starts.end());
  }

  [[nodiscard]] std::int64_t size() const { return std::ssize(begins); }
  [[nodiscard]] std::span<const std::int64_t> of(std::int64_t group) const {
    return std::span(rows).subspan(begins[group], ends[group] - begins[group]);
  }

  /// Segments that cover all rows, among which are as many of these windows as do not overlap.
  [[nodiscard]] Members tiled() const {
    Numbers offsets{0};
    for (std::int64_t group = 0; group < size(); ++group) {
      if (begins[group] >= offsets.back())
        offsets.insert(offsets.end(), {begins[group], ends[group]});
    }
    offsets.push_back(std::ssize(rows));
    return {by_segments(offsets), std::ssize(rows)};
  }

  Numbers begins;
  Numbers ends;
  Numbers rows;
};

bool repeats(const Layout& layout, const Numbers& shape) {
  const Numbers strides = layout.strides_as(shape);
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && strides[axis] == 0) return true;
  }
  return false;
}

/// Each output has its own sequence, so that threads can make the terms in any order.
Random random_for(const Contents& contents, std::int64_t output) {
  return Random(Random(contents.seed << 32 ^ output).bits());
}

std::string describe(const Contents& contents) {
  if (!contents.x.empty()) return "listed data";
  return std::string(name(contents.mix)) + " data, seed " + std::to_string(contents.seed);
}

std::string describe(const Grouping& grouping) {
  if (grouping.by == By::everything) return "everything";
  if (grouping.by == By::axes) return "axes " + test::describe(grouping.numbers);
  if (grouping.window_length) return "windows of " + std::to_string(*grouping.window_length);
  return std::to_string(grouping.groups) +
         (grouping.by == By::keys      ? " keys ("
          : grouping.by == By::windows ? " windows ("
                                       : " segments (") +
         grouping.name + ", " + std::string(name(grouping.index_type)) + ", " +
         describe(grouping.arrangement) + ")";
}

std::string describe(const Reduction& r) {
  const Formula& formula = r.formula;
  std::ostringstream text;
  text << (r.onto ? "index_add" : name(formula.op)) << " " << name(formula.type) << " -> "
       << name(formula.out_type) << (formula.skip_nan ? " skip_nan" : "");
  if (formula.correction != 0) text << " correction " << formula.correction;
  text << " by " << describe(r.grouping) << "; " << describe(r.contents) << "\n  x "
       << describe(r.x);
  if (facts(formula.op).inputs > 1) text << "; y " << describe(r.y);
  text << "; out " << describe(r.out);
  return text.str();
}

Image index_image(const Grouping& grouping) {
  if (!groups_rows(grouping)) return {};
  Arrangement arrangement = grouping.arrangement;
  const std::int64_t stride = std::exchange(arrangement.stride, 1);
  Image image(grouping.index_type, {{std::ssize(grouping.numbers)}, {stride}, arrangement});
  for (std::int64_t i = 0; i < std::ssize(grouping.numbers); ++i) {
    image[i * stride] = grouping.numbers[i] & format(image.type).mask();
  }
  return image;
}

/// `indices` is the array of `index_image`.
tv::detail::RawGrouping raw_grouping(const Grouping& grouping, const RawArray& indices) {
  tv::detail::RawView all{indices.data, indices.extents[0], indices.strides[0], indices.memory};
  if (grouping.by != By::windows) {
    return {grouping.by,
            grouping.by == By::axes ? std::span(grouping.numbers) : std::span<const std::int64_t>(),
            all, grouping.index_type};
  }
  all.size /= 2;
  tv::detail::RawView ends = all;
  ends.data = static_cast<char*>(all.data) +
              all.size * all.stride * static_cast<std::int64_t>(size_of(grouping.index_type));
  return {By::windows,           {}, all, grouping.index_type, ends, grouping.index_type,
          grouping.window_length};
}

/// What `index_add` finds: a term like the others, or any bits where it must leave them.
Bits old_value(const Formula& formula, const Data& terms, Random& random) {
  if (terms.size() == 1 || !format(formula.type).is_real() || random.one_in(64)) {
    return random.bits() & format(formula.out_type).mask();
  }
  return encode(formula.out_type, decode(formula.type, terms.x.back()));
}

}  // namespace

Bits tamed(Bits bits, Type type, const Formula& formula, const Contents& contents,
           std::size_t count) {
  if (contents.may_overflow || format(formula.out_type).is_real() || facts(formula.op).is_extreme())
    return bits;
  const auto width = [](Type of) { return 8 * static_cast<int>(size_of(of)); };
  const int degree = facts(formula.op).inputs;
  const int room =
      (width(formula.out_type) - static_cast<int>(std::bit_width(count))) / degree - (degree - 1);
  return decode_integer(type, bits) >> std::max(width(type) - room, 0) & format(type).mask();
}

Grouping by_axes(Numbers axes) { return {By::axes, std::move(axes)}; }

Grouping by_segments(Numbers offsets, std::string name) {
  const std::int64_t groups = std::ssize(offsets) - 1;
  return {By::segments, std::move(offsets), groups, std::move(name)};
}

Grouping by_keys(Numbers keys, std::int64_t groups, std::string name) {
  return {By::keys, std::move(keys), groups, std::move(name)};
}

Grouping by_window(std::int64_t length, std::int64_t rows) {
  return {.by = By::windows,
          .groups = std::max<std::int64_t>(rows - length + 1, 0),
          .window_length = length};
}

Grouping by_windows(Numbers begins, const Numbers& ends) {
  begins.insert(begins.end(), ends.begin(), ends.end());
  return {By::windows, std::move(begins), std::ssize(ends), "listed"};
}

Numbers result_shape(const Numbers& shape, const Grouping& grouping, bool keep_axes) {
  const std::vector<bool> reduced = reduced_axes(shape.size(), grouping);
  Numbers result;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (!reduced[axis]) {
      result.push_back(shape[axis]);
    } else if (keep_axes || groups_rows(grouping)) {
      result.push_back(grouping.groups);
    }
  }
  return result;
}

Reduction reduction(const Formula& formula, const Numbers& shape, Grouping grouping,
                    Contents contents) {
  const Layout out = c_order(result_shape(shape, grouping));
  return {formula, c_order(shape), c_order(shape), out, std::move(grouping), std::move(contents)};
}

Reduction index_add(Type type, Type out_type, const Numbers& shape, Grouping keys,
                    Contents contents) {
  Reduction r = reduction({Op::sum, type, out_type}, shape, std::move(keys), std::move(contents));
  r.onto = true;
  return r;
}

Task work_out(const Reduction& r) {
  const Formula& formula = r.formula;
  const Contents& contents = r.contents;
  const bool two = facts(formula.op).inputs > 1;
  const Numbers shape = two ? common_shape(r.x.extents, r.y.extents) : r.x.extents;
  const std::vector<bool> reduced = reduced_axes(shape.size(), r.grouping);
  const Table xs(shape, r.x.strides_as(shape), reduced);
  const std::optional<Table> ys =
      two ? std::optional(Table(shape, r.y.strides_as(shape), reduced)) : std::nullopt;
  const Members members(r.grouping, std::ssize(xs.inner));
  const Numbers outs = offsets_of(r.out.extents, r.out.strides);
  const std::int64_t width = std::ssize(xs.outer);
  const bool threads = product(shape) + std::ssize(outs) > worth_threads;

  Task task;
  task.label = describe(r);
  task.overwrites_terms = r.onto;
  task.arrays = {{formula.type, r.x},
                 two ? Image(formula.type, r.y) : Image(),
                 index_image(r.grouping),
                 {formula.out_type, r.out}};
  Image& x = task.arrays.x;
  Image& y = task.arrays.y;
  Image& out = task.arrays.out;
  if (contents.x.empty()) {
    const auto tame = [&](Bits bits, Type type) {
      return tamed(bits, type, formula, contents, xs.inner.size() + 1);
    };
    const bool disjoint = !repeats(r.x, shape) && !(two && repeats(r.y, shape));
    const Members sources = r.grouping.by == By::windows ? members.tiled() : members;
#pragma omp parallel for schedule(guided) if (threads && disjoint)
    for (std::int64_t output = 0; output < sources.size() * width; ++output) {
      const std::span<const std::int64_t> rows = sources.of(output / width);
      if (rows.empty() && !r.onto) continue;
      Random random = random_for(contents, output);
      const Data terms = make_terms(contents.mix, formula, rows.size() + (r.onto ? 1 : 0), random);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        x[xs.outer[output % width] + xs.inner[rows[i]]] = tame(terms.x[i], formula.type);
        if (ys) y[ys->outer[output % width] + ys->inner[rows[i]]] = tame(terms.y[i], formula.type);
      }
      if (r.onto) out[outs[output]] = tame(old_value(formula, terms, random), formula.out_type);
    }
  } else {
    x.assign(contents.x);
    if (two) y.assign(contents.y);
    if (r.onto) out.assign(contents.old);
  }

  task.wanted = out;
#pragma omp parallel if (threads)
  {
    GroupTruth truth(formula);
#pragma omp for schedule(guided)
    for (std::int64_t output = 0; output < std::ssize(outs); ++output) {
      const std::span<const std::int64_t> rows = members.of(output / width);
      if (r.onto && rows.empty()) continue;
      truth.clear();
      for (const std::int64_t row : rows) {
        truth.add(x[xs.outer[output % width] + xs.inner[row]],
                  ys ? y[ys->outer[output % width] + ys->inner[row]] : 0, row);
      }
      if (r.onto) truth.add_old_value(out[outs[output]]);
      task.wanted[outs[output]] = truth.result();
      if (truth.overflows()) std::atomic_ref(task.overflows) = true;
    }
  }

  task.explain = [formula, width, begins = members.begins, ends = members.ends, onto = r.onto,
                  seeded = Contents{contents.mix, contents.seed},
                  listed =
                      !contents.x.empty() || r.grouping.by == By::windows](std::int64_t output) {
    const std::int64_t size = ends[output / width] - begins[output / width];
    Random random = random_for(seeded, output);
    return std::to_string(size) + " terms, " +
           (listed ? "listed"
                   : make_terms(seeded.mix, formula, size + (onto ? 1 : 0), random).name);
  };
  task.call = [formula, grouping = r.grouping, onto = r.onto](tv::Context& context,
                                                              const Arguments<RawArray>& a) {
    run(context, tv::detail::ReduceCall{formula.op,
                                        formula.type,
                                        formula.out_type,
                                        a.x,
                                        a.y,
                                        a.out,
                                        raw_grouping(grouping, a.indices),
                                        {formula.correction, formula.skip_nan},
                                        onto});
  };
  return task;
}

Task work_out(const Scan& scan) {
  const Formula formula{Op::sum, scan.type, scan.out_type, scan.skip_nan};
  const Numbers& shape = scan.x.extents;
  const Layout& out = scan.out ? *scan.out : scan.x;
  const Grouping line = scan.axis ? by_axes({*scan.axis}) : Grouping{};
  const Table xs(shape, scan.x.strides, reduced_axes(shape.size(), line));
  const Table outs(out.extents, out.strides, reduced_axes(out.extents.size(), line));
  const Members members(scan.grouping, std::ssize(xs.inner));
  const std::int64_t sums = std::ssize(xs.outer) * members.size();
  const bool threads = product(shape) > worth_threads;

  Task task;
  task.label = "cumsum " + std::string(name(scan.type)) + " -> " +
               std::string(name(scan.out_type)) + " along " + describe(line) + " by " +
               describe(scan.grouping) + (scan.skip_nan ? " skip_nan; " : "; ") +
               describe(scan.contents) + "\n  x " + describe(scan.x) + "; out " +
               (scan.out ? describe(out) : "in place");
  task.overwrites_terms = !scan.out && (scan.axis || shape.size() < 2);
  Image x(scan.type, scan.x);
  if (scan.contents.x.empty()) {
#pragma omp parallel for if (threads && !repeats(scan.x, shape))
    for (std::int64_t sum = 0; sum < sums; ++sum) {
      Random random = random_for(scan.contents, sum);
      const auto rows = members.of(sum % members.size());
      const Data terms = make_terms(scan.contents.mix, formula, rows.size(), random);
      for (std::size_t i = 0; i < terms.size(); ++i)
        x[xs.outer[sum / members.size()] + xs.inner[rows[i]]] =
            tamed(terms.x[i], scan.type, formula, scan.contents, terms.size());
    }
  } else {
    x.assign(scan.contents.x);
  }

  // Rounding costs far more than adding, so threads share a long line: each adds all that goes
  // before its piece.
  task.wanted = Image(scan.out_type, out);
  const Format& f = format(scan.out_type);
  if (groups_rows(scan.grouping))
    task.wanted.assign(std::vector<Bits>(product(shape), f.is_real() ? f.quiet_nan() : 0));
  const std::int64_t pieces = threads && sums < 8 ? 8 : 1;
#pragma omp parallel if (threads)
  {
    GroupTruth truth(formula);
#pragma omp for
    for (std::int64_t part = 0; part < sums * pieces; ++part) {
      const std::int64_t j = part / pieces / members.size();
      const auto rows = members.of(part / pieces % members.size());
      const std::int64_t first = part % pieces * std::ssize(rows) / pieces;
      const std::int64_t end = (part % pieces + 1) * std::ssize(rows) / pieces;
      truth.clear();
      for (std::int64_t i = 0; i < end; ++i) {
        truth.add(x[xs.outer[j] + xs.inner[rows[i]]]);
        if (i < first) continue;
        task.wanted[outs.outer[j] + outs.inner[rows[i]]] = truth.result();
        if (truth.overflows()) std::atomic_ref(task.overflows) = true;
      }
    }
  }

  if (scan.out) task.arrays.out = Image(scan.out_type, out);
  (scan.out ? task.arrays.x : task.arrays.out) = std::move(x);
  task.arrays.indices = index_image(scan.grouping);
  task.call = [formula, axis = scan.axis, grouping = scan.grouping, in_place = !scan.out](
                  tv::Context& context, const Arguments<RawArray>& a) {
    run(context,
        tv::detail::ScanCall{formula.type, formula.out_type, in_place ? a.out : a.x, a.out, axis,
                             nullptr, raw_grouping(grouping, a.indices), formula.skip_nan});
  };
  return task;
}

Task work_out(const Map& map) {
  const Layout& out = map.out ? *map.out : map.x;
  const Scalars scalars = awkward_scalars(map.type);
  Task task;
  task.label = std::string(name(map.op)) + " " + std::string(name(map.type)) + "; seed " +
               std::to_string(map.seed) + "\n  x " + describe(map.x) + "; y " + describe(map.y) +
               "; out " + (map.out ? describe(out) : "in place");
  task.any_nan = map.op != Op::copy;

  const Kind kind = map.seed % 2 == 0 ? Kind::uniform : Kind::any_bits;
  const Data data =
      make_data(kind, map.type, std::max(product(map.x.extents), product(map.y.extents)), map.seed);
  Image x(map.type, map.x);
  Image& y = task.arrays.y = Image(map.type, map.y);
  x.assign(data.x);
  y.assign(data.y);
  task.wanted = Image(map.type, out);
  task.wanted.assign(true_map(
      map.op, {"", map.type, x.values_as(out.extents), y.values_as(out.extents)}, scalars));

  if (map.out) task.arrays.out = Image(map.type, out);
  (map.out ? task.arrays.x : task.arrays.out) = std::move(x);
  task.call = [op = map.op, type = map.type, scalars, in_place = !map.out](
                  tv::Context& context, const Arguments<RawArray>& a) {
    const auto scalar = [](Bits bits) {
      return tv::detail::Scalar(static_cast<std::int64_t>(bits));
    };
    run(context, tv::detail::MapCall{op, type, in_place ? a.out : a.x, a.y, a.out,
                                     scalar(scalars.alpha), scalar(scalars.beta)});
  };
  return task;
}

}  // namespace test
