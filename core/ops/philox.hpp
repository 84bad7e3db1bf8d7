#pragma once

// Philox4x32-10, the counter-based generator of Salmon, Moraes, Dror and Shaw.

#include <cstdint>

#include "truevec/detail/portable.hpp"

namespace truevec::detail {

struct PhiloxWords {
  std::uint32_t a, b, c, d;
};

/// The first word of the key is the lower half of `key`.
template <int Rounds = 10>
TRUEVEC_PORTABLE PhiloxWords philox(PhiloxWords counter, std::uint64_t key) {
  if constexpr (Rounds == 0) {
    return counter;
  } else {
    const PhiloxWords in = philox<Rounds - 1>(counter, key);
    const std::uint32_t low_key = static_cast<std::uint32_t>(key) + (Rounds - 1) * 0x9e3779b9U;
    const std::uint32_t high_key =
        static_cast<std::uint32_t>(key >> 32) + (Rounds - 1) * 0xbb67ae85U;
    const std::uint64_t first = std::uint64_t{in.a} * 0xd2511f53U;
    const std::uint64_t second = std::uint64_t{in.c} * 0xcd9e8d57U;
    return {static_cast<std::uint32_t>(second >> 32) ^ in.b ^ low_key,
            static_cast<std::uint32_t>(second),
            static_cast<std::uint32_t>(first >> 32) ^ in.d ^ high_key,
            static_cast<std::uint32_t>(first)};
  }
}

}  // namespace truevec::detail
