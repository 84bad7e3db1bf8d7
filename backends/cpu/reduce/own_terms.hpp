#pragma once

#include "backends/cpu/threads.hpp"
#include "truevec/transform_sum.hpp"

namespace truevec::detail {

/// The exact sum of the terms that a user's function computes. Throws what that throws.
AnyAccumulation sum_terms_on_host(const TermsCall& call, const Threads& threads);

}  // namespace truevec::detail
