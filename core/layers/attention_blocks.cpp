// The composition that defines attention's bits. Every array here has four axes: the queries'
// positions, the heads of a group, the keys, and the elements of a row. A block has a few of the
// output's rows, and all the lines that any of them sees.

#include "core/layers/attention_blocks.hpp"

#include <algorithm>
#include <cmath>

namespace truevec::detail {
namespace {

using namespace steps;

constexpr std::size_t query_axis = 0;
constexpr std::size_t member_axis = 1;
constexpr std::size_t key_axis = 2;
constexpr std::int64_t row_axis = 3;

struct Range {
  std::int64_t first;
  std::int64_t count;
};

/// Of the positions of queries, and of keys.
struct Block {
  Range queries;
  Range keys;

  [[nodiscard]] Tensor of(const Tensor& whole) const {
    return whole.slice(query_axis, queries.first, queries.count)
        .slice(key_axis, keys.first, keys.count);
  }
};

class HeadSweep {
 public:
  HeadSweep(const Composer& composer, const AttentionJob& job, std::int64_t head,
            const Tensor& edges)
      : composer_(composer),
        job_(job),
        head_(head),
        by_query_(is_by_query(job.sweep)),
        positions_(job.queries / job.group()),
        edges_(edges),
        queries_{floats(query_lines(job.of_query[0])), floats(query_lines(job.of_query[1]))},
        keys_{floats(key_lines(job.of_key[0])), floats(key_lines(job.of_key[1]))},
        out_(by_query_ ? query_lines(job.out) : key_lines(job.out)) {}

  void run() const {
    const std::int64_t own = by_query_ ? positions_ : job_.keys;
    const std::int64_t pairs = std::int64_t{job_.group()} * (by_query_ ? job_.keys : positions_);
    // Products want some rows at a time, and a causal mask wastes half of a block's last square.
    const std::int64_t step = std::clamp<std::int64_t>(composer_.block_elements() / pairs, 16,
                                                       std::max<std::int64_t>(own / 8, 64));
    for (std::int64_t first = 0; first < own; first += step) {
      const Range rows{first, std::min(step, own - first)};
      run_block(trimmed(by_query_ ? Block{rows, {0, job_.keys}} : Block{{0, positions_}, rows}));
    }
  }

 private:
  [[nodiscard]] Tensor query_lines(const HeadLines& lines) const {
    if (lines.data == nullptr) return {};
    const std::int64_t extents[] = {positions_, job_.group(), 1, lines.length};
    const std::int64_t strides[] = {lines.position_stride, lines.member_stride, 0, lines.stride};
    return Tensor({{lines.data, extents, strides, composer_.backend().memory}, lines.type})
        .moved(head_ / job_.heads * lines.batch_stride + head_ % job_.heads * lines.head_stride);
  }

  [[nodiscard]] Tensor key_lines(const HeadLines& lines) const {
    Tensor tensor = query_lines(lines).with_axes({2, 2, 0, 3});
    tensor.extents[key_axis] = job_.keys;
    return tensor;
  }

  [[nodiscard]] Tensor pairs_of(const HeadLines& lines) const {
    return query_lines(lines).with_axes({0, 1, 3, 2});
  }

  [[nodiscard]] Tensor fact(double QueryFacts::*which) const {
    constexpr std::int64_t step = sizeof(QueryFacts) / sizeof(double);
    const std::int64_t extents[] = {positions_, job_.group(), 1, 1};
    const std::int64_t strides[] = {job_.group() * step, step, 0, 0};
    void* first = &(job_.facts[head_ * job_.queries].*which);
    return Tensor({{first, extents, strides, composer_.backend().memory}, Type::f64});
  }

  /// A product takes factors of one type, whose terms are evenly spaced.
  [[nodiscard]] Tensor floats(const Tensor& lines) const {
    const bool even = job_.group() == 1 || lines.stride(query_axis) == 0 ||
                      lines.stride(query_axis) == job_.group() * lines.stride(member_axis);
    if (lines.is_constant() || (lines.type == Type::f32 && even)) return lines;
    Tensor copy = composer_.make(Type::f32, lines.extents);
    composer_.map_to<Same>(copy, lines);
    return copy;
  }

  [[nodiscard]] Tensor bias(const Block& block) const {
    if (job_.mask.data == nullptr) return block.of(edges_);
    const Tensor mask = block.of(pairs_of(job_.mask));
    return mask.type == Type::i32
               ? composer_.map<FlagMask>(mask, block.of(edges_))
               : composer_.map<AddedMask>(mask, Tensor(job_.least), block.of(edges_));
  }

  /// Without the lines at either end that no row sees, but with one at least.
  [[nodiscard]] Block trimmed(Block block) const {
    Range& others = by_query_ ? block.keys : block.queries;
    if (job_.causal && by_query_)
      others.count = std::min(others.count, block.queries.first + block.queries.count);
    if (job_.causal && !by_query_) {
      others.first = std::min(block.keys.first, others.count - 1);
      others.count -= others.first;
    }
    // Looking costs a wait, which a short block would not repay.
    if (job_.mask.data == nullptr || others.count < 64) return block;
    const Tensor biases = bias(block);
    const std::vector<double> best = composer_.read(
        composer_.reduce(Type::f32, Op::max, {member_axis, by_query_ ? 0 : 2}, biases));
    const auto hidden = [&](std::int64_t i) { return best[i] == minus_infinity; };
    while (others.count > 1 && hidden(others.count - 1)) --others.count;
    std::int64_t skipped = 0;
    while (skipped + 1 < others.count && hidden(skipped)) ++skipped;
    others = {others.first + skipped, others.count - skipped};
    return block;
  }

  [[nodiscard]] Tensor products(const Block& block, int which) const {
    return composer_.reduce(Type::f32, Op::dot, {row_axis}, block.of(queries_[which]),
                            block.of(keys_[which]));
  }

  [[nodiscard]] Tensor weights(const Block& block) const {
    const Tensor biases = bias(block);
    const Tensor unit = block.of(fact(&QueryFacts::unit));
    const Tensor top = block.of(fact(&QueryFacts::top));
    const Tensor total = block.of(fact(&QueryFacts::total));
    const std::int64_t along_keys[] = {key_axis};

    Tensor pairs = products(block, 0);
    const Tensor scores = composer_.map<Score>(pairs, unit, biases);
    if (job_.sweep == Sweep::output) composer_.reduce_to(top, Op::max, along_keys, scores);
    composer_.map_to<ScorePower>(pairs, scores, top, biases);
    if (job_.sweep == Sweep::output) {
      composer_.map_to<Same>(total, composer_.reduce(Type::f32, Op::sum, {key_axis}, pairs));
      return pairs;
    }
    composer_.map_to<Probability>(pairs, pairs, total);
    if (!needs_slopes(job_.sweep)) return pairs;

    const Tensor gradient_unit = block.of(fact(&QueryFacts::gradient_unit));
    composer_.map_to<ScoreSlope>(
        pairs, pairs, products(block, 1), block.of(fact(&QueryFacts::mean)),
        by_query_ ? gradient_unit : composer_.map<Product>(gradient_unit, unit));
    if (job_.mask_gradient.data != nullptr)
      composer_.map_to<IfVisible>(block.of(pairs_of(job_.mask_gradient)), pairs, pairs);
    return pairs;
  }

  /// Each rounded to a double.
  [[nodiscard]] Tensor weighted_sums(const Tensor& pairs, const Tensor& lines) const {
    const SmallShape along = by_query_ ? small_shape({key_axis}) : small_shape({0, 1});
    SmallShape extents = common_shape(pairs.raw(), lines.raw());
    for (const std::int64_t axis : along) extents[axis] = 1;
    Tensor sums = composer_.make(Type::f64, extents);
    composer_.reduce_to(sums, Op::dot, along, pairs, lines);
    if (!std::isnan(composer_.read(composer_.reduce(Type::f64, Op::max, {0, 1, 2, 3}, sums))[0]))
      return sums;

    // A hidden line that is not finite has spoilt them, perhaps. Each row now has its own terms.
    const std::size_t own = by_query_ ? query_axis : key_axis;
    for (std::int64_t row = 0; row < extents[own]; ++row) {
      const Tensor pairs_of_row = pairs.slice(own, row, 1);
      composer_.reduce_to(sums.slice(own, row, 1), Op::dot, along, pairs_of_row,
                          composer_.map<IfVisible>(pairs_of_row, lines));
    }
    return sums;
  }

  void run_block(const Block& block) const {
    const Tensor* others = by_query_ ? keys_ : queries_;
    const Tensor sums =
        weighted_sums(weights(block), block.of(others[needs_slopes(job_.sweep) ? 0 : 1]));
    const Tensor factor = job_.sweep == Sweep::output
                              ? composer_.map<Inverse>(block.of(fact(&QueryFacts::total)))
                              : Tensor(by_query_ ? job_.scale : 1);
    composer_.map_to<Product>(block.of(out_), sums, factor);
  }

  const Composer& composer_;
  const AttentionJob& job_;
  std::int64_t head_;
  bool by_query_;
  std::int64_t positions_;
  const Tensor& edges_;
  Tensor queries_[2];
  Tensor keys_[2];
  Tensor out_;
};

/// The causal mask's biases. They depend on a key's place less a query's, so one line holds all.
Tensor causal_edges(const Composer& composer, std::int64_t positions, std::int64_t keys) {
  const Tensor line = composer.make(Type::f32, small_shape({positions + keys}));
  composer.clear(line);
  composer.map_to<Same>(line.slice(0, positions, keys), Tensor(minus_infinity));
  Tensor edges = line.moved(positions - 1);
  edges.extents = small_shape({positions, 1, keys, 1});
  edges.strides = small_shape({-1, 0, 1, 0});
  return edges;
}

}  // namespace

void compose(const Composer& composer, const AttentionJob& job) {
  const Tensor edges =
      job.causal ? causal_edges(composer, job.queries / job.group(), job.keys) : Tensor();
  for (std::int64_t head = 0; head < job.all_heads(); ++head)
    HeadSweep(composer, job, head, edges).run();
}

}  // namespace truevec::detail
