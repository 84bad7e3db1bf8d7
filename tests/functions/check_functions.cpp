// Checks exp, log, tanh and erf on all 2^32 floats, on each backend that its arguments name, or on
// the default one. It prints each wrong result, and fails if there is any.

#include <cstdio>
#include <vector>

#include "tests/functions/reference.hpp"

int main(int argc, char** argv) try {
  std::vector<truevec::Context> contexts(argv + 1, argv + argc);
  if (contexts.empty()) contexts.emplace_back();
  constexpr std::int64_t batch = 1 << 24;
  std::vector<float> x(batch);
  std::vector<float> right(batch);
  std::vector<float> ours(batch);
  std::int64_t all_wrong = 0;

  for (const test::Op op : test::functions) {
    const std::string name(truevec::detail::name(op));
    std::int64_t wrong = 0;
    for (std::int64_t first = 0; first < std::int64_t{1} << 32; first += batch) {
#pragma omp parallel for
      for (std::int64_t i = 0; i < batch; ++i) {
        x[i] = std::bit_cast<float>(static_cast<std::uint32_t>(first + i));
        right[i] = test::correctly_rounded(op, x[i]);
      }
      for (truevec::Context& context : contexts) {
        test::apply(context, op, x, ours);
#pragma omp parallel for reduction(+ : wrong)
        for (std::int64_t i = 0; i < batch; ++i) {
          if (test::has_bits(ours[i], test::bits_of(right[i])) || ++wrong > 100) continue;
          std::printf("%s: %s(%a) is %a, not %a\n", context.backend().c_str(), name.c_str(), x[i],
                      right[i], ours[i]);
        }
      }
    }
    std::printf("%s: %ld wrong\n", name.c_str(), wrong);
    all_wrong += wrong;
  }
  return all_wrong == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
