#include "core/groups/exact_group.hpp"
#include "core/host/float_mode.hpp"
#include "core/nd/arguments.hpp"
#include "truevec/detail/group_totals.hpp"

namespace truevec::detail {
namespace {

/// Calls `visitor` with a null pointer to the type of state that Form::partial writes.
void visit_state(Op op, Type type, const auto& visitor) {
  visit_group_reducer(op, type, [&]<GroupReducer R>(R) {
    using Exact = ExactGroup<
        std::conditional_t<std::is_same_v<Sum<typename R::Element>, float>, float, double>>;
    visitor(static_cast<std::conditional_t<R::can_doubt, Exact, R>*>(nullptr));
  });
}

template <class State>
concept ExactState = requires {
  typename State::Wide;
};

template <class State>
State load(const std::int64_t* words, std::size_t count) {
  State state{};
  std::memcpy(&state, words, std::min(sizeof state, count * sizeof *words));
  return state;
}

}  // namespace

int group_words(Op op, Type type) {
  int words = 0;
  visit_state(op, type, [&]<class State>(State*) {
    if constexpr (ExactState<State>) {
      words = State::words(facts(op).fold);
    } else {
      words = sizeof(State) / sizeof(std::int64_t);
    }
  });
  return words;
}

GroupTotals::GroupTotals(Op op, Type type, ReduceOptions options, std::size_t groups)
    : op_(op), type_(type), options_(options), states_(groups * group_words(op, type)) {}

void GroupTotals::add(Context& context, const RawArray& x, const RawArray& y,
                      const RawGrouping& grouping, std::int64_t first) {
  const Shape shape = common_shape(x, facts(op_).inputs > 1 ? y : x);
  Shape kept = grouping.by == By::axes ? shape : Shape{};
  for (const std::int64_t axis : grouping.axes) kept[axis_number(axis, shape)] = 1;
  const std::size_t words = group_words(op_, type_);
  if (count_of(kept) * words != states_.size()) {
    refuse("a piece of shape " + shape_text(shape) + " does not have " +
           std::to_string(states_.size() / words) + " groups");
  }
  std::vector<std::int64_t> piece(states_.size());
  const PerAxis strides = PerAxis(kept).c_order();
  run(context, GroupCall{op_,
                         type_,
                         facts(op_).result_type(type_),
                         x,
                         y,
                         {piece.data(), kept, strides.numbers()},
                         grouping,
                         options_,
                         false,
                         Form::partial});

  visit_state(op_, type_, [&]<class State>(State*) {
    for (std::size_t at = 0; at < piece.size(); at += words) {
      auto total = load<State>(&states_[at], words);
      auto other = load<State>(&piece[at], words);
      if constexpr (requires { other.shift(first); }) other.shift(first);
      if constexpr (ExactState<State>) {
        total.merge(other, facts(op_).fold);
      } else {
        total.merge(other);
      }
      std::memcpy(&states_[at], &total, std::min(sizeof total, words * sizeof(std::int64_t)));
    }
  });
}

void GroupTotals::write(Type out_type, void* out) const {
  if (!facts(op_).can_give(type_, out_type)) {
    refuse(std::string(name(op_)) + " of " + std::string(name(type_)) + " cannot give " +
           std::string(name(out_type)));
  }
  const DefaultFloatMode mode;
  const Ending ending(op_, out_type, options_, false, Form::rounded);
  const std::size_t words = group_words(op_, type_);
  visit_state(op_, type_, [&]<class State>(State*) {
    for (std::size_t group = 0; group * words < states_.size(); ++group) {
      auto total = load<State>(&states_[group * words], words);
      if constexpr (ExactState<State>) {
        total.finish(ending, out, group);
      } else {
        total.finish(ending, 0, out, group);
      }
    }
  });
}

}  // namespace truevec::detail
