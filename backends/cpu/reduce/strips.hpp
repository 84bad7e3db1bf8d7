#pragma once

// Sums in each lane of a strip, which is as many operands as two vectors have doubles. A survey of
// a block of strips bounds their error, which takes half the arithmetic of measuring it.

#include <array>
#include <limits>

#include "backends/cpu/reduce/block_bounds.hpp"
#include "backends/cpu/vectors.hpp"
#include "core/host/tallies.hpp"
#include "core/ops/formulas.hpp"

namespace truevec::detail {

template <Fold Which, class T, int Width>
struct Strips {
  using Word = std::make_signed_t<Bits<T>>;
  using Elements = typename VectorOf<T, Width>::Type;
  using Words = typename VectorOf<Word, Width>::Type;
  using Doubles = typename VectorOf<double, Width>::Type;

  static constexpr bool two = Formula<Which>::has_two_inputs;
  static constexpr bool narrow = std::is_same_v<T, float>;
  static constexpr int half = lanes_of<Doubles>;
  static constexpr int size = 2 * half;

  /// How the terms of a degree are summed. Plain squares would not survive the cancellation that a
  /// mean far from zero brings to a variance.
  enum class Way { none, plain, pivot };
  static constexpr Way way(int degree) {
    if (Which != Fold::moments && (degree == 1) != (Which == Fold::values)) return Way::none;
    return narrow && (degree == 1 || Which != Fold::moments) ? Way::plain : Way::pivot;
  }
  static constexpr bool has_pivots = way(1) == Way::pivot || way(2) == Way::pivot;

  /// Calls `step(degree)`, with a constant, for the values and for the products if there are any.
  static void each_degree(const auto& step) {
    if constexpr (way(1) != Way::none) step(std::integral_constant<int, 1>{});
    if constexpr (way(2) != Way::none) step(std::integral_constant<int, 2>{});
  }

  static TwoWordsArray& totals(TallyView tallies, int degree) {
    return tallies.sums[Which == Fold::moments ? degree - 1 : 0];
  }

  struct Halves {
    Doubles part[2];
  };

  /// What a survey found, in one lane or in all.
  struct Findings {
    /// The greatest magnitude of x, or of the rounded x - y; and of the other factor of a product.
    T greatest;
    T other;
    /// Just under the least magnitude that is not zero.
    T least;
    /// Those that are set in some operand.
    Word bits;

    [[nodiscard]] BlockFacts facts(int degree, int terms, int depth) const {
      // An operand of d digits is a multiple of a power of two above 2^-d of itself. Whole numbers
      // have few digits, and only that makes their products exact.
      const Word set = Which == Fold::values ? 1 : bits | Word{1} << (Format<T>::digits - 1);
      const double unit = (bit_cast<T>(bit_cast<Word>(T{1}) + (set & -set)) - 1) / 2;
      const double factor = degree == 1 ? 1 : Which == Fold::products ? other : greatest;
      return {degree,
              static_cast<double>(terms),
              static_cast<double>(depth),
              greatest * factor,
              unit * least,
              lesser(double{greatest}, factor) == 0};
    }
  };

  class Survey {
   public:
    Survey() {
      unrolled<parts>([&](int p) { least_[p] = std::numeric_limits<T>::infinity() - Elements{}; });
    }

    /// Widens a strip, with zeros for the terms that have a NaN or whose `mask` is clear.
    void take(const T* x, const T* y, const Word* mask, Halves& xs, Halves& ys) {
      unrolled<parts>([&](int p) {
        const auto read = [&](const T* from) {
          const auto words = load_vector<Words>(from + p * lanes);
          return Elements(mask != nullptr ? words & load_vector<Words>(mask + p * lanes) : words);
        };
        Elements a = read(x);
        Elements b = two ? read(y) : a;
        note(p, a, b);
        widen_into(xs, p, a);
        if (two) widen_into(ys, p, b);
      });
    }

    [[nodiscard]] T missing() const { return combined(missing_, plus); }

    [[nodiscard]] Findings overall() const {
      return {combined(greatest_, greater), combined(other_, greater), combined(least_, lesser),
              combined(bits_, either)};
    }

    /// The same for each lane.
    struct ByLane {
      alignas(Width) T greatest[size], other[size], least[size], missing[size];
      alignas(Width) Word bits[size];

      Findings operator[](int i) const { return {greatest[i], other[i], least[i], bits[i]}; }
    };

    void spread(ByLane& to) const {
      unrolled<parts>([&](int p) {
        const auto put = [&](auto* array, auto vector) {
          std::memcpy(array + p * lanes, &vector, Width);
        };
        put(to.greatest, greatest_[p]);
        put(to.other, other_[p]);
        put(to.least, least_[p]);
        put(to.missing, missing_[p]);
        put(to.bits, bits_[p]);
      });
    }

   private:
    static constexpr int lanes = lanes_of<Elements>;
    static constexpr int parts = size / lanes;

    static Elements magnitude(Elements values) {
      return Elements(Words(values) & std::numeric_limits<Word>::max());
    }

    static auto combined(const auto* vectors, const auto& combine) {
      return fold_lanes(parts == 1 ? vectors[0] : combine(vectors[0], vectors[parts - 1]), combine);
    }

    static void widen_into(Halves& to, int p, Elements values) {
      if constexpr (narrow) {
        alignas(Width) double wide[size];
#pragma omp simd
        for (int i = 0; i < size; ++i) wide[i] = values[i];
        unrolled<2>([&](int i) { to.part[i] = load_vector<Doubles>(wide + i * half); });
      } else {
        to.part[p] = values;
      }
    }

    void note(int p, Elements& a, Elements& b) {
      const Elements zero{};
      // NOLINTBEGIN(misc-redundant-expression): only a NaN differs from itself.
      if constexpr (two) {
        a = b == b ? a : b;
        b = a == a ? b : zero;
      }
      missing_[p] = a == a ? missing_[p] : missing_[p] + 1;
      a = a == a ? a : zero;
      // NOLINTEND(misc-redundant-expression)
      greatest_[p] =
          greater(magnitude(Which == Fold::squared_differences ? a - b : a), greatest_[p]);
      if (Which == Fold::products) other_[p] = greater(magnitude(b), other_[p]);
      // One step below zero is a NaN, which is passed over.
      least_[p] = lesser(Elements(Words(magnitude(a)) - 1), least_[p]);
      if (two) least_[p] = lesser(Elements(Words(magnitude(b)) - 1), least_[p]);
      if (Which != Fold::values) bits_[p] |= two ? Words(a) | Words(b) : Words(a);
    }

    Elements greatest_[parts]{};
    Elements other_[parts]{};
    Elements least_[parts];
    Elements missing_[parts]{};
    Words bits_[parts]{};
  };

  /// Of the terms of one degree. On a pivot, `high` starts from it.
  struct Sums {
    Halves high{};
    Halves low{};

    template <int Degree>
    void add(const Halves& xs, const Halves& ys) {
      unrolled<2>([&](int p) {
        Doubles a = xs.part[p];
        Doubles b = two ? ys.part[p] : a;
        Doubles error{};
        if constexpr (Which == Fold::squared_differences) {
          const Doubles difference = a - b;
          const Doubles b_part = a - difference;
          error = (a - (difference + b_part)) + (b_part - b);
          a = b = difference;
        }
        const Doubles before = high.part[p];
        if constexpr (Degree == 1) {
          high.part[p] = before + a;
          if (way(1) == Way::pivot) low.part[p] += a + (before - high.part[p]);
        } else if constexpr (way(2) == Way::plain) {
          // The narrowest vectors may have no fused instruction.
          high.part[p] = Width > 16 ? fused(a, b, before) : a * b + before;
        } else {
          high.part[p] = fused(a, b, before);
          const Doubles rest = fused(a, b, before - high.part[p]);
          low.part[p] += Which == Fold::squared_differences ? fused(a + a, error, rest) : rest;
        }
      });
    }
  };

  /// Adds a strip to those of the values' and the products' sums that go this way.
  template <Way How>
  static void add(Sums (&sums)[2], const Halves& xs, const Halves& ys) {
    if constexpr (way(1) == How) sums[0].template add<1>(xs, ys);
    if constexpr (way(2) == How) sums[1].template add<2>(xs, ys);
  }
};

}  // namespace truevec::detail
