#pragma once

// Work on a model's weights, in place and one weight at a time. Every array is contiguous, and is
// where the backend computes.

#include <cstdint>
#include <variant>

#include "truevec/detail/elements.hpp"

namespace truevec::detail {

/// Adds each of `gradient` to a sum in two doubles. Where that would round, it leaves the sum alone
/// and sets the weight's bit in `refused`.
struct CollectStep {
  const void* gradient;
  double* heads;
  double* tails;
  std::uint32_t* refused;
};

/// A setting that may be known only where the backend computes, as under a CUDA graph.
struct Setting {
  double value;
  /// If it is not null, it holds the value.
  const float* at;

  [[nodiscard]] TRUEVEC_PORTABLE double get() const { return at != nullptr ? *at : value; }
};

/// A step of Adam or AdamW, with the meanings of torch.optim.Adam.
struct AdamStep {
  void* weights;
  const void* gradient;
  void* means;
  void* squares;
  /// Null without AMSGrad.
  void* greatest_squares;
  /// The number of this step, from 1.
  Setting step;
  Setting rate;
  /// Nothing changes unless it is 0.
  Setting skip;
  double beta1;
  double beta2;
  double eps;
  double decay;
  bool decoupled;
  bool maximize;
};

struct TrainingJob {
  /// A real type: that of each `void` array.
  Type type;
  /// At least 1.
  std::int64_t size;
  std::variant<CollectStep, AdamStep> step;
};

}  // namespace truevec::detail
