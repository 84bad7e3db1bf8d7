#pragma once

// Runs the steps, reductions and products of a composition on a context, in its backend's memory.

#include <array>
#include <vector>

#include "core/engine.hpp"
#include "core/layers/step_job.hpp"
#include "core/layers/tensor.hpp"

namespace truevec::detail {

class Composer {
 public:
  /// Refuses a backend that is not exact. `layer` names the call in errors.
  Composer(Context& context, const char* layer);

  [[nodiscard]] Engine& engine() const { return engine_; }
  [[nodiscard]] Backend& backend() const { return *engine_.backend; }

  /// How many elements a block's scratch arrays should have: on the host, about what caches hold.
  [[nodiscard]] std::int64_t block_elements() const;

  /// Scratch memory in C order.
  [[nodiscard]] Tensor make(Type type, const SmallShape& extents) const;

  /// The inputs broadcast to the shape of `out`, which may be one of them.
  template <class Step, class... Inputs>
  void map_to(const Tensor& out, const Inputs&... inputs) const {
    run_step(step_number<Step>(), out, pointers(inputs...));
  }

  /// The same, by the step's number.
  using Pointers = std::span<const Tensor* const>;
  void run_step(int step, const Tensor& out, Pointers inputs) const;

  /// The same into new memory, of the type that the step gives.
  template <class Step, class... Inputs>
  [[nodiscard]] Tensor map(const Inputs&... inputs) const {
    Tensor out = make(type_of<StepResult<Step>>, common_extents(pointers(inputs...)));
    map_to<Step>(out, inputs...);
    return out;
  }

  void copy(const Tensor& from, const Tensor& to) const;
  void clear(const Tensor& out) const;

  /// Along these axes, which stay with extent 1. `y` is for an operation of two inputs.
  void reduce_to(const Tensor& out, Op op, std::span<const std::int64_t> axes, const Tensor& x,
                 const Tensor& y = {}, bool onto = false) const;
  [[nodiscard]] Tensor reduce(Type type, Op op, std::initializer_list<std::int64_t> axes,
                              const Tensor& x, const Tensor& y = {}) const;

  /// The elements as doubles, in C order. It waits for them.
  [[nodiscard]] std::vector<double> read(const Tensor& x) const;

 private:
  template <class... Inputs>
  static std::array<const Tensor*, sizeof...(Inputs)> pointers(const Inputs&... inputs) {
    return {&inputs...};
  }

  static SmallShape common_extents(Pointers inputs);

  Context& context_;
  Engine& engine_;
};

}  // namespace truevec::detail
