#pragma once

// The parts of the byte format of docs/formats.md.

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "core/partial/long_sum.hpp"

namespace truevec::detail {

struct StoredHeader {
  /// From `transient` on, a kind adds the number of an Op. Those are sent only between the
  /// processes of one computation.
  enum Kind { accumulator, sums, moments, weighted, comoments, transient = 128 };

  int kind;
  Type type;
  std::vector<std::int64_t> extents;
};

/// A sum: `special` if that is not finite, and else `record`.
struct StoredSum {
  double special = 0;
  Record record{};
};

class FormatWriter {
 public:
  explicit FormatWriter(const StoredHeader& header);
  void write(std::int64_t word);
  void write(const StoredSum& sum);
  std::vector<std::byte> finish();

 private:
  void put(std::uint64_t value, int bytes);

  std::vector<std::byte> bytes_;
};

/// Everything here throws `invalid_argument` for bytes that break the format.
class FormatReader {
 public:
  /// Checks the version and the checksum.
  explicit FormatReader(std::span<const std::byte> bytes);

  [[nodiscard]] const StoredHeader& header() const { return header_; }
  /// Throws unless the rest is long enough for the groups of the header, at so many bytes each.
  void expect_groups(std::size_t least_bytes) const;
  std::int64_t read_word();
  /// A sum with no digit below `first_place`, and less than 2^`most_bits` in magnitude. Its digits
  /// are valid until the next call.
  StoredSum read_sum(int first_place, int most_bits);
  void finish() const;

  [[noreturn]] static void damaged(const std::string& reason);

 private:
  std::uint64_t get(std::size_t bytes);

  std::span<const std::byte> rest_;
  StoredHeader header_{};
  std::uint32_t digits_[255] = {};
};

}  // namespace truevec::detail
