// The steps of layers. Runs of each array are widened to doubles, so that a step has one loop
// whatever the types and strides.

#include "backends/cpu/map/steps.hpp"

#include "backends/cpu/runs.hpp"
#include "core/layers/step_job.hpp"

namespace truevec::detail {
namespace {

constexpr std::int64_t most = 256;

template <class T>
void store_run(const double* from, std::int64_t count, T* to, std::int64_t stride) {
  if (stride == 1) {
    std::transform(from, from + count, to, [](double value) { return steps::stored<T>(value); });
  } else {
    for (std::int64_t i = 0; i < count; ++i) to[i * stride] = steps::stored<T>(from[i]);
  }
}

/// Calls `visit(offset, done, count)` for each part of the elements that lies along the first axis.
void for_each_line(const StepJob& job, const StepJob::Array& array, Slice elements,
                   const auto& visit) {
  std::int64_t left = job.extent[0] - elements.first % job.extent[0];
  for (std::int64_t done = 0; done < elements.count; done += std::exchange(left, job.extent[0]))
    visit(job.offset(array, elements.first + done), done, std::min(left, elements.count - done));
}

void load(const StepJob& job, const StepJob::Array& array, Slice elements, double* to) {
  const auto from = [&](auto element) {
    for_each_line(job, array, elements,
                  [&](std::int64_t at, std::int64_t done, std::int64_t count) {
                    widen_run(static_cast<const decltype(element)*>(array.data) + at,
                              array.stride[0], count, to + done);
                  });
  };
  if (array.data == nullptr) {
    std::fill_n(to, elements.count, array.constant);
  } else {
    array.type == Type::i32 ? from(std::int32_t{}) : visit_real(array.type, from);
  }
}

void step_run(const StepJob& job, Slice elements) {
  alignas(64) double in[StepJob::most_inputs][most];
  alignas(64) double out[most];
  for (int i = 0; i < job.inputs; ++i) load(job, job.in[i], elements, in[i]);
  visit_step(job.step, [&](auto step) {
#pragma omp simd
    for (std::int64_t i = 0; i < elements.count; ++i)
      out[i] = apply_step<decltype(step)>([&in, i](std::size_t input) { return in[input][i]; });
  });
  visit_real(job.out.type, [&](auto element) {
    for_each_line(job, job.out, elements,
                  [&](std::int64_t at, std::int64_t done, std::int64_t count) {
                    store_run(out + done, count, static_cast<decltype(element)*>(job.out.data) + at,
                              job.out.stride[0]);
                  });
  });
}

}  // namespace

void step_on_host(const StepJob& job, const Threads& threads, Simd simd) {
  const int pieces = threads.pieces(job.size);
  threads.run(pieces, [&](int piece) {
    const Slice own = slice_of(job.size, piece, pieces, most);
    with_vectors(simd, [&](auto /*width*/) {
      for (std::int64_t done = 0; done < own.count; done += most)
        step_run(job, {own.first + done, std::min(most, own.count - done)});
    });
  });
}

}  // namespace truevec::detail
