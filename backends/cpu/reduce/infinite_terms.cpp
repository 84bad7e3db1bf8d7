// A sum with an infinite operand is decided by such terms alone, which add up plainly.

#include "backends/cpu/reduce/term_sums.hpp"
#include "backends/cpu/reduce/tile_state.hpp"
#include "backends/cpu/vectors.hpp"
#include "core/ops/formulas.hpp"

namespace truevec::detail {
namespace {

template <Fold Which, class T, int /*Width*/>
struct InfinityKernel {
  /// 0 unless an operand is infinite, and none is NaN.
  static T term(T x, T y) {
    using Terms = typename Formula<Which>::template Sum<0>;
    const bool counts = (std::fabs(x) + std::fabs(y) >= 0) &
                        ((std::fabs(x) == INFINITY) | (std::fabs(y) == INFINITY));
    return Terms::term(counts ? x : 0, counts ? y : 0);
  }

  static void add(const Lines& lines, TallyView tallies) {
    for (int line = 0; line < lines.count; ++line) {
      const T* x = static_cast<const T*>(lines.x) + line * lines.stride.x;
      const T* y = two ? static_cast<const T*>(lines.y) + line * lines.stride.y : x;
      T sum = 0;
#pragma omp simd reduction(+ : sum)
      for (std::int64_t i = 0; i < lines.length; ++i) sum += term(x[i], y[i]);
      tallies.sums->high[lines.slot + line] += sum;
    }
  }

  static void add(const Band& band, TallyView tallies) {
    const int columns = band.columns;
    T sums[tile_size];
    std::fill_n(sums, columns, 0);
    for (int row = 0; row < band.rows; ++row) {
      const T* x = static_cast<const T*>(band.x[row]);
      const T* y = two ? static_cast<const T*>(band.y[row]) : x;
      // This also keeps g++ from joining two rows in a loop that it cannot vectorise.
      prefetch(x, band.ahead.x);
#pragma omp simd
      for (int i = 0; i < columns; ++i) sums[i] += term(x[i], y[i]);
    }
    for (int i = 0; i < columns; ++i) tallies.sums->high[band.slot + i] += sums[i];
  }

  static constexpr bool two = Formula<Which>::has_two_inputs;
};

class InfiniteTerms final : public TileState {
 public:
  InfiniteTerms(const ReduceJob& job, Simd simd)
      : TileState(facts(job.type).sum),
        job_(job),
        simd_(simd),
        add_lines_(infinity_adder(job.epilogue.fold, operand)),
        add_band_(adder<InfinityKernel, Band>(job.epilogue.fold, operand)) {}

  [[nodiscard]] bool helps(double rough_mean) const override { return !is_finite(rough_mean); }

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    std::fill_n(sums_.high, count, 0);
  }

  void add(const Lines& lines) override { add_lines_(lines, {&sums_, nullptr}, simd_); }
  void add(const Band& band) override { add_band_(band, {&sums_, nullptr}, simd_); }

  void merge(const TileState& state) override {
    const auto& other = static_cast<const InfiniteTerms&>(state);
    for (int i = 0; i < count_; ++i) sums_.high[i] += other.sums_.high[i];
  }

  void finish(const std::int64_t* at, Slots& doubts) override {
    const Epilogue epilogue = job_.epilogue;
    for (int i = 0, count = std::exchange(doubts.count, 0); i < count; ++i) {
      const int slot = doubts.slot[i];
      double sum = sums_.high[slot];
      if (sum == 0) {
        doubts.add(slot);
        continue;
      }
      if (epilogue.onto) sum += epilogue.load_real(job_.out, at[slot]);
      epilogue.store(job_.out, at[slot],
                     epilogue.fold == Fold::moments ? epilogue.nan() : epilogue.non_finite(sum));
    }
  }

 private:
  const ReduceJob& job_;
  Simd simd_;
  Adder<Lines> add_lines_;
  Adder<Band> add_band_;
  int count_ = 0;
  TwoWordsArray sums_;
};

}  // namespace

Adder<Lines> infinity_adder(Fold fold, Type operand) {
  return adder<InfinityKernel, Lines>(fold, operand);
}

std::shared_ptr<TileState> infinite_terms(const StateKit& kit) {
  const Epilogue& epilogue = kit.job.epilogue;
  if (!is_real(kit.job.type) || !has_first_pass(epilogue.fold) || epilogue.form != Form::rounded)
    return nullptr;
  return kit.make<InfiniteTerms>();
}

}  // namespace truevec::detail
