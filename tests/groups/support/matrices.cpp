#include "tests/groups/support/matrices.hpp"

#include <array>

#include "core/engine.hpp"
#include "tests/support/group_oracle.hpp"

namespace test {
namespace {

/// Batches of `lines` by `terms` elements.
struct Block {
  Block(Type type, std::array<std::int64_t, 3> shape, bool turned, const Entries& entries)
      : extents(shape),
        strides{shape[1] * shape[2], turned ? 1 : shape[2], turned ? shape[1] : 1},
        bits(shape[0] * strides[0]) {
    for (std::int64_t line = 0; entries && line < shape[0] * shape[1]; ++line) {
      for (std::int64_t term = 0; term < shape[2]; ++term) {
        at(line, term) = encode(type, entries(line, term));
      }
    }
  }

  Bits& at(std::int64_t line, std::int64_t term) {
    return bits[line / extents[1] * strides[0] + line % extents[1] * strides[1] +
                term * strides[2]];
  }

  std::array<std::int64_t, 3> extents;
  std::array<std::int64_t, 3> strides;
  std::vector<Bits> bits;
};

tv::detail::RawView raw_view(const Guarded& array) {
  return {array.view().data, static_cast<std::int64_t>(array.view().size), 1, array.view().memory};
}

}  // namespace

std::size_t wrong_outputs(tv::Context& context, const Multiplication& p) {
  const bool sparse = !p.offsets.empty();
  Block a(p.type, {p.batches, sparse ? 1 : p.m, sparse ? std::ssize(p.columns) : p.k},
          (p.turned & 1) != 0, p.a);
  Block b(p.type, {p.batches, p.n, p.k}, (p.turned & 2) != 0, p.b);
  Block c(p.out_type, {p.batches, p.m, p.n}, (p.turned & 4) != 0, {});
  Block bias(p.out_type, {1, 1, p.n}, false, p.bias);

  const Arrangement tight{.place = p.place, .tight = true};
  const auto indices = [&](const std::vector<std::int64_t>& numbers) {
    std::vector<Bits> bits(numbers.begin(), numbers.end());
    for (Bits& own : bits) own &= format(p.index_type).mask();
    return Guarded(context, p.index_type, bits, tight);
  };
  const Guarded left(context, p.type, a.bits, tight);
  const Guarded right(context, p.type, b.bits, tight);
  const Guarded added(context, p.out_type, bias.bits, tight);
  const Guarded out = Guarded::blank(context, p.out_type, c.bits.size(), {.place = p.place});
  const Guarded offsets = indices(p.offsets);
  const Guarded columns = indices(p.columns);
  const auto raw = [](const Guarded& array, const Block& block) {
    return tv::detail::RawArray{array.view().data, block.extents, block.strides,
                                array.view().memory};
  };
  Block as_given(p.type, {p.batches, 0, 0}, false, {});
  as_given.extents = b.extents;
  as_given.strides = b.strides;
  if (p.op == Op::dot) {
    std::swap(as_given.extents[1], as_given.extents[2]);
    std::swap(as_given.strides[1], as_given.strides[2]);
  }
  const tv::detail::RawCsr csr{{tv::detail::By::segments, {}, raw_view(offsets), p.index_type},
                               {tv::detail::By::keys, {}, raw_view(columns), p.index_type},
                               raw_view(left),
                               p.k};
  tv::detail::Engine::of(context).probe = p.probe;
  run(context,
      tv::detail::MatmulCall{p.op, p.type, p.out_type, raw(left, a), sparse ? &csr : nullptr,
                             raw(right, as_given),
                             p.bias ? std::optional(raw(added, bias)) : std::nullopt, raw(out, c)});
  tv::detail::Engine::of(context).probe = {};
  context.synchronize();
  c.bits = out.read();

  std::size_t wrong = 0;
  GroupTruth truth({p.op, p.type, p.out_type});
  for (std::int64_t row = 0; row < p.batches * p.m; ++row) {
    for (std::int64_t j = 0; j < p.n; ++j) {
      truth.clear();
      const std::int64_t end = sparse ? p.offsets[row + 1] : p.k;
      for (std::int64_t i = sparse ? p.offsets[row] : 0; i < end; ++i) {
        truth.add(a.at(sparse ? 0 : row, i), b.at(row / p.m * p.n + j, sparse ? p.columns[i] : i));
      }
      if (p.bias) truth.add_old_value(bias.at(0, j));
      wrong += truth.result() != c.at(row, j) ? 1 : 0;
    }
  }
  return wrong;
}

}  // namespace test
