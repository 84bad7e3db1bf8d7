#include "io/number.hpp"
#include "lab/programs/program.hpp"
#include "truevec/truevec.hpp"

namespace truevec::lab {
namespace {

Answer list_reduction(const Problem& problem) {
  const std::span<const float> values = problem.inputs[0].values();
  Answer answer{std::vector<float>(1)};
  Context context;
  gpuTKLog(TRACE, "The number of input elements in the input is ", values.size());
  gpuTKLog(TRACE, "The backend is ", context.backend());

  gpuTKTime_start(GPU, "Allocating GPU memory.");
  Buffer<float> list(context, values.size()), total(context, 1);
  gpuTKTime_stop(GPU, "Allocating GPU memory.");

  gpuTKTime_start(GPU, "Copying input memory to the GPU.");
  copy(context, values, list);
  gpuTKTime_stop(GPU, "Copying input memory to the GPU.");

  gpuTKTime_start(Compute, "Performing CUDA computation");
  sum(context, list, total);
  context.synchronize();
  gpuTKTime_stop(Compute, "Performing CUDA computation");

  gpuTKTime_start(Copy, "Copying output memory to the CPU");
  copy(context, total, answer.values);
  gpuTKTime_stop(Copy, "Copying output memory to the CPU");

  gpuTKTime_start(GPU, "Freeing GPU Memory");
  for (Buffer<float>* buffer : {&list, &total}) *buffer = {};
  gpuTKTime_stop(GPU, "Freeing GPU Memory");

  gpuTKLog(TRACE, "The sum is ", io::to_text(answer.values[0]));
  return answer;
}

}  // namespace
}  // namespace truevec::lab

int main(int argc, char** argv) {
  using namespace truevec::lab;
  return run({"ListReduction", "Sums a list, and times each stage.", 1, 0, list_reduction}, argc,
             argv);
}
