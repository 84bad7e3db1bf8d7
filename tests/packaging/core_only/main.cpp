#include <iostream>
#include <truevec/truevec.hpp>
#include <vector>

double mean(truevec::Context& context, truevec::View<const double> x);

int main() {
  truevec::Context context;
  std::cout << "mean " << mean(context, std::vector<double>{1e300, 6, -1e300}) << '\n';
}
