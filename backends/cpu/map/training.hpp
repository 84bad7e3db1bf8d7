#pragma once

#include "backends/cpu/threads.hpp"

namespace truevec::detail {

struct TrainingJob;

void train_on_host(const TrainingJob& job, const Threads& threads);

}  // namespace truevec::detail
