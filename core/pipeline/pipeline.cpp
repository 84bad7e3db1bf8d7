#include "core/pipeline/pipeline.hpp"

#include <cstring>
#include <mutex>

#include "core/pipeline/flow.hpp"
#include "core/total.hpp"

namespace truevec::detail {
namespace {

/// Runs `work`, and then waits for the main lane even if it threw.
void run_to_completion(Backend& backend, const auto& work) {
  try {
    work();
    backend.wait(main_lane);
  } catch (...) {
    drain(backend, main_lane);
    throw;
  }
}

}  // namespace

void Pipeline::run(const MapCall& call, const Shape& shape) {
  const Stage stage(workspace_.backend, "truevec elementwise");
  if (copy_whole(call, shape)) return;
  const auto launch = [&](const Chunk& chunk) {
    workspace_.backend.map(
        chunk.lane, {call.op, call.type, chunk.x, chunk.y, chunk.out, call.alpha, call.beta});
  };
  run_flow(workspace_,
           make_plan(workspace_, options_, shape.element_size, call.x, call.y, call.out),
           {launch, nullptr});
}

bool Pipeline::copy_whole(const MapCall& call, const Shape& shape) {
  if (call.op != MapOp::copy || call.x.memory == call.out.memory || call.x.stride != 1 ||
      call.out.stride != 1) {
    return false;
  }
  const bool up = call.x.memory == Memory::host;
  const std::size_t bytes = call.out.size * shape.element_size;
  if (workspace_.backend.device_address(up ? call.x.data : call.out.data, bytes) == nullptr) {
    return false;
  }
  run_to_completion(workspace_.backend, [&] {
    (workspace_.*(up ? &Workspace::upload : &Workspace::download))(main_lane, call.out.data,
                                                                   call.x.data, bytes);
  });
  return true;
}

void Pipeline::run(const ReduceCall& call, const Shape& shape) {
  const Stage stage(workspace_.backend, "truevec reduction");
  mailbox_.open();
  void* result = mailbox_.place(main_lane);
  run_to_completion(workspace_.backend, [&] {
    if (call.x.memory == Memory::host || (shape.inputs > 1 && call.y.memory == Memory::host)) {
      reduce_in_chunks(call, shape);
    } else {
      mailbox_.reduce(main_lane, call, shape.out_size);
    }
    if (call.out.memory == Memory::device) {
      workspace_.upload(main_lane, call.out.data, result, shape.out_size);
    }
  });
  if (call.out.memory == Memory::host) std::memcpy(call.out.data, result, shape.out_size);
}

void Pipeline::reduce_in_chunks(const ReduceCall& call, const Shape& shape) {
  const ReduceCall piece{call.op, call.type, Finish::partial, {}, {}, {}};
  const std::size_t partial_size = shape_of(piece).out_size;
  Total total(call.op, call.type);
  std::mutex merging;

  const auto launch = [&](const Chunk& chunk) {
    mailbox_.reduce(chunk.lane, {piece.op, piece.type, piece.finish, chunk.x, chunk.y, {}},
                    partial_size);
  };
  const auto merge = [&](const Chunk& chunk) {
    const std::lock_guard lock(merging);
    total.merge(mailbox_.place(chunk.lane), chunk.first);
  };
  if (call.x.size > 0) {
    run_flow(workspace_, make_plan(workspace_, options_, shape.element_size, call.x, call.y, {}),
             {launch, merge});
  }
  total.write(call.finish, mailbox_.place(main_lane));
}

}  // namespace truevec::detail
