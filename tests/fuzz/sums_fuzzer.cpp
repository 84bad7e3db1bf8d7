// Any bytes are refused, or are sums that can be used and are written back as the same bytes.

#include <algorithm>
#include <cstdlib>

#include "core/partial/crc32.hpp"
#include "truevec/truevec.hpp"

namespace {

namespace detail = truevec::detail;

void read_partial(std::span<const std::byte> bytes) {
  const auto partial = detail::RawPartial::from_bytes(bytes);
  if (!std::ranges::equal(partial.to_bytes(), bytes)) std::abort();
  std::vector<std::int64_t> results(partial.size());
  const auto write = [&](const detail::RawPartial& sums) {
    sums.write(sums.op(), 0, facts(sums.op()).result_type(sums.type()), results.data());
  };
  write(partial);
  write(partial + partial);
}

void read_accumulator(std::span<const std::byte> bytes) {
  auto [type, words] = detail::accumulation_from_bytes(bytes);
  if (!std::ranges::equal(detail::accumulation_to_bytes(type, words.data()), bytes)) std::abort();
  detail::merge_accumulations(type, words.data(), words.data());
  std::int64_t result = 0;
  detail::round_accumulation(type, words.data(), false, facts(type).sum, &result);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  const auto given = std::as_bytes(std::span(data, size));
  // With a right checksum, damage gets as far as the rest of the reader.
  std::vector<std::byte> mended(given.begin(), given.end());
  if (size >= 4) {
    const std::uint32_t checksum = detail::crc32(given.first(size - 4));
    for (int i = 0; i < 4; ++i) mended[size - 4 + i] = static_cast<std::byte>(checksum >> 8 * i);
  }
  for (const auto bytes : {given, std::span<const std::byte>(mended)}) {
    for (const auto read : {read_partial, read_accumulator}) {
      try {
        read(bytes);
      } catch (const truevec::Error& error) {
        using enum truevec::ErrorCode;
        if (error.code() != invalid_argument && error.code() != overflow) std::abort();
      }
    }
  }
  return 0;
}
