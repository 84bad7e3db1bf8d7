#pragma once

// Matrix products on guarded arrays, beside the oracle.

#include <functional>
#include <optional>
#include <vector>

#include "core/plan/matmul_job.hpp"
#include "tests/support/guarded.hpp"
#include "truevec/truevec.hpp"

namespace test {

using Tiles = tv::detail::Probe::Tiles;

/// Element `term` of row or column `line`. Lines count on through the batches.
using Entries = std::function<double(std::int64_t line, std::int64_t term)>;

struct Multiplication {
  Op op = Op::dot;
  Type type = Type::f32;
  Type out_type = Type::f32;
  std::int64_t m = 1;
  std::int64_t k = 1;
  std::int64_t n = 1;
  Entries a{};
  Entries b{};
  /// By column, if there is one.
  Entries bias{};
  std::int64_t batches = 1;
  /// Bits 0, 1 and 2 turn the order in memory of a, b and the result.
  unsigned turned = 0;
  tv::detail::Probe probe{};
  /// If not empty, `a` is sparse: its entry i has the value `a(0, i)`. There is one batch.
  std::vector<std::int64_t> offsets{};
  std::vector<std::int64_t> columns{};
  Type index_type = Type::i32;
  Place place = Place::compute;
};

/// Runs it, and counts the outputs that differ from the oracle's.
std::size_t wrong_outputs(tv::Context& context, const Multiplication& product);

}  // namespace test
