#pragma once

// Compiles a loop once for each x86-64 vector width, and picks one at run time.

#include <type_traits>

#include "core/host/float_mode.hpp"

namespace truevec::detail {

enum class Simd { baseline, avx2, avx512 };

/// The widest that this processor has.
inline Simd best_simd() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma")) return Simd::baseline;
  const bool avx512 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq");
  return avx512 ? Simd::avx512 : Simd::avx2;
#else
  return Simd::baseline;
#endif
}

/// In bytes.
template <int Width>
using VectorWidth = std::integral_constant<int, Width>;

// Not inlined, so that no arithmetic moves out of the floating-point mode set round them.
[[gnu::flatten, gnu::noinline]] void run_baseline(const auto& loop) { loop(VectorWidth<16>{}); }
#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2,fma")]] void run_avx2(const auto& loop) {
  loop(VectorWidth<32>{});
}
[[gnu::flatten, gnu::target("avx512vl,avx512bw,avx512dq,fma")]] void run_avx512(const auto& loop) {
  loop(VectorWidth<64>{});
}
#endif

/// Runs `loop(VectorWidth)`, for a caller that has set the floating-point mode.
void with_vectors([[maybe_unused]] Simd simd, const auto& loop) {
#ifdef __x86_64__
  if (simd == Simd::avx512) return run_avx512(loop);
  if (simd == Simd::avx2) return run_avx2(loop);
#endif
  run_baseline(loop);
}

/// Runs `loop(VectorWidth)` in the default floating-point mode.
void run_vectorised(Simd simd, const auto& loop) {
  const DefaultFloatMode mode;
  with_vectors(simd, loop);
}

}  // namespace truevec::detail
