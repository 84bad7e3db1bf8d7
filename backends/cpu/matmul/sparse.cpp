// Each row is summed with a bound known beforehand. One that it leaves in doubt is summed again
// with its errors measured, which settles ties and zeros, and failing that exactly. u is 2^-53.

#include "backends/cpu/matmul/sparse.hpp"

#include <atomic>
#include <utility>

#include "core/exact/two_words.hpp"
#include "core/ops/exact_group.hpp"

namespace truevec::detail {
namespace {

constexpr std::int64_t rows_at_once = 256;

template <class T, class Index>
class SparseRows {
 public:
  SparseRows(const ReduceJob& job, double bound_scale)
      : job_(job),
        bound_scale_(bound_scale),
        values_(static_cast<const T*>(job.x)),
        columns_(static_cast<const Index*>(job.lookup.columns.data)),
        y_(static_cast<const T*>(job.y)) {}

  /// Sums all the rows, and then rounds them together in a vector loop.
  void multiply(Slice rows) const {
    const Indices offsets = job_.indices;
    const bool onto = job_.epilogue.onto;
    const std::int64_t stride = job_.group_stride;
    T* out = static_cast<T*>(job_.out) + rows.first * stride;
    Sums sums;
    std::int64_t begin = offsets[rows.first];
    for (int row = 0; row < rows.count; ++row) {
      const std::int64_t end = offsets[rows.first + row + 1];
      add(std::exchange(begin, end), end, onto ? out[row * stride] : 0, sums, row);
    }

    // Zero stands for doubt, since the sign of a true one needs more than bounds.
    T results[rows_at_once];
    const double scale = bound_scale_;
#pragma omp simd
    for (int row = 0; row < static_cast<int>(rows.count); ++row) {
      const auto [lower, upper] = sums.bound(row, scale);
      const auto result = static_cast<T>(lower);
      const bool agree = result == static_cast<T>(upper);
      const bool finite = upper - lower < INFINITY;
      results[row] = (int{agree} & int{finite}) != 0 ? result : 0;
    }
    for (int row = 0; row < rows.count; ++row, out += stride) {
      if (results[row] != 0) {
        *out = results[row];
      } else {
        redo(offsets[rows.first + row], offsets[rows.first + row + 1], out);
      }
    }
  }

 private:
  static constexpr bool narrow = std::is_same_v<T, float>;

  struct Sums {
    double high[rows_at_once];
    double low[rows_at_once];
    double magnitudes[rows_at_once];
    double entries[rows_at_once];

    /// Doubles that round to `T` as numbers on either side of the sum do. Let there be n terms with
    /// the bias, whose magnitudes add up to m.
    ///
    /// Products of `float`s are exact, and their plain sum errs by n u m. For `double`s each
    /// product and addition leaves an exact rest. Those come to at most (n + 1) u m, and their
    /// plain sum errs by n u of that, or by 2^-1075 for each that underflows. The reach is twice
    /// the error, and has n + 2 for n, which covers the second order and the rounding of the ends.
    [[nodiscard]] Interval bound(int row, double scale) const {
      const double n = entries[row] + 3;
      if (narrow) {
        const double reach = scale * 0x1p-52 * n * magnitudes[row];
        return {high[row] - reach, high[row] + reach};
      }
      const double reach = scale * 0x1p-105 * n * n * magnitudes[row] + underflow_slack;
      return {high[row] + (low[row] - reach), high[row] + (low[row] + reach)};
    }
  };

  void add(std::int64_t begin, std::int64_t end, double bias, Sums& sums, int row) const {
    double high = bias;
    double low = 0;
    double magnitudes = std::fabs(bias);
    for (std::int64_t i = begin; i < end; ++i) {
      const double a = values_[i];
      const double b = y_[columns_[i]];
      const double product = a * b;
      const Split sum = two_sum(high, product);
      high = sum.rounded;
      if (!narrow) low += sum.error + std::fma(a, b, -product);
      magnitudes += std::fabs(product);
    }
    sums.high[row] = high;
    if (!narrow) sums.low[row] = low;
    sums.magnitudes[row] = magnitudes;
    sums.entries[row] = static_cast<double>(end - begin);
  }

  void redo(std::int64_t begin, std::int64_t end, T* out) const {
    TwoWords sum{job_.epilogue.onto ? *out : 0.0, 0, 0};
    for (std::int64_t i = begin; i < end; ++i) {
      if (narrow) sum.add(double{values_[i]} * y_[columns_[i]]);
      if (!narrow) sum.add(TwoWords::product(values_[i], y_[columns_[i]]));
    }
    const Verdict verdict = round_to<T>(sum);
    verdict.doubt == 0 ? job_.epilogue.store(out, 0, verdict.bits) : redo_exactly(begin, end, out);
  }

  [[gnu::noinline]] void redo_exactly(std::int64_t begin, std::int64_t end, T* out) const {
    ExactGroup<T> exact;
    exact.clear(Fold::products);
    for (std::int64_t i = begin; i < end; ++i) {
      exact.add(job_.epilogue, {values_[i], 0}, y_[columns_[i]]);
      if ((i + 1) % (1 << 27) == 0) exact.carry(Fold::products);
    }
    exact.finish(job_.epilogue, out, 0);
  }

  const ReduceJob& job_;
  double bound_scale_;
  const T* values_;
  const Index* columns_;
  const T* y_;
};

template <class T, class Index>
void multiply(const MatmulJob& product, const Threads& threads, Simd simd) {
  const ReduceJob& job = product.job;
  std::atomic<std::int64_t> next = 0;
  threads.run(threads.pieces(job.groups + job.inner.size), [&](int /*piece*/) {
    with_vectors(simd, [&](auto /*width*/) {
      const SparseRows<T, Index> rows(job, product.probe.bound_scale);
      for (std::int64_t first = 0; (first = next.fetch_add(rows_at_once)) < job.groups;) {
        if (first % (64 * rows_at_once) == rows_at_once && Interruption::is_due()) return;
        rows.multiply({first, std::min(rows_at_once, job.groups - first)});
      }
    });
  });
}

}  // namespace

bool multiply_sparse_on_host(const MatmulJob& product, const Threads& threads, Simd simd) {
  const ReduceJob& job = product.job;
  const Lookup& lookup = job.lookup;
  if (!lookup.is_used() || job.outer.size > 1 || job.epilogue.type != job.type ||
      (job.type != Type::f32 && job.type != Type::f64) || lookup.stride != 1 ||
      lookup.columns.stride != 1 || job.inner.axis[0].stride.x != 1) {
    return false;
  }
  const auto run = [&]<class T>(T) {
    (lookup.columns.wide ? multiply<T, std::int64_t> : multiply<T, std::int32_t>)(product, threads,
                                                                                  simd);
  };
  job.type == Type::f32 ? run(float{}) : run(double{});
  return true;
}

}  // namespace truevec::detail
