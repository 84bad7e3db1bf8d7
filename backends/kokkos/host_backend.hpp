#pragma once

// The backend on an execution space that computes in host memory. Each work item is a long piece
// of the arrays, so that the vectorised loops of the cpu backend do the arithmetic.

#include <Kokkos_Core.hpp>
#include <algorithm>

#include "backends/kokkos/runtime.hpp"
#include "core/backend.hpp"
#include "core/host/map.hpp"
#include "core/host/memory.hpp"
#include "core/host/reduce.hpp"

namespace truevec::detail::kokkos {

/// Cuts an array into at most one piece for each thread.
class Pieces {
 public:
  Pieces(std::size_t size, int threads)
      : size_(size), length_(std::max(least, (size / threads / granule + 1) * granule)) {}

  [[nodiscard]] int count() const { return static_cast<int>((size_ + length_ - 1) / length_); }
  [[nodiscard]] std::size_t first(int piece) const { return piece * length_; }
  [[nodiscard]] std::size_t length(int piece) const {
    return std::min(length_, size_ - first(piece));
  }

 private:
  /// Fewer elements do not repay waking a thread.
  static constexpr std::size_t least = 16384;
  /// Threads seldom share a cache line.
  static constexpr std::size_t granule = 1024;

  std::size_t size_;
  std::size_t length_;
};

struct MapPieces {
  MapCall call;
  Pieces pieces;

  void operator()(int piece) const { map_on_host(call, pieces.first(piece), pieces.length(piece)); }
};

struct ReducePieces {
  using value_type = Total<>;

  ReduceCall call;
  Pieces pieces;

  void init(Total<>& total) const { total = {call.op, call.type}; }

  void operator()(int piece, Total<>& total) const {
    const std::size_t first = pieces.first(piece);
    const std::size_t count = pieces.length(piece);
    total.merge(reduce_on_host(call, first, count).data(), first, count);
  }

  void join(Total<>& total, const Total<>& other) const { total.merge(other); }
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

  void map(Queue /*queue*/, const MapCall& call) override {
    const std::optional<Pieces> pieces = share_out(call.out.size);
    if (!pieces) return map_on_host(call, 0, call.out.size);
    dispatch([&] {
      Kokkos::parallel_for("truevec::map", Range(0, pieces->count()), MapPieces{call, *pieces});
      Space().fence();
    });
  }

  void reduce(Queue /*queue*/, const ReduceCall& call) override {
    Total total(call.op, call.type);
    if (const std::optional<Pieces> pieces = share_out(call.x.size)) {
      dispatch([&] {
        Kokkos::parallel_reduce("truevec::reduce", Range(0, pieces->count()),
                                ReducePieces{call, *pieces}, total);
      });
    } else {
      total.merge(reduce_on_host(call, 0, call.x.size).data(), 0, call.x.size);
    }
    total.write(call.form, call.out.data);
  }

 private:
  using Range = Kokkos::RangePolicy<Space, Kokkos::IndexType<int>>;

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

  /// Nothing if the calling thread is to do the work alone.
  std::optional<Pieces> share_out(std::size_t size) {
    if (!may_call_kokkos()) return std::nullopt;
    if (threads_ == 0) join_kokkos();
    require_running();
    const Pieces pieces(size, threads_);
    if (pieces.count() < 2 && threads_ > 1) return std::nullopt;
    return pieces;
  }

  int threads_ = 0;
};

}  // namespace truevec::detail::kokkos
