#pragma once

#include "core/layers/composer.hpp"
#include "core/layers/recipes.hpp"

namespace truevec::detail {

/// The arrays of a recipe, in the backend's memory. Those that are left out are constants. `saved`
/// and `terms` count the rows in C order.
struct RowArrays {
  Tensor x;
  Tensor y{};
  Tensor out{};
  Tensor weight{1};
  Tensor bias{};
  std::array<Tensor, 2> saved{};
  Tensor terms{};
};

struct RowOptions {
  /// Along which the rows lie.
  std::size_t axis;
  bool centred = false;
  double parameter = 0;
};

/// In a fused kernel, or else as a composition, block by block.
void run_rows(const Composer& composer, Recipe recipe, const RowArrays& arrays, RowOptions options);

}  // namespace truevec::detail
