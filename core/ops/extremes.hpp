#pragma once

// The reducers that pick one element.

#include "core/ops/arithmetic.hpp"
#include "core/ops/reducer.hpp"

namespace truevec::detail {

/// Ranks elements as unsigned keys of which the greatest wins. That makes the choice associative
/// and commutative, with NaN first and -0 below +0.
template <class T, bool Greatest>
struct Ranking {
  using Key = std::conditional_t<Real<T>, Bits<Sum<T>>, Bits<T>>;

  /// For a value that is not NaN.
  TRUEVEC_PORTABLE static Key key_of_number(T value) {
    const Key bits = Key{bit_cast<Bits<T>>(value)} << padding;
    return bits ^ (Real<T> ? smear(bits) | top : top) ^ direction;
  }

  TRUEVEC_PORTABLE static Key key(T value) {
    if constexpr (Real<T>) {
      const Key bits = Key{bit_cast<Bits<T>>(value)} << padding;
      const Key is_nan = smear((Key{Format<T>::infinity} << padding) - (bits & ~top));
      return key_of_number(value) | is_nan;
    } else {
      return key_of_number(value);
    }
  }

  template <int Count>
  TRUEVEC_PORTABLE static Key best_key(const T* values) {
    Key best = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Key next = key(values[i]);
      best = next > best ? next : best;
    }
    return best;
  }

  TRUEVEC_PORTABLE static T value(Key key) {
    const Key ordered = key ^ direction;
    if constexpr (Real<T>) {
      const auto bits = static_cast<Bits<T>>((ordered ^ (smear(~ordered) | top)) >> padding);
      return bit_cast<T>(key == all ? Bits<T>{Format<T>::quiet_nan} : bits);
    } else {
      return bit_cast<T>(ordered ^ top);
    }
  }

 private:
  static constexpr int padding = 8 * (sizeof(Key) - sizeof(T));
  static constexpr Key all = ~Key{0};
  static constexpr Key top = ~(all >> 1);
  static constexpr Key direction = Greatest ? 0 : all;

  /// The top bit, in every position.
  TRUEVEC_PORTABLE static Key smear(Key bits) {
    return static_cast<std::make_signed_t<Key>>(bits) >> (8 * sizeof(Key) - 1);
  }
};

template <class T, bool Greatest>
struct Extreme {
  using Element = T;
  using Result = T;
  using Partial = Extreme;
  using Rank = Ranking<T, Greatest>;
  static constexpr int inputs = 1;

  typename Rank::Key key;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, std::int64_t /*first*/,
                            std::int64_t /*step*/) {
    merge({Rank::template best_key<Count>(x)});
  }

  TRUEVEC_PORTABLE void merge(const Extreme& other) { key = other.key > key ? other.key : key; }

  TRUEVEC_PORTABLE void write(Output out) const {
    if (out.form == Form::partial) {
      *static_cast<Partial*>(out.data) = *this;
    } else {
      *static_cast<Result*>(out.data) = Rank::value(key);
    }
  }
};

template <class T, bool Greatest>
struct ExtremeIndex {
  using Element = T;
  using Result = std::int64_t;
  using Partial = ExtremeIndex;
  using Rank = Ranking<T, Greatest>;
  static constexpr int inputs = 1;

  /// The index with its bits inverted, so that the lowest wins and the zero state loses to all.
  std::uint64_t earliness;
  typename Rank::Key key;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, std::int64_t first, std::int64_t step) {
    const auto best = Rank::template best_key<Count>(x);
    if (best < key || !loses_to({~static_cast<std::uint64_t>(first), best})) return;
    int place = 0;
    TRUEVEC_UNROLL
    for (int i = Count - 1; i >= 0; --i) place = Rank::key(x[i]) == best ? i : place;
    merge({~static_cast<std::uint64_t>(first + place * step), best});
  }

  TRUEVEC_PORTABLE void merge(const ExtremeIndex& other) {
    if (loses_to(other)) *this = other;
  }

  /// For the state of a piece that starts at index `first` of a longer array.
  void shift(std::int64_t first) { earliness -= first; }

  TRUEVEC_PORTABLE void write(Output out) const {
    if (out.form == Form::partial) {
      *static_cast<Partial*>(out.data) = *this;
    } else {
      *static_cast<Result*>(out.data) = static_cast<Result>(~earliness);
    }
  }

 private:
  [[nodiscard]] TRUEVEC_PORTABLE bool loses_to(const ExtremeIndex& other) const {
    return other.key > key || (other.key == key && other.earliness > earliness);
  }
};

}  // namespace truevec::detail
