#pragma once

// A short list of calls that between them take every kind of path through a backend.

#include <variant>

#include "tests/groups/support/tasks.hpp"

namespace test {

using Call = std::variant<Reduction, Scan, Map>;

// The shapes depend on nothing; the indices and the values, on `contents`. Each array ends with its
// allocation, so that a memory checker sees any access past it.
std::vector<Call> sample_axes(const Contents& contents, Place place = Place::compute);
std::vector<Call> sample_segments(const Contents& contents, Place place = Place::compute);
std::vector<Call> sample_keys(const Contents& contents, Place place = Place::compute);
std::vector<Call> sample_prefixes(const Contents& contents, Place place = Place::compute);
/// Windows, and prefixes by groups.
std::vector<Call> sample_series(const Contents& contents, Place place = Place::compute);
/// A race checker takes minutes over thousands of windows in doubt.
std::vector<Call> sample_short_series(const Contents& contents, Place place = Place::compute);
std::vector<Call> sample_maps(const Contents& contents, Place place = Place::compute);

inline constexpr std::array all_samples{sample_axes,     sample_segments,     sample_keys,
                                        sample_prefixes, sample_short_series, sample_maps};

inline Task work_out(const Call& call) {
  return std::visit([](const auto& known) { return work_out(known); }, call);
}

}  // namespace test
