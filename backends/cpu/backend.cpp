// The reference backend: OpenMP threads, each on one piece of the arrays.

#include "core/backend.hpp"

#include <omp.h>
#include <unistd.h>

#include "backends/cpu/threads.hpp"
#include "core/host/groups.hpp"
#include "core/host/map.hpp"
#include "core/host/memory.hpp"
#include "core/host/reduce.hpp"
#include "truevec/error.hpp"

namespace truevec::detail {
namespace {

/// OpenMP's threads do not survive a fork, and a child that waits for them hangs.
const pid_t loading_process = getpid();

class OpenMpThreads final : public Threads {
  [[nodiscard]] int count() const override {
    return getpid() == loading_process ? omp_get_max_threads() : 1;
  }

  void launch(int pieces, const std::function<void(int)>& work) const override {
#pragma omp parallel for num_threads(pieces) schedule(static)
    for (int piece = 0; piece < pieces; ++piece) work(piece);
  }
};

class CpuBackend final : public Backend {
 public:
  CpuBackend() : Backend("cpu", true, Memory::host) {}

  Allocation allocate(Placement /*placement*/, std::size_t bytes) override {
    return allocate_pageable(bytes);
  }

  void map(Queue /*queue*/, const MapCall& call) override {
    for_each_piece(call.out.size,
                   [&](std::size_t first, std::size_t count) { map_on_host(call, first, count); });
  }

  void reduce(Queue /*queue*/, const ReduceCall& call) override { reduce_on_host(call, threads_); }
  void map_nd(const MapJob& job) override { map_on_host(job, threads_); }
  void reduce_groups(const GroupJob& job) override { reduce_groups_on_host(job, threads_); }
  void scan(const ScanJob& job) override { scan_on_host(job, threads_); }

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
