#pragma once

// Brings the arrays of one block to where the backend computes, and its outputs back.

#include <array>
#include <span>
#include <vector>

#include "core/dispatch.hpp"

namespace truevec::detail {

struct Operand {
  const void* data;
  Type type;
  Memory home;
  /// Which strides of the axes are its own.
  std::int64_t Offsets::*strides = &Offsets::x;
  /// Whether it is wanted in C order. If not, a copy keeps the order of its strides.
  bool in_order = false;
};

/// A copy has no gaps and no repeats, and `axes` are given its strides. An array that can be used
/// where it is has no copy. Each lives as long as this.
class Staging {
 public:
  /// With a limit, copies lie in the device pool, which the caller has reserved.
  explicit Staging(Engine& engine, std::size_t limit = no_limit);
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging();

  const void* input(const Operand& array, std::span<Axis> axes);

  /// What an output holds when its kernel starts.
  enum class Start { anything, zeros, itself };
  void* output(const Operand& array, std::span<Axis> axes, Start start = Start::anything);

  /// The same for contiguous host memory.
  const void* input(const void* host, Type type, std::int64_t count);
  void* output(void* host, Type type, std::int64_t count, Start start = Start::anything);

  /// Stores the outputs. If anything crossed the link, it waits.
  void finish();

 private:
  struct Copy {
    Operand array;
    /// From the array's strides, in `x`, to the copy's.
    Walk walk;
    void* there;
    /// Its part of the mailbox, if it has one.
    std::byte* mail;

    [[nodiscard]] std::size_t bytes() const { return walk.size * size_of(array.type); }
  };

  [[nodiscard]] bool stays(const Operand& array) const;
  Copy lay_out(const Operand& array, std::span<Axis> axes, bool is_output);
  void load(const Copy& copy);
  void store(const Copy& copy);

  Engine& engine_;
  Backend& backend_;
  Workspace& workspace_;
  std::size_t limit_;
  std::size_t mail_before_;
  std::size_t pooled_ = 0;
  bool crossed_ = false;
  std::vector<Allocation> scratch_;
  std::size_t output_count_ = 0;
  std::array<Copy, 2> outputs_;
};

}  // namespace truevec::detail
