#pragma once

// The rules for arguments. Each check throws `invalid_argument`.

#include "core/backend.hpp"
#include "core/shape.hpp"

namespace truevec::detail {

void check(const ContextOptions& options);
void check(const Backend& backend, const MapCall& call, const Shape& shape);
void check(const Backend& backend, const ReduceCall& call, const Shape& shape);

}  // namespace truevec::detail
