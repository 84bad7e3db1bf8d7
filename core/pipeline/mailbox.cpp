#include "core/pipeline/mailbox.hpp"

#include "truevec/detail/total.hpp"

namespace truevec::detail {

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
