#pragma once

// The steps that are also called alone, by name. PyTorch's mode makes its activations and its batch
// and group norm of them. A backend that fuses every layer needs no other steps.

#include <string_view>

#include "core/layers/step_job.hpp"
#include "core/layers/tensor.hpp"

namespace truevec::detail {

/// Calls `visit(Step{}, name)`.
template <class Visit>
void for_each_single_step(const Visit& visit) {
  using namespace steps;
  visit(InverseDeviation{}, "inverse_deviation");
  visit(Normalised{}, "normalised");
  visit(ChannelSlope{}, "channel_slope");
  visit(WeightedSum{}, "weighted_sum");
  visit(Gated<SiluGate>{}, "silu");
  visit(Gated<GeluGate>{}, "gelu");
  visit(Gated<TanhGeluGate>{}, "tanh_gelu");
  visit(GatedSlope<SiluGate>{}, "silu_slope");
  visit(GatedSlope<GeluGate>{}, "gelu_slope");
  visit(GatedSlope<TanhGeluGate>{}, "tanh_gelu_slope");
  visit(Leaky{}, "leaky");
  visit(Clamped{}, "clamped");
  visit(ClampedSlope{}, "clamped_slope");
  visit(HardSwish{}, "hard_swish");
  visit(HardSwishSlope{}, "hard_swish_slope");
}

struct StepCall {
  /// An array of reals that broadcasts to the shape of `out`, or else a number.
  struct Input {
    OptionalArray array;
    double number = 0;
  };

  std::string_view name;
  /// It may be the first input.
  TypedArray out;
  std::span<const Input> inputs;
};

void run(Context& context, const StepCall& call);

}  // namespace truevec::detail
