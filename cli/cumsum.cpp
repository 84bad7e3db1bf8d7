// A line that is longer than a piece stays exact this way: each piece is led by a few extra terms,
// whose true sum is that of all the line's elements before it.

#include "cli/cumsum.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "cli/group_tiling.hpp"
#include "io/error.hpp"
#include "truevec/detail/raw_partial.hpp"

namespace truevec::cli {
namespace {

/// A total beyond the type's range takes one term for each multiple of its greatest value.
constexpr std::size_t most_multiples = 64;

/// Part of some lines, as an array of `outer` x `length` x `inner`. The middle axis is theirs.
template <class Sum>
class Lines {
 public:
  /// Begins new lines.
  void forget() { carried_.clear(); }

  /// Takes the lines' next part, behind the terms that are carried.
  template <class T>
  void load(const T* values, std::size_t outer, std::size_t length, std::size_t inner,
            bool skip_nan) {
    outer_ = outer;
    inner_ = inner;
    leading_ = carried_.size();
    length_ = leading_ + length;
    values_.resize(outer_ * length_ * inner_);
    Sum* next = values_.data();
    for (std::size_t slab = 0; slab < outer; ++slab, values += length * inner) {
      for (const auto& terms : carried_) next = std::copy_n(&terms[slab * inner], inner, next);
      next = std::transform(values, values + length * inner, next, [skip_nan](T value) {
        const auto term = static_cast<Sum>(value);
        return skip_nan && std::isnan(term) ? 0 : term;
      });
    }
  }

  /// Finds the terms to carry to the next part. Each is the rounded rest of the total, so it takes
  /// at least 24 or 53 bits off it: there are at most 12 or 40, and usually two or three.
  void carry(Context& context) {
    const std::size_t lines = outer_ * inner_;
    detail::RawPartial rest(detail::Op::sum, type, {static_cast<std::int64_t>(lines)});
    const auto add = [&](const NdView<Sum>& terms) {
      rest.add(context,
               {detail::Op::sum, type, detail::raw_array(terms), {}, raw_grouping(Axes{1})});
    };
    add(view());
    std::vector<Sum> terms(lines);
    rest.write(detail::Op::sum, 0, type, terms.data());
    carried_.clear();
    if constexpr (std::is_integral_v<Sum>) {
      carried_.push_back(terms);
    } else {
      const std::vector<bool> non_finite = lines_with_non_finite();
      for (;; rest.write(detail::Op::sum, 0, type, terms.data())) {
        for (std::size_t line = 0; line < lines; ++line) {
          if (!non_finite[line]) {
            terms[line] = in_range(terms[line]);
          } else if (!carried_.empty()) {
            terms[line] = 0;
          }
        }
        if (std::ranges::all_of(terms, [](Sum term) { return term == 0; })) return;
        carried_.push_back(terms);
        for (Sum& term : terms) term = -term;
        add(NdView<Sum>(terms.data(), {lines, 1}));
      }
    }
  }

  /// Returns the part's prefix sums, which take the place of its values.
  const Sum* scan(Context& context) {
    const NdView<Sum> all = view();
    run(context, detail::ScanCall{type, type, detail::raw_array(all), detail::raw_array(all), 1});
    const std::size_t kept = (length_ - leading_) * inner_;
    for (std::size_t slab = 0; leading_ > 0 && slab < outer_; ++slab) {
      std::memmove(&values_[slab * kept], &values_[(slab * length_ + leading_) * inner_],
                   kept * sizeof(Sum));
    }
    return values_.data();
  }

 private:
  static constexpr io::Type type = io::type_of<Sum>;

  NdView<Sum> view() { return {values_.data(), {outer_, length_, inner_}}; }

  /// Their total is an infinity or NaN for good, which one term carries. An overflow may pass.
  [[nodiscard]] std::vector<bool> lines_with_non_finite() const {
    std::vector<bool> found(outer_ * inner_);
    for (std::size_t at = 0; at < values_.size(); ++at) {
      if (!std::isfinite(values_[at])) found[at / inner_ / length_ * inner_ + at % inner_] = true;
    }
    return found;
  }

  [[nodiscard]] Sum in_range(Sum term) const {
    if (std::isfinite(term)) return term;
    if (carried_.size() == most_multiples) {
      io::fail("cumsum cannot carry a total of more than ", most_multiples, " times the greatest ",
               io::name(type), " from one piece of a large file to the next");
    }
    return std::copysign(std::numeric_limits<Sum>::max(), term);
  }

  std::vector<Sum> values_;
  std::size_t outer_ = 0;
  std::size_t length_ = 0;
  std::size_t inner_ = 0;
  /// How many of `length_` are carried terms.
  std::size_t leading_ = 0;
  /// Each has a term for every line.
  std::vector<std::vector<Sum>> carried_;
};

/// How far apart a line's neighbours are in a box.
std::size_t step_along(const io::Shape& box, const std::vector<bool>& along, io::Order order) {
  std::size_t step = 1;
  for (const std::size_t axis : io::fastest_first(box, order)) {
    if (along[axis]) break;
    step *= box[axis];
  }
  return step;
}

/// Where a box of the input lies in the result, which is one vector if no axis was given.
io::Box in_result(const io::Box& box, const Plan& plan) {
  const io::Shape input = io::squeezed(plan.input.shape);
  if (io::squeezed(plan.result.shape) == input) return box;
  return {{io::position_of(box.corner, input, plan.input.order)}, {io::count(box.shape)}};
}

template <class T>
void cumsum_of(const Work& work) {
  using Sum = typename detail::Traits<T>::Sum;
  const std::size_t limit = work.job.piece_bytes / sizeof(Sum);
  const GroupTiling tiling(work.plan, work.files, limit, limit);
  const io::Shape tile = tiling.tile();
  work.result.prepare_for(in_result({io::Indices(tile.size()), tile}, work.plan).shape);
  work.prepare_inputs_for(tile);
  Pieces pieces(work, tile);
  Lines<Sum> lines;

  for (std::size_t number = 0; number < tiling.batches().size(); ++number) {
    const io::Box batch = tiling.batches()[number];
    const std::size_t count = io::count(batch.shape);
    lines.forget();
    for (std::size_t part = 0; part < tiling.parts(); ++part) {
      const io::Box box = tiling.box(batch, part);
      const detail::RawView x = pieces.read(box)[0];
      const std::size_t inner = step_along(box.shape, tiling.along(), work.plan.input.order);
      lines.load(static_cast<const T*>(x.data), count / inner, x.size / count, inner,
                 work.job.options.skip_nan);
      if (part + 1 < tiling.parts()) lines.carry(work.context);
      work.deliver(in_result(box, work.plan), lines.scan(work.context));
    }
  }
}

}  // namespace

void cumsum(const Work& work) {
  if (io::count(work.plan.input.shape) == 0) return;
  io::with_type(work.plan.input.type, [&]<class T>(T) { cumsum_of<T>(work); });
}

}  // namespace truevec::cli
