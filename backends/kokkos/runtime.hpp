#pragma once

// The life of Kokkos in this process, which truevec may share with the host program.

#include <exception>
#include <mutex>
#include <string>

#include "backends/kokkos/cuda_contexts.hpp"
#include "truevec/error.hpp"

namespace truevec::detail::kokkos {

/// False while the program's static objects are still being constructed, Kokkos's among them.
bool is_loaded();

/// Whether this is a forked child, in which the parent's threads are gone.
bool is_forked();

/// Why Kokkos can no longer start; empty if it can, or is running.
std::string obstacle();

/// Initialises Kokkos unless it is running, and then finalises it at exit. Throws `no_device`.
void start();

/// Throws `backend_failure` once Kokkos has been finalised.
void require_running();

/// Runs `work`, which calls Kokkos, on Kokkos's GPU, and throws what it throws as an Error with
/// that code.
template <class Work>
auto guarded(ErrorCode code, const Work& work) {
  require_running();
  const OnKokkosGpu selected;
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    throw Error(code, std::string("Kokkos: ") + error.what());
  }
}

inline std::mutex dispatch_mutex;

/// For work that launches kernels, which Kokkos does not make safe from two threads at once.
template <class Work>
void dispatch(const Work& work) {
  const std::lock_guard lock(dispatch_mutex);
  guarded(ErrorCode::backend_failure, work);
}

}  // namespace truevec::detail::kokkos
