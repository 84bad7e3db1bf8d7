// Elementwise sums over ranks. Each rank sums one slice, so the bytes that move are those of a
// ring.

#include <algorithm>

#include "core/engine.hpp"
#include "core/host/memory.hpp"
#include "core/plan/plans.hpp"
#include "core/ranks/agreement.hpp"

namespace truevec::detail {
namespace {

/// The bytes of a rank's slices in one round, which then stay in its cache until they are summed.
constexpr std::int64_t round_bytes = std::int64_t{1} << 21;

/// An array in host memory and C order: the array itself, or room for a copy.
class Packed {
 public:
  Packed(const RawArray& array, Type type)
      : strides_(PerAxis(array.extents).c_order()), array_(array) {
    if (array.memory == Memory::host && std::ranges::equal(array.strides, strides_.numbers()))
      return;
    copy_ = allocate_pageable(count_of(array.extents) * size_of(type) + 1);
    array_ = {copy_.get(), array.extents, strides_.numbers()};
  }

  [[nodiscard]] bool is_copy() const { return copy_ != nullptr; }
  [[nodiscard]] const RawArray& array() const { return array_; }
  [[nodiscard]] std::byte* at(std::int64_t byte) const {
    return static_cast<std::byte*>(array_.data) + byte;
  }

 private:
  PerAxis strides_;
  RawArray array_;
  Allocation copy_;
};

void copy(Context& context, Type type, const RawArray& from, const RawArray& to) {
  run(context, MapCall{Op::copy, type, from, {}, to, {}, {}});
  context.synchronize();
}

/// Sums the rows of a table.
void sum_rows(Context& context, Type type, void* table, std::int64_t rows, std::int64_t columns,
              void* out) {
  const std::int64_t extents[] = {rows, columns};
  const std::int64_t strides[] = {columns, 1};
  const std::int64_t axes[] = {0};
  run(context, ReduceCall{Op::sum,
                          type,
                          type,
                          {table, extents, strides},
                          {},
                          {out, std::span(extents).last(1), std::span(strides).last(1)},
                          {By::axes, axes}});
}

}  // namespace

void all_reduce(const Ranks& ranks, const Exchanges& exchanges, Context& context, Type type,
                const RawArray& x, const RawArray& out) {
  const auto element = static_cast<std::int64_t>(size_of(type));
  const std::int64_t slice = std::max<std::int64_t>(round_bytes / element / ranks.size, 1);
  std::optional<Packed> terms;
  std::optional<Packed> sums;
  Allocation table;
  agree(ranks, [&] {
    if (!std::ranges::equal(x.extents, out.extents))
      refuse("out has shape " + shape_text(out.extents) + " but x has shape " +
             shape_text(x.extents));
    plan(*Engine::of(context).backend, MapCall{Op::copy, type, x, {}, out, {}, {}});
    if (terms.emplace(x, type).is_copy()) copy(context, type, x, terms->array());
    sums.emplace(out, type);
    table =
        allocate_pageable((ranks.size + 1) * std::min(slice, count_of(x.extents) + 1) * element);
    context.synchronize();
    Shape signature(x.extents.begin(), x.extents.end());
    signature.push_back(static_cast<int>(type));
    return signature;
  });

  // A rank that fails keeps up with the exchanges, or the others would wait for ever.
  std::optional<Error> failure;
  std::vector<int> counts(ranks.size);
  const std::int64_t size = count_of(x.extents);
  for (std::int64_t first = 0; first < size; first += slice * ranks.size) {
    const std::int64_t round = std::min(slice * ranks.size, size - first);
    for (int rank = 0; rank < ranks.size; ++rank)
      counts[rank] = static_cast<int>((round + rank) / ranks.size * element);
    void* mine =
        static_cast<std::byte*>(table.get()) + std::int64_t{ranks.size} * counts[ranks.rank];
    exchanges.all_to_all(terms.value().at(first * element), counts, table.get());
    try {
      sum_rows(context, type, table.get(), ranks.size, counts[ranks.rank] / element, mine);
    } catch (...) {
      failure = current_error();
    }
    exchanges.all_gather(mine, counts, sums.value().at(first * element));
  }
  agree(ranks, [&] {
    if (failure) throw Error(*failure);
    if (sums.value().is_copy()) copy(context, type, sums->array(), out);
    return Shape{};
  });
}

}  // namespace truevec::detail
