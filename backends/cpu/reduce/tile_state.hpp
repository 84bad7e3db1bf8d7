#pragma once

// What a thread keeps for a tile of outputs while their terms go by.

#include <memory>
#include <memory_resource>
#include <span>

#include "backends/cpu/operands.hpp"
#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// The slots that a pass works on, rising.
struct Slots {
  int count = 0;
  std::int16_t slot[tile_size];
  /// Of the terms of each one's first sum, where a pass has found it.
  double rough_mean[tile_size];

  void add(int number, double mean = 0) {
    rough_mean[count] = mean;
    slot[count++] = static_cast<std::int16_t>(number);
  }
  [[nodiscard]] std::span<const std::int16_t> all() const { return {slot, slot + count}; }
};

/// No method throws.
class TileState {
 public:
  explicit TileState(Type operand_type) : operand(operand_type) {}
  TileState(const TileState&) = delete;
  TileState& operator=(const TileState&) = delete;
  virtual ~TileState() = default;

  /// The type that it takes elements as.
  const Type operand;

  /// For a second look: whether it may settle a slot in doubt.
  [[nodiscard]] virtual bool helps(double /*rough_mean*/) const { return false; }
  /// Starts a tile of `count` slots. A later pass needs to take only those in `doubts`.
  virtual void start(int count, const Slots& doubts) = 0;
  /// Whether it takes the terms of any of these slots.
  [[nodiscard]] virtual bool wants(int /*slot*/, int /*count*/) const { return true; }
  virtual void add(const Lines& lines) = 0;
  virtual void add(const Band& band) = 0;
  /// With one of its own kind, started alike.
  virtual void merge(const TileState& other) = 0;
  /// Writes each slot's result to element `at[slot]` of the output, and lists in `doubts` those
  /// that it cannot.
  virtual void finish(const std::int64_t* at, Slots& doubts) = 0;
};

/// What the states of a job are made with.
struct StateKit {
  const ReduceJob& job;
  Simd simd;
  std::pmr::memory_resource* memory;

  template <class T>
  [[nodiscard]] std::shared_ptr<T> make(const auto&... more) const {
    return std::allocate_shared<T>(std::pmr::polymorphic_allocator<>(memory), job, simd, more...);
  }
};

/// The first pass of real sums and of statistics, which may leave doubt. Null if there is none.
std::shared_ptr<TileState> bounded_sums(const StateKit& kit);
/// Second looks at a whole tile, which are much quicker than wide sums and settle the usual causes
/// of many doubts. Null where the job has none.
std::shared_ptr<TileState> shifted_moments(const StateKit& kit);
std::shared_ptr<TileState> infinite_terms(const StateKit& kit);
/// Their last pass, with room for so many slots.
std::shared_ptr<TileState> wide_sums(const StateKit& kit, int slots);
std::shared_ptr<TileState> integer_sums(const StateKit& kit);
std::shared_ptr<TileState> extremes(const StateKit& kit);

}  // namespace truevec::detail
