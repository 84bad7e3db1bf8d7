#pragma once

// Attention and its gradients are four sweeps of one kind. Each output row is an exact sum of
// another array's rows, with a weight for each pair of a query and a key. A weight follows from the
// pair's score, and for two sweeps also from the product of the query's gradient and the key's
// value. No sweep keeps more than a tile of pairs.

#include "core/layers/steps.hpp"
#include "core/plan/matmul_job.hpp"

namespace truevec::detail {

/// What a sweep writes.
enum class Sweep { output, query_gradient, key_gradient, value_gradient, count };

/// Whether its output has a row for each query, and not for each key.
TRUEVEC_PORTABLE constexpr bool is_by_query(Sweep sweep) { return sweep <= Sweep::query_gradient; }

/// Whether its weights are the scores' gradients. It then sums the rows that scores are made of.
TRUEVEC_PORTABLE constexpr bool needs_slopes(Sweep sweep) {
  return sweep == Sweep::query_gradient || sweep == Sweep::key_gradient;
}

/// The forward sweep writes `top` and `total`, and the others read them.
struct QueryFacts {
  /// What the query was divided by, times the scale.
  double unit;
  /// The greatest score, and the sum of the powers.
  double top;
  double total;
  /// What the query's gradient was divided by, and that quotient's product with the output.
  double gradient_unit;
  double mean;
};

/// The rows of an array, for each key head of each batch. The queries that share a key head count
/// as its lines: position by position, and within that head by head.
struct HeadLines {
  void* data;
  Type type;
  /// Lines for each position: 1 for keys.
  int group;
  int length;
  std::int64_t batch_stride;
  std::int64_t head_stride;
  std::int64_t position_stride;
  std::int64_t member_stride;
  std::int64_t stride;
};

struct AttentionJob {
  Sweep sweep;
  std::int64_t batches;
  int heads;
  /// In each head.
  int queries;
  int keys;
  bool causal;
  /// The sums of the query gradient are multiplied by it.
  double scale;
  /// [0] gives the scores: the queries over their units, and the keys. [1] are the output's
  /// gradients, over their units where slopes are needed, and the values.
  HeadLines of_query[2];
  HeadLines of_key[2];
  /// A line for each query. These two may have no data.
  HeadLines mask;
  HeadLines mask_gradient;
  /// A real mask hides a pair from this value down.
  float least;
  HeadLines out;
  /// Head by head.
  QueryFacts* facts;
  /// Its small tiles are single rows.
  Probe probe;

  [[nodiscard]] TRUEVEC_PORTABLE std::int64_t all_heads() const { return batches * heads; }
  [[nodiscard]] TRUEVEC_PORTABLE int group() const { return of_query[0].group; }

  /// Of each head: the lines that the output has a row for, and those of the other kind.
  [[nodiscard]] TRUEVEC_PORTABLE int rows() const { return is_by_query(sweep) ? queries : keys; }
  [[nodiscard]] TRUEVEC_PORTABLE int others() const { return is_by_query(sweep) ? keys : queries; }
};

/// The weight of a pair in a sweep, from its products, for kernels that fuse the steps. The
/// composition in attention_blocks.cpp takes the same ones.
TRUEVEC_PORTABLE float pair_weight(Sweep sweep, const QueryFacts& query, float product, float bias,
                                   float gradient_product) {
  using namespace steps;
  const float power = ScorePower::apply(Score::apply(product, query.unit, bias), query.top, bias);
  if (sweep == Sweep::output) return power;
  const float probability = Probability::apply(power, static_cast<float>(query.total));
  if (sweep == Sweep::value_gradient) return probability;
  const double unit = sweep == Sweep::key_gradient ? Product::apply(query.gradient_unit, query.unit)
                                                   : query.gradient_unit;
  return ScoreSlope::apply(probability, gradient_product, static_cast<float>(query.mean), unit);
}

}  // namespace truevec::detail
