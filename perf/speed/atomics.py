"""The usual sum by key on a GPU: atomic additions, in shared memory where the groups fit."""

import importlib
from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from speed.wall_clock import Call

SOURCE = """
struct alignas(4 * sizeof(T)) Values { T at[4]; };

__device__ __forceinline__ void add_all(const T* x, const int* keys, long long size, T* totals) {
  const long long first = (long long)blockIdx.x * blockDim.x + threadIdx.x;
  for (long long i = first; i < size / 4; i += (long long)gridDim.x * blockDim.x) {
    const Values values = ((const Values*)x)[i];
    const int4 key = ((const int4*)keys)[i];
    atomicAdd(totals + key.x, values.at[0]);
    atomicAdd(totals + key.y, values.at[1]);
    atomicAdd(totals + key.z, values.at[2]);
    atomicAdd(totals + key.w, values.at[3]);
  }
  if (const long long i = size / 4 * 4 + first; i < size) atomicAdd(totals + keys[i], x[i]);
}

extern "C" __global__ void in_global(const T* x, const int* keys, long long size, T* out, int) {
  add_all(x, keys, size, out);
}

extern "C" __global__ void in_shared(const T* x, const int* keys, long long size, T* out,
                                     int groups) {
  extern __shared__ T totals[];
  for (int k = threadIdx.x; k < groups; k += blockDim.x) totals[k] = 0;
  __syncthreads();
  add_all(x, keys, size, totals);
  __syncthreads();
  for (int k = threadIdx.x; k < groups; k += blockDim.x) atomicAdd(out + k, totals[k]);
}
"""
# What a block has without asking for more.
SHARED_BYTES = 48 * 1024
# Together these fill a multiprocessor.
THREADS = 512
BLOCKS_PER_MULTIPROCESSOR = 4


@cache
def _module(dtype: torch.dtype) -> Any:
    element = {torch.float32: "float", torch.float64: "double"}[dtype]
    code = f"using T = {element};{SOURCE}"
    return importlib.import_module("cupy").RawModule(code=code, options=("--std=c++17",))


def sum_by_key(x: Tensor, keys: Tensor, out: Tensor) -> Call:
    """For aligned vectors and int32 keys. CuPy and PyTorch are both on the default stream."""
    shared = out.nbytes if out.nbytes <= SHARED_BYTES else 0
    kernel = _module(x.dtype).get_function("in_shared" if shared else "in_global")
    blocks = BLOCKS_PER_MULTIPROCESSOR * torch.cuda.get_device_properties(0).multi_processor_count
    x_at, keys_at, out_at = (np.uint64(array.data_ptr()) for array in (x, keys, out))
    arguments = (x_at, keys_at, np.int64(len(x)), out_at, np.int32(len(out)))

    def run() -> None:
        out.zero_()
        kernel((blocks,), (THREADS,), arguments, shared_mem=shared)

    return run
