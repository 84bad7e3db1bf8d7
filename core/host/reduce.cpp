#include "core/host/reduce.hpp"

#include <algorithm>
#include <cstring>

#include "core/host/block_sum.hpp"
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
    if (array_.stride == 1 && count % block_lanes == 0) return &array_[first];
    if (array_.stride == 1) {
      std::copy_n(&array_[first], count, copy_);
    } else {
      for (int i = 0; i < count; ++i) copy_[i] = array_[first + i];
    }
    std::fill(copy_ + count, copy_ + padded(count), T{});
    return copy_;
  }

  static int padded(int count) { return (count + block_lanes - 1) / block_lanes * block_lanes; }

 private:
  Strided<const T> array_;
  alignas(64) T copy_[block_size];
};

/// Asks for the lanes one block ahead, so that memory stays busy during the passes over this one.
template <class T>
void prefetch_next_block(const T* lanes) {
  const auto ahead = reinterpret_cast<std::uintptr_t>(lanes) + block_size * sizeof(T);
  for (std::size_t byte = 0; byte < block_lanes * sizeof(T); byte += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead + byte));
  }
}

/// The `emit` of a formula's expansion, for a block at a time. It passes over non-finite operands.
template <class T>
class BlockAdder {
 public:
  BlockAdder(WideSum<Sum<T>>& sum, int count, Simd simd) : sum_(sum), count_(count), simd_(simd) {}

  void operator()(const T* x) const {
    bool added = false;
    run_vectorised(simd_, [&] {
      TermBlock<digits> values(
          count_, [=](int i) { return double{widen(x[i])}; },
          [=](int i) { prefetch_next_block(x + i); });
      if ((added = values.is_tame())) values.add_to(sum_);
    });
    if (!added) add_one_by_one(x, nullptr, 1);
  }

  void operator()(const T* x, const T* y, int factor) const {
    bool added = false;
    run_vectorised(simd_, [&] { added = add_products(x, y, factor); });
    if (!added) add_one_by_one(x, y, factor);
  }

  /// Whether some block may have held a non-finite operand.
  [[nodiscard]] bool was_wild() const { return wild_; }

 private:
  static constexpr int digits = Format<T>::digits;

  bool add_products(const T* x, const T* y, double factor) const {
    TermBlock<std::min(2 * digits, 53)> products(
        count_, [=](int i) { return factor * widen(x[i]) * widen(y[i]); },
        [=](int i) {
          prefetch_next_block(x + i);
          prefetch_next_block(y + i);
        });
    if (!products.is_tame()) return false;
    if constexpr (2 * digits > 53) {
      // A product's rounding error is a double too, unless the product is near underflow.
      if (least_nonzero(x, count_) * least_nonzero(y, count_) < 0x1p-960) return false;
      TermBlock<53> errors(
          count_, [=](int i) { return std::fma(factor * x[i], y[i], -(factor * x[i] * y[i])); },
          [](int) {});
      if (!errors.is_tame()) return false;
      errors.add_to(sum_);
    }
    products.add_to(sum_);
    return true;
  }

  void add_one_by_one(const T* x, const T* y, int factor) const {
    wild_ = true;
    for (int i = 0; i < count_; ++i) {
      const double a = widen(x[i]);
      if (!is_finite(a)) continue;
      if (y == nullptr) {
        add_value(sum_, a);
      } else if (const double b = widen(y[i]); is_finite(b)) {
        add_product<T>(sum_, a, b, factor);
      }
    }
  }

  WideSum<Sum<T>>& sum_;
  int count_;
  Simd simd_;
  mutable bool wild_ = false;
};

template <class Reducer, class T>
void add_block(WideSum<Sum<T>>& sum, const T* x, const T* y, std::int64_t first, int count,
               Simd simd) {
  const BlockAdder<T> adder(sum, BlockReader<T>::padded(count), simd);
  Reducer::Formula::expand(x, y, adder);
  for (int i = 0; adder.was_wild() && i < count; ++i) {
    if (!is_finite(widen(x[i])) || !is_finite(widen(y[i]))) Reducer::add_exactly(sum, x[i], y[i]);
  }
  if (first % (block_size << 16) == 0) sum.carry();
}

template <class Reducer, class T>
void add_block(Reducer& state, const T* x, const T* y, std::int64_t first, int count, Simd simd) {
  run_vectorised(simd, [&] {
    constexpr int run = 256;
    int i = 0;
    for (; i + run <= count; i += run) state.template add<run>(x + i, y + i, first + i, 1);
    for (; i < count; ++i) state.template add<1>(x + i, y + i, first + i, 1);
  });
}

}  // namespace

AnyPartial reduce_on_host(const ReduceCall& call, std::size_t first, std::size_t count, Simd simd) {
  const DefaultFloatMode mode;
  AnyPartial result;
  visit_reducer(call.op, call.type, [&]<class Reducer>(Reducer) {
    using T = typename Reducer::Element;
    typename Reducer::Partial partial{};
    BlockReader<T> xs(call.x);
    BlockReader<T> ys(call.y);
    for (std::size_t done = 0; done < count; done += block_size) {
      const int length = static_cast<int>(std::min<std::size_t>(block_size, count - done));
      const T* x = xs.read(first + done, length);
      const T* y = Reducer::inputs > 1 ? ys.read(first + done, length) : x;
      add_block<Reducer>(partial, x, y, done, length, simd);
    }
    std::memcpy(result.bytes, &partial, sizeof partial);
  });
  return result;
}

}  // namespace truevec::detail
