#include "core/checks.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

using Wide = __int128_t;

/// One array of a call, as bytes.
class Argument {
 public:
  Argument(const Backend& backend, const char* name, const RawView& view, std::size_t element_size)
      : name_(name),
        view_(view),
        element_size_(element_size),
        address_(reinterpret_cast<std::uintptr_t>(view.data)) {
    if (view.memory == Memory::device && backend.memory == Memory::host) {
      fail("is in device memory, which the " + backend.name + " backend cannot reach");
    }
    if (view.size == 0) return;
    if (view.data == nullptr) {
      fail("is a null pointer with " + std::to_string(view.size) + " elements");
    }
    const std::size_t alignment = std::min(element_size, alignof(std::int64_t));
    if ((address_ & (alignment - 1)) != 0) {
      fail("is not aligned to its " + std::to_string(alignment) + "-byte elements");
    }
    std::ptrdiff_t reach = 0;
    if (view.size > PTRDIFF_MAX || __builtin_mul_overflow(view.size - 1, view.stride, &reach) ||
        __builtin_mul_overflow(reach, element_size, &reach) || address_ + reach < 0 ||
        address_ + reach > UINTPTR_MAX) {
      fail("reaches beyond the address space, with " + std::to_string(view.size) +
           " elements at stride " + std::to_string(view.stride));
    }
    begin_ = address_ + std::min<std::ptrdiff_t>(reach, 0);
    end_ = address_ + std::max<std::ptrdiff_t>(reach, 0) + element_size;
  }

  void check_length(const Argument& other) const {
    if (view_.size == other.view_.size) return;
    fail("has " + std::to_string(view_.size) + " elements but " + other.name_ + " has " +
         std::to_string(other.view_.size));
  }

  /// For an output.
  void check_overlap(const Argument& input) const {
    if (begin_ >= input.end_ || input.begin_ >= end_ || same_as(input) || interleaves(input))
      return;
    fail("overlaps " + std::string(input.name_) +
         "; it may be the very same view, or interleave with it at an equal stride");
  }

 private:
  [[noreturn]] void fail(const std::string& reason) const { refuse(name_ + (" " + reason)); }

  [[nodiscard]] Wide step() const { return Wide{view_.stride} * element_size_; }

  [[nodiscard]] bool same_as(const Argument& other) const {
    return address_ == other.address_ && begin_ == other.begin_ && end_ == other.end_ &&
           view_.size == other.view_.size;
  }

  [[nodiscard]] bool interleaves(const Argument& other) const {
    if (step() != other.step() || step() == 0) return false;
    const Wide period = std::max(step(), -step());
    const Wide phase = ((address_ - other.address_) % period + period) % period;
    return phase >= other.element_size_ && phase + element_size_ <= period;
  }

  const char* name_;
  const RawView& view_;
  std::size_t element_size_;
  Wide address_;
  Wide begin_ = 0;
  Wide end_ = 0;
};

}  // namespace

void check_domain(const Operation& operation, std::string_view called, Type type) {
  if (operation.takes(type)) return;
  refuse(
      std::string(called) +
      (operation.domain == Domain::reals ? " takes reals, not " : " takes f32, f16 or bf16, not ") +
      std::string(name(type)));
}

void check(const ContextOptions& options) {
  if (options.pipeline_streams < 0 || options.pipeline_streams > pipeline_queues) {
    refuse("pipeline_streams is " + std::to_string(options.pipeline_streams) +
           "; it must be from 1 to " + std::to_string(pipeline_queues) + ", or 0 for automatic");
  }
  if (options.memory_budget < 2 * sizeof(double)) {
    refuse("memory_budget is " + std::to_string(options.memory_budget) +
           " bytes; it must be at least 16, which holds one element of each input");
  }
}

void check(const Backend& backend, const MapCall& call, const Signature& signature) {
  check_domain(facts(call.op), name(call.op), call.type);
  const Argument out(backend, "out", call.out, signature.out_size);
  if (call.out.stride == 0 && call.out.size > 1) {
    refuse("out has stride 0, which would write " + std::to_string(call.out.size) +
           " results to one place");
  }
  for (int i = 0; i < signature.inputs; ++i) {
    const Argument input(backend, i == 0 ? "x" : "y", i == 0 ? call.x : call.y,
                         signature.element_size);
    input.check_length(out);
    out.check_overlap(input);
  }
}

void check(const Backend& backend, const ReduceCall& call, const Signature& signature) {
  if (call.kernel != nullptr && backend.name != "cuda") {
    refuse("transform_sum of a device function needs the cuda backend, not " + backend.name);
  }
  const Argument out(backend, "out", call.out, signature.out_size);
  if (call.out.size != 1) {
    refuse("out has " + std::to_string(call.out.size) + " elements; a reduction writes one");
  }
  const Argument x(backend, "x", call.x, signature.element_size);
  out.check_overlap(x);
  if (signature.inputs > 1) {
    const Argument y(backend, "y", call.y, signature.element_size);
    x.check_length(y);
    out.check_overlap(y);
  }
  if (facts(call.op).is_extreme() && call.form == Form::rounded && call.x.size == 0) {
    refuse("x is empty, so it has no least or greatest element");
  }
}

}  // namespace truevec::detail
