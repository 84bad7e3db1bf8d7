#include "backends/cpu/reduce/vector.hpp"

#include <algorithm>
#include <mutex>

#include "backends/cpu/operands.hpp"
#include "backends/cpu/reduce/best_keys.hpp"
#include "backends/cpu/reduce/block_sum.hpp"
#include "backends/cpu/reduce/bounded_reduce.hpp"
#include "core/ops/reducers.hpp"
#include "core/ops/strided.hpp"

namespace truevec::detail {
namespace {

/// Presents part of an array as contiguous elements, with zeros up to a whole number of lanes.
template <class T>
class BlockReader {
 public:
  BlockReader(const RawView& view, Simd simd) : array_(view), simd_(simd) {}

  const T* read(std::int64_t first, int count) {
    if (array_.stride == 1 && count % lane_count == 0) return &array_[first];
    gatherer(type_of<T>, type_of<T>)({&array_[first], array_.stride}, count, copy_, simd_);
    std::fill(copy_ + count, copy_ + padded(count), T{});
    return copy_;
  }

  static int padded(int count) { return (count + lane_count - 1) / lane_count * lane_count; }

 private:
  Strided<const T> array_;
  Simd simd_;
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
      R state = partial;
      add(state, x, y, first, count);
      partial = state;
    });
  }

  static void write(R& total, const Epilogue& epilogue, std::int64_t terms, void* out) {
    total.finish(epilogue, terms, out, 0);
  }

  R partial{};

 private:
  static void add(auto& state, const T* x, const T* y, std::int64_t first, int count) {
    constexpr int run = 128;
    int i = 0;
    for (; i + run <= count; i += run) add_all<run>(state, x + i, y + i, first + i, 1);
    for (; i < count; ++i) add_all<1>(state, x + i, y + i, first + i, 1);
  }

  template <bool Greatest, bool Indexed>
  static void add(Extreme<T, Greatest, Indexed>& state, const T* x, const T* /*y*/,
                  std::int64_t first, int count) {
    const auto rank = [](T element) { return R::Rank::key(element); };
    const auto key = best_key(x, count, rank);
    if constexpr (!Indexed) {
      state.merge({key});
    } else if (state.best.loses_to({~static_cast<std::uint64_t>(first), key})) {
      state.best = {~static_cast<std::uint64_t>(first + first_place(x, count, rank, key)), key};
    }
  }

  Simd simd_;
};

/// Takes the blocks of an exact sum.
template <class Terms, class T>
class BlockTaker<RealSum<Terms, T>> {
 public:
  explicit BlockTaker(Simd simd) : simd_(simd) {}

  void take(const T* x, const T* y, std::int64_t /*first*/, int count) {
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
    if (++blocks_ % (1 << 16) == 0) partial.carry();
  }

  static void write(WideSum<Sum<T>>& total, const Epilogue& epilogue, std::int64_t /*terms*/,
                    void* out) {
    write_sum(total, epilogue, out);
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
  std::int64_t blocks_ = 0;
};

template <Reducer R>
auto reduce_slice(const RawView& x_view, const RawView& y_view, Slice slice, Simd simd) {
  using T = typename R::Element;
  BlockTaker<R> taker(simd);
  BlockReader<T> xs(x_view, simd);
  BlockReader<T> ys(y_view, simd);
  for_each_part(slice, std::int64_t{1} << 24, [&](Slice part) {
    for (std::int64_t first = part.first, end = first + part.count; first < end;
         first += block_size) {
      const int length = static_cast<int>(std::min<std::int64_t>(block_size, end - first));
      const T* x = xs.read(first, length);
      taker.take(x, R::inputs > 1 ? ys.read(first, length) : x, first, length);
    }
  });
  return taker.partial;
}

}  // namespace

AnyAccumulation sum_on_host(Op op, Type type, const RawView& x, const RawView& y, Slice slice,
                            Simd simd) {
  const DefaultFloatMode mode;
  AnyAccumulation result{};
  visit_vector_reducer(op, type, [&]<Reducer R>(R) {
    auto total = reduce_slice<R>(x, y, slice, simd);
    BlockTaker<R>::write(total, {op, facts(type).sum, {}, false, Form::wide}, slice.count,
                         result.data());
  });
  return result;
}

void reduce_vector(const VectorReduce& call, const Threads& threads, Simd simd) {
  if (reduce_by_bounds(call, threads, simd)) return;
  visit_vector_reducer(call.op, call.type, [&]<Reducer R>(R) {
    const int pieces = threads.pieces(call.x.size);
    decltype(BlockTaker<R>::partial) total{};
    std::mutex merging;
    threads.run(pieces, [&](int piece) {
      const auto partial =
          reduce_slice<R>(call.x, call.y, slice_of(call.x.size, piece, pieces, block_size), simd);
      const std::lock_guard lock(merging);
      total.merge(partial);
    });
    Interruption::check();
    BlockTaker<R>::write(total, call.epilogue, call.x.size, call.out);
  });
}

}  // namespace truevec::detail
