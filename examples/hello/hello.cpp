// The smallest useful program. Each folder beside it builds it by another route.

#include <iostream>
#include <truevec/truevec.hpp>
#include <vector>

namespace tv = truevec;

int main() {
  tv::Context ctx;  // a GPU if there is one, else the CPU
  const std::vector<float> a{1e30f, 1, -1e30f};
  const std::vector<float> b{0, 2, 0};
  std::vector<float> c(a.size());

  tv::add(ctx, a, b, c);
  std::cout << "sum " << tv::sum(ctx, c) << " on " << ctx.backend() << '\n';  // a loop gives 0
}
