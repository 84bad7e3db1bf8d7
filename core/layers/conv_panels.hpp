#pragma once

#include "core/layers/composer.hpp"
#include "core/layers/conv_job.hpp"

namespace truevec::detail {

inline constexpr int spatial = ConvJob::spatial;

/// In a fused kernel, or else as products with panels of the unfolded input. It has an output.
void convolve(const Composer& composer, const ConvJob& job);

}  // namespace truevec::detail
