#pragma once

#include "cli/pieces.hpp"

namespace truevec::cli {

/// Runs a reduction or a statistic, over everything or along axes.
void reduce(const Work& work);

}  // namespace truevec::cli
