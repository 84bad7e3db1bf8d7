#include <iostream>
#include <truevec/truevec.hpp>

namespace tv = truevec;

bool cub_sum(const float* x, int size, float* out, void* scratch, std::size_t bytes);

int main() {
  constexpr int size = 100'000;
  for (const tv::Device& device : tv::devices()) {
    if (!device.usable) continue;
    tv::Context context(device.id);
    tv::Buffer<float> x(context, size);
    tv::fill(context, 2, x);
    std::cout << device.backend << ' ' << tv::sum(context, x) << '\n';
    if (context.memory() != tv::Memory::device) continue;

    tv::Buffer<float> out(context, 1);
    tv::Buffer<float> scratch(context, size);
    if (!cub_sum(x.data(), size, out.data(), scratch.data(), size * sizeof(float))) return 1;
    std::cout << "neighbour " << tv::sum(context, out) << '\n';
  }
}
