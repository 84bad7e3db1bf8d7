#include "lab/programs/program.hpp"
#include "truevec/truevec.hpp"

namespace truevec::lab {
namespace {

Answer vector_add(const Problem& problem) {
  const Input& x = problem.inputs[0];
  const Input& y = problem.inputs[1];
  const std::size_t length = x.values().size();
  Answer answer{std::vector<float>(length), x.rows, x.columns};
  Context context;
  gpuTKLog(TRACE, "The input length is ", length);
  gpuTKLog(TRACE, "The backend is ", context.backend());

  gpuTKTime_start(GPU, "Allocating GPU memory.");
  Buffer<float> a(context, length), b(context, length), c(context, length);
  gpuTKTime_stop(GPU, "Allocating GPU memory.");

  gpuTKTime_start(GPU, "Copying input memory to the GPU.");
  copy(context, x.values(), a);
  copy(context, y.values(), b);
  gpuTKTime_stop(GPU, "Copying input memory to the GPU.");

  gpuTKTime_start(Compute, "Performing CUDA computation");
  add(context, a, b, c);
  context.synchronize();
  gpuTKTime_stop(Compute, "Performing CUDA computation");

  gpuTKTime_start(Copy, "Copying output memory to the CPU");
  copy(context, c, answer.values);
  gpuTKTime_stop(Copy, "Copying output memory to the CPU");

  gpuTKTime_start(GPU, "Freeing GPU Memory");
  for (Buffer<float>* buffer : {&a, &b, &c}) *buffer = {};
  gpuTKTime_stop(GPU, "Freeing GPU Memory");
  return answer;
}

}  // namespace
}  // namespace truevec::lab

int main(int argc, char** argv) {
  using namespace truevec::lab;
  return run({"VectorAdd", "Adds two vectors, and times each stage.", 2, 0, vector_add}, argc,
             argv);
}
