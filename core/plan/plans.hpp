#pragma once

// Turns a call into a job, or throws. Nothing is read or written, wherever the arrays are, and
// nothing is allocated.

#include "core/backend.hpp"
#include "core/plan/arguments.hpp"

namespace truevec::detail {

/// Where the arrays of a job are. Those that it lacks are where the backend computes.
struct Homes {
  Memory x;
  Memory y;
  Memory out;
  Memory indices;
  Memory ends;
  Memory columns;

  explicit Homes(Memory all) : x(all), y(all), out(all), indices(all), ends(all), columns(all) {}

  template <class Call>
  Homes(Memory others, const Call& call, int inputs) : Homes(others) {
    if (inputs > 0) x = call.x.memory;
    if constexpr (requires { call.y; }) y = inputs > 1 ? call.y.memory : y;
    if constexpr (requires { call.grouping; }) {
      const RawGrouping& rows = call.grouping;
      if (rows.has_indices()) indices = rows.indices.memory;
      if (rows.has_indices() && rows.by == By::windows) ends = rows.ends.memory;
    }
    out = call.out.memory;
  }

  bool operator==(const Homes&) const = default;
};

MapJob plan(const Backend& backend, const MapCall& call);
ReduceJob plan(const Backend& backend, const ReduceCall& call);

/// A scan through everything may run along several axes. The job has the fastest for its line.
struct ScanPlan {
  ScanJob job;
  Walk line;
};
ScanPlan plan(const Backend& backend, const ScanCall& call);

/// The offsets or keys of a call, which must lie apart from its output.
Indices plan_indices(const Backend& backend, const char* name, const RawGrouping& rows,
                     const Argument& out);

/// Reads those of a job's indices that are in host memory, and throws `out_of_range` at a bad one.
void check_indices(const ReduceJob& job, const Homes& homes);

/// Whether a job has outputs, or else indices on a device, which are still to be checked.
inline bool has_work(const ReduceJob& job, const Homes& homes) {
  const bool unchecked =
      homes.indices != Memory::host || (job.by == By::windows && homes.ends != Memory::host);
  return job.outputs() > 0 || (job.index_count() > 0 && unchecked);
}

/// A sum of integers may also keep their type.
void check_types(const Operation& operation, std::string_view called, Type type, Type out_type);
void check_correction(const Operation& operation, double correction);

/// How many groups a grouping makes of so many rows. Keys name `keyed` of them.
std::int64_t count_groups(const RawGrouping& grouping, std::int64_t rows, std::int64_t keyed);

/// Of a reduction, without the axes that it reduces. Keys name `groups` groups.
Shape result_shape(const ReduceCall& call, std::int64_t groups);

/// The bytes of one element of a reduction's output.
std::size_t out_size(Op op, Type type, Type out_type, Form form);

}  // namespace truevec::detail
