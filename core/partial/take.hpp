#pragma once

#include "truevec/detail/raw_partial.hpp"

namespace truevec::detail {

/// Row i of the result is row `rows[i]` of `partial`, or has no terms if that is negative. It lets
/// partial results that hold different groups be added.
RawPartial take_rows(const RawPartial& partial, std::span<const std::int64_t> rows);

}  // namespace truevec::detail
