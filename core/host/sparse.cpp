// Each row is summed with a bound known beforehand. One that it leaves in doubt is summed again
// with its errors measured, which settles ties and zeros, and failing that exactly. u is 2^-53.

#include "core/host/sparse.hpp"

#include <atomic>

#include "core/groups/exact_group.hpp"
#include "core/host/two_words.hpp"

namespace truevec::detail {
namespace {

template <class T, class Index>
class SparseRows {
 public:
  explicit SparseRows(const GroupJob& job)
      : job_(job),
        values_(static_cast<const T*>(job.x)),
        columns_(static_cast<const Index*>(job.lookup.columns.data)),
        y_(static_cast<const T*>(job.y)) {}

  void multiply(Slice rows) const {
    const Indices offsets = job_.indices;
    const bool onto = job_.ending.onto;
    const std::int64_t stride = job_.group_stride;
    const double scale = job_.probe.bound_scale;
    T* out = static_cast<T*>(job_.out) + rows.first * stride;
    std::int64_t begin = offsets[rows.first];
    for (std::int64_t row = rows.first; row < rows.first + rows.count; ++row, out += stride) {
      const std::int64_t end = offsets[row + 1];
      const auto [lower, upper] = bound(begin, end, onto ? *out : 0, scale);
      const auto result = static_cast<T>(lower);
      if (result == static_cast<T>(upper) && result != 0 && is_finite(upper - lower)) {
        *out = result;
      } else {
        redo(begin, end, out);
      }
      begin = end;
    }
  }

 private:
  static constexpr bool narrow = std::is_same_v<T, float>;

  /// Doubles that round to `T` as numbers on either side of the sum do. Let there be n terms with
  /// the bias, whose magnitudes add up to m.
  ///
  /// Products of `float`s are exact, and their plain sum errs by n u m. For `double`s each product
  /// and addition leaves an exact rest. Those come to at most (n + 1) u m, and their plain sum errs
  /// by n u of that, or by 2^-1075 for each that underflows. The reach is twice the error, and has
  /// n + 2 for n, which covers the second order and the rounding of the ends.
  [[nodiscard]] Interval bound(std::int64_t begin, std::int64_t end, double bias,
                               double scale) const {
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
    const auto n = static_cast<double>(end - begin + 3);
    if (narrow) {
      const double reach = scale * 0x1p-52 * n * magnitudes;
      return {high - reach, high + reach};
    }
    const double reach = scale * 0x1p-105 * n * n * magnitudes + underflow_slack;
    return {high + (low - reach), high + (low + reach)};
  }

  void redo(std::int64_t begin, std::int64_t end, T* out) const {
    TwoWords sum{job_.ending.onto ? *out : 0.0, 0, 0};
    for (std::int64_t i = begin; i < end; ++i) {
      if (narrow) sum.add(double{values_[i]} * y_[columns_[i]]);
      if (!narrow) sum.add(TwoWords::product(values_[i], y_[columns_[i]]));
    }
    const Verdict verdict = round_to<T>(sum);
    verdict.doubt == 0 ? job_.ending.store(out, 0, verdict.bits) : redo_exactly(begin, end, out);
  }

  [[gnu::noinline]] void redo_exactly(std::int64_t begin, std::int64_t end, T* out) const {
    ExactGroup<T> exact;
    exact.clear(Fold::products);
    for (std::int64_t i = begin; i < end; ++i) {
      exact.add(job_.ending, {values_[i], 0}, y_[columns_[i]]);
      if ((i + 1) % (1 << 27) == 0) exact.carry(Fold::products);
    }
    exact.finish(job_.ending, out, 0);
  }

  const GroupJob& job_;
  const T* values_;
  const Index* columns_;
  const T* y_;
};

template <class T, class Index>
void multiply(const GroupJob& job, const Threads& threads, Simd simd) {
  constexpr std::int64_t rows_at_once = 256;
  std::atomic<std::int64_t> next = 0;
  threads.run(threads.pieces(job.groups + job.inner.size), [&](int /*piece*/) {
    with_vectors(simd, [&](auto /*width*/) {
      const SparseRows<T, Index> rows(job);
      for (std::int64_t first = 0; (first = next.fetch_add(rows_at_once)) < job.groups;)
        rows.multiply({first, std::min(rows_at_once, job.groups - first)});
    });
  });
}

}  // namespace

bool multiply_sparse_on_host(const GroupJob& job, const Threads& threads, Simd simd) {
  const Lookup& lookup = job.lookup;
  if (!lookup.is_used() || job.outer.size > 1 || job.ending.type != job.type ||
      (job.type != Type::f32 && job.type != Type::f64) || lookup.stride != 1 ||
      lookup.columns.stride != 1 || job.inner.axis[0].stride.x != 1) {
    return false;
  }
  const auto run = [&]<class T>(T) {
    (lookup.columns.wide ? multiply<T, std::int64_t> : multiply<T, std::int32_t>)(job, threads,
                                                                                  simd);
  };
  job.type == Type::f32 ? run(float{}) : run(double{});
  return true;
}

}  // namespace truevec::detail
