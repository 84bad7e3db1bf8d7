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
  TRUEVEC_PORTABLE static Key best_key(const T* values, unsigned mask) {
    Key best = 0;
    TRUEVEC_UNROLL
    for (int i = 0; i < Count; ++i) {
      const Key next = is_present(mask, i) ? key(values[i]) : 0;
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

/// All four of `min` to `argmax`.
template <class T>
struct GroupExtreme {
  using Element = T;
  using Rank = Ranking<T, true>;
  using Key = typename Rank::Key;
  static constexpr int inputs = 1;
  static constexpr bool can_doubt = false;

  /// The index with its bits inverted, so that the lowest wins and the zero state loses to all.
  std::uint64_t earliness;
  Key key;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, unsigned mask, Places places,
                            const Epilogue& epilogue) {
    const Key flip = direction(epilogue);
    Key best = 0;
    int place = -1;
    TRUEVEC_UNROLL
    for (int i = Count - 1; i >= 0; --i) {
      const bool number = is_number(x[i]);
      const Key next = number ? Rank::key_of_number(x[i]) ^ flip : ~Key{0};
      const bool wins = is_present(mask, i) && (number || !epilogue.skip_nan) && next >= best;
      best = wins ? next : best;
      place = wins ? i : place;
    }
    if (place >= 0 && best >= key)
      merge({~static_cast<std::uint64_t>(places.first + place * places.step), best});
  }

  [[nodiscard]] TRUEVEC_PORTABLE bool loses_to(const GroupExtreme& other) const {
    return other.key > key || (other.key == key && other.earliness > earliness);
  }

  TRUEVEC_PORTABLE void merge(const GroupExtreme& other) {
    if (loses_to(other)) *this = other;
  }

  /// For the state of a piece whose indices count from `first`.
  void shift(std::int64_t first) { earliness -= earliness != 0 ? first : 0; }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    if (epilogue.form == Form::partial) {
      static_cast<GroupExtreme*>(out)[at] = *this;
      return true;
    }
    const bool nan = Real<T> && (earliness == 0 || key == ~Key{0});
    const T value = Rank::value(nan ? ~Key{0} : key ^ direction(epilogue));
    epilogue.store(out, at, epilogue.wants_index() ? ~earliness : bit_cast<Bits<T>>(value));
    return true;
  }

 private:
  TRUEVEC_PORTABLE static Key direction(const Epilogue& epilogue) {
    return epilogue.wants_greatest() ? 0 : ~Key{0};
  }
};

/// The same for a whole vector, in fewer instructions: the direction is a constant, NaN is never
/// skipped, and only with `Indexed` does it keep the place.
template <class T, bool Greatest, bool Indexed>
struct Extreme;

template <class T, bool Greatest>
struct Extreme<T, Greatest, false> {
  using Element = T;
  using Rank = Ranking<T, Greatest>;
  static constexpr int inputs = 1;
  static constexpr bool can_doubt = false;

  typename Rank::Key key;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, unsigned mask, Places /*places*/,
                            const Epilogue& /*epilogue*/) {
    merge({Rank::template best_key<Count>(x, mask)});
  }

  TRUEVEC_PORTABLE void merge(const Extreme& other) { key = other.key > key ? other.key : key; }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    if (epilogue.form == Form::rounded) {
      static_cast<T*>(out)[at] = Rank::value(key);
    } else {
      static_cast<GroupExtreme<T>*>(out)[at] = {~std::uint64_t{0}, key};
    }
    return true;
  }
};

template <class T, bool Greatest>
struct Extreme<T, Greatest, true> {
  using Element = T;
  using Rank = Ranking<T, Greatest>;
  static constexpr int inputs = 1;
  static constexpr bool can_doubt = false;

  GroupExtreme<T> best;

  template <int Count>
  TRUEVEC_PORTABLE void add(const T* x, const T* /*y*/, unsigned mask, Places places,
                            const Epilogue& /*epilogue*/) {
    const auto key = Rank::template best_key<Count>(x, mask);
    if (key < best.key || !best.loses_to({~static_cast<std::uint64_t>(places.first), key})) return;
    int place = -1;
    TRUEVEC_UNROLL
    for (int i = Count - 1; i >= 0; --i)
      place = is_present(mask, i) && Rank::key(x[i]) == key ? i : place;
    if (place >= 0)
      best.merge({~static_cast<std::uint64_t>(places.first + place * places.step), key});
  }

  TRUEVEC_PORTABLE void merge(const Extreme& other) { best.merge(other.best); }

  TRUEVEC_PORTABLE bool finish(const Epilogue& epilogue, std::int64_t /*terms*/, void* out,
                               std::int64_t at) const {
    if (epilogue.form == Form::rounded) {
      static_cast<std::int64_t*>(out)[at] = static_cast<std::int64_t>(~best.earliness);
    } else {
      static_cast<GroupExtreme<T>*>(out)[at] = best;
    }
    return true;
  }
};

}  // namespace truevec::detail
