#include <truevec/truevec.hpp>

double mean(truevec::Context& context, truevec::View<const double> x) {
  return truevec::sum(context, x) / static_cast<double>(x.size());
}
