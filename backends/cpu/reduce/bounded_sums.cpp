#include "backends/cpu/reduce/pair_adder.hpp"
#include "backends/cpu/reduce/tile_state.hpp"

namespace truevec::detail {
namespace {

class BoundedSums final : public TileState {
 public:
  BoundedSums(const ReduceJob& job, Simd simd)
      : TileState(is_paired(job.epilogue.fold) ? Type::f64
                                               : operand_type(job.type, job.epilogue.type)),
        epilogue_(job.epilogue),
        out_(job.out),
        simd_(simd),
        add_lines_(line_adder(epilogue_.fold, operand)),
        add_band_(band_adder(epilogue_.fold, operand)),
        pairs_(is_paired(epilogue_.fold) ? std::make_unique<PairAdder>(epilogue_.fold, simd)
                                         : nullptr) {}

  void start(int count, const Slots& /*doubts*/) override {
    count_ = count;
    tallies_.clear(count, epilogue_.fold);
    std::fill_n(terms_, count, 0);
  }

  void add(const Lines& lines) override {
    pairs_ ? pairs_->add(lines, tallies_)
           : add_lines_(lines, {tallies_.sums, tallies_.missing}, simd_);
    count_terms(lines.slot, lines.count, lines.length);
  }

  void add(const Band& band) override {
    pairs_ ? pairs_->add(band, tallies_)
           : add_band_(band, {tallies_.sums, tallies_.missing}, simd_);
    count_terms(band.slot, band.columns, band.rows);
  }

  void merge(const TileState& state) override {
    const auto& other = static_cast<const BoundedSums&>(state);
    tallies_.merge(other.tallies_, count_, epilogue_.fold, simd_);
    for (int i = 0; i < count_; ++i) terms_[i] += other.terms_[i];
  }

  void finish(const std::int64_t* at, Slots& doubts) override {
    doubts.count = 0;
    if (epilogue_.form == Form::partial) return keep(at, doubts);
    const Epilogue epilogue = epilogue_;
    for (int i = 0; epilogue.onto && i < count_; ++i) {
      if (terms_[i] > 0 || !epilogue.spares_empty())
        tallies_.sums[0].add(i, epilogue.load_real(out_, at[i]));
    }
    round_tallies(tallies_, terms_, count_, epilogue, verdicts_, simd_);
    void* out = out_;
    for (int i = 0, count = count_; i < count; ++i) {
      if (verdicts_.doubt[i] != 0) {
        doubts.add(i, tallies_.sums[0].high[i] / (terms_[i] - tallies_.missing[i]));
      } else if (!epilogue.spares_empty() || terms_[i] > 0) {
        epilogue.store(out, at[i], verdicts_.bits[i]);
      }
    }
  }

 private:
  void keep(const std::int64_t* at, Slots& doubts) const {
    for (int i = 0; i < count_; ++i) {
      if (!tallies_.keep(i, terms_[i], epilogue_, out_, at[i])) doubts.add(i);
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
  /// For a paired formula, in place of those two.
  std::unique_ptr<PairAdder> pairs_;
  int count_ = 0;
  Tallies tallies_;
  Verdicts verdicts_;
  alignas(64) double terms_[tile_size];
};

}  // namespace

std::shared_ptr<TileState> bounded_sums(const StateKit& kit) {
  const Fold fold = kit.job.epilogue.fold;
  if (!(has_first_pass(fold) || is_paired(fold)) || kit.job.epilogue.form == Form::wide)
    return nullptr;
  return kit.make<BoundedSums>();
}

}  // namespace truevec::detail
