#include "lab/programs/program.hpp"
#include "truevec/truevec.hpp"

namespace truevec::lab {
namespace {

Answer stream_vector_add(const Problem& problem) {
  const Input& x = problem.inputs[0];
  const Input& y = problem.inputs[1];
  const std::size_t length = x.values().size();
  Context context("", {.pipeline_streams = problem.streams});
  gpuTKLog(TRACE, "The input length is ", length);
  gpuTKLog(TRACE, "The backend is ", context.backend());
  gpuTKLog(TRACE, "The number of streams is ", problem.streams);

  gpuTKTime_start(Generic, "Allocating and filling pinned memory");
  PinnedBuffer<float> a(context, length), b(context, length), c(context, length);
  std::ranges::copy(x.values(), a.begin());
  std::ranges::copy(y.values(), b.begin());
  gpuTKTime_stop(Generic, "Allocating and filling pinned memory");

  // A context makes its streams and device memory when it first needs them.
  gpuTKTime_start(GPU, "Creating streams and GPU memory, in a first run");
  add(context, a, b, c);
  gpuTKTime_stop(GPU, "Creating streams and GPU memory, in a first run");

  gpuTKTime_start(Compute, "Copying and computing on the streams");
  add(context, a, b, c);
  gpuTKTime_stop(Compute, "Copying and computing on the streams");

  Answer answer{{c.begin(), c.end()}, x.rows, x.columns};
  gpuTKTime_start(Generic, "Freeing pinned memory");
  for (PinnedBuffer<float>* buffer : {&a, &b, &c}) *buffer = {};
  gpuTKTime_stop(Generic, "Freeing pinned memory");
  return answer;
}

}  // namespace
}  // namespace truevec::lab

int main(int argc, char** argv) {
  using namespace truevec::lab;
  return run({"StreamVectorAdd",
              "Adds two vectors in pinned memory on several streams, and times each stage.", 2, 4,
              stream_vector_add},
             argc, argv);
}
