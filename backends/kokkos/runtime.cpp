#include "backends/kokkos/runtime.hpp"

#include <unistd.h>

#include <Kokkos_Core.hpp>
#include <cstdlib>

namespace truevec::detail::kokkos {
namespace {

/// Zero until the static objects of this file are constructed, which is after those of a program
/// that links it.
const pid_t loading_process = getpid();

pid_t starting_process = 0;

constexpr const char* finalised = "Kokkos has been finalised, and it runs only once in a process";

#if KOKKOS_VERSION >= 40000
bool is_finalised() { return Kokkos::is_finalized(); }

void initialise_quietly() {
  Kokkos::initialize(Kokkos::InitializationSettings().set_disable_warnings(true));
}
#else
// Kokkos 3 does not say, and its Serial space can start again.
bool is_finalised() { return false; }

void initialise_quietly() { Kokkos::initialize(); }
#endif

void finalise_at_exit() {
  // A forked child would wait for threads that it does not have.
  if (getpid() != starting_process || !Kokkos::is_initialized()) return;
  try {
    Kokkos::fence();
    Kokkos::finalize();
  } catch (const std::exception&) {
    return;  // The device has failed, and nobody is left to tell.
  }
}

}  // namespace

bool is_loaded() { return loading_process != 0; }

bool is_forked() { return is_loaded() && getpid() != loading_process; }

std::string obstacle() { return is_finalised() ? finalised : ""; }

void start() {
  const std::lock_guard lock(dispatch_mutex);
  if (Kokkos::is_initialized()) return;
  if (is_finalised()) throw Error(ErrorCode::no_device, finalised);
  if (!is_loaded()) throw Error(ErrorCode::no_device, "Kokkos cannot start before main");
  try {
    const KeptContextStack callers;
    initialise_quietly();
  } catch (const std::exception& error) {
    throw Error(ErrorCode::no_device, std::string("Kokkos did not start: ") + error.what());
  }
  starting_process = getpid();
  // Registered last, so it runs before Kokkos and the GPU's runtime take themselves down.
  std::atexit(finalise_at_exit);
}

void require_running() {
  if (!Kokkos::is_initialized()) throw Error(ErrorCode::backend_failure, finalised);
}

}  // namespace truevec::detail::kokkos
