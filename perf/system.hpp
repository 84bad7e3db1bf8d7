#pragma once

#include "perf/bench.hpp"
#include "perf/table.hpp"

namespace truevec::perf {

/// The hardware and software that a run's figures belong to, as properties and their values.
Table describe_system(const Bench& bench);

}  // namespace truevec::perf
