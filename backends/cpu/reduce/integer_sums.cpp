#include <algorithm>

#include "backends/cpu/reduce/tile_state.hpp"
#include "core/ops/reducers.hpp"

namespace truevec::detail {
namespace {

template <class Terms>
class IntegerSums final : public TileState {
 public:
  IntegerSums(const ReduceJob& job, Simd simd) : TileState(Type::i64), job_(job), simd_(simd) {}

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    std::fill_n(totals_, count, 0);
  }

  void add(const Lines& lines) override {
    with_vectors(simd_, [&](auto /*width*/) {
      for (int line = 0; line < lines.count; ++line) {
        const Word* x = static_cast<const Word*>(lines.x) + line * lines.stride.x;
        const Word* y = static_cast<const Word*>(lines.y) + line * lines.stride.y;
        Word total = 0;
        for (std::int64_t i = 0; i < lines.length; ++i) total += Terms::term(x[i], y[i]);
        totals_[lines.slot + line] += total;
      }
    });
  }

  void add(const Band& band) override {
    with_vectors(simd_, [&](auto /*width*/) {
      Word* totals = totals_ + band.slot;
      for (int row = 0, columns = band.columns; row < band.rows; ++row) {
        const auto* x = static_cast<const Word*>(band.x[row]);
        const auto* y = static_cast<const Word*>(band.y[row]);
#pragma omp simd
        for (int i = 0; i < columns; ++i) totals[i] += Terms::term(x[i], y[i]);
      }
    });
  }

  void merge(const TileState& other) override {
    for (int i = 0; i < count_; ++i)
      totals_[i] += static_cast<const IntegerSums&>(other).totals_[i];
  }

  void finish(const std::int64_t* at, Slots& /*doubts*/) override {
    for (int i = 0; i < count_; ++i) {
      GroupIntegerSum<Terms, std::int64_t>{totals_[i]}.finish(job_.epilogue, 0, job_.out, at[i]);
    }
  }

 private:
  using Word = std::uint64_t;

  const ReduceJob& job_;
  Simd simd_;
  int count_ = 0;
  alignas(64) Word totals_[tile_size];
};

}  // namespace

std::unique_ptr<TileState> integer_sums(const ReduceJob& job, Simd simd) {
  const Fold fold = job.epilogue.fold;
  if (fold == Fold::values) return std::make_unique<IntegerSums<Values>>(job, simd);
  if (fold == Fold::products) return std::make_unique<IntegerSums<Products>>(job, simd);
  return std::make_unique<IntegerSums<SquaredDifferences>>(job, simd);
}

}  // namespace truevec::detail
