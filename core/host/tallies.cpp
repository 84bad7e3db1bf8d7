#include "core/host/tallies.hpp"

#include "core/ops/pair_sums.hpp"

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

template <Finish How>
void finish_pairs(Tallies* tallies, const double* terms, int count, double correction, Simd simd) {
  TwoWordsArray* results = &tallies->sums[How == Finish::ratio ? 1 : most_sums - 1];
  for_slots(count, simd, [=](int i) {
    const auto sum = [&](int number) { return tallies->sums[number].get(i); };
    results->set(i, pair_statistic<How>(sum, terms[i] - tallies->missing[i], correction));
  });
}

/// The steps of `pair_statistic`, a loop for each. As one loop g++ leaves them scalar, which takes
/// many times as long.
void finish_correlations(Tallies* tallies, const double* terms, int count, Simd simd) {
  const TwoWordsArray* sums = tallies->sums;
  const double* missing = tallies->missing;
  TwoWordsArray* results = &tallies->sums[most_sums - 1];
  for_slots(count, simd, [=](int i) {
    results->set(i, scaled_deviations(sums[0].get(i), sums[2].get(i), results->get(i),
                                      terms[i] - missing[i]));
  });
  TwoWordsArray room;
  for (const TwoWordsArray* input : {sums, sums + 2}) {
    for_slots(count, simd, [=, spread = &room](int i) {
      spread->set(i,
                  root(scaled_deviations(input[0].get(i), input[1].get(i), terms[i] - missing[i])));
    });
    for_slots(count, simd, [=, spread = &room](int i) {
      results->set(i, ratio_of(results->get(i), spread->get(i)));
    });
  }
}

}  // namespace

void Tallies::clear(int count, Fold fold) {
  for (int number = 0; number < sums_of(fold); ++number) sums[number].clear(count);
  std::fill_n(missing, count, 0);
}

void Tallies::merge(const Tallies& other, int count, Fold fold, Simd simd) {
  for (int number = 0; number < sums_of(fold); ++number)
    merge_numbers(&sums[number], &other.sums[number], count, simd);
  for_slots(count, simd, [into = missing, more = other.missing](int i) { into[i] += more[i]; });
}

bool Tallies::keep(int slot, double terms, const Epilogue& epilogue, void* out,
                   std::int64_t at) const {
  const int used = sums_of(epilogue.fold);
  const bool spoilt = missing[slot] > 0 && !epilogue.skip_nan;
  for (int number = 0; number < used && !spoilt; ++number) {
    if (!sums[number].get(slot).is_exact()) return false;
  }
  std::int64_t* cell =
      epilogue.open_cell(out, at, static_cast<std::int64_t>(terms - (spoilt ? 0 : missing[slot])));
  for (int number = 0; number < used; ++number) {
    const TwoWords sum = spoilt ? TwoWords{number == 0 ? NAN : 0, 0, 0} : sums[number].get(slot);
    KeptSum{sum.high, sum.low}.store(cell, number);
  }
  return true;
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
  const Finish finish = epilogue.finish;
  const double correction = epilogue.correction;
  const double* missing = tallies.missing;
  const TwoWordsArray* sums = tallies.sums;
  TwoWordsArray* results = &tallies.sums[sums_of(epilogue.fold) - 1];
  if (finish == Finish::correlation) {
    finish_correlations(&tallies, terms, count, simd);
  } else if (is_paired(epilogue.fold)) {
    (finish == Finish::ratio
         ? finish_pairs<Finish::ratio>
         : finish_pairs<Finish::covariance>)(&tallies, terms, count, correction, simd);
  } else if (epilogue.fold == Fold::moments) {
    for_slots(count, simd, [=](int i) {
      const double n = terms[i] - missing[i];
      results->set(
          i, divide(scaled_deviations(sums->get(i), results->get(i), n), two_sum(n, -correction)));
    });
  }
  if (epilogue.divides() && !is_paired(epilogue.fold)) {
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
