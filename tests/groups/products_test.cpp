// Matrix products and distances, dense and sparse.

#include <array>
#include <cmath>

#include "tests/groups/support/fixture.hpp"
#include "tests/groups/support/matrices.hpp"
#include "tests/support/random.hpp"

namespace test {
namespace {

constexpr std::array real_types{Type::f32, Type::f64, Type::f16, Type::bf16};

/// From -1 to 1, and fixed by its three numbers.
double noise(Bits seed, std::int64_t line, std::int64_t term) {
  Random random(Random(seed << 32 | line).bits() + term);
  return static_cast<double>(random.bits() >> 11) * 0x1p-52 - 1;
}

/// Data of every kind that leaves doubt. Both factors take the same kind.
constexpr int entry_kinds = 11;
Entries entries_of(int kind, Bits seed, Type type) {
  const int reach = format(type).highest - 4;
  return [=](std::int64_t line, std::int64_t term) -> double {
    const double x = noise(seed, line, term);
    const double other = noise(seed + 99, line, term);
    switch (kind) {
      case 1:  // Whole numbers, whose sums are often ties.
        return std::round(x * 4000);
      case 2:
        return other > 0.6 ? x : 0;
      case 3:  // Nearly orthogonal lines.
        return std::cos(0.0981747704246810387 * (0.5 + static_cast<double>(term)) *
                        static_cast<double>(line));
      case 4:  // Near copies of one point.
        return noise(0, 0, term) + (line % 3 == 0 ? 0 : x * 1e-6);
      case 5:
        return 30000 + x;
      case 6:
        return std::ldexp(x, static_cast<int>(other * reach));
      case 7:  // Each line has its own scale.
        return std::ldexp(x, static_cast<int>(noise(seed, line, -1) * (reach + 20)));
      case 8:
        return other > 0.998 ? NAN : other < -0.995 ? x * INFINITY : x;
      case 9: {  // A band, as in a kernel matrix, so that most outputs are far below their lines.
        const auto away = static_cast<int>(std::abs(term % 40 - line % 40));
        return std::ldexp(x, -away * (reach / 30 + 1));
      }
      case 10:  // The later terms are far greater than the first.
        return term < 20 ? x * 0x1p-9 : x;
      default:
        return x;
    }
  };
}

class Products : public GroupsTest {
 protected:
  static std::vector<Tiles> all_tiles() {
    if (GetParam() == "cuda")
      return {Tiles::small, Tiles::large, Tiles::residues, Tiles::portable_residues};
    return {Tiles::small};
  }

  static bool has_tiles() { return GetParam() == "cuda" || !on_device(); }

  static void expect_right(Multiplication product, Bits seed) {
    for (const Tiles tiles : all_tiles()) {
      product.probe.tiles = tiles;
      ASSERT_EQ(wrong_outputs(context(), product), 0U)
          << "seed " << seed << ", tiles " << static_cast<int>(tiles) << ": " << product.m << " x "
          << product.k << " x " << product.n;
    }
  }

  /// Of one of its outputs as a sparse row, whose bound on a processor is worked out beforehand.
  static void expect_sparse_bound_needed(Multiplication product, double too_small) {
    product.m = product.n = 1;
    product.offsets = {0, product.k};
    for (std::int64_t i = 0; i < product.k; ++i) product.columns.push_back(i);
    product.probe = {};
    EXPECT_EQ(wrong_outputs(context(), product), 0U);
    product.probe.bound_scale = too_small;
    EXPECT_EQ(wrong_outputs(context(), product), 1U);
  }

  static Multiplication drawn(Bits seed, std::int64_t m, std::int64_t k, std::int64_t n) {
    Random random(seed);
    const Type type = random.coin() ? real_types[seed % 2] : random.pick(real_types);
    const auto kind = static_cast<int>(seed % entry_kinds);
    Multiplication product{random.one_in(3) ? Op::distance : Op::dot,
                           type,
                           random.one_in(4) ? random.pick(real_types) : sum_type(type),
                           m,
                           k,
                           n,
                           entries_of(kind, 2 * seed, type),
                           entries_of(kind, 2 * seed + 1, type)};
    if (product.op == Op::dot && random.one_in(3))
      product.bias = entries_of(kind, 7, product.out_type);
    product.turned = static_cast<unsigned>(random.below(8));
    return product;
  }

  /// With `rows` rows of any length, one of them long.
  static Multiplication sparse(Bits seed, std::int64_t rows, std::int64_t n) {
    Multiplication product = drawn(seed, rows, 37, n);
    Random random(seed);
    product.op = Op::dot;
    product.index_type = random.coin() ? Type::i32 : Type::i64;
    product.place = random.one_in(4) ? Place::pageable : Place::compute;
    product.offsets = {0};
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::size_t count = row == 3 && random.coin() ? 9000 : random.below(12);
      for (std::size_t i = 0; i < count; ++i)
        product.columns.push_back(static_cast<std::int64_t>(random.below(37)));
      product.offsets.push_back(std::ssize(product.columns));
    }
    return product;
  }
};

/// Every kernel, with few launches: the test to run under a race checker.
TEST_P(Products, Smoke) {
  for (const Type type : {Type::f32, Type::f64}) {
    for (const int kind : {0, 3}) {
      const Entries entries = entries_of(kind, 1, type);
      Multiplication product{Op::dot, type, type, 40, kind == 0 ? 32 : 256, 36, entries, entries};
      expect_right(product, kind);
      product.m = 1;
      product.probe.tiles = Tiles::small;
      for (const unsigned turned : {0, 2}) {
        product.turned = turned;
        EXPECT_EQ(wrong_outputs(context(), product), 0U);
      }
      product.probe = {};
      product.m = 40;
      product.offsets = {0, 3};
      product.offsets.resize(41, 300);
      for (int i = 0; i < 300; ++i) product.columns.push_back(i % 32);
      for (const std::int64_t n : {1, 8}) {
        product.n = n;
        EXPECT_EQ(wrong_outputs(context(), product), 0U);
      }
    }
  }
}

/// Lines in parts and chunks, a cluster with more than one round of its stages, and tiles in doubt.
TEST_P(Products, SmokeOfLongLines) {
  for (const Op op : {Op::dot, Op::distance}) {
    const Type type = op == Op::dot ? Type::f32 : Type::f64;
    Multiplication product{
        op, type, type, 9, 1300, 33, entries_of(0, 1, type), entries_of(0, 2, type)};
    product.probe.moduli = op == Op::dot ? 8 : 0;
    expect_right(product, 0);
  }
}

TEST_P(Products, EveryKindOfData) {
  for (Bits seed = 0; seed < 270 && !HasFailure(); ++seed) {
    Random random(~seed);
    const auto extent = [&] { return static_cast<std::int64_t>(2 + random.below(20)); };
    Multiplication product = drawn(seed, extent(), random.coin() ? 32 : extent(), extent());
    product.batches = 1 + static_cast<std::int64_t>(random.below(2));
    expect_right(product, seed);
  }
}

TEST_P(Products, WholeTilesInDoubt) {
  if (!has_tiles()) GTEST_SKIP() << "this backend has no tiles";
  for (Bits seed = 0; seed < 4 * Bits{entry_kinds} && !HasFailure(); ++seed) {
    expect_right(drawn(seed, on_device() ? 70 : 30, 32, on_device() ? 66 : 30), seed);
  }
}

TEST_P(Products, LongLinesInChunksAndParts) {
  if (!has_tiles()) GTEST_SKIP() << "this backend has no tiles";
  for (Bits seed = 0; seed < 4 * Bits{entry_kinds} && !HasFailure(); ++seed) {
    expect_right(drawn(seed, 34, 256 + 21 * static_cast<std::int64_t>(seed), 9), seed);
  }
  for (const std::int64_t terms : {70'001, 203'000}) expect_right(drawn(0, 3, terms, 2), 0);
}

/// Enough tiles that each warp has several chunks. Only some of them are fit for quick sums.
TEST_P(Products, QuickAndCarefulChunks) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend has quick sums";
  for (const Type type : real_types) {
    const auto entries = [](Bits seed) -> Entries {
      return [=](std::int64_t line, std::int64_t term) {
        const double x = noise(seed, line, term);
        return term / 300 == 20 ? std::round(4 * x) : term == 41'000 ? 512 * x : x;
      };
    };
    Multiplication product{Op::dot, type, sum_type(type), 2, 80'000, 8, entries(1), entries(2)};
    for (const Tiles tiles : {Tiles::small, Tiles::large}) {
      product.probe.tiles = tiles;
      product.turned = tiles == Tiles::small ? 2 : 0;
      EXPECT_EQ(wrong_outputs(context(), product), 0U) << name(type);
    }
  }
}

TEST_P(Products, TileEdges) {
  Bits seed = 0;
  for (const std::int64_t edge : {16, 32, 48, 64, 128, 240, 512}) {
    for (const std::int64_t size : {edge - 1, edge, edge + 1}) {
      for (const auto& [m, k, n] :
           {std::array<std::int64_t, 3>{size, 5, 9}, {9, 5, size}, {9, size, 5}}) {
        ++seed;
        expect_right(drawn(seed, m, k, n), seed);
      }
    }
  }
  for (const int threads : {1, 5}) {
    const ThreadCount count(threads);
    expect_right(drawn(entry_kinds, 257, 9, 241), entry_kinds);
  }
}

TEST_P(Products, VectorsIntegersAndNothing) {
  Bits seed = 0;
  for (const auto& [m, k, n] : {std::array<std::int64_t, 3>{1, 900, 70},
                                {70, 900, 1},
                                {1, 9000, 1},
                                {5, 0, 6},
                                {0, 4, 3},
                                {40, 1, 50}}) {
    for (int turn = 0; turn < entry_kinds; ++turn) {
      Multiplication product = drawn(++seed, m, k, n);
      if (turn == 0) {
        const Entries whole = entries_of(1, seed, Type::i32);
        product = {Op::dot, Type::i32, Type::i64, m, k, n, whole, whole, whole};
      }
      ASSERT_EQ(wrong_outputs(context(), product), 0U) << "seed " << seed;
    }
  }
}

TEST_P(Products, AFewVectors) {
  Bits seed = 0;
  for (const std::int64_t few : {1, 2, 5, 17}) {
    for (const auto& [lines, k] :
         {std::array<std::int64_t, 2>{36, 4}, {19, 132}, {132, 20}, {40, 72}}) {
      for (int turn = 0; turn < (GetParam() == "cuda" ? 24 : 2); ++turn) {
        Multiplication product =
            turn % 2 == 0 ? drawn(++seed, few, k, lines) : drawn(++seed, lines, k, few);
        product.op = Op::dot;
        product.probe.tiles = turn % 3 == 0 ? Tiles::where_they_pay : Tiles::small;
        ASSERT_EQ(wrong_outputs(context(), product), 0U) << "seed " << seed;
      }
    }
  }
}

TEST_P(Products, EmptySparseRowsWithABiasThatIsNotFinite) {
  for (const std::int64_t n : {1, 8}) {
    Multiplication product{Op::dot, Type::f64, Type::f64, 40, 37, n};
    product.a = product.b = entries_of(0, 1, Type::f64);
    product.bias = [](std::int64_t, std::int64_t j) { return j % 2 == 0 ? -NAN : 1.0; };
    product.offsets.assign(41, 1);
    product.offsets[0] = 0;
    product.columns = {5};
    EXPECT_EQ(wrong_outputs(context(), product), 0U);
  }
}

TEST_P(Products, Sparse) {
  for (Bits seed = 0; seed < 144; ++seed) {
    const std::array<std::int64_t, 4> widths{1, 1, 3, 20};
    Multiplication product = sparse(seed, 1 + seed % 5 * 40, widths[seed / 2 % 4]);
    // Half have the usual layout, in which rows are contiguous.
    if (seed >= 72) product.turned = 2;
    ASSERT_EQ(wrong_outputs(context(), product), 0U) << "seed " << seed;
  }
}

/// Most are short, as in a graph, so that a GPU shares out their entries.
TEST_P(Products, SparseRowsOfUnevenLength) {
  for (Bits seed = 0; seed < 4 * Bits{entry_kinds}; ++seed) {
    Multiplication product = sparse(seed, 0, 1);
    product.m = seed < 2 && on_device() ? 200'000 : 1500;
    product.out_type = product.type = real_types[seed % 2];
    product.a = entries_of(static_cast<int>(seed % entry_kinds), seed, product.type);
    product.b = entries_of(static_cast<int>(seed % entry_kinds), seed + 1, product.type);
    Random random(seed);
    for (std::int64_t row = 0; row < product.m; ++row) {
      const std::size_t count = row == 70            ? 2500
                                : random.one_in(150) ? random.below(600)
                                                     : random.below(product.m > 1500 ? 24 : 7);
      for (std::size_t i = 0; i < count; ++i)
        product.columns.push_back(static_cast<std::int64_t>(random.below(37)));
      product.offsets.push_back(std::ssize(product.columns));
    }
    ASSERT_EQ(wrong_outputs(context(), product), 0U) << "seed " << seed;
  }
}

TEST_P(Products, MalformedSparse) {
  for (Bits seed = 0; seed < 16; ++seed) {
    Multiplication product = sparse(seed, 9, seed % 2 == 0 ? 1 : 20);
    if (seed >= 8) product.turned = 2;
    const std::array<std::int64_t, 3> bad{37, -1, 1 << 30};
    (seed % 4 < 2 ? product.columns[2] : product.offsets[2]) =
        bad[seed % 4 < 2 ? seed % 3 : 1 + seed % 2];
    EXPECT_TRUE(fails_with(tv::ErrorCode::out_of_range, [&] { wrong_outputs(context(), product); }))
        << "seed " << seed;
  }
}

/// The sum is 1 + 2^-24 - 64 u, just below a rounding boundary, and then 125 terms of nearly u
/// each, which take it above. Added in turn, every one of those is lost.
TEST_P(Products, TheBoundOfPlainSumsIsNeeded) {
  if (on_device()) GTEST_SKIP() << "only a processor bounds its tiles in advance";
  const auto line = [](std::array<double, 4> values) {
    return [=](std::int64_t, std::int64_t term) { return values[std::min<std::int64_t>(term, 3)]; };
  };
  Multiplication product{.m = 8,
                         .k = 128,
                         .n = 8,
                         .a = line({1, 0x1p-12, -0x1p-23, 0x1p-26}),
                         .b = line({1, 0x1p-12, 0x1p-24, 0x1.ffp-28})};
  expect_right(product, 0);
  product.probe = {Tiles::small, 0.25};
  EXPECT_EQ(wrong_outputs(context(), product), 64U);
  expect_sparse_bound_needed(product, 0.125);
}

/// A tie, broken by a term that two words lose.
TEST_P(Products, TheBoundOfTwoWordsIsNeeded) {
  if (on_device()) GTEST_SKIP() << "only a processor bounds its tiles in advance";
  const Entries a = [](std::int64_t, std::int64_t term) {
    return std::array{1.0, 0x1p-53, 0x1p-100}[term];
  };
  const Entries b = [](std::int64_t, std::int64_t term) {
    return std::array{1.0, 1.0, 0x1p-100}[term];
  };
  Multiplication product{Op::dot, Type::f64, Type::f64, 8, 3, 8, a, b};
  expect_right(product, 0);
  product.probe = {Tiles::small, 0};
  EXPECT_EQ(wrong_outputs(context(), product), 64U);
  expect_sparse_bound_needed(product, 0);
}

/// Too few leave most outputs to the later levels, and more than are needed leave none.
TEST_P(Products, EveryCountOfModuli) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend has residues";
  for (Bits seed = 0; seed < 20 * Bits{entry_kinds} && !HasFailure(); ++seed) {
    Multiplication product = drawn(seed, 9, 40 + static_cast<std::int64_t>(seed), 35);
    product.probe.tiles = seed % 7 == 0 ? Tiles::portable_residues : Tiles::residues;
    product.probe.moduli =
        4 + static_cast<int>(seed / entry_kinds) % (product.type == Type::f64 ? 20 : 15);
    EXPECT_EQ(wrong_outputs(context(), product), 0U) << "seed " << seed;
  }
}

TEST_P(Products, PanelsAndChunksOfLittleScratch) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend cuts a product";
  Bits seed = 0;
  for (const auto& [batches, m, k, n] : {std::array<std::int64_t, 4>{1, 300, 3, 270},
                                         {5, 40, 20, 50},
                                         {1, 3, 700, 300},
                                         {2, 290, 300, 2}}) {
    for (int turn = 0; turn < 3; ++turn) {
      Multiplication product = drawn(++seed, m, k, n);
      product.batches = batches;
      product.probe.scratch_bytes = 1 << 17;
      expect_right(product, seed);
    }
  }
}

/// Equal lines, whose products reach that of their norms. With one modulus too few, they wrap.
TEST_P(Products, ResiduesDoNotWrap) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend has residues";
  const Entries entries = [](std::int64_t, std::int64_t term) { return noise(1, 0, term); };
  Multiplication product{Op::dot, Type::f32, Type::f32, 8, 300, 8, entries, entries};
  product.probe = {.tiles = Tiles::residues, .moduli = 11};
  EXPECT_EQ(wrong_outputs(context(), product), 0U);
  product.probe.missing_moduli = 1;
  EXPECT_EQ(wrong_outputs(context(), product), 64U);

  // Four moduli scale these to 128, whose residue of -128 has the greatest square.
  const Entries equal = [](std::int64_t, std::int64_t) { return 1; };
  product = {Op::dot, Type::f32, Type::f32, 2, 110'000, 2, equal, equal};
  product.probe.moduli = 4;
  expect_right(product, 0);
}

/// Each small term of a is rounded away, and with them the sum is just above a tie.
TEST_P(Products, TheBoundOfResiduesIsNeeded) {
  if (GetParam() != "cuda") GTEST_SKIP() << "only this backend has residues";
  const Entries a = [](std::int64_t, std::int64_t term) {
    return term == 0 ? 1 : term == 1 ? 0x1p-24 - 0x1p-34 : 0x1.1p-41;
  };
  const Entries b = [](std::int64_t, std::int64_t) { return 1; };
  Multiplication product{Op::dot, Type::f32, Type::f32, 8, 130, 8, a, b};
  product.probe = {.tiles = Tiles::residues, .moduli = 10};
  EXPECT_EQ(wrong_outputs(context(), product), 0U);
  product.probe.bound_scale = 0.9;
  EXPECT_EQ(wrong_outputs(context(), product), 64U);
}

TEST_P(Products, OnlyASpecialLineHasSpecialOutputs) {
  for (const Type type : real_types) {
    const double greatest = decode(type, format(type).infinity() - 1);
    const std::array<double, 6> specials{0, decode(type, 3), greatest, NAN, INFINITY, -INFINITY};
    const auto entries = [&](Bits seed) -> Entries {
      return [=](std::int64_t line, std::int64_t term) {
        // Past the whole lines come those with one special term, or two, about a brick's edge.
        const bool special =
            line < 3 || (line < 12 && term == 120 + line) || (line / 3 == 3 && term == 5);
        return special ? specials[line < 3 ? line : 3 + line % 3] : noise(seed, line, term);
      };
    };
    for (const Op op : {Op::dot, Op::distance})
      expect_right({op, type, sum_type(type), 14, 140, 15, entries(1), entries(2)}, 0);
  }
}

TEST_P(Products, ThePublicCalls) {
  const std::array values{0x1p30F, 1.0F, -0x1p30F};
  const std::array x{1.0F, 3.0F, 1.0F};
  const std::array offsets{0, 3, 3};
  const std::array<std::int64_t, 3> columns{0, 1, 2};
  const tv::Csr matrix{offsets, columns, values, 3};
  std::array<float, 2> y{};
  tv::matmul(context(), matrix, x, y);
  EXPECT_EQ(y, (std::array{3.0F, 0.0F}));
  tv::matmul(context(), matrix, x, y, y);
  EXPECT_EQ(y, (std::array{6.0F, 0.0F}));

  const std::array far{30000.0F, 30000.0F, 30001.0F, 30001.0F, 30003.0F, 30004.0F};
  const tv::NdView points(far.data(), {3, 2});
  std::array<float, 3> out{};
  tv::cdist(context(), tv::NdView(far.data(), {1, 2}), points, tv::NdView(out.data(), {1, 3}));
  EXPECT_EQ(out, (std::array{0.0F, std::sqrt(2.0F), 5.0F}));
  tv::matmul(context(), points, std::array{-1.0F, 1.0F}, out);
  EXPECT_EQ(out, (std::array{0.0F, 0.0F, 1.0F}));

  EXPECT_TRUE(
      fails_with(tv::ErrorCode::invalid_argument, [&] { tv::matmul(context(), points, x, out); }));
  EXPECT_TRUE(
      fails_with(tv::ErrorCode::invalid_argument, [&] { tv::matmul(context(), matrix, x, out); }));
  EXPECT_EQ(out, (std::array{0.0F, 0.0F, 1.0F}));
}

TRUEVEC_TEST_ON_EXACT_BACKENDS(Products);

}  // namespace
}  // namespace test
