#pragma once

#include <new>
#include <stdexcept>
#include <string>

#include "truevec/detail/portable.hpp"

namespace truevec {

enum class ErrorCode {
  invalid_argument,   ///< The call breaks a rule of the interface. Nothing was written.
  backend_not_built,  ///< This build has no backend of that name.
  no_device,          ///< The backend is built, but has nothing to run on.
  out_of_memory,      ///< An allocation failed. The context stays usable.
  backend_failure,    ///< The device, its driver or its runtime reported an error.
  out_of_range,       ///< A key or an offset lies outside its array, or offsets fall.
  overflow,           ///< The true value of a sum of integers does not fit its type.
};

/// What every failure in the library throws.
class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}

  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

namespace detail {

/// The exception that is being handled, as an Error.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ErrorCode::out_of_memory, "out of host memory"};
  } catch (const std::exception& error) {
    return {ErrorCode::backend_failure, error.what()};
  }
}

}  // namespace detail
}  // namespace truevec
