#pragma once

// The backend on an execution space that computes in host memory. Each work item is a long piece
// of the arrays, so that the vectorised loops of the cpu backend do the arithmetic.

#include <Kokkos_Core.hpp>
#include <functional>

#include "backends/cpu/map/map.hpp"
#include "backends/cpu/map/steps.hpp"
#include "backends/cpu/reduce/own_terms.hpp"
#include "backends/cpu/reduce/reduce.hpp"
#include "backends/cpu/scan/scan.hpp"
#include "backends/kokkos/runtime.hpp"
#include "core/backend.hpp"
#include "core/host/memory.hpp"

namespace truevec::detail::kokkos {

template <class Space>
class SpaceThreads final : public Threads {
 public:
  /// `label` is what profilers show.
  SpaceThreads(const char* label, int threads) : label_(label), threads_(threads) {}

 private:
  [[nodiscard]] int count() const override { return threads_; }

  void launch(int pieces, const std::function<void(int)>& work) const override {
    using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;
    dispatch([&] {
      Kokkos::parallel_for(label_, Range(0, pieces), [&](int piece) { work(piece); });
      Space().fence();
    });
  }

  const char* label_;
  int threads_;
};

template <class Space>
class HostBackend final : public Backend {
 public:
  HostBackend() : Backend("kokkos", true, Memory::host) {
    if (may_call_kokkos()) join_kokkos();
  }

  /// Not from Kokkos, so that a Buffer may outlive it.
  Allocation allocate(Placement /*placement*/, std::size_t bytes) override {
    return allocate_pageable(bytes);
  }

  void map(Queue /*queue*/, const MapJob& job) override { map_on_host(job, lend("truevec::map")); }
  void reduce(const ReduceJob& job) override { reduce_on_host(job, lend("truevec::reduce")); }
  void matmul(const MatmulJob& product) override {
    matmul_on_host(product, lend("truevec::matmul"));
  }
  void scan(const ScanJob& job) override { scan_on_host(job, lend("truevec::scan")); }
  void step(const StepJob& job) override { step_on_host(job, lend("truevec::step")); }
  AnyAccumulation sum_terms(const TermsCall& call) override {
    return sum_terms_on_host(call, lend("truevec::transform_sum"));
  }

 private:
  /// Kokkos would crash before main, hang in a forked child, and abort in a parallel region.
  static bool may_call_kokkos() {
#ifdef KOKKOS_ENABLE_OPENMP
    if (omp_get_level() > 0) return false;
#endif
    return is_loaded() && !is_forked();
  }

  void join_kokkos() {
    start();
    threads_ = Space().concurrency();
  }

  SpaceThreads<Space> lend(const char* label) {
    if (!may_call_kokkos()) return {label, 1};
    if (threads_ == 0) join_kokkos();
    require_running();
    return {label, threads_};
  }

  int threads_ = 0;
};

}  // namespace truevec::detail::kokkos
