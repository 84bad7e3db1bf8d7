#include "core/transfer/staging.hpp"

#include <cstring>

#include "core/host/copy.hpp"
#include "core/transfer/blocks.hpp"
#include "core/transfer/flow.hpp"

namespace truevec::detail {
namespace {

/// Less than this goes through the mailbox, where it needs no wait of its own.
constexpr std::size_t small_input = 64 << 10;
constexpr std::size_t mailbox_bytes = 4 * small_input;

}  // namespace

Staging::Staging(Engine& engine, std::size_t limit)
    : engine_(engine),
      backend_(*engine.backend),
      workspace_(engine.pipeline.workspace),
      limit_(limit),
      mail_before_(workspace_.mail_bytes) {}

Staging::~Staging() {
  if (crossed_) drain(backend_, main_queue);
  workspace_.mail_bytes = mail_before_;
}

bool Staging::stays(const Operand& array) const {
  return array.home == backend_.memory && !array.in_order;
}

Staging::Copy Staging::lay_out(const Operand& array, std::span<Axis> axes, bool is_output) {
  SmallVector<Axis*> moving;
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->stride.*array.strides != 0 || array.in_order) moving.push_back(&*axis);
  }
  if (!array.in_order)
    moving.sort_by([&](const Axis* axis) { return slowness(axis->stride.*array.strides); });
  AxisList steps;
  std::int64_t count = 1;
  for (Axis* axis : moving) {
    steps.push_back({axis->extent, {std::exchange(axis->stride.*array.strides, count), 0, count}});
    count *= axis->extent;
  }
  if (static_cast<std::size_t>(count) > PTRDIFF_MAX / 2 / size_of(array.type))
    throw Error(ErrorCode::out_of_memory,
                "no memory can hold a copy of " + std::to_string(count) + " elements");

  Copy copy{array, make_walk(steps, Pace::output), nullptr, nullptr};
  const std::size_t bytes = copy.bytes();
  if (bytes == 0) return copy;
  const bool crosses = array.home != backend_.memory;
  const bool small = crosses && bytes <= (is_output ? small_output : small_input);
  crossed_ = crossed_ || crosses;
  // It refuses device memory that is given as the host's, before the host touches it.
  if (small) backend_.device_address(array.data, size_of(array.type));
  if (small && workspace_.mail_bytes + bytes <= mailbox_bytes) {
    workspace_.mailbox.reserve(mailbox_bytes);
    const std::size_t at =
        std::exchange(workspace_.mail_bytes, workspace_.mail_bytes + padded(bytes, no_limit));
    copy.mail = workspace_.mailbox.data() + at;
    if (is_output && workspace_.mailbox.mapped() != nullptr)
      copy.there = workspace_.mailbox.mapped() + at;
  }
  if (copy.there != nullptr) return copy;
  copy.there =
      limit_ == no_limit || (is_output && bytes <= small_output)
          ? scratch_.emplace_back(backend_.scratch(bytes)).get()
          : workspace_.device.data() + std::exchange(pooled_, pooled_ + padded(bytes, limit_));
  return copy;
}

void Staging::load(const Copy& copy) {
  const auto& [array, walk, there, mail] = copy;
  if (walk.size == 0) return;
  if (mail != nullptr) {
    backend_.wait(main_queue);  // Queued work may still write the array.
    gather(walk, size_of(array.type), array.data, mail, 0, walk.size);
    return workspace_.upload(main_queue, there, mail, copy.bytes());
  }
  if (array.home != backend_.memory && walk.rank == 1 && walk.axis[0].stride.x == 1 &&
      backend_.device_address(array.data, copy.bytes()) != nullptr) {
    return workspace_.upload(main_queue, there, array.data, copy.bytes());
  }
  Homes homes(backend_.memory);
  homes.x = array.home;
  run(engine_, {Op::copy, array.type, array.data, nullptr, there, {}, {}, walk}, homes);
}

void Staging::store(const Copy& copy) {
  MapJob back{
      Op::copy, copy.array.type, copy.there, nullptr, const_cast<void*>(copy.array.data), {},
      {},       copy.walk};
  for (Axis& axis : back.walk.axis) std::swap(axis.stride.x, axis.stride.out);
  Homes homes(backend_.memory);
  homes.out = copy.array.home;
  run(engine_, back, homes);
}

const void* Staging::input(const Operand& array, std::span<Axis> axes) {
  if (stays(array)) return array.data;
  const Copy copy = lay_out(array, axes, false);
  load(copy);
  return copy.there;
}

void* Staging::output(const Operand& array, std::span<Axis> axes, Start start) {
  if (stays(array)) return const_cast<void*>(array.data);
  const Copy& copy = outputs_.at(output_count_++) = lay_out(array, axes, true);
  const std::int64_t count = copy.walk.size;
  if (copy.mail != nullptr && workspace_.mailbox.mapped() != nullptr && start != Start::anything) {
    backend_.wait(main_queue);
    std::memset(copy.mail, 0, copy.bytes());
    if (start == Start::itself)
      gather(copy.walk, size_of(array.type), array.data, copy.mail, 0, count);
  } else if (start == Start::itself) {
    load(copy);
  } else if (start == Start::zeros && count > 0) {
    backend_.map(main_queue, {Op::fill,
                              array.type,
                              nullptr,
                              nullptr,
                              copy.there,
                              {},
                              {},
                              {1, count, {{count, {0, 0, 1}}}}});
  }
  return copy.there;
}

const void* Staging::input(const void* host, Type type, std::int64_t count) {
  Axis axis{count, {1, 0, 0}};
  return input({host, type, Memory::host}, {&axis, 1});
}

void* Staging::output(void* host, Type type, std::int64_t count, Start start) {
  Axis axis{count, {1, 0, 0}};
  return output({host, type, Memory::host}, {&axis, 1}, start);
}

void Staging::finish() {
  const auto outputs = std::span(outputs_).first(std::exchange(output_count_, 0));
  for (const Copy& copy : outputs) {
    if (copy.mail == nullptr) continue;
    if (workspace_.mailbox.mapped() == nullptr) {
      workspace_.download(main_queue, copy.mail, copy.there, copy.bytes());
    } else {
      workspace_.to_host += copy.bytes();
    }
  }
  if (std::exchange(crossed_, false)) backend_.wait(main_queue);
  for (const Copy& copy : outputs) {
    const auto& [array, walk, there, mail] = copy;
    mail == nullptr
        ? store(copy)
        : scatter(walk, size_of(array.type), const_cast<void*>(array.data), mail, 0, walk.size);
  }
}

}  // namespace truevec::detail
