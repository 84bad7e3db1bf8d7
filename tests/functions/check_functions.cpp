// check_functions [FUNCTION...] [BACKEND...]
//
// Checks functions of one argument on all 2^32 floats: by default all of them, on the default
// backend. It prints the first wrong results, and fails if there is any. OMP_NUM_THREADS limits
// its threads.

#include <omp.h>

#include <atomic>
#include <chrono>
#include <cstdio>
#include <future>
#include <vector>

#include "tests/functions/reference.hpp"

namespace test {
namespace {

/// So many floats of one sign and exponent.
constexpr std::uint32_t batch = 1 << 21;

bool is_monotonic(Op op, float greatest) {
  return (op != Op::sin && op != Op::cos && op != Op::tan) || std::fabs(greatest) < 1.5;
}

/// Whether `result` shows that f(x) rounds to x from here down to the last power of two, itself
/// apart. The floats are evenly spaced there, and near 0 such a function leaves x steadily.
bool is_identity_up_to(float x, float result) { return result == x && std::fabs(x) < 0x1p-10; }

/// Fills in between two known results. A monotonic function is constant between equal ones.
void bisect(Op op, const float* x, float* right, std::uint32_t last) {
  if (last < 2) return;
  if (bits_of(right[0]) == bits_of(right[last]) && is_monotonic(op, x[last])) {
    std::fill_n(right + 1, last - 1, right[0]);
    return;
  }
  if (is_identity_up_to(x[last], right[last])) {
    std::copy_n(x + 1, last - 1, right + 1);
    return;
  }
  const std::uint32_t middle = last / 2;
  right[middle] = correctly_rounded(op, x[middle]);
  bisect(op, x, right, middle);
  bisect(op, x + middle, right + middle, last - middle);
}

/// f(-x) / f(x), or 0 if that varies.
float parity(Op op) {
  constexpr std::array odd{Op::sin, Op::tan, Op::atan, Op::tanh, Op::erf, Op::erfinv};
  return op == Op::cos ? 1 : std::ranges::count(odd, op) > 0 ? -1 : 0;
}

/// All NaNs are alike.
int count_differences(const float* a, const float* b, std::uint32_t size) {
  const auto plain = [](float value) {
    return std::isnan(value) ? ~0U : std::bit_cast<std::uint32_t>(value);
  };
  int count = 0;
  for (std::uint32_t i = 0; i < size; ++i) count += plain(a[i]) != plain(b[i]) ? 1 : 0;
  return count;
}

/// One thread's contexts and arrays.
class Checker {
 public:
  explicit Checker(const std::vector<std::string>& backends)
      : contexts_(backends.begin(), backends.end()) {}

  /// A batch from these bits on, and its negatives.
  void check(Op op, std::uint32_t first, std::atomic<std::int64_t>& wrong) {
    for (const std::uint32_t sign : {0U, 1U << 31}) {
      for (std::uint32_t i = 0; i < batch; ++i) x_[i] = std::bit_cast<float>(sign | (first + i));
      if (const float factor = parity(op); sign != 0 && factor != 0) {
        for (float& result : right_) result *= factor;
      } else {
        right_.front() = correctly_rounded(op, x_[0]);
        right_.back() = correctly_rounded(op, x_[batch - 1]);
        bisect(op, x_.data(), right_.data(), batch - 1);
      }
      for (tv::Context& context : contexts_) compare(context, op, wrong);
    }
  }

 private:
  void compare(tv::Context& context, Op op, std::atomic<std::int64_t>& wrong) {
    tv::detail::map_arrays(context, op, x_, x_, ours_);
    if (count_differences(ours_.data(), right_.data(), batch) == 0) return;
    for (std::uint32_t i = 0; i < batch; ++i) {
      if (count_differences(&ours_[i], &right_[i], 1) == 0 || ++wrong > 100) continue;
      std::printf("%s: %s(%a) is %a, not %a\n", context.backend().c_str(),
                  std::string(name(op)).c_str(), x_[i], right_[i], ours_[i]);
    }
  }

  /// Pinned for a GPU, which then reads and writes them where they are.
  tv::PinnedBuffer<float> floats() {
    return {*std::ranges::max_element(
                contexts_, {},
                [](const tv::Context& context) { return context.memory() == tv::Memory::device; }),
            batch};
  }

  std::vector<tv::Context> contexts_;
  tv::PinnedBuffer<float> x_ = floats();
  tv::PinnedBuffer<float> ours_ = floats();
  std::vector<float> right_ = std::vector<float>(batch);
};

std::int64_t count_wrong(Op op, std::vector<Checker>& checkers) {
  std::atomic<std::uint32_t> next = 0;
  std::atomic<std::int64_t> wrong = 0;
  std::vector<std::future<void>> threads;
  threads.reserve(checkers.size());
  for (Checker& checker : checkers) {
    threads.push_back(std::async(std::launch::async, [&] {
      omp_set_num_threads(1);
      for (std::uint32_t first = 0; (first = next.fetch_add(batch)) < 1U << 31;)
        checker.check(op, first, wrong);
    }));
  }
  for (auto& thread : threads) thread.get();
  return wrong;
}

bool all_right(std::span<char*> words) {
  std::vector<Op> ops;
  std::vector<std::string> backends;
  for (const std::string_view word : words) {
    const auto* op = std::ranges::find(functions, word, [](Op each) { return name(each); });
    op != functions.end() ? ops.push_back(*op) : backends.push_back(std::string(word));
  }
  if (ops.empty()) ops.assign(functions.begin(), functions.end());
  if (backends.empty()) backends.emplace_back();
  std::vector<Checker> checkers;
  while (std::ssize(checkers) < omp_get_max_threads()) checkers.emplace_back(backends);

  bool right = true;
  for (const Op op : ops) {
    const auto start = std::chrono::steady_clock::now();
    const std::int64_t wrong = count_wrong(op, checkers);
    std::printf("%s: %ld wrong, in %.1f s\n", std::string(name(op)).c_str(), wrong,
                std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    std::fflush(stdout);
    right = right && wrong == 0;
  }
  return right;
}

}  // namespace
}  // namespace test

int main(int argc, char** argv) try {
  return test::all_right({argv + 1, argv + argc}) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
