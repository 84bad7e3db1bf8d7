// Fails each host allocation of a call in turn. This program replaces `new` to do so.

#include <atomic>
#include <cstdlib>
#include <functional>
#include <new>
#include <numeric>
#include <random>

#include "tests/support/fixture.hpp"
#include "truevec/truevec.hpp"

namespace test {
namespace {

/// The allocation that finds this at 1 fails.
std::atomic<std::int64_t> countdown = 0;

void* allocate(std::size_t bytes, std::size_t alignment) noexcept {
  void* memory = nullptr;
  return countdown-- == 1 || posix_memalign(&memory, alignment, bytes + 1) != 0 ? nullptr : memory;
}

class FailedAllocations : public testing::TestWithParam<int> {
 protected:
  static constexpr std::int64_t rows = 1200;
  static constexpr std::int64_t columns = 64;

  /// The second half nearly cancels the first, so that the exact passes run too.
  FailedAllocations() {
    std::mt19937_64 random(1);
    const std::size_t half = x.size() / 2;
    for (std::size_t i = 0; i < half; ++i) {
      x[i] = std::ldexp(static_cast<double>(random()), static_cast<int>(random() % 400) - 200);
      x[half + i] = i % 97 == 0 ? 1 : -x[i];
    }
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = static_cast<int>(i % 40);
  }

  /// A call that fails must have written nothing, and the next must give the same as ever.
  void check(const std::function<void()>& call) {
    const std::vector<double> untouched(out.size(), 7);
    out = untouched;
    call();
    const std::vector<double> right = out;
    ASSERT_NE(right, untouched);

    for (std::int64_t doomed = 1;; ++doomed) {
      out = untouched;
      const bool failed = fails_at(doomed, call);
      const bool reached = countdown.exchange(0) <= 0;
      ASSERT_EQ(out, failed ? untouched : right) << "allocation " << doomed;
      if (!reached) break;
      ++failures;
    }
  }

  void TearDown() override { EXPECT_GT(failures, 0); }

  tv::NdView<double> output(std::int64_t height, std::int64_t width) {
    return {out.data(), {height, width}};
  }
  void keep(const std::vector<double>& results) { std::ranges::copy(results, out.begin()); }

  const ThreadCount threads{GetParam()};
  tv::Context cpu{"cpu"};
  std::vector<double> x = std::vector<double>(rows * columns);
  std::vector<double> out = x;
  std::vector<int> keys = std::vector<int>(rows * columns);
  const tv::NdView<const double> table{x.data(), {rows, columns}};
  const tv::NdView<const double> transposed{x.data(), {columns, rows}, {1, columns}};
  const std::span<const int> row_keys{keys.data(), rows};
  const std::vector<int> offsets{0, 0, 5, rows};
  int failures = 0;

 private:
  static bool fails_at(std::int64_t doomed, const std::function<void()>& call) {
    countdown = doomed;
    try {
      call();
      return false;
    } catch (const tv::Error& error) {
      EXPECT_EQ(error.code(), tv::ErrorCode::out_of_memory);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): as docs/api.md allows
    }
    return true;
  }
};

TEST_P(FailedAllocations, Groups) {
  check([&] { tv::var(cpu, table, tv::Axes{0}, output(1, columns)); });
  check([&] { tv::max(cpu, table, tv::Axes{1}, output(rows, 1)); });
  check([&] { tv::norm(cpu, table, tv::Segments{offsets}, output(3, columns)); });
  check([&] { tv::sum(cpu, table, tv::Keys{row_keys}, output(40, columns)); });
  check([&] { tv::sum(cpu, x, tv::Keys{keys}, std::span(out).first(40)); });
  check([&] { tv::index_add(cpu, row_keys, table, output(40, columns)); });
}

TEST_P(FailedAllocations, PrefixesAndBroadcasts) {
  check([&] { tv::cumsum(cpu, x, out); });
  check([&] { tv::cumsum(cpu, table, tv::Axes{0}, output(rows, columns)); });
  check([&] { tv::copy(cpu, transposed, output(columns, rows)); });
}

TEST_P(FailedAllocations, Series) {
  const std::int64_t windows = 9;
  check([&] { tv::sum(cpu, table, tv::Windows{rows + 1 - windows}, output(windows, columns)); });
  check([&] { tv::corr(cpu, table, table, tv::Axes{0}, output(1, columns)); });
  const tv::NdView<const double> two{x.data(), {rows * columns / 2, 2}};
  const auto half = std::span(keys).first(rows * columns / 2);
  check([&] { tv::cumsum(cpu, two, tv::Keys{half}, output(rows * columns / 2, 2)); });
}

TEST_P(FailedAllocations, Products) {
  const tv::Csr sparse{offsets, row_keys, std::span(x).first(rows), rows};
  check([&] { tv::matmul(cpu, transposed, table, output(columns, columns)); });
  check([&] { tv::cdist(cpu, transposed, transposed, output(columns, columns)); });
  check([&] { tv::matmul(cpu, sparse, table, output(3, columns)); });
  check([&] { tv::matmul(cpu, sparse, std::span(x).first(rows), std::span(out).first(3)); });
}

TEST_P(FailedAllocations, Layers) {
  // As floats, the outputs' bytes. Both rows together are too long for one block.
  constexpr std::int64_t length = (1 << 17) + 1;
  out.resize(length);
  const auto floats = [&](auto... extents) {
    return tv::NdView<float>(reinterpret_cast<float*>(out.data()), {std::int64_t{extents}...});
  };
  std::vector<float> numbers(2 * length);
  std::iota(numbers.begin(), numbers.end(), 1.0F);
  const tv::NdView<const float> two{numbers.data(), {2, length}};
  check([&] { tv::softmax(cpu, two, floats(2, length)); });
  check([&] { tv::layer_norm(cpu, two, floats(2, length)); });
  const tv::NdView<const float> heads{numbers.data(), {2, 9, 9}};
  check([&] { tv::attention(cpu, heads, heads, heads, floats(2, 9, 9), {.causal = true}); });
  const tv::NdView<const float> filters{numbers.data(), {2, 2, 3, 3}};
  check([&] {
    tv::conv(cpu, heads, filters, std::span(numbers).first(2), floats(2, 9, 9), {1, 1});
  });
}

TEST_P(FailedAllocations, PartialsAndTerms) {
  const tv::Partial part(cpu, table, tv::Segments{offsets}, {.squares = true});
  check([&] { keep(tv::Partial(cpu, x, tv::Keys{keys}, 40).mean()); });
  check([&] { keep(tv::Partial<double>::from_bytes((part + part).to_bytes()).sum()); });
  check([&] { out[0] = tv::transform_sum(cpu, x.size(), [&](std::size_t i) { return x[i]; }); });
}

INSTANTIATE_TEST_SUITE_P(OnThreads, FailedAllocations, testing::Values(1, 3));

}  // namespace
}  // namespace test

void* operator new(std::size_t bytes, std::align_val_t alignment, const std::nothrow_t&) noexcept {
  return test::allocate(bytes, std::max(static_cast<std::size_t>(alignment), sizeof(void*)));
}

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  if (void* memory = operator new(bytes, alignment, std::nothrow)) return memory;
  throw std::bad_alloc();
}

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  return test::allocate(bytes, alignof(std::max_align_t));
}

void* operator new(std::size_t bytes) {
  return operator new (bytes, std::align_val_t{alignof(std::max_align_t)});
}

// Not inlined, or GCC would see memory from `new` reach `free`, and warn.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
void operator delete(void* memory, std::size_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::align_val_t) noexcept { operator delete(memory); }
void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  operator delete(memory);
}
