// Every backend's layers, fused or not and in blocks of any size, have the bits of the compositions
// on `cpu`. tests/python holds those to their written definitions, and convolution to the oracle.

#include "tests/groups/support/layers.hpp"

#include "tests/groups/support/fixture.hpp"

namespace test {
namespace {

using tv::detail::Probe;
using Mask = LayerMaker::Mask;

constexpr std::array float_types{Type::f32, Type::bf16, Type::f32, Type::f16};

LayerMaker layer_maker(Bits seed) {
  return {seed, float_types[seed % 4],
          static_cast<LayerData>(seed % static_cast<int>(LayerData::count))};
}

class Layers : public GroupsTest {
 protected:
  /// How many of some seeds to try: a processor has time for a few.
  static Bits seeds(Bits few) { return has_time() ? 10 * few : few; }

  static testing::AssertionResult is_composed(const LayerCase& layer, const Probe& probe,
                                              Place place = Place::compute) {
    tv::Context processor("cpu");
    const auto expected = results_of(processor, layer);
    const auto actual = results_of(context(), layer, probe, place);
    for (std::size_t array = 0; array < actual.size(); ++array) {
      const auto [ours, theirs] = std::ranges::mismatch(actual[array], expected[array]);
      if (ours == actual[array].end()) continue;
      const Type type = layer.arrays[array].type;
      return testing::AssertionFailure()
             << layer.name << ", tiles " << static_cast<int>(probe.tiles) << ": element "
             << ours - actual[array].begin() << " of array " << array << " is "
             << describe(type, *ours) << ", not " << describe(type, *theirs);
    }
    return testing::AssertionSuccess();
  }

  /// With the usual blocks, and with tiny ones.
  static void expect_composed(const LayerCase& layer) {
    EXPECT_TRUE(is_composed(layer, {.tiles = Probe::Tiles::large}));
    EXPECT_TRUE(is_composed(layer, {.tiles = Probe::Tiles::small, .scratch_bytes = 1 << 16}));
  }

  /// One query, which weighs all the keys alike unless the first of them are given.
  static LayerCase one_query(const std::vector<double>& values,
                             const std::vector<double>& first_keys = {0, 0, 0}) {
    const auto keys = std::ssize(values);
    const auto floats = [](const Numbers& extents, std::vector<double> numbers) {
      LayerArray array{Type::f32, extents};
      numbers.resize(extents[0] * extents[1]);
      for (const double number : numbers) array.values.push_back(encode(Type::f32, number));
      return array;
    };
    return {"one query",
            {floats({1, 3}, {1, 1, 1}),
             floats({keys, 3}, first_keys),
             floats({keys, 1}, values),
             {Type::f32, {1, 1}}},
            [](tv::Context& context, const std::vector<tv::detail::TypedArray>& a) {
              run(context, tv::detail::AttentionCall{a[0], a[1], a[2], {}, {}, a[3]});
            }};
  }
};

TEST_P(Layers, SoftmaxAndTheNorms) {
  constexpr std::int64_t lengths[] = {1, 2, 7, 16, 17, 64, 100, 516, 768, 2049, 8192, 8196, 20'001};
  for (Bits seed = 0; seed < seeds(26) && !HasFailure(); ++seed) {
    LayerMaker maker = layer_maker(seed);
    const std::int64_t length = lengths[seed % std::size(lengths)];
    const std::int64_t rows = 1 + 3000 / (length + 20);
    expect_composed(maker.softmax(seed % 2 == 0, {rows, length}, -1));
    expect_composed(maker.norm(seed % 3 != 0, rows, length));
  }
}

TEST_P(Layers, SoftmaxAlongOtherAxes) {
  for (Bits seed = 0; seed < seeds(3); ++seed) {
    expect_composed(
        layer_maker(seed).softmax(seed % 2 == 0, {3, 21, 5, 4}, std::int64_t(seed % 3)));
  }
  if (has_time()) expect_composed(layer_maker(0).softmax(false, {2, 21, 30'000}, 1));
}

TEST_P(Layers, SingleSteps) {
  const Numbers shapes[] = {{1}, {1031}, {130, 3}, {2, 5, 7, 7}, {3, 2, 600}};
  for (Bits seed = 0; seed < seeds(7) && !HasFailure(); ++seed) {
    const Numbers& extents = shapes[seed / 3 % std::size(shapes)];
    EXPECT_TRUE(is_composed(layer_maker(seed).single_steps(extents, seed % extents.size()), {}));
  }
}

TEST_P(Layers, Attention) {
  for (Bits seed = 0; seed < seeds(30) && !HasFailure(); ++seed) {
    Random random(seed);
    const int most = has_time() ? 150 : seed % 5 == 0 ? 80 : 20;
    const auto length = [&] {
      return has_time() ? random.pick(std::array{1, 6, 16, 64, 80, 128, 200})
                        : random.between(1, 9);
    };
    const LayerMaker::Attention shape{random.between(1, 2),
                                      random.between(1, 2),
                                      random.between(1, 3),
                                      random.between(1, most),
                                      random.between(1, most),
                                      length(),
                                      length()};
    const bool causal = random.coin();
    const auto mask = static_cast<Mask>(random.below(static_cast<int>(Mask::count)));
    expect_composed(layer_maker(seed).attention(shape, causal, mask));
  }
}

TEST_P(Layers, LongAttention) {
  if (!has_time()) GTEST_SKIP() << "it is meant for a GPU; TRUEVEC_SOAK=1 runs it";
  for (const Type type : {Type::f32, Type::bf16}) {
    LayerMaker maker(1, type, LayerData::usual);
    expect_composed(maker.attention({1, 1, 2, 1500, 1500, 64, 64}, true, Mask::none));
    expect_composed(maker.attention({1, 1, 1, 700, 2100, 128, 128}, false, Mask::padding));
    expect_composed(maker.attention({1, 1, 1, 3, 40, 1100, 1100}, false, Mask::flags));
  }
}

/// Each sum lies just above a tie, and its plain sum just below, since that drops the small terms.
TEST_P(Layers, AttentionNeedsItsBounds) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only fused kernels have bounds of their own";
  constexpr double u = 0x1p-53;
  const auto near_a_tie = [](double deficit, std::size_t keys, std::size_t apart) {
    std::vector<double> values{1, 0x1p-24 - 0x1p-46, 0x1p-46 - deficit};
    values.resize(keys);
    for (std::size_t i = std::max<std::size_t>(apart, 3); i < keys; i += apart) values[i] = 0.9 * u;
    return one_query(values);
  };
  // The first weight is subnormal, but only once the second tile's greater scores are known.
  const std::vector<double> far_below(96, -55);
  std::vector<double> huge_first(33);
  huge_first[0] = 1e38;
  const std::pair<LayerCase, double> cases[] = {{one_query(huge_first, far_below), 0},
                                                {near_a_tie(16 * u, 32, 1), 0.4},
                                                {near_a_tie(48 * u, 2048, 32), 0.4},
                                                {one_query({1, 2}, {0x1p60, 1, -0x1p60}), 0}};
  for (const auto& [layer, too_small] : cases) {
    EXPECT_TRUE(is_composed(layer, {.tiles = Probe::Tiles::large}));
    EXPECT_FALSE(is_composed(layer, {.tiles = Probe::Tiles::large, .bound_scale = too_small}));
  }
}

TEST_P(Layers, Convolution) {
  for (Bits seed = 0; seed < seeds(30) && !HasFailure(); ++seed) {
    Random random(seed);
    tv::ConvOptions options{{}, {}, {}, random.pick(std::array{1, 1, 2, 5})};
    const std::int64_t channels = random.pick(std::array{1, 3, 9});
    Numbers x{random.between(1, 4), channels * options.groups};
    Numbers w{random.pick(std::array{1, 2, 10}) * options.groups, channels};
    const int axes = random.between(1, 3);
    for (int axis = 0; axis < axes; ++axis) {
      const int dilation = random.between(1, 2);
      w.push_back(random.between(1, axes == 3 ? 2 : 4));
      x.push_back(w.back() * dilation + random.between(0, axes == 1 ? 700 : 12 / axes));
      options.stride.push_back(random.between(1, 3));
      options.padding.push_back(random.between(0, 2));
      options.dilation.push_back(dilation);
    }
    LayerMaker maker =
        seed % 7 == 6 ? LayerMaker(seed, Type::f64, LayerData::usual) : layer_maker(seed);
    expect_composed(maker.conv(x, w, options));
  }
}

TEST_P(Layers, LargeConvolutions) {
  if (!has_time()) GTEST_SKIP() << "it is meant for a GPU; TRUEVEC_SOAK=1 runs it";
  for (Bits seed = 0; seed < 4; ++seed) {
    LayerMaker maker = layer_maker(seed);
    EXPECT_TRUE(is_composed(maker.conv({4, 24, 56, 56}, {24, 1, 7, 7}, {1, 3, 1, 24}), {}));
    EXPECT_TRUE(is_composed(maker.conv({2, 32, 28, 28}, {48, 32, 3, 3}, {1, 1}), {}));
    EXPECT_TRUE(is_composed(maker.conv({2, 64, 28, 28}, {96, 64, 1, 1}, {}), {}));
  }
}

TEST_P(Layers, ArraysInHostMemoryAndEmptyOnes) {
  LayerMaker maker = layer_maker(0);
  for (const std::int64_t count : {3, 0}) {
    for (const LayerCase& layer :
         {maker.softmax(true, {count, 5}, 1), maker.norm(true, count, 5),
          maker.norm(true, 2, count), maker.attention({2, 1, 2, count, 4, 3, 2}, true, Mask::flags),
          maker.attention({2, 1, 2, 4, count, 3, 2}, true, Mask::added),
          maker.conv({count, 2, 5}, {3, 2, 2}, {2, 1})}) {
      EXPECT_TRUE(is_composed(layer, {}, Place::pageable));
    }
  }
}

/// These bits change only with a major version.
TEST_P(Layers, PinnedHashes) {
  const auto hash_of = [](const auto& make) {
    Bits hash = 0;
    for (Bits seed = 0; seed < 8; ++seed) {
      LayerMaker maker = layer_maker(seed);
      for (const std::vector<Bits>& array : results_of(context(), make(maker))) {
        for (const Bits bits : array) hash = Random(hash ^ bits).bits();
      }
    }
    return hash;
  };
  EXPECT_EQ(hash_of([](LayerMaker& m) {
              return m.softmax(false, {9, 70}, 1);
            }),
            0x3128d9d96cefbb51U);
  EXPECT_EQ(hash_of([](LayerMaker& m) {
              return m.softmax(true, {9, 70}, 1);
            }),
            0xaa35f19897f6b572U);
  EXPECT_EQ(hash_of([](LayerMaker& m) { return m.norm(true, 9, 70); }), 0xeacc53bf53af3a6cU);
  EXPECT_EQ(hash_of([](LayerMaker& m) { return m.norm(false, 9, 70); }), 0xda41d27e8400b0c6U);
  EXPECT_EQ(hash_of([](LayerMaker& m) {
              return m.attention({1, 2, 2, 9, 11, 8, 6}, true, Mask::added);
            }),
            0x255cce2567af04c3U);
  EXPECT_EQ(hash_of([](LayerMaker& m) {
              return m.conv({2, 4, 7, 6}, {6, 2, 3, 2}, {2, 1, 1, 2});
            }),
            0xd4f6da9c567b80f9U);
}

TEST_P(Layers, TheTypedCalls) {
  const std::vector<float> x{1, 3};
  const std::vector<float> twos{2, 2};
  std::vector<float> out(2);
  const auto expect = [&](float first, float second) {
    EXPECT_EQ(out, (std::vector{first, second}));
  };
  tv::softmax(context(), twos, out);
  expect(0.5, 0.5);
  tv::log_softmax(context(), twos, out, 0);
  expect(-0.6931472F, -0.6931472F);
  tv::layer_norm(context(), x, out, 0);
  expect(-1, 1);
  tv::layer_norm(context(), x, twos, x, out, 0);
  expect(-1, 5);
  tv::rms_norm(context(), twos, out, 12);
  expect(0.5, 0.5);
  tv::rms_norm(context(), twos, x, out, 0);
  expect(1, 3);

  const tv::NdView same(twos.data(), {2, 1});
  const tv::NdView values(x.data(), {2, 1});
  const tv::NdView rows(out.data(), {2, 1});
  tv::attention(context(), same, same, values, rows, {.causal = true});
  expect(1, 2);
  tv::attention(context(), same, same, values, std::vector<std::int32_t>{0, 1}, rows);
  expect(3, 3);

  const tv::NdView image(x.data(), {1, 2});
  const tv::NdView filter(twos.data(), {1, 1, 2});
  tv::conv(context(), image, filter, tv::NdView(out.data(), {1, 2}), {.same_size = true});
  expect(8, 6);
  tv::conv(context(), image, filter, std::vector{10.0F}, tv::NdView(out.data(), {1, 2}),
           {.stride = 2, .padding = 1});
  expect(12, 16);
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Layers);

/// Every kernel and every way of settling a sum, with few launches.
using LayerSmoke = Layers;

TEST_P(LayerSmoke, UsualAndCancellingNumbers) {
  for (const LayerData numbers : {LayerData::usual, LayerData::cancelling}) {
    LayerMaker maker(0, Type::f32, numbers);
    for (const std::int64_t length : {36, 8200}) {
      for (const bool which : {false, true}) {
        EXPECT_TRUE(is_composed(maker.softmax(which, {length == 36 ? 9 : 1, length}, 1), {}));
        EXPECT_TRUE(is_composed(maker.norm(which, length == 36 ? 9 : 1, length), {}));
      }
    }
    EXPECT_TRUE(is_composed(maker.single_steps({3, 5, 37}, 1), {}));
    expect_composed(maker.attention({1, 1, 2, 9, 35, 8, 8}, false, Mask::flags));
    expect_composed(maker.attention({1, 1, 1, 18, 18, 68, 4}, true, Mask::none));
    EXPECT_TRUE(is_composed(maker.conv({4, 2, 9, 9}, {2, 1, 3, 3}, {2, 1, 1, 2}), {}));
    EXPECT_TRUE(is_composed(maker.conv({1, 5, 6, 6}, {8, 5, 3, 3}, {1, 1}), {}));
  }
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(LayerSmoke);

}  // namespace
}  // namespace test
