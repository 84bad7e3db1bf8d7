#pragma once

// Random elements by index. Block n is Philox's output for the counter (n, 0), with the seed as its
// key. Its 128 bits make two elements of a 64-bit type, or four of any other.

#include "core/ops/functions/log.hpp"
#include "core/ops/functions/sin.hpp"
#include "core/ops/philox.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// The middle of the word's share of the numbers from 0 to 1. Of 64 bits, the first 52 count.
template <class Word>
TRUEVEC_PORTABLE double fraction_of(Word word) {
  // The word ends a double's significand, which is quicker than a conversion.
  constexpr int kept = sizeof(Word) == 8 ? 52 : 32;
  constexpr double above = sizeof(Word) == 8 ? 1 : 0x1p20;
  return bit_cast<double>(functions::bits(above) | word >> (8 * sizeof(Word) - kept)) -
         (above - above * 0x1p-53);
}

/// Box and Muller's pair: sqrt(-2 log u) times the cosine and the sine of 2 pi v.
class NormalPair {
 public:
  TRUEVEC_PORTABLE NormalPair(double u, double v) : square_(-2 * functions::rough_log(u)) {
    using namespace functions;
    // In half turns, the angle is a whole number and at most a half more or less.
    const double whole = std::fma(v, 2.0, shifter);
    const double rest = std::fma(v, 2.0, shifter - whole);
    cosine_ = negated(sin_near_zero((0.5 - std::fabs(rest)) * (2 * half_pi)), bits(whole));
    sine_ = negated(sin_near_zero(rest * (2 * half_pi)), bits(whole));
  }

  /// A GPU's square root branches. Kept till last, it lets pairs share their coefficients' loads.
  template <class T>
  TRUEVEC_PORTABLE void write(T* out) const {
    const double radius = std::sqrt(square_);
    out[0] = functions::rounded<T>(radius * cosine_);
    out[1] = functions::rounded<T>(radius * sine_);
  }

 private:
  double square_;
  double cosine_;
  double sine_;
};

/// One operation on one element type.
template <Op Which, class T>
struct Draw {
  using Element = T;
  using Word = std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>;
  /// The elements of a block.
  static constexpr int count = 16 / sizeof(Word);

  std::uint64_t seed;

  /// Writes the whole block that holds the element with this index.
  TRUEVEC_PORTABLE void operator()(std::uint64_t index, T* out) const {
    const std::uint64_t block = index / count;
    const auto [a, b, c, d] = philox(
        {static_cast<std::uint32_t>(block), static_cast<std::uint32_t>(block >> 32), 0, 0}, seed);
    if constexpr (count == 2) {
      pair(Word{b} << 32 | a, Word{d} << 32 | c).write(out);
    } else {
      const auto first = pair(a, b);
      const auto second = pair(c, d);
      first.write(out);
      second.write(out + 2);
    }
  }

 private:
  struct PlainPair {
    Word first;
    Word second;

    TRUEVEC_PORTABLE void write(T* out) const {
      out[0] = single(first);
      out[1] = single(second);
    }
  };

  TRUEVEC_PORTABLE static auto pair(Word first, Word second) {
    if constexpr (Which == Op::normal) {
      return NormalPair(fraction_of(first), fraction_of(second));
    } else {
      return PlainPair{first, second};
    }
  }

  TRUEVEC_PORTABLE static T single(Word word) {
    if constexpr (Real<T>) {
      constexpr int digits = Format<T>::digits;
      const auto top = static_cast<std::make_signed_t<Word>>(word >> (8 * sizeof(Word) - digits));
      return narrow<T>(static_cast<Compute<T>>(top) * (Compute<T>{1} / (Word{1} << digits)));
    } else {
      return static_cast<T>(word);
    }
  }
};

/// Calls `visitor(draw, start)` with the Draw that `job` describes, and its first element's index.
template <class Visitor>
void visit_draw(const MapJob& job, const Visitor& visitor) {
  const auto seed = static_cast<std::uint64_t>(job.alpha.as<std::int64_t>());
  const auto start = static_cast<std::uint64_t>(job.beta.as<std::int64_t>());
  visit_type(job.type, [&]<class T>(T) {
    if constexpr (!Real<T>) {
      visitor(Draw<Op::random_bits, T>{seed}, start);
    } else if (job.op == Op::uniform) {
      visitor(Draw<Op::uniform, T>{seed}, start);
    } else {
      visitor(Draw<Op::normal, T>{seed}, start);
    }
  });
}

/// A random job as work items for a device. An item is a block if the indices run along one axis,
/// and else an element.
template <class Drawing>
struct DrawItems {
  using T = typename Drawing::Element;
  static constexpr int count = Drawing::count;

  Drawing draw;
  std::uint64_t start;
  T* out;
  bool by_blocks;
  std::int64_t items;
  Walk walk;

  DrawItems(Drawing drawing, std::uint64_t first, const MapJob& job)
      : draw(drawing),
        start(first),
        out(static_cast<T*>(job.out)),
        by_blocks(job.walk.rank == 1 && job.walk.axis[0].stride.x == 1),
        items(by_blocks ? divide_up(job.walk.size + skipped(), count) : job.walk.size),
        walk(job.walk) {}

  TRUEVEC_PORTABLE void operator()(std::int64_t item) const {
    const Offsets at = by_blocks ? Offsets{item * count, 0, 0} : walk.at(item);
    T block[count];
    draw(start + at.x, block);
    TRUEVEC_UNROLL
    for (int i = 0; i < count; ++i) {
      const std::int64_t place = at.x - skipped() + i;
      if (by_blocks ? place >= 0 && place < walk.size
                    : static_cast<int>((start + at.x) % count) == i) {
        out[by_blocks ? place * walk.axis[0].stride.out : at.out] = block[i];
      }
    }
  }

 private:
  /// The elements of the first block that come before the job's.
  [[nodiscard]] TRUEVEC_PORTABLE int skipped() const { return static_cast<int>(start % count); }
};

}  // namespace truevec::detail
