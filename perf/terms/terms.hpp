#pragma once

#include <cmath>
#include <random>
#include <vector>

#include "perf/harness/bench.hpp"
#include "perf/output/table.hpp"
#include "truevec/truevec.hpp"

namespace truevec::perf {

/// Masses and speeds, and the exact sum of their kinetic energies, by `sum` of the stored terms.
template <class T>
struct Bodies {
  std::vector<T> mass;
  std::vector<T> speed;
  T energy;

  Bodies(Context& cpu, std::size_t size) : mass(size), speed(size) {
    std::mt19937_64 random(1);
    std::uniform_real_distribution<T> uniform(-1, 1);
    std::vector<T> terms(size);
    for (std::size_t i = 0; i < size; ++i) {
      mass[i] = 2 + uniform(random);
      speed[i] = uniform(random);
      terms[i] = T{0.5} * mass[i] * speed[i] * speed[i];
    }
    energy = sum(cpu, terms);
  }
};

/// Times the two in turn and adds a row. `result(spoil)` returns what the last run left, and with
/// `spoil` then overwrites it. A plain float sum of millions of terms may be far off.
inline void compare(Bench& bench, const Clock& clock, const std::string& work, Type type,
                    const Call& ours, const char* peer_name, const Call& peer, double right,
                    const std::function<double(bool)>& result, Table& table) {
  const auto contender = [&](const char* name, const Call& run, double tolerance) {
    return Contender{
        name, run, [&] { result(true); },
        [&, tolerance] {
          return std::abs(result(false) - right) <= tolerance * std::abs(right) ? "" : "sum";
        }};
  };
  const auto timings = bench.race(
      work, clock,
      {contender("truevec", ours, 0), contender(peer_name, peer, type == Type::f32 ? 0.8 : 1e-9)});
  table.rows.push_back({work, name(type), timings[0].microseconds(), peer_name,
                        timings[1].microseconds(), timings[0].seconds / timings[1].seconds,
                        timings[timings[0].wrong.empty() ? 1 : 0].verdict()});
}

void measure_device_terms(Bench& bench, std::size_t size, Table& table);

}  // namespace truevec::perf
