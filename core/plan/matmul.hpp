#pragma once

#include "core/plan/arguments.hpp"

namespace truevec::detail {

/// The shape of a product's result, whatever its `out` is. Throws if `a` and `b` do not match.
Shape product_shape(const MatmulCall& call);

}  // namespace truevec::detail
