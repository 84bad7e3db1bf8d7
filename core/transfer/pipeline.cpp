#include "core/transfer/pipeline.hpp"

#include <cstring>
#include <mutex>

#include "core/transfer/flow.hpp"
#include "core/transfer/stage.hpp"
#include "truevec/detail/total.hpp"

namespace truevec::detail {
namespace {

/// Runs `work`, and then waits for the main queue even if it threw.
void run_to_completion(Backend& backend, const auto& work) {
  try {
    work();
    backend.wait(main_queue);
  } catch (...) {
    drain(backend, main_queue);
    throw;
  }
}

}  // namespace

void Pipeline::run(const MapCall& call, const Signature& signature) {
  const Stage stage(workspace_.backend, "truevec elementwise");
  if (copy_whole(call, signature)) return;
  const auto launch = [&](const Chunk& chunk) {
    workspace_.backend.map(
        chunk.queue, {call.op, call.type, chunk.x, chunk.y, chunk.out, call.alpha, call.beta});
  };
  run_flow(workspace_,
           make_plan(workspace_, options_, signature.element_size, call.x, call.y, call.out),
           {launch, nullptr});
}

bool Pipeline::copy_whole(const MapCall& call, const Signature& signature) {
  if (call.op != Op::copy || call.x.memory == call.out.memory || call.x.stride != 1 ||
      call.out.stride != 1) {
    return false;
  }
  const bool up = call.x.memory == Memory::host;
  const std::size_t bytes = call.out.size * signature.element_size;
  if (workspace_.backend.device_address(up ? call.x.data : call.out.data, bytes) == nullptr) {
    return false;
  }
  run_to_completion(workspace_.backend, [&] {
    (workspace_.*(up ? &Workspace::upload : &Workspace::download))(main_queue, call.out.data,
                                                                   call.x.data, bytes);
  });
  return true;
}

void Pipeline::run(const ReduceCall& call, const Signature& signature) {
  const Stage stage(workspace_.backend, "truevec reduction");
  mailbox_.open();
  void* result = mailbox_.place(main_queue);
  run_to_completion(workspace_.backend, [&] {
    if (call.x.memory == Memory::host || (signature.inputs > 1 && call.y.memory == Memory::host)) {
      reduce_in_chunks(call, signature);
    } else {
      mailbox_.reduce(main_queue, call, signature.out_size);
    }
    if (call.out.memory == Memory::device) {
      workspace_.upload(main_queue, call.out.data, result, signature.out_size);
    }
  });
  if (call.out.memory == Memory::host) std::memcpy(call.out.data, result, signature.out_size);
}

void Pipeline::reduce_in_chunks(const ReduceCall& call, const Signature& signature) {
  const ReduceCall piece{call.op, call.type, Form::partial, {}, {}, {}};
  const std::size_t partial_size = signature_of(piece).out_size;
  Total total(call.op, call.type);
  std::mutex merging;

  const auto launch = [&](const Chunk& chunk) {
    mailbox_.reduce(chunk.queue, {piece.op, piece.type, piece.form, chunk.x, chunk.y, {}},
                    partial_size);
  };
  const auto merge = [&](const Chunk& chunk) {
    const std::lock_guard lock(merging);
    total.merge(mailbox_.place(chunk.queue), chunk.first, chunk.x.size);
  };
  if (call.x.size > 0) {
    run_flow(workspace_,
             make_plan(workspace_, options_, signature.element_size, call.x, call.y, {}),
             {launch, merge});
  }
  total.write(call.form, mailbox_.place(main_queue));
}

}  // namespace truevec::detail
