// The part of the interface that knows which backends were built.

#include <charconv>
#include <cstdlib>

#include "backends/table.hpp"
#include "core/plan/arguments.hpp"
#include "truevec/error.hpp"

namespace truevec {
namespace {

using detail::Backend;
using detail::BackendEntry;

std::optional<int> device_number(std::string_view id) {
  const std::size_t colon = id.find(':');
  if (colon == std::string_view::npos) return std::nullopt;
  int number = -1;
  const char* end = id.data() + id.size();
  if (std::from_chars(id.data() + colon + 1, end, number).ptr != end || number < 0) {
    throw Error(ErrorCode::invalid_argument, "'" + std::string(id) +
                                                 "' needs a device number after the colon, as in "
                                                 "'cuda:1'");
  }
  return number;
}

std::unique_ptr<Backend> create_named(std::string_view id, const ContextOptions& options) {
  const std::string name(id.substr(0, id.find(':')));
  const std::optional<int> device = device_number(id);
  std::string built;
  for (const BackendEntry& entry : detail::backend_table()) {
    built += (built.empty() ? "" : ", ") + std::string(entry.name);
    if (name != entry.name) continue;
    try {
      return entry.create(device, options);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::no_device) throw;
      throw Error(error.code(),
                  "backend '" + std::string(id) + "' has no device to run on: " + error.what());
    }
  }
  throw Error(ErrorCode::backend_not_built,
              "backend '" + name + "' was not built; this build has " + built);
}

std::unique_ptr<Backend> create_default(const ContextOptions& options) {
  if (const char* id = std::getenv("TRUEVEC_BACKEND"); id != nullptr && *id != '\0') {
    try {
      return create_named(id, options);
    } catch (const Error& error) {
      throw Error(error.code(), std::string("TRUEVEC_BACKEND: ") + error.what());
    }
  }
  for (const BackendEntry& entry : detail::backend_table()) {
    try {
      if (entry.exact && entry.needs_gpu) return entry.create(std::nullopt, options);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::no_device) throw;
    }
  }
  return create_named("cpu", options);
}

std::unique_ptr<Backend> create(std::string_view id, const ContextOptions& options) {
  if (options.pipeline_streams < 0 || options.pipeline_streams > detail::pipeline_queues) {
    detail::refuse("pipeline_streams is " + std::to_string(options.pipeline_streams) +
                   "; it must be from 1 to " + std::to_string(detail::pipeline_queues) +
                   ", or 0 for automatic");
  }
  if (options.memory_budget < 2 * sizeof(double)) {
    detail::refuse("memory_budget is " + std::to_string(options.memory_budget) +
                   " bytes; it must be at least 16, which holds one element of each input");
  }
  return id.empty() ? create_default(options) : create_named(id, options);
}

}  // namespace

Context::Context() : Context("") {}

Context::Context(std::string_view backend, const ContextOptions& options)
    : Context(create(backend, options), options) {}

std::vector<Device> devices() {
  std::vector<Device> all;
  for (const BackendEntry& entry : detail::backend_table()) {
    for (Device& device : entry.devices()) {
      device.backend = entry.name;
      device.exact = entry.exact;
      all.push_back(std::move(device));
    }
  }
  return all;
}

}  // namespace truevec
