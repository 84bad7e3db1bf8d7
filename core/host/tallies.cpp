#include "core/host/tallies.hpp"

namespace truevec::detail {
namespace {

void merge_numbers(TwoWordsArray* into, const TwoWordsArray* other, int count, Simd simd) {
  for_slots(count, simd, [=](int i) { into->add(i, other->get(i)); });
}

template <class Result>
bool round_all(const TwoWordsArray& __restrict numbers, int count, Verdicts& __restrict verdicts) {
  std::uint64_t any = 0;
  for (int i = 0; i < count; ++i) {
    const Verdict verdict = round_to<Result>(numbers.get(i));
    verdicts.bits[i] = verdict.bits;
    verdicts.doubt[i] = verdict.doubt;
    any |= verdict.doubt;
  }
  return any != 0;
}

}  // namespace

void Tallies::clear(int count, Fold fold) {
  sum.clear(count);
  if (sums_of(fold) > 1) squares.clear(count);
  std::fill_n(missing, count, 0);
}

void Tallies::merge(const Tallies& other, int count, Fold fold, Simd simd) {
  merge_numbers(&sum, &other.sum, count, simd);
  if (sums_of(fold) > 1) merge_numbers(&squares, &other.squares, count, simd);
  for (int i = 0; i < count; ++i) missing[i] += other.missing[i];
}

bool round_numbers(const TwoWordsArray& numbers, int count, Type type, Verdicts& verdicts,
                   Simd simd) {
  bool any = false;
  with_vectors(simd, [&](auto /*width*/) {
    any = visit_real(
        type, [&]<class Result>(Result) { return round_all<Result>(numbers, count, verdicts); });
  });
  return any;
}

void round_tallies(Tallies& tallies, const double* terms, int count, const Epilogue& epilogue,
                   Verdicts& verdicts, Simd simd) {
  const bool spread = epilogue.finish >= Finish::variance;
  const double correction = epilogue.correction;
  const double* missing = tallies.missing;
  const TwoWordsArray* sums = &tallies.sum;
  TwoWordsArray* results = spread ? &tallies.squares : &tallies.sum;
  if (spread) {
    for_slots(count, simd, [=](int i) {
      const double n = terms[i] - missing[i];
      results->set(
          i, divide(scaled_deviations(sums->get(i), results->get(i), n), two_sum(n, -correction)));
    });
  }
  if (epilogue.divides()) {
    for_slots(count, simd,
              [=](int i) { results->set(i, divide(results->get(i), terms[i] - missing[i])); });
  }
  if (epilogue.takes_root()) {
    for_slots(count, simd, [=](int i) { results->set(i, root(results->get(i))); });
  }
  round_numbers(*results, count, epilogue.type, verdicts, simd);

  const std::uint64_t nan = epilogue.nan();
  for_slots(count, simd, [=, to = &verdicts](int i) {
    const bool is_nan = epilogue.gives_nan(terms[i] - missing[i], missing[i] > 0);
    const Verdict verdict{to->bits[i], to->doubt[i]};
    to->bits[i] = is_nan ? nan : verdict.bits;
    to->doubt[i] = is_nan ? 0 : verdict.doubt;
  });
}

}  // namespace truevec::detail
