#include <cstdlib>
#include <new>

#include "perf/harness/cuda.hpp"
#include "perf/peers/peers.hpp"
#include "perf/targets/scorecard.hpp"

namespace truevec::perf {
namespace {

/// How often this thread has called operator new, which is replaced below.
thread_local std::size_t allocations = 0;

Outcome race_against_bare_launch(Scorecard& card, const Case& work) {
  Bench& bench = card.bench();
  cudaStream_t stream = as_stream(bench.stream());
  const Contender ours = bench.pose(work, bench.device()).contender(bench.context(card.backend()));
  const Contender bare{"bare launch", [=] { launch_nothing(stream); }, [] {},
                       [] { return check_launch(), std::string(); }};

  // Few enough calls that the GPU's queue never fills and makes the host wait.
  static constexpr int batch = 50;
  const Clock clock = [&](const Call& call) {
    const double seconds = wall_seconds([&] {
      for (int k = 0; k < batch; ++k) call();
    });
    wait_for(stream);
    return seconds / batch;
  };
  const auto timings = bench.race("queueing " + work.label(), clock, {ours, bare});

  const std::size_t before = allocations;
  ours.run();
  const bool allocated = allocations != before;
  wait_for(stream);
  return {timings[0], timings[1], {}, allocated ? "allocates" : ""};
}

}  // namespace

void overhead_targets(Scorecard& card) {
  for (const std::size_t size : card.sizes({small})) {
    for (const Op op : {Op::add, Op::axpby, Op::sum, Op::distance, Op::argmax}) {
      const Case work{op, Type::f32, size};
      card.judge("queue " + work.label(), size, {1, 1e-6},
                 [&] { return race_against_bare_launch(card, work); });
    }
  }
}

}  // namespace truevec::perf

void* operator new(std::size_t bytes, const std::nothrow_t&) noexcept {
  ++truevec::perf::allocations;
  return std::malloc(bytes > 0 ? bytes : 1);
}

void* operator new(std::size_t bytes) {
  if (void* memory = operator new(bytes, std::nothrow)) return memory;
  throw std::bad_alloc();
}

// Not inlined, or GCC would see memory from `new` reach `free`, and warn.
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { std::free(memory); }
