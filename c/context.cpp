// Errors and contexts.

#include <array>
#include <string_view>

#include "c/boundary.hpp"

namespace truevec::c {
namespace {

/// Not a string, which could fail to grow while a failure is recorded.
thread_local std::array<char, 1024> last_error{};

int code_of(ErrorCode code) {
  switch (code) {
    case ErrorCode::invalid_argument:
    case ErrorCode::out_of_range:
    case ErrorCode::overflow:
      return TRUEVEC_INVALID_ARGUMENT;
    case ErrorCode::backend_not_built:
      return TRUEVEC_BACKEND_NOT_BUILT;
    case ErrorCode::no_device:
      return TRUEVEC_NO_DEVICE;
    case ErrorCode::out_of_memory:
      return TRUEVEC_OUT_OF_MEMORY;
    case ErrorCode::backend_failure:
      break;
  }
  return TRUEVEC_BACKEND_FAILURE;
}

int record(ErrorCode code, std::string_view message) {
  last_error[message.copy(last_error.data(), last_error.size() - 1)] = '\0';
  return code_of(code);
}

int create(const char* backend, const ContextOptions& options, truevec_context** context) {
  return guarded([&] {
    truevec_context*& place = required(context, "context");
    place = new truevec_context(backend == nullptr ? "" : backend, options);
  });
}

}  // namespace

int record_failure() noexcept {
  try {
    const Error error = detail::current_error();
    return record(error.code(), error.what());
  } catch (...) {
    return record(ErrorCode::out_of_memory, "out of host memory");
  }
}

}  // namespace truevec::c

namespace c = truevec::c;

const char* truevec_last_error() { return c::last_error.data(); }

int truevec_detail_refuse(const char* message) {
  return c::record(truevec::ErrorCode::invalid_argument, message);
}

int truevec_context_create(const char* backend, truevec_context** context) {
  return c::create(backend, {}, context);
}

int truevec_context_create_on_stream(const char* backend, void* stream, truevec_context** context) {
  return c::create(backend, {.stream = stream}, context);
}

int truevec_context_synchronize(truevec_context* context) {
  return c::guarded([&] { c::required(context, "context").synchronize(); });
}

void truevec_context_destroy(truevec_context* context) { delete context; }
