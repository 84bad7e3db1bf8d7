#include "core/engine.hpp"
#include "core/host/memory.hpp"
#include "truevec/error.hpp"
#include "truevec/version.hpp"

namespace truevec {

std::string_view version() { return TRUEVEC_VERSION; }

Context::Context(std::unique_ptr<detail::Backend> backend, const ContextOptions& options)
    : engine_(std::make_unique<detail::Engine>(std::move(backend), options)) {}

Context::Context(Context&& other) noexcept = default;
Context& Context::operator=(Context&& other) noexcept = default;
Context::~Context() = default;

const std::string& Context::backend() const { return engine_->backend->name; }
bool Context::is_exact() const { return engine_->backend->exact; }
Memory Context::memory() const { return engine_->backend->memory; }
void* Context::stream() const { return engine_->backend->stream(); }
Transfers Context::transfers() const { return engine_->pipeline.transfers(); }
void Context::synchronize() { engine_->backend->wait(detail::main_queue); }

detail::Allocation detail::allocate(Context& context, Placement placement, std::size_t count,
                                    std::size_t element_size) {
  if (count == 0) return nullptr;
  if (count > PTRDIFF_MAX / element_size) {
    throw Error(ErrorCode::out_of_memory,
                "cannot allocate " + std::to_string(count) + " elements: no memory is that large");
  }
  Backend& backend = *Engine::of(context).backend;
  return placement == Placement::pinned ? allocate_pinned_or_pageable(backend, count * element_size)
                                        : backend.allocate(placement, count * element_size);
}

}  // namespace truevec
