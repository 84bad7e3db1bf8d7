#pragma once

// The rules for arguments. Each check throws `invalid_argument`.

#include "core/backend.hpp"
#include "core/signature.hpp"

namespace truevec::detail {

void check(const ContextOptions& options);
void check(const Backend& backend, const MapCall& call, const Signature& signature);
void check(const Backend& backend, const ReduceCall& call, const Signature& signature);

/// Throws unless the operation, here `called` so, takes elements of this type.
void check_domain(const Operation& operation, std::string_view called, Type type);

}  // namespace truevec::detail
