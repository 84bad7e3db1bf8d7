#pragma once

#include <map>
#include <vector>

#include "perf/harness/bench.hpp"

namespace truevec::perf {

/// The ways to put arrays in host memory through a GPU. Each returns when the result is back.
class HostMethods {
 public:
  HostMethods(Bench& bench, std::string backend) : bench_(bench), backend_(std::move(backend)) {}

  /// The library, on that many streams; with 0 it picks its own method.
  Contender library(const Problem& problem, int streams);

  // The hand-written methods, which only add.

  /// Cuts the arrays into segments, and on a stream for each copies up, adds and copies down.
  Contender textbook(const Problem& problem, int streams);
  /// One kernel that reads and writes pinned memory itself.
  Contender direct(const Problem& problem);
  /// No kernel: the inputs go up while a finished result comes down.
  Contender bare_link(const Problem& problem);

 private:
  Operands device_copy(const Operands& host);
  void* stream(int k);

  Bench& bench_;
  std::string backend_;
  std::map<int, Context> contexts_;
  std::vector<std::shared_ptr<void>> streams_;
};

}  // namespace truevec::perf
