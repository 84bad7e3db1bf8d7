#include "tests/groups/support/layers.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <deque>

#include "core/engine.hpp"
#include "core/layers/shapes.hpp"
#include "core/layers/single_steps.hpp"

namespace test {
namespace {

using tv::detail::AttentionCall;
using tv::detail::AttentionGradientCall;
using tv::detail::ConvCall;
using tv::detail::count_of;
using tv::detail::Engine;
using tv::detail::NormCall;
using tv::detail::NormGradientCall;
using tv::detail::OptionalArray;
using tv::detail::Probe;
using tv::detail::shape_text;
using tv::detail::SmallShape;
using tv::detail::SoftmaxCall;
using tv::detail::StepCall;
using tv::detail::TypedArray;
using TypedArrays = std::vector<TypedArray>;

/// Where each element lies, in C order, and the strides that say so.
std::vector<std::size_t> places_of(const LayerArray& array, Numbers& strides) {
  const std::size_t rank = array.extents.size();
  strides.assign(rank, 0);
  std::int64_t stride = 1;
  for (std::size_t i = 0; i < rank; ++i) {
    const std::size_t axis = array.turned ? i : rank - 1 - i;
    strides[axis] = stride;
    stride *= array.extents[axis];
  }
  std::vector<std::size_t> places(stride);
  for (std::size_t number = 0; number < places.size(); ++number) {
    for (std::size_t axis = rank, left = number; axis-- > 0; left /= array.extents[axis])
      places[number] += left % array.extents[axis] * strides[axis];
  }
  return places;
}

}  // namespace

Bits LayerMaker::number() {
  const Format& f = format(type_);
  const double sign = random_.coin() ? 1 : -1;
  if (numbers_ == LayerData::whole) return encode(type_, random_.between(-2, 2));
  if (numbers_ == LayerData::wide) return random_.real(f, f.lowest, f.highest);
  if (numbers_ == LayerData::cancelling) {
    const int top = std::min(f.highest, 100);
    return encode(type_, std::ldexp(sign, random_.pick(std::array{top, top / 3, -top / 3, -top})));
  }
  if (numbers_ == LayerData::special && random_.one_in(300))
    return random_.coin() ? f.quiet_nan() : encode(type_, sign * HUGE_VAL);
  return random_.real(f, -4, 1);
}

LayerArray LayerMaker::output(Type type, const Numbers& extents) {
  const bool turned = random_.one_in(4);
  return {type, extents, {}, turned, random_.one_in(4) ? 1U : 0U};
}

LayerArray LayerMaker::input(const Numbers& extents) {
  LayerArray array = output(type_, extents);
  array.values.resize(count_of(extents));
  for (Bits& value : array.values) value = number();
  return array;
}

std::string LayerMaker::named(const std::string& layer, const Numbers& extents) const {
  return layer + " " + shape_text(extents) + " of " + std::string(name(type_)) + ", numbers " +
         std::to_string(static_cast<int>(numbers_));
}

LayerCase LayerMaker::softmax(bool log, const Numbers& extents, std::int64_t axis) {
  return {named(log ? "log_softmax" : "softmax", extents),
          {input(extents), input(extents), output(type_, extents), output(type_, extents)},
          [=](tv::Context& context, const TypedArrays& a) {
            run(context, SoftmaxCall{log, axis, a[0], a[2]});
            run(context, SoftmaxCall{log, axis, a[2], a[3], a[1]});
          }};
}

LayerCase LayerMaker::norm(bool centred, std::int64_t rows, std::int64_t length) {
  const Numbers all{rows, length};
  return {named(centred ? "layer_norm" : "rms_norm", all),
          {input(all), input({length}), input({length}), input(all), output(type_, all),
           output(Type::f64, {rows}), output(Type::f32, {rows}), output(type_, all),
           output(Type::f32, {length}), output(type_, {length})},
          [=](tv::Context& context, const TypedArrays& a) {
            run(context, NormCall{centred, 1e-5, a[0], a[1], a[2], a[4], a[5], a[6]});
            run(context, NormGradientCall{centred, a[3], a[0], a[1], a[5], a[6], a[7], a[8], a[9]});
          }};
}

LayerCase LayerMaker::single_steps(const Numbers& extents, std::size_t axis) {
  Numbers along(extents.size() - axis, 1);
  along[0] = extents[axis];
  std::vector arrays{input(extents), input(extents), input(along), input(along), input(along)};
  std::vector<std::pair<const char*, std::size_t>> steps;
  tv::detail::for_each_single_step([&]<class Step>(Step, const char* name) {
    steps.emplace_back(name, tv::detail::step_inputs<Step>);
    arrays.push_back(output(random_.one_in(4) ? Type::f64 : type_, extents));
  });
  return {named("single steps", extents), arrays, [=](tv::Context& context, const TypedArrays& a) {
            const StepCall::Input inputs[] = {{a[0]}, {a[1]}, {a[2]}, {{}, 0.3}, {a[3]}, {a[4]}};
            std::size_t out = 5;
            for (const auto& [name, count] : steps)
              run(context, StepCall{name, a[out++], {inputs, count}});
          }};
}

LayerCase LayerMaker::attention(Attention shape, bool causal, Mask mask) {
  const auto [batches, key_heads, group, queries, keys, depth, width] = shape;
  const auto of_queries = [&shape](std::int64_t length) {
    return Numbers{shape.batches, shape.key_heads * shape.group, shape.queries, length};
  };
  const Numbers k{batches, key_heads, keys, depth};
  const Numbers v{batches, key_heads, keys, width};
  LayerArray biases = input(mask == Mask::added   ? of_queries(keys)
                            : mask == Mask::flags ? Numbers{queries, keys}
                                                  : Numbers{batches, 1, 1, keys});
  if (mask == Mask::flags) biases.type = Type::i32;
  const Bits least = format(type_).sign() | (format(type_).infinity() - 1);
  for (std::size_t i = 0; i < biases.values.size(); ++i) {
    const auto key = static_cast<std::int64_t>(i) % keys;
    const bool hidden = mask == Mask::padding ? key < keys / 2 : random_.one_in(3);
    if (mask == Mask::flags) {
      biases.values[i] = hidden ? 0 : 1;
    } else if (hidden) {
      biases.values[i] = least + random_.below(2);
    }
  }
  return {named(std::string(causal ? "causal " : "") + "attention with mask " +
                    std::to_string(static_cast<int>(mask)),
                {batches, key_heads, group, queries, keys, depth, width}),
          {input(of_queries(depth)), input(k), input(v), biases, input(of_queries(width)),
           output(type_, of_queries(width)), output(Type::f64, of_queries(2)),
           output(type_, of_queries(depth)), output(type_, k), output(type_, v),
           output(Type::f32, of_queries(keys))},
          [=](tv::Context& context, const TypedArrays& a) {
            const OptionalArray given = mask == Mask::none ? OptionalArray() : a[3];
            const AttentionCall call{a[0], a[1], a[2], given, {causal}, a[5], a[6]};
            run(context, call);
            run(context, AttentionGradientCall{call, a[4], a[7], a[8], a[9], a[10]});
          }};
}

LayerCase LayerMaker::conv(const Numbers& x, const Numbers& w, const tv::ConvOptions& options) {
  using Wanted = ConvCall::Wanted;
  const SmallShape shape = tv::detail::conv_shape(
      {Wanted::y, {{nullptr, x}, type_}, {{nullptr, w}, type_}, {}, {}, options});
  const Numbers y(shape.begin(), shape.end());
  return {named("conv of " + shape_text(x) + " with", w),
          {input(x), input(w), input({w[0]}), input(y), output(type_, y), output(type_, x),
           output(type_, w)},
          [=](tv::Context& context, const TypedArrays& a) {
            run(context, ConvCall{Wanted::y, a[0], a[1], a[4], a[2], options});
            run(context, ConvCall{Wanted::x, a[5], a[1], a[3], {}, options});
            run(context, ConvCall{Wanted::w, a[0], a[6], a[3], {}, options});
          }};
}

std::vector<std::vector<Bits>> results_of(tv::Context& context, const LayerCase& layer,
                                          const Probe& probe, Place place) {
  const std::size_t count = layer.arrays.size();
  std::vector<Numbers> strides(count);
  std::vector<std::vector<std::size_t>> places;
  std::deque<Guarded> stores;
  TypedArrays arrays;
  for (const LayerArray& array : layer.arrays) {
    Numbers& own = strides[places.size()];
    const std::vector<std::size_t>& at = places.emplace_back(places_of(array, own));
    std::vector<Bits> values(at.size(), encode(array.type, 77));
    for (std::size_t i = 0; i < array.values.size(); ++i) values[at[i]] = array.values[i];
    const AnyView view =
        stores.emplace_back(context, array.type, values, Arrangement{array.offset, 1, place, true});
    arrays.push_back({{view.data, array.extents, own, view.memory}, array.type});
  }
  Engine::of(context).probe = probe;
  EXPECT_NO_THROW(layer.run(context, arrays)) << layer.name;
  Engine::of(context).probe = {};

  std::vector<std::vector<Bits>> results(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::vector<Bits> stored = stores[i].read();
    for (const std::size_t at : places[i]) results[i].push_back(stored[at]);
  }
  return results;
}

}  // namespace test
