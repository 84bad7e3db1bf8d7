#include "core/total.hpp"

#include <cstring>

#include "core/ops/reduce.hpp"

namespace truevec::detail {
namespace {

static_assert(sizeof(WideSum<float>) == sizeof(Accumulator<float>));
static_assert(sizeof(WideSum<double>) == sizeof(Accumulator<double>));
static_assert(sizeof(IntegerSum<Values, int>) == sizeof(Accumulator<int>));

template <class Partial>
Partial load(const void* bytes) {
  static_assert(sizeof(Partial) <= sizeof(AnyPartial));
  Partial partial;
  std::memcpy(&partial, bytes, sizeof partial);
  return partial;
}

void merge_partials(ReduceOp op, Type type, void* into, const void* other, std::size_t first) {
  visit_reducer(op, type, [&]<class Reducer>(Reducer) {
    auto total = load<typename Reducer::Partial>(into);
    auto piece = load<typename Reducer::Partial>(other);
    if constexpr (is_positional<Reducer>) piece.shift(first);
    total.merge(piece);
    std::memcpy(into, &total, sizeof total);
  });
}

void write_partial(ReduceOp op, Type type, Finish finish, const void* partial, void* out) {
  visit_reducer(op, type, [&]<class Reducer>(Reducer) {
    load<typename Reducer::Partial>(partial).write(finish, out);
  });
}

}  // namespace

void Total::merge(const void* partial, std::size_t first) {
  merge_partials(op_, type_, state_.bytes, partial, first);
}

void Total::write(Finish finish, void* out) const {
  write_partial(op_, type_, finish, state_.bytes, out);
}

// Every summing formula has the partial state of a plain sum.

void merge_sums(Type type, void* into, const void* other) {
  merge_partials(ReduceOp::sum, type, into, other, 0);
}

void finish_sum(Type type, Finish finish, const void* sum, void* result) {
  write_partial(ReduceOp::sum, type, finish, sum, result);
}

}  // namespace truevec::detail
