#include "truevec/detail/total.hpp"

#include <cstring>

#include "core/ops/reduce.hpp"

namespace truevec::detail {
namespace {

template <class Partial>
Partial load(const void* bytes) {
  Partial partial;
  std::memcpy(&partial, bytes, sizeof partial);
  return partial;
}

}  // namespace

void merge_partials(Op op, Type type, void* into, const void* other, std::size_t first) {
  visit_reducer(op, type, [&]<Reducer R>(R) {
    auto total = load<typename R::Partial>(into);
    auto piece = load<typename R::Partial>(other);
    if constexpr (is_positional<R>) piece.shift(first);
    total.merge(piece);
    std::memcpy(into, &total, sizeof total);
  });
}

void write_partial(Op op, Type type, const void* partial, Form form, void* out) {
  visit_reducer(op, type, [&]<Reducer R>(R) {
    load<typename R::Partial>(partial).write({out, facts(op).finish, form});
  });
}

}  // namespace truevec::detail
