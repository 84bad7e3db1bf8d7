#include "cli/command.hpp"

#include <algorithm>

namespace truevec::cli {

const std::vector<Command>& commands() {
  static const std::vector<Command> all = [] {
    using detail::Op;
    std::vector<Command> list;
    for (const detail::Operation& operation : detail::operations) {
      if (!operation.is_reduction() && operation.op != Op::add) continue;
      std::string name(operation.op == Op::stddev ? "std" : operation.name);
      std::ranges::replace(name, '_', '-');
      list.push_back({name, std::string(operation.summary), operation});
    }
    list.push_back({"cumsum", "The sum of every prefix of an array", detail::facts(Op::sum), true});
    list.push_back({"matmul", "The product of two matrices", detail::facts(Op::dot), false, true});
    return list;
  }();
  return all;
}

}  // namespace truevec::cli
