#include <algorithm>

#include "perf/cuda/host_methods.hpp"
#include "perf/cuda/targets.hpp"

namespace truevec::perf {
namespace {

constexpr std::size_t large = 1 << 28;
constexpr std::array stream_counts{1, 2, 4, 8, 16, 32};

std::string streams_text(int count) {
  return std::to_string(count) + (count == 1 ? " stream" : " streams");
}

struct PinnedRace {
  Timing automatic;
  Timing direct;
  /// By position in `stream_counts`.
  std::vector<Timing> library;
  std::vector<Timing> textbook;
};

PinnedRace race_pinned(Bench& bench, HostMethods& methods, std::size_t size) {
  const Problem problem = bench.pose({Op::add, Type::f32, size}, bench.pinned());
  std::vector contenders{methods.library(problem, 0), methods.direct(problem)};
  for (const int count : stream_counts) {
    for (Contender contender :
         {methods.library(problem, count), methods.textbook(problem, count)}) {
      contender.name += " on " + streams_text(count);
      contenders.push_back(contender);
    }
  }
  const auto timings = bench.race("pinned add " + size_text(size), problem.site(), contenders);
  PinnedRace race{timings[0], timings[1], {}, {}};
  for (std::size_t k = 2; k < timings.size(); k += 2) {
    race.library.push_back(timings[k]);
    race.textbook.push_back(timings[k + 1]);
  }
  return race;
}

void pinned_targets(Scorecard& card, HostMethods& methods, std::size_t size) {
  // One race serves all the rows, and runs when the first of them is selected.
  std::optional<PinnedRace> done;
  const auto race = [&]() -> const PinnedRace& {
    return done ? *done : done.emplace(race_pinned(card.bench(), methods, size));
  };
  card.judge("pinned add", size, {size < large ? 0.70 : 1.03}, [&] {
    Timing peer = *std::min_element(race().textbook.begin(), race().textbook.end(), is_faster);
    Timing other = race().direct;
    if (size >= large && is_faster(other, peer)) std::swap(peer, other);
    return Outcome{race().automatic, peer, other};
  });
  for (std::size_t k = 0; k < stream_counts.size(); ++k) {
    card.judge("pinned add on " + streams_text(stream_counts[k]), size, {1.05}, [&] {
      return Outcome{race().library[k], race().textbook[k]};
    });
  }
}

}  // namespace

void host_targets(Scorecard& card) {
  Bench& bench = card.bench();
  HostMethods methods(bench, card.backend());
  for (const std::size_t size : card.sizes({96'000, large})) {
    pinned_targets(card, methods, size);
    card.judge("pageable add", size, {size < large ? 1.0 : 0.25}, [&] {
      const Problem problem = bench.pose({Op::add, Type::f32, size}, bench.pageable());
      const auto timings = bench.race("pageable add " + size_text(size), problem.site(),
                                      {methods.library(problem, 0), methods.textbook(problem, 1)});
      return Outcome{timings[0], timings[1]};
    });
  }
}

}  // namespace truevec::perf
