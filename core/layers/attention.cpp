// The calls of attention: their checks, and the sweeps that they become.

#include <cmath>

#include "core/host/float_mode.hpp"
#include "core/layers/attention_blocks.hpp"
#include "core/layers/operands.hpp"
#include "core/layers/rows.hpp"
#include "core/layers/shapes.hpp"

namespace truevec::detail {
namespace {

/// The extents of a call, from its inputs.
class Extents {
 public:
  explicit Extents(const AttentionCall& call) {
    const Tensor given[] = {Tensor(call.q), Tensor(call.k), Tensor(call.v)};
    const auto fail = [&](const char* reason) {
      refuse("q, k and v have the shapes " + shape_text(given[0].extents) + ", " +
             shape_text(given[1].extents) + " and " + shape_text(given[2].extents) + reason);
    };
    for (const Tensor& array : given) {
      if (array.rank() < 2) fail(", but each needs an axis of positions and one of elements");
      rank_ = std::max(rank_, array.rank());
    }
    const auto from_end = [&](int array, std::size_t before) {
      const SmallShape& extents = given[array].extents;
      return before < extents.size() ? extents[extents.size() - 1 - before] : 1;
    };
    depth = from_end(0, 0);
    width = from_end(2, 0);
    queries = from_end(0, 1);
    keys = from_end(1, 1);
    if (from_end(1, 0) != depth) fail(", so queries and keys differ in length");
    if (depth == 0) fail(", so queries have no elements");
    if (from_end(2, 1) != keys) fail(", so there is not one value for each key");

    key_heads = from_end(1, 2) == 1 ? from_end(2, 2) : from_end(1, 2);
    if (from_end(2, 2) != 1 && from_end(2, 2) != key_heads) fail(", so k and v differ in heads");
    heads = from_end(0, 2) == 1 ? key_heads : from_end(0, 2);
    if (heads != key_heads && (key_heads == 0 || heads % key_heads != 0))
      fail(", but the heads of q must be a multiple of those of k");
    for (const Tensor& array : given) {
      const auto own = std::span(array.extents).first(std::max<std::size_t>(array.rank(), 3) - 3);
      const std::optional<SmallShape> common = broadcast(batches, own);
      if (!common) fail(", whose batches do not broadcast together");
      batches = common.value();
    }
    count_of(of_queries(keys));
    if (std::max({heads, queries * (heads / std::max<std::int64_t>(key_heads, 1)), keys}) >
            1 << 30 ||
        std::max(depth, width) > 1 << 20) {
      fail(", but a key head may have 2^30 queries and keys at most, each of 2^20 elements");
    }
    if (call.mask) check_mask(call.mask->array.extents);
  }

  /// The shape of an array with a row of this length for each query, or for each key.
  [[nodiscard]] SmallShape of_queries(std::int64_t length) const {
    return shape(heads, queries, length);
  }
  [[nodiscard]] SmallShape of_keys(std::int64_t length) const {
    return shape(key_heads, keys, length);
  }

  /// As (batches..., key head, position, head of the group, element), with one batch axis at least.
  [[nodiscard]] Tensor arranged(const Tensor& array, const SmallShape& extents) const {
    if (array.is_constant()) return array;
    const std::size_t head = std::max<std::size_t>(batches.size(), 1);
    Tensor view = array.with_rank(rank_).expanded(extents).with_rank(head + 3);
    view = view.split(head, key_heads);
    for (SmallShape* numbers : {&view.extents, &view.strides})
      std::swap((*numbers)[head + 1], (*numbers)[head + 2]);
    return view;
  }

  SmallShape batches;
  std::int64_t heads = 0;
  std::int64_t key_heads = 0;
  std::int64_t queries = 0;
  std::int64_t keys = 0;
  std::int64_t depth = 0;
  std::int64_t width = 0;

 private:
  [[nodiscard]] SmallShape shape(std::int64_t of_heads, std::int64_t positions,
                                 std::int64_t length) const {
    SmallShape extents = batches;
    if (rank_ > 2) extents.push_back(of_heads);
    extents.push_back(positions);
    extents.push_back(length);
    return extents;
  }

  void check_mask(std::span<const std::int64_t> mask) const {
    const SmallShape scores = of_queries(keys);
    const std::optional<SmallShape> common = broadcast(mask, scores);
    if (common && std::ranges::equal(*common, scores)) return;
    refuse("the mask has shape " + shape_text(mask) +
           ", which does not broadcast to that of the scores, " + shape_text(scores));
  }

  std::size_t rank_ = 0;
};

enum Role { q, k, v, mask, out, stats, gradient, of_q, of_k, of_v, of_mask, roles };
using Arrays = std::array<Tensor, roles>;

HeadLines head_lines(const Tensor& array) {
  if (array.is_constant()) return {};
  return {array.data,
          array.type,
          static_cast<int>(array.extents[3]),
          static_cast<int>(array.extents[4]),
          array.stride(0),
          array.stride(1),
          array.stride(2),
          array.stride(3),
          array.stride(4)};
}

class Sweeps {
 public:
  Sweeps(const Composer& composer, const AttentionOptions& options, std::int64_t depth)
      : composer_(composer),
        causal_(options.causal),
        scale_(options.scale ? *options.scale : default_scale(depth)) {}

  /// Takes apart the batch axes but one, and heads whose scratch arrays would be too large.
  void run(const Arrays& arrays) const {
    const Tensor& queries = arrays[q];
    const std::int64_t elements = std::max(queries.size(), arrays[out].size());
    const bool large = elements > composer_.engine().probe.scratch_bytes / 16;
    const std::size_t axis = queries.rank() > 5 || queries.extents[0] > 1 ? 0 : 1;
    const std::int64_t extent = queries.extents[axis];
    if (queries.rank() == 5 && (!large || extent == 1)) return run_heads(arrays);

    const std::int64_t step = queries.rank() > 5 ? 1 : divide_up(extent, 2);
    for (std::int64_t first = 0; first < extent; first += step) {
      Arrays part = arrays;
      for (Tensor& array : part) {
        array = array.slice(axis, first, std::min(step, extent - first));
        if (array.rank() <= 5) continue;
        array.extents = SmallShape(std::span(array.extents).subspan(1));
        array.strides = SmallShape(std::span(array.strides).subspan(1));
      }
      run(part);
    }
  }

 private:
  [[gnu::noinline]] static double default_scale(std::int64_t depth) {
    const DefaultFloatMode mode;
    const volatile auto count = static_cast<double>(depth);
    const volatile double scale = 1 / std::sqrt(count);
    return scale;
  }

  void run_heads(const Arrays& arrays) const {
    const bool forward = arrays[gradient].is_constant();
    constexpr std::int64_t fact_count = sizeof(QueryFacts) / sizeof(double);
    SmallShape extents = arrays[q].extents;
    extents[4] = fact_count;
    const Tensor facts = composer_.make(Type::f64, extents);
    const Tensor statistics = facts.slice(4, offsetof(QueryFacts, top) / sizeof(double), 2);
    const auto fact = [&](std::size_t offset) {
      Tensor vector = facts.moved(static_cast<std::int64_t>(offset / sizeof(double)));
      vector.extents = small_shape({facts.size() / fact_count});
      vector.strides = small_shape({fact_count});
      return vector;
    };
    const auto over_units = [&](const Tensor& rows, const Tensor& beside, double times,
                                const std::array<Tensor, 2>& saved) {
      Tensor small = composer_.make(Type::f32, rows.extents);
      run_rows(composer_, Recipe::unit_rows, {.x = rows, .y = beside, .out = small, .saved = saved},
               {4, false, times});
      return small;
    };

    const Tensor small_queries =
        over_units(arrays[q], {}, scale_, {fact(offsetof(QueryFacts, unit)), {}});
    const Tensor small_gradients = forward ? Tensor()
                                           : over_units(arrays[gradient], arrays[out], 1,
                                                        {fact(offsetof(QueryFacts, gradient_unit)),
                                                         fact(offsetof(QueryFacts, mean))});
    const auto least = [](auto element) -> float {
      using T = std::conditional_t<sizeof element == 8, float, decltype(element)>;
      return widen(std::numeric_limits<T>::lowest());
    };
    AttentionJob job{.sweep = Sweep::output,
                     .batches = extents[0],
                     .heads = static_cast<int>(extents[1]),
                     .queries = static_cast<int>(extents[2] * extents[3]),
                     .keys = static_cast<int>(arrays[k].extents[2]),
                     .causal = causal_,
                     .scale = scale_,
                     .of_query = {head_lines(small_queries), {}},
                     .of_key = {head_lines(arrays[k]), head_lines(arrays[v])},
                     .mask = head_lines(arrays[mask]),
                     .mask_gradient = {},
                     .least = visit_real(arrays[mask].type, least),
                     .out = {},
                     .facts = static_cast<QueryFacts*>(facts.data),
                     .probe = composer_.engine().probe};
    const auto sweep = [&](Sweep which, const Tensor& result, const Tensor& gradients) {
      if (result.is_constant()) return;
      job.sweep = which;
      job.out = head_lines(result);
      job.of_query[1] = head_lines(gradients);
      job.mask_gradient = head_lines(which == Sweep::query_gradient ? arrays[of_mask] : Tensor());
      if (!composer_.backend().fuse(&job)) compose(composer_, job);
    };

    if (forward) {
      sweep(Sweep::output, arrays[out], {});
      if (!arrays[stats].is_constant()) composer_.copy(statistics, arrays[stats]);
      return;
    }
    composer_.copy(arrays[stats], statistics);
    // The mask's gradient is written on the way to the queries'.
    const bool for_mask = arrays[of_q].is_constant() && !arrays[of_mask].is_constant();
    sweep(Sweep::query_gradient,
          for_mask ? composer_.make(Type::f32, arrays[q].extents) : arrays[of_q], small_gradients);
    sweep(Sweep::key_gradient, arrays[of_k], small_gradients);
    sweep(Sweep::value_gradient, arrays[of_v], arrays[gradient]);
  }

  const Composer& composer_;
  bool causal_;
  double scale_;
};

/// `backward` is null for a forward call.
void run_attention(Context& context, const AttentionCall& call,
                   const AttentionGradientCall* backward) {
  using Kind = LayerOperands::Kind;
  const Composer composer(context, "attention");
  const Extents extents(call);
  if (!std::isfinite(call.options.scale.value_or(0))) refuse("the scale must be finite");
  if (call.stats ? call.stats->type != Type::f64 : backward != nullptr)
    refuse("attention's gradients need its stats, as f64");

  LayerOperands operands(composer);
  const Tensor absent;
  std::array<const Tensor*, roles> given{};
  given.fill(&absent);
  given[q] = &operands.input("q", call.q);
  given[k] = &operands.input("k", call.k);
  given[v] = &operands.input("v", call.v);
  given[mask] = &operands.input("the mask", call.mask, Kind::mask);
  if (backward == nullptr) {
    given[out] = &operands.output("out", call.out);
    given[stats] = &operands.output("stats", call.stats, Kind::reals);
  } else {
    given[out] = &operands.input("out", call.out);
    given[stats] = &operands.input("stats", call.stats, Kind::reals);
    given[gradient] = &operands.input("the gradient", backward->gradient);
    given[of_q] = &operands.output("the gradient of q", backward->of_q);
    given[of_k] = &operands.output("the gradient of k", backward->of_k);
    given[of_v] = &operands.output("the gradient of v", backward->of_v);
    given[of_mask] = &operands.output("the gradient of the mask", backward->of_mask);
  }
  const auto shape_of = [&](int role) {
    if (role == k || role == of_k) return extents.of_keys(extents.depth);
    if (role == v || role == of_v) return extents.of_keys(extents.width);
    if (role == q || role == of_q) return extents.of_queries(extents.depth);
    if (role == mask || role == of_mask) return extents.of_queries(extents.keys);
    return extents.of_queries(role == stats ? 2 : extents.width);
  };
  for (int role = out; role < roles; ++role) operands.expect(*given[role], shape_of(role));
  operands.bring();

  // Hidden pairs are skipped, and an empty call has only empty sums.
  const bool empty = extents.keys == 0 || given[out]->size() == 0;
  for (int role = backward == nullptr ? out : of_q; role < roles; ++role) {
    if ((empty || role == of_mask) && !given[role]->is_constant()) composer.clear(*given[role]);
  }
  if (!empty) {
    Arrays arrays;
    for (int role = 0; role < roles; ++role)
      arrays[role] = extents.arranged(*given[role], shape_of(role));
    Sweeps(composer, call.options, extents.depth).run(arrays);
  }
  operands.finish();
}

}  // namespace

SmallShape attention_shape(const AttentionCall& call) {
  const Extents extents(call);
  return extents.of_queries(extents.width);
}

void run(Context& context, const AttentionCall& call) { run_attention(context, call, nullptr); }

void run(Context& context, const AttentionGradientCall& call) {
  run_attention(context, call.forward, &call);
}

}  // namespace truevec::detail
