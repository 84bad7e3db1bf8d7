#pragma once

// The shapes that layers give, for front ends that make the output. Each throws if the call's
// inputs do not fit together.

#include "core/plan/arguments.hpp"
#include "truevec/detail/layer_calls.hpp"

namespace truevec::detail {

SmallShape attention_shape(const AttentionCall& call);

/// Of `y`.
SmallShape conv_shape(const ConvCall& call);

}  // namespace truevec::detail
