#include "backends/cpu/reduce/term_sums.hpp"
#include "backends/cpu/reduce/tile_state.hpp"

namespace truevec::detail {
namespace {

class BoundedSums final : public TileState {
 public:
  BoundedSums(const ReduceJob& job, Simd simd)
      : TileState(operand_type(job.type, job.epilogue.type)),
        epilogue_(job.epilogue),
        out_(job.out),
        simd_(simd),
        add_lines_(line_adder(epilogue_.fold, operand)),
        add_band_(band_adder(epilogue_.fold, operand)) {}

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    tallies_.clear(count, epilogue_.fold);
    std::fill_n(terms_, count, 0);
  }

  void add(const Lines& lines) override {
    add_lines_(lines, tallies_, simd_);
    count_terms(lines.slot, lines.count, lines.length);
  }

  void add(const Band& band) override {
    add_band_(band, tallies_, simd_);
    count_terms(band.slot, band.columns, band.rows);
  }

  void merge(const TileState& state) override {
    const auto& other = static_cast<const BoundedSums&>(state);
    tallies_.merge(other.tallies_, count_, epilogue_.fold, simd_);
    for (int i = 0; i < count_; ++i) terms_[i] += other.terms_[i];
  }

  void finish(const std::int64_t* at, Slots& doubts) override {
    if (epilogue_.form == Form::partial) return keep(at, doubts);
    const Epilogue epilogue = epilogue_;
    for (int i = 0; epilogue.onto && i < count_; ++i) {
      if (terms_[i] > 0 || !epilogue.spares_empty())
        tallies_.sum.add(i, epilogue.load_real(out_, at[i]));
    }
    round_tallies(tallies_, terms_, count_, epilogue, verdicts_, simd_);
    void* out = out_;
    for (int i = 0, count = count_; i < count; ++i) {
      if (verdicts_.doubt[i] != 0) {
        doubts.add(i);
      } else if (!epilogue.spares_empty() || terms_[i] > 0) {
        epilogue.store(out, at[i], verdicts_.bits[i]);
      }
    }
  }

 private:
  /// Only a tally that lost nothing can stand for its sum.
  void keep(const std::int64_t* at, Slots& doubts) {
    const bool moments = epilogue_.fold == Fold::moments;
    for (int i = 0; i < count_; ++i) {
      const bool spoilt = tallies_.missing[i] > 0 && !epilogue_.skip_nan;
      const TwoWords sum = spoilt ? TwoWords{NAN, 0, 0} : tallies_.sum.get(i);
      const TwoWords squares = moments && !spoilt ? tallies_.squares.get(i) : TwoWords{};
      if (!spoilt && !(sum.is_exact() && squares.is_exact())) {
        doubts.add(i);
        continue;
      }
      std::int64_t* cell = epilogue_.open_cell(
          out_, at[i], static_cast<std::int64_t>(terms_[i] - (spoilt ? 0 : tallies_.missing[i])));
      KeptSum{sum.high, sum.low}.store(cell, 0);
      if (moments) KeptSum{squares.high, squares.low}.store(cell, 1);
    }
  }

  void count_terms(int slot, int slots, std::int64_t terms) {
    for (int i = 0; i < slots; ++i) terms_[slot + i] += static_cast<double>(terms);
  }

  Epilogue epilogue_;
  void* out_;
  Simd simd_;
  Adder<Lines> add_lines_;
  Adder<Band> add_band_;
  int count_ = 0;
  Tallies tallies_;
  Verdicts verdicts_;
  alignas(64) double terms_[tile_size];
};

}  // namespace

std::unique_ptr<TileState> bounded_sums(const ReduceJob& job, Simd simd) {
  if (!has_first_pass(job.epilogue.fold) || job.epilogue.form == Form::wide) return nullptr;
  return std::make_unique<BoundedSums>(job, simd);
}

}  // namespace truevec::detail
