#include "core/pipeline/workspace.hpp"

#include "core/host/memory.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {

void Pool::reserve(std::size_t bytes) {
  if (bytes <= bytes_) return;
  // The old memory goes first, so that the two together never pass a budget.
  memory_.reset();
  bytes_ = 0;
  mapped_ = nullptr;
  if (placement_ == Placement::pinned) {
    memory_ = allocate_pinned_or_pageable(backend_, bytes);
    mapped_ = static_cast<std::byte*>(backend_.device_address(memory_.get(), bytes));
  } else {
    memory_ = backend_.allocate(placement_, bytes);
  }
  bytes_ = bytes;
}

void Workspace::upload(Queue queue, void* to, const void* from, std::size_t bytes) {
  const Stage stage(backend, "upload");
  backend.copy(queue, to, from, bytes);
  to_device += bytes;
}

void Workspace::download(Queue queue, void* to, const void* from, std::size_t bytes) {
  const Stage stage(backend, "download");
  backend.copy(queue, to, from, bytes);
  to_host += bytes;
}

void Mailbox::open() {
  constexpr std::size_t bytes = (1 + pipeline_queues) * sizeof(AnyPartial);
  host_.reserve(bytes);
  if (host_.mapped() == nullptr) device_.reserve(bytes);
}

void Mailbox::reduce(Queue queue, ReduceCall call, std::size_t bytes) {
  const bool direct = host_.mapped() != nullptr;
  std::byte* target = (direct ? host_.mapped() : device_.data()) + queue * sizeof(AnyPartial);
  call.out = {target, 1, 1, Memory::device};
  workspace_.backend.reduce(queue, call);
  if (direct) {
    workspace_.to_host += bytes;
  } else {
    workspace_.download(queue, place(queue), target, bytes);
  }
}

void* Mailbox::place(Queue queue) const { return host_.data() + queue * sizeof(AnyPartial); }

}  // namespace truevec::detail
