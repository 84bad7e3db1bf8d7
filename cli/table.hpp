#pragma once

#include "cli/job.hpp"
#include "cli/stats.hpp"
#include "io/reader.hpp"

namespace truevec::cli {

/// A job down the columns of a table: by keys, by windows, or with one column for a partner of the
/// others. Returns false if the result is not the expected one.
bool run_on_table(const Job& job, const io::Reader& table, Stats& stats);

}  // namespace truevec::cli
