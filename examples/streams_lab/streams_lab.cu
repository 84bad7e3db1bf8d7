// The streams lab in plain CUDA. The vectors are cut into segments, each with its own stream, so
// that one segment is copied while another is added.
//
//   nvcc streams_lab.cu -o streams_lab -ltruevec_lab
//   ./streams_lab -i input0.raw,input1.raw -e output.raw -t vector

#include <gputk.h>

constexpr int stream_count = 4;
constexpr int block_size = 256;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "CUDA error: %s\n", cudaGetErrorString(status));
  exit(2);
}

__global__ void add(const float* a, const float* b, float* c, size_t n) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) c[i] = a[i] + b[i];
}

int main(int argc, char** argv) {
  const gpuTKArg_t args = gpuTKArg_read(argc, argv);
  int length = 0;  // The library stops the program if the second length differs.
  void* input_a = gpuTKImport(gpuTKArg_getInputFile(args, 0), &length);
  void* input_b = gpuTKImport(gpuTKArg_getInputFile(args, 1), &length);
  gpuTKLog(TRACE, "The input length is ", length);
  const size_t n = length;

  // Copies overlap with other work only if the host's memory is pinned.
  gpuTKTime_start(GPU, "Allocating memory and streams");
  float *host_a, *host_b, *host_c, *a, *b, *c;
  for (float** host : {&host_a, &host_b, &host_c}) check(cudaMallocHost(host, n * sizeof(float)));
  for (float** device : {&a, &b, &c}) check(cudaMalloc(device, n * sizeof(float)));
  cudaStream_t streams[stream_count];
  for (cudaStream_t& stream : streams) check(cudaStreamCreate(&stream));
  memcpy(host_a, input_a, n * sizeof(float));
  memcpy(host_b, input_b, n * sizeof(float));
  gpuTKTime_stop(GPU, "Allocating memory and streams");

  // Each call only queues work. A stream runs its own work in order, beside the other streams.
  gpuTKTime_start(Compute, "Copying and adding");
  for (int s = 0; s < stream_count; ++s) {
    const size_t first = n * s / stream_count;
    const size_t count = n * (s + 1) / stream_count - first;
    if (count == 0) continue;  // More streams than elements: a launch of no blocks is an error.
    const size_t bytes = count * sizeof(float);
    const unsigned blocks = (count + block_size - 1) / block_size;

    check(cudaMemcpyAsync(a + first, host_a + first, bytes, cudaMemcpyHostToDevice, streams[s]));
    check(cudaMemcpyAsync(b + first, host_b + first, bytes, cudaMemcpyHostToDevice, streams[s]));
    add<<<blocks, block_size, 0, streams[s]>>>(a + first, b + first, c + first, count);
    check(cudaGetLastError());
    check(cudaMemcpyAsync(host_c + first, c + first, bytes, cudaMemcpyDeviceToHost, streams[s]));
  }
  check(cudaDeviceSynchronize());
  gpuTKTime_stop(Compute, "Copying and adding");

  const bool correct = gpuTKSolution(args, host_c, length);

  for (cudaStream_t stream : streams) check(cudaStreamDestroy(stream));
  for (float* device : {a, b, c}) check(cudaFree(device));
  for (float* host : {host_a, host_b, host_c}) check(cudaFreeHost(host));
  free(input_a);
  free(input_b);
  return correct ? 0 : 1;
}
