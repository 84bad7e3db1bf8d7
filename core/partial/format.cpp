#include "core/partial/format.hpp"

#include <bit>
#include <utility>

#include "core/partial/crc32.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {
namespace {

/// "TVSM", for truevec sums.
constexpr std::uint64_t magic = 0x4d535654;
constexpr std::uint64_t newest_version = 3;
constexpr std::size_t checksum_bytes = 4;

enum Tag { positive, negative, plus_infinity, minus_infinity, not_a_number };

/// The oldest that has this kind, so that older libraries read all that they can.
std::uint64_t version_of(int kind) {
  return kind == StoredHeader::weighted || kind == StoredHeader::comoments ? 3 : 2;
}

}  // namespace

FormatWriter::FormatWriter(const StoredHeader& header) {
  put(magic, 4);
  put(version_of(header.kind), 1);
  put(header.kind, 1);
  put(static_cast<std::uint64_t>(header.type), 1);
  put(header.extents.size(), 1);
  for (const std::int64_t extent : header.extents) write(extent);
}

void FormatWriter::write(std::int64_t word) { put(word, 8); }

void FormatWriter::write(const StoredSum& sum) {
  const bool finite = is_finite(sum.special);
  const Record record = finite ? sum.record : Record{};
  put(finite            ? (record.negative ? negative : positive)
      : sum.special > 0 ? plus_infinity
      : sum.special < 0 ? minus_infinity
                        : not_a_number,
      1);
  put(record.place, 1);
  put(record.digits.size(), 1);
  for (const std::uint32_t digit : record.digits) put(digit, 4);
}

std::vector<std::byte> FormatWriter::finish() {
  put(crc32(bytes_), checksum_bytes);
  return std::move(bytes_);
}

void FormatWriter::put(std::uint64_t value, int bytes) {
  for (int i = 0; i < bytes; ++i, value >>= 8) bytes_.push_back(static_cast<std::byte>(value));
}

FormatReader::FormatReader(std::span<const std::byte> bytes) : rest_(bytes) {
  if (get(4) != magic) refuse("these bytes are not truevec's sums: they do not start with TVSM");
  const std::uint64_t version = get(1);
  if (version < 2 || version > newest_version) {
    refuse("the sums are in format " + std::to_string(version) +
           ", but this truevec reads formats 2 and 3" +
           (version > newest_version ? "; upgrade it" : ""));
  }
  if (rest_.size() < checksum_bytes) damaged("they end too soon");
  const auto body = rest_.first(rest_.size() - checksum_bytes);
  rest_ = rest_.last(checksum_bytes);
  if (get(checksum_bytes) != crc32(bytes.first(bytes.size() - checksum_bytes)))
    damaged("the checksum is wrong, so they were cut short or changed");
  rest_ = body;

  header_.kind = static_cast<int>(get(1));
  if (version != version_of(header_.kind)) damaged("their kind is unknown");
  const std::uint64_t type = get(1);
  if (type >= type_count) damaged("the element type is unknown");
  header_.type = static_cast<Type>(type);
  const std::uint64_t rank = get(1);
  if (rank > PerAxis::capacity) damaged("there are too many axes");
  for (std::uint64_t axis = 0; axis < rank; ++axis) header_.extents.push_back(read_word());
}

void FormatReader::expect_groups(std::size_t least_bytes) const {
  // Even an empty array has strides, which must not overflow.
  std::int64_t most = std::int64_t{1} << 56;
  for (const std::int64_t extent : header_.extents) {
    if (extent < 0 || extent > most) damaged("the shape is impossible");
    most /= std::max<std::int64_t>(extent, 1);
  }
  if (static_cast<std::size_t>(count_of(header_.extents)) > rest_.size() / least_bytes)
    damaged("they are too few for the shape " + shape_text(header_.extents));
}

std::int64_t FormatReader::read_word() { return static_cast<std::int64_t>(get(8)); }

StoredSum FormatReader::read_sum(int first_place, int most_bits) {
  const std::uint64_t tag = get(1);
  const int place = static_cast<int>(get(1) ^ 0x80) - 0x80;
  const std::size_t length = get(1);
  for (std::size_t i = 0; i < length; ++i) digits_[i] = static_cast<std::uint32_t>(get(4));

  const Record record{place, tag == negative, {digits_, length}};
  const bool well_formed = length == 0
                               ? tag <= not_a_number && tag != negative && place == 0
                               : tag <= negative && digits_[0] != 0 && digits_[length - 1] != 0;
  if (!well_formed) damaged("a sum is malformed");
  const bool special = tag > negative;
  if ((special && !is_real(header_.type)) ||
      (length > 0 && (place < first_place ||
                      32 * record.end() - std::countl_zero(digits_[length - 1]) > most_bits))) {
    damaged("a sum is out of range for its terms");
  }
  return {!special                ? 0
          : tag == plus_infinity  ? INFINITY
          : tag == minus_infinity ? -INFINITY
                                  : NAN,
          record};
}

void FormatReader::finish() const {
  if (!rest_.empty()) damaged("more follows the last sum");
}

void FormatReader::damaged(const std::string& reason) {
  refuse("the bytes of the sums are damaged: " + reason);
}

std::uint64_t FormatReader::get(std::size_t bytes) {
  if (rest_.size() < bytes) damaged("they end too soon");
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < bytes; ++i)
    value |= std::to_integer<std::uint64_t>(rest_[i]) << 8 * i;
  rest_ = rest_.subspan(bytes);
  return value;
}

}  // namespace truevec::detail
