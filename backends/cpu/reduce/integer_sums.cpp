#include <algorithm>

#include "backends/cpu/reduce/tile_state.hpp"
#include "core/ops/reducers.hpp"

namespace truevec::detail {
namespace {

template <class Terms, class T>
class IntegerSums final : public TileState {
 public:
  IntegerSums(const ReduceJob& job, Simd simd) : TileState(job.type), job_(job), simd_(simd) {}

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    short_rows_ = 0;
    std::fill_n(totals_, count, WideInteger{});
    for (std::int64_t* words : {terms_, low_, high_}) std::fill_n(words, count, 0);
  }

  void add(const Lines& lines) override {
    with_vectors(simd_, [&](auto /*width*/) {
      for (int line = 0; line < lines.count; ++line) {
        const T* x = static_cast<const T*>(lines.x) + line * lines.stride.x;
        const T* y = static_cast<const T*>(lines.y) + line * lines.stride.y;
        for (std::int64_t done = 0; done < lines.length; done += most_short) {
          std::conditional_t<is_short, ShortSum, WideInteger> sum{};
          for (std::int64_t i = done, end = std::min(done + most_short, lines.length); i < end; ++i)
            add_term(sum, x, y, i);
          totals_[lines.slot + line].add(sum);
        }
        terms_[lines.slot + line] += lines.length;
      }
    });
  }

  void add(const Band& band) override {
    short_rows_ += band.rows;
    if (short_rows_ > most_short) settle();
    with_vectors(simd_, [&](auto /*width*/) {
      const int columns = band.columns;
      const int slot = band.slot;
      for (int row = 0; row < band.rows; ++row) {
        const auto* x = static_cast<const T*>(band.x[row]);
        const auto* y = static_cast<const T*>(band.y[row]);
#pragma omp simd
        for (int i = 0; i < columns; ++i) add_to_slot(slot + i, x, y, i);
      }
      for (int i = 0; i < columns; ++i) terms_[slot + i] += band.rows;
    });
  }

  void merge(const TileState& state) override {
    const auto& other = static_cast<const IntegerSums&>(state);
    for (int i = 0; i < count_; ++i) {
      totals_[i].add(other.total(i));
      terms_[i] += other.terms_[i];
    }
  }

  [[gnu::flatten]] void finish(const std::int64_t* at, Slots& /*doubts*/) override {
    const Epilogue epilogue = job_.epilogue;
    for (int i = 0; i < count_; ++i) write_sum(total(i), epilogue, terms_[i], job_.out, at[i]);
  }

 private:
  static constexpr bool is_short = IntegerSum<Terms, T>::is_short;
  /// Well within what a ShortSum takes.
  static constexpr std::int64_t most_short = 1 << 24;

  template <class Sum>
  static void add_term(Sum& sum, const T* x, const T* y, std::int64_t i) {
    Terms::expand(x[i], Terms::inputs > 1 ? y[i] : T{}, AddTo<Sum>{sum});
  }

  void add_to_slot(int slot, const T* x, const T* y, int i) {
    if constexpr (is_short) {
      ShortSum sum{};
      add_term(sum, x, y, i);
      low_[slot] += sum.low;
      if (Terms::degree * sizeof(T) > 4) high_[slot] += sum.high;
    } else {
      add_term(totals_[slot], x, y, i);
    }
  }

  [[nodiscard]] WideInteger total(int slot) const {
    WideInteger sum = totals_[slot];
    sum.add(ShortSum{low_[slot], high_[slot]});
    return sum;
  }

  void settle() {
    for (int i = 0; i < count_; ++i) {
      totals_[i] = total(i);
      low_[i] = high_[i] = 0;
    }
    short_rows_ = 0;
  }

  const ReduceJob& job_;
  Simd simd_;
  int count_ = 0;
  /// Bands add to a ShortSum for each slot, which is laid out for vectors.
  std::int64_t short_rows_ = 0;
  alignas(64) std::int64_t low_[padded_tile];
  alignas(64) std::int64_t high_[padded_tile];
  alignas(64) std::int64_t terms_[padded_tile];
  WideInteger totals_[tile_size];
};

}  // namespace

std::shared_ptr<TileState> integer_sums(const StateKit& kit) {
  std::shared_ptr<TileState> state;
  visit_reducer(kit.job.op, kit.job.type, [&]<class R>(R) {
    if constexpr (requires { R::is_short; })
      state = kit.make<IntegerSums<typename R::Terms, typename R::Element>>();
  });
  return state;
}

}  // namespace truevec::detail
