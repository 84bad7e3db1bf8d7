#include <algorithm>

#include "perf/peers/host_methods.hpp"
#include "perf/targets/scorecard.hpp"

namespace truevec::perf {
namespace {

constexpr std::array stream_counts{1, 2, 4, 8, 16, 32};

std::string streams_text(int count) {
  return std::to_string(count) + (count == 1 ? " stream" : " streams");
}

Outcome race_automatic(Bench& bench, HostMethods& methods, std::size_t size) {
  const Problem problem = bench.pose({Op::add, Type::f32, size}, bench.pinned());
  std::vector contenders{methods.library(problem, 0), methods.direct(problem)};
  for (const int count : stream_counts) {
    contenders.push_back(methods.textbook(problem, count));
    contenders.back().name += " on " + streams_text(count);
  }
  const auto timings = bench.race("pinned add " + size_text(size), problem.site(), contenders);
  Timing peer = *std::min_element(timings.begin() + 2, timings.end(), is_faster);
  Timing other = timings[1];
  if (size >= large && is_faster(other, peer)) std::swap(peer, other);
  return {timings[0], peer, other};
}

Outcome race_textbook(Bench& bench, HostMethods& methods, const std::string& work, Site& site,
                      std::size_t size, int our_streams) {
  const Problem problem = bench.pose({Op::add, Type::f32, size}, site);
  const auto timings = bench.race(
      work + " " + size_text(size), site,
      {methods.library(problem, our_streams), methods.textbook(problem, std::max(our_streams, 1))});
  return {timings[0], timings[1]};
}

}  // namespace

void host_targets(Scorecard& card) {
  Bench& bench = card.bench();
  HostMethods methods(bench, card.backend());
  for (const std::size_t size : card.sizes({small, large})) {
    card.judge("pinned add", size, {size < large ? 0.70 : 1.03},
               [&] { return race_automatic(bench, methods, size); });
    // A race of its own for each count: in a common one, the textbook pipelines would keep the
    // streams that they share warm for each other.
    for (const int count : stream_counts) {
      const std::string work = "pinned add on " + streams_text(count);
      card.judge(work, size, {1.05},
                 [&] { return race_textbook(bench, methods, work, bench.pinned(), size, count); });
    }
    card.judge("pageable add", size, {size < large ? 1.0 : 0.25}, [&] {
      return race_textbook(bench, methods, "pageable add", bench.pageable(), size, 0);
    });
  }
}

}  // namespace truevec::perf
