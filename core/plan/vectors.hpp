#pragma once

// The jobs that come down to vectors, for which backends have leaner kernels.

#include <optional>

#include "core/plan/jobs.hpp"

namespace truevec::detail {

/// An array that the operation does not take is empty, with stride 1.
struct VectorMap {
  Op op;
  Type type;
  RawView x;
  RawView y;
  RawView out;
  Scalar alpha;
  Scalar beta;
};

/// One reduction of everything: no statistic, and no term is skipped or added. Reals give their
/// usual type. Only an extreme has the form `partial`.
struct VectorReduce {
  Op op;
  Type type;
  RawView x;
  RawView y;
  void* out;
  Epilogue epilogue;
};

/// The cuda backend's kernel for a VectorReduce, as the user's compiler built it round a function.
struct OwnKernel {
  struct Place {
    void* stream;
    int blocks;
    int threads;
    void* scratch;
  };

  const void* function;
  /// Returns a `cudaError_t`.
  int (*launch)(const void* function, const VectorReduce& call, const Place& place);
};

/// The elements along the fastest axis, where every other index is 0.
VectorMap first_run(const MapJob& job);

std::optional<VectorMap> as_vector(const MapJob& job);
std::optional<VectorReduce> as_vector(const ReduceJob& job);

}  // namespace truevec::detail
