#include "backends/cpu/reduce/vector.hpp"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "backends/cpu/reduce/block_sum.hpp"
#include "backends/cpu/reduce/bounded_reduce.hpp"
#include "core/ops/reduce.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail {
namespace {

/// Presents part of an array as contiguous elements, with zeros up to a whole number of lanes.
template <class T>
class BlockReader {
 public:
  explicit BlockReader(const RawView& view) : array_(view) {}

  const T* read(std::int64_t first, int count) {
    if (array_.stride == 1 && count % lane_count == 0) return &array_[first];
    if (array_.stride == 1) {
      std::copy_n(&array_[first], count, copy_);
    } else {
      for (int i = 0; i < count; ++i) copy_[i] = array_[first + i];
    }
    std::fill(copy_ + count, copy_ + padded(count), T{});
    return copy_;
  }

  static int padded(int count) { return (count + lane_count - 1) / lane_count * lane_count; }

 private:
  Strided<const T> array_;
  alignas(64) T copy_[block_size];
};

/// Takes the blocks of a reduction that involves no rounding.
template <Reducer R>
class BlockTaker {
 public:
  using T = typename R::Element;

  explicit BlockTaker(Simd simd) : simd_(simd) {}

  void take(const T* x, const T* y, std::int64_t first, int count) {
    run_vectorised(simd_, [&](auto /*width*/) {
      constexpr int run = 128;
      R state = partial;
      int i = 0;
      for (; i + run <= count; i += run) state.template add<run>(x + i, y + i, first + i, 1);
      for (; i < count; ++i) state.template add<1>(x + i, y + i, first + i, 1);
      partial = state;
    });
  }

  R partial{};

 private:
  Simd simd_;
};

/// Takes the blocks of an exact sum.
template <class Terms, class T>
class BlockTaker<RealSum<Terms, T>> {
 public:
  explicit BlockTaker(Simd simd) : simd_(simd) {}

  void take(const T* x, const T* y, std::int64_t first, int count) {
    count_ = BlockReader<T>::padded(count);
    lookahead_.aim(x, y, block_size * sizeof(T));
    bool tame = true;
    Terms::expand(x, y, [&](auto... operands) {
      bool added = false;
      run_vectorised(
          simd_, [&](auto width) { added = add_vectorised<decltype(width)::value>(operands...); });
      if (!added) add_finite_one_by_one(operands...);
      tame = tame && added;
    });
    for (int i = 0; !tame && i < count; ++i) {
      const double a = widen(x[i]);
      const double b = widen(y[i]);
      if (!is_finite(a) || !is_finite(b)) partial.add_non_finite(Terms::term(a, b));
    }
    if (first % (block_size << 16) == 0) partial.carry();
  }

  WideSum<Sum<T>> partial{};

 private:
  static constexpr int digits = Format<T>::digits;

  // Each returns false, having added nothing, unless the block is tame. They work on a copy of the
  // lookahead, which the compiler can keep in registers.

  template <int Width>
  bool add_vectorised(const T* x) {
    Lookahead ahead = lookahead_;
    TermBlock<digits, Width> values(count_, ahead, [=](int i) { return double{widen(x[i])}; });
    if (!values.is_tame()) return false;
    values.add_to(partial, ahead);
    lookahead_ = ahead;
    return true;
  }

  template <int Width>
  bool add_vectorised(const T* x, const T* y, double factor) {
    Lookahead ahead = lookahead_;
    TermBlock<std::min(2 * digits, 53), Width> products(
        count_, ahead, [=](int i) { return factor * widen(x[i]) * widen(y[i]); });
    if (!products.is_tame()) return false;
    if constexpr (!Format<T>::has_exact_products) {
      // A product's rounding error is a double too, unless the product is near underflow.
      const double least_x = least_nonzero<Width>(x, count_, ahead);
      if (least_x * (x == y ? least_x : least_nonzero<Width>(y, count_, ahead)) < 0x1p-960)
        return false;
      TermBlock<53, Width> errors(count_, ahead, [=](int i) {
        return std::fma(factor * x[i], y[i], -(factor * x[i] * y[i]));
      });
      if (!errors.is_tame()) return false;
      errors.add_to(partial, ahead);
    }
    products.add_to(partial, ahead);
    lookahead_ = ahead;
    return true;
  }

  void add_finite_one_by_one(const T* x) {
    for (int i = 0; i < count_; ++i) {
      if (is_finite(widen(x[i]))) add_value(partial, widen(x[i]));
    }
  }

  void add_finite_one_by_one(const T* x, const T* y, int factor) {
    for (int i = 0; i < count_; ++i) {
      const double a = widen(x[i]);
      const double b = widen(y[i]);
      if (is_finite(a) && is_finite(b)) add_product<T>(partial, a, b, factor);
    }
  }

  Simd simd_;
  Lookahead lookahead_;
  int count_ = 0;
};

}  // namespace

AnyPartial reduce_on_host(const ReduceCall& call, std::size_t first, std::size_t count, Simd simd) {
  const DefaultFloatMode mode;
  AnyPartial result{};
  visit_reducer(call.op, call.type, [&]<Reducer R>(R) {
    using T = typename R::Element;
    BlockTaker<R> taker(simd);
    BlockReader<T> xs(call.x);
    BlockReader<T> ys(call.y);
    for (std::size_t done = 0; done < count; done += block_size) {
      const int length = static_cast<int>(std::min<std::size_t>(block_size, count - done));
      const T* x = xs.read(first + done, length);
      const T* y = R::inputs > 1 ? ys.read(first + done, length) : x;
      taker.take(x, y, done, length);
    }
    std::memcpy(result.data(), &taker.partial, sizeof taker.partial);
  });
  return result;
}

void reduce_on_host(const ReduceCall& call, const Threads& threads) {
  if (reduce_by_bounds(call, threads)) return;
  const auto size = static_cast<std::int64_t>(call.x.size);
  const int pieces = threads.pieces(size);
  Total total(call.op, call.type);
  std::mutex merging;
  threads.run(pieces, [&](int piece) {
    const Slice slice = slice_of(size, piece, pieces, block_size);
    const AnyPartial partial = reduce_on_host(call, slice.first, slice.count);
    const std::lock_guard lock(merging);
    total.merge(partial.data(), slice.first, slice.count);
  });
  total.write(call.form, call.out.data);
}

}  // namespace truevec::detail
