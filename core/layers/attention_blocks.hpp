#pragma once

#include "core/layers/attention_job.hpp"
#include "core/layers/composer.hpp"

namespace truevec::detail {

/// A sweep as products and steps on blocks of pairs, one head at a time.
void compose(const Composer& composer, const AttentionJob& job);

}  // namespace truevec::detail
