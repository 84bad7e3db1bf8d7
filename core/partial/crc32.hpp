#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace truevec::detail {

/// The checksum of zlib and PNG, eight bytes at a time.
inline std::uint32_t crc32(std::span<const std::byte> bytes) {
  // Entry [k][b] is what the byte b, with k zero bytes after it, leaves in the register.
  static constexpr auto table = [] {
    std::array<std::array<std::uint32_t, 256>, 8> entries{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t rest = byte;
      for (auto& row : entries) {
        for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1) * 0xedb88320;
        row[byte] = rest;
      }
    }
    return entries;
  }();

  std::uint32_t crc = 0xffffffff;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t before = crc;
    crc = 0;
    for (int i = 0; i < 8; ++i)
      crc ^= table[7 - i][(before >> 8 * i & 0xff) ^ std::to_integer<unsigned>(bytes[i])];
  }
  for (const std::byte byte : bytes)
    crc = crc >> 8 ^ table[0][(crc & 0xff) ^ std::to_integer<unsigned>(byte)];
  return ~crc;
}

}  // namespace truevec::detail
