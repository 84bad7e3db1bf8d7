// The reference backend: OpenMP threads, each on one piece of the arrays.

#include "core/backend.hpp"

#include <omp.h>

#include "backends/cpu/map/map.hpp"
#include "backends/cpu/map/steps.hpp"
#include "backends/cpu/map/training.hpp"
#include "backends/cpu/openmp_threads.hpp"
#include "backends/cpu/reduce/own_terms.hpp"
#include "backends/cpu/reduce/reduce.hpp"
#include "backends/cpu/scan/scan.hpp"
#include "core/host/memory.hpp"
#include "truevec/error.hpp"

namespace truevec::detail {
namespace {

class CpuBackend final : public Backend {
 public:
  CpuBackend() : Backend("cpu", true, Memory::host) {}

  Allocation allocate(Placement /*placement*/, std::size_t bytes) override {
    return allocate_pageable(bytes);
  }

  void map(Queue /*queue*/, const MapJob& job) override { map_on_host(job, threads_); }
  void reduce(const ReduceJob& job) override { reduce_on_host(job, threads_); }
  void matmul(const MatmulJob& product) override { matmul_on_host(product, threads_); }
  void scan(const ScanJob& job) override { scan_on_host(job, threads_); }
  void step(const StepJob& job) override { step_on_host(job, threads_); }
  void train(const TrainingJob& job) override { train_on_host(job, threads_); }
  AnyAccumulation sum_terms(const TermsCall& call) override {
    return sum_terms_on_host(call, threads_);
  }

 private:
  OpenMpThreads threads_;
};

std::vector<Device> cpu_devices() {
  constexpr const char* vectors[] = {"", ", AVX2", ", AVX-512"};
  Device device;
  device.id = "cpu";
  device.name = "OpenMP threads: " + std::to_string(omp_get_max_threads()) +
                vectors[static_cast<int>(best_simd())];
  device.usable = true;
  return {device};
}

std::unique_ptr<Backend> create_cpu(std::optional<int> device, const ContextOptions& /*options*/) {
  if (device.value_or(0) != 0) throw Error(ErrorCode::no_device, "it has device 0 only");
  return std::make_unique<CpuBackend>();
}

}  // namespace

BackendEntry cpu_backend() { return {"cpu", true, false, cpu_devices, create_cpu}; }

}  // namespace truevec::detail
