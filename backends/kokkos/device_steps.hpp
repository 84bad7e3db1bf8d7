#pragma once

// The steps of layers, an element to each work item.

#include "backends/kokkos/launch.hpp"
#include "core/layers/step_job.hpp"

namespace truevec::detail::kokkos {

struct StepAt {
  StepJob job;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    double in[StepJob::most_inputs]{};
    for (int i = 0; i < job.inputs; ++i) {
      const StepJob::Array& array = job.in[i];
      in[i] = array.data == nullptr ? array.constant
                                    : load_number(array.type, array.data, job.offset(array, index));
    }
    double result = 0;
    visit_step(job.step, [&](auto step) {
      result = apply_step<decltype(step)>([&](std::size_t input) { return in[input]; });
    });
    store_number(job.out.type, job.out.data, job.offset(job.out, index), result);
  }
};

}  // namespace truevec::detail::kokkos
