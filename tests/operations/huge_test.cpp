// Counts and offsets that do not fit in 32 bits, or in a float's significand.

#include <sys/mman.h>

#include <cerrno>
#include <system_error>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

using Half = tv::bfloat16;

constexpr std::size_t beyond_32_bits = (std::size_t{1} << 32) + 5;
constexpr std::array sizes{(std::size_t{1} << 31) - 1, std::size_t{1} << 31, beyond_32_bits};

/// Host memory that reads as zeros and takes room only where it is written.
std::shared_ptr<Half> sparse_zeros(std::size_t size) {
  const std::size_t bytes = size * sizeof(Half);
  void* const pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "mmap");
  // Fewer page faults, where the system has huge pages.
  madvise(pages, bytes, MADV_HUGEPAGE);
  return {static_cast<Half*>(pages), [bytes](Half* first) { munmap(first, bytes); }};
}

class Huge : public BackendTest {
 protected:
  /// A CPU takes seconds for each pass, so it makes the fewest unless TRUEVEC_SOAK=1.
  static bool has_time() { return on_device() || is_set("TRUEVEC_SOAK"); }

  /// Zeros in the context's memory, until the test ends: real on a GPU, else sparse.
  tv::View<Half> zeros(std::size_t size) {
    if (!on_device()) {
      sparse_ = sparse_zeros(size);
      return {sparse_.get(), size};
    }
    buffer_ = tv::Buffer<Half>(context(), size);
    tv::fill(context(), 0, buffer_);
    return buffer_;
  }

  static tv::View<Half> part(tv::View<Half> x, std::size_t first, std::size_t size,
                             std::ptrdiff_t stride = 1) {
    return {x.data() + first, size, stride, x.memory()};
  }

 private:
  std::shared_ptr<Half> sparse_;
  tv::Buffer<Half> buffer_;
};

TEST_P(Huge, TheLargestElementIsLast) {
  const tv::View<Half> all = zeros(beyond_32_bits);
  tv::fill(context(), 1, part(all, 2, 5, 1 << 30));
  tv::fill(context(), 7, part(all, all.size() - 1, 1));
  for (const std::size_t size : sizes) {
    if (!has_time() && size != beyond_32_bits) continue;
    const tv::View<Half> x = part(all, all.size() - size, size);
    EXPECT_EQ(tv::sum(context(), x), size == beyond_32_bits ? 12 : 9) << size;
    EXPECT_EQ(tv::argmax(context(), x), static_cast<std::int64_t>(size) - 1);
  }
  if (!on_device()) return;

  // Writing every element takes real memory.
  tv::axpby(context(), 1, all, 2, all, all);
  EXPECT_EQ(tv::dot(context(), all, all), 5 * 3 * 3 + 21 * 21);
  const tv::View<Half> reversed = part(all, all.size() - 1, all.size(), -1);
  tv::scale(context(), -1, reversed, reversed);
  EXPECT_EQ(tv::sum(context(), reversed), -36);
  EXPECT_EQ(tv::argmin(context(), all), static_cast<std::int64_t>(all.size()) - 1);
}

TEST_P(Huge, OneElementRepeated) {
  const tv::Buffer<std::int32_t> three = tv::upload(context(), std::array{3});
  // Every bit is set, so that each limb of an exact sum takes as much as it can.
  const tv::Buffer<double> full = tv::upload(context(), std::array{2 - 0x1p-52});
  for (const std::size_t size : sizes) {
    if (!has_time() && size != beyond_32_bits) continue;
    const tv::View<const std::int32_t> threes(three.data(), size, 0, three.memory());
    EXPECT_EQ(tv::sum(context(), threes), 3 * static_cast<std::int64_t>(size));
    if (!has_time()) continue;
    const double total =
        tv::sum(context(), tv::View<const double>(full.data(), size, 0, full.memory()));
    const double product = (2 - 0x1p-52) * static_cast<double>(size);
    EXPECT_NEAR(total, product, context().is_exact() ? 0 : product * 1e-9) << size;
  }
}

TEST_P(Huge, StridesWhoseOffsetsPass32Bits) {
  constexpr std::ptrdiff_t stride = (1 << 30) + 1;
  const tv::View<Half> all = zeros(4 * stride + 2);
  for (const std::size_t size : {3, 5}) {
    const tv::View<Half> x = part(all, 0, size, stride);
    const tv::View<Half> y = part(all, 1, size, stride);
    const std::array values{Half(1), Half(2), Half(3), Half(4), Half(5)};
    tv::copy(context(), std::span(values).first(size), x);
    tv::add(context(), x, x, y);
    EXPECT_EQ(tv::dot(context(), x, y), size == 3 ? 28 : 110);
    const std::size_t last = 1 + (size - 1) * stride;
    EXPECT_EQ(tv::max(context(), part(all, last, 1)), 2.0F * size);
    EXPECT_EQ(tv::argmin(context(), part(all, last, size, -stride)),
              static_cast<std::int64_t>(size) - 1);
  }
}

TEST_P(Huge, AStrideBeyond32Bits) {
  constexpr std::ptrdiff_t stride = (std::ptrdiff_t{1} << 32) + 1;
  const tv::View<Half> all = zeros(stride + 1);
  const tv::View<Half> ends = part(all, 0, 2, stride);
  tv::fill(context(), 3, ends);
  tv::add(context(), ends, ends, ends);
  EXPECT_EQ(tv::sum(context(), part(all, 0, 2)), 6);
  EXPECT_EQ(tv::sum(context(), part(all, stride, 2, -stride)), 12);
}

TEST_P(Huge, TwentyMillionOnes) {
  constexpr std::size_t size = 20'000'000;
  tv::Buffer<float> ones(context(), 2 * size);
  tv::fill(context(), 1, ones);
  for (const int threads : {1, 4}) {
    const ThreadCount count(threads);
    for (const std::ptrdiff_t stride : {1, 2}) {
      const float total =
          tv::sum(context(), tv::View<float>(ones.data(), size, stride, ones.memory()));
      EXPECT_NEAR(total, 2e7, context().is_exact() ? 0 : 32);
    }
  }
}

TRUEVEC_TEST_ON_EVERY_BACKEND(Huge);

}  // namespace
}  // namespace test
