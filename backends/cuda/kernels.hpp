#pragma once

#include "backends/cuda/runtime/runtime.hpp"

namespace truevec::detail::cuda {

void launch_map(const Launch& launch, const MapJob& job);
void launch_reduce(const Launch& launch, const ReduceJob& job);
void launch_scan(const Launch& launch, const ScanJob& job);
void launch_matmul(const Launch& launch, const MatmulJob& product);
bool launch_layer(const Launch& launch, const LayerJob& job);
bool launch_step(const Launch& launch, const StepJob& job);
void launch_training(const Launch& launch, const TrainingJob& job);
std::size_t reduce_scratch_bytes(int multiprocessors);

inline constexpr Kernels own_kernels{
    "cuda",      true,          reduce_scratch_bytes, launch_map,      launch_reduce,
    launch_scan, launch_matmul, launch_layer,         launch_training, launch_step};

}  // namespace truevec::detail::cuda
