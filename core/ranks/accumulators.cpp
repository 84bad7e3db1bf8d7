// Accumulators over ranks. Once carried, their words add as plain integers.

#include <algorithm>

#include "core/exact/wide_sum.hpp"
#include "core/host/simd.hpp"
#include "core/ranks/agreement.hpp"
#include "truevec/detail/accumulation.hpp"

namespace truevec::detail {
namespace {

/// The places from 2^-256 to 2^128, which hold nearly every sum that a program meets, and a
/// twelfth of the words.
constexpr int usual_place = -8;
constexpr int usual_digits = 12;

template <class Range>
using State = RealAccumulation<Range>;

/// Writes the usual places, carried, with the sign in the last. False if the sum has others.
template <class Range>
bool to_usual(const State<Range>& state, std::int64_t* usual) {
  constexpr int begin = usual_place - State<Range>::first_place;
  constexpr int end = begin + usual_digits;
  constexpr int top = State<Range>::digits - 1;
  // A negative sum that was carried has ones all the way up.
  const std::int64_t sign = state.word[top] < 0 ? -1 : 0;
  std::int64_t others = state.word[top] ^ sign;
  for (int i = 0; i < begin; ++i) others |= state.word[i];
  for (int i = end; i < top; ++i) others |= state.word[i] ^ (sign & 0xffffffff);
  for (int i = 1; i <= WideLayout::flags; ++i) others |= state.word[top + i];

  std::int64_t carried = 0;
  for (int i = 0; i < usual_digits; ++i, carried >>= 32) {
    carried += state.word[begin + i];
    usual[i] = carried & 0xffffffff;
  }
  carried += sign;
  if (others != 0 || carried < -1 || carried > 0) return false;
  usual[usual_digits - 1] += carried * (std::int64_t{1} << 32);
  return true;
}

template <class Range>
void add_states(const Ranks& ranks, std::span<State<Range>> states) {
  // The last word counts the sums that do not fit.
  std::vector<std::int64_t> words(states.size() * usual_digits + 1);
  with_vectors(best_simd(), [&](auto /*width*/) {
    for (std::size_t i = 0; i < states.size(); ++i)
      words.back() += to_usual(states[i], &words[i * usual_digits]) ? 0 : 1;
  });
  combine_in_batches(ranks, words, Combine::sum);

  if (words.back() == 0) {
    for (std::size_t i = 0; i < states.size(); ++i) {
      // The other places hold zeros already, unless they hold a sign.
      if (states[i].word[State<Range>::digits - 1] < 0) states[i] = {};
      std::copy_n(&words[i * usual_digits], usual_digits,
                  states[i].word + (usual_place - State<Range>::first_place));
    }
    return;
  }
  constexpr std::size_t size = std::size(State<Range>{}.word);
  for (State<Range>& state : states) state.carry();
  combine_in_batches(ranks, {reinterpret_cast<std::int64_t*>(states.data()), states.size() * size},
                     Combine::sum);
  for (State<Range>& state : states) {
    for (std::int64_t& flag : std::span(state.word).last(WideLayout::flags))
      flag = flag != 0 ? 1 : 0;
  }
}

}  // namespace

void all_reduce(const Ranks& ranks, Type type, std::int64_t* states, std::size_t count) {
  visit_range(type, [&]<class Range>(Range) {
    add_states<Range>(ranks, {reinterpret_cast<State<Range>*>(states), count});
  });
}

}  // namespace truevec::detail
