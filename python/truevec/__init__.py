"""Exactly rounded sums, statistics and matrix products: the same bits on any CPU or GPU.

A reduction returns the exact mathematical result rounded once, so the CPU and the GPU give the
same bits. Arrays come from NumPy, PyTorch, CuPy, or anything with DLPack or the buffer protocol,
and must be plain numbers: a mask, units or a gradient is refused, never dropped. The inputs of one
call are on one device, broadcast as in NumPy, and are widened to one dtype where that changes no
value.

Work runs where the data is, unless `backend` names one of `devices()`. On a GPU it is ordered on
PyTorch's or CuPy's current stream; for other libraries the call waits before it returns.

A reduction of all elements returns a Python number. Every other result is a new array of the same
kind as `x`, on its device, or is written to `out`, which is returned. Every reduction takes:

    axis      an axis or a tuple of them, which `keepdims` keeps with length 1
    offsets   output row i takes the rows from offsets[i] up to offsets[i + 1]
    by        output row k takes the rows whose key is k; negative keys are left out
    groups    how many rows `by` gives; by default those of `out`, or the greatest key + 1
    window    output row i takes the rows from i up to i + window; or with a pair of arrays that
              never fall, (begins, ends), those from begins[i] up to ends[i]
    dtype     the real type that a real sum or statistic is rounded to
    skip_nan  terms with a NaN operand are left out, and not counted
    check     whether to wait to learn of a bad index on a GPU, which raises IndexError
    dim       for xarray, the name of a dimension or several

Reductions and `cumsum` also take the frames and arrays of pandas, xarray, polars and Dask, and the
objects of their `groupby`, `resample`, `rolling` and `weighted`. Labels are kept, and Dask is lazy.
`truevec.mpi` and `truevec.torch` are imported by name.
"""

from truevec import _core
from truevec._accumulator import Accumulator
from truevec._devices import Device, devices
from truevec._elementwise import (
    add,
    atan,
    axpby,
    copy,
    cos,
    divide,
    erf,
    erfinv,
    exp,
    exp2,
    expm1,
    fill,
    log,
    log1p,
    log2,
    log10,
    multiply,
    pow,
    rsqrt,
    scale,
    sigmoid,
    sin,
    sqrt,
    squared_difference,
    subtract,
    tan,
    tanh,
)
from truevec._layers import attention, conv, layer_norm, log_softmax, rms_norm, softmax
from truevec._partial import Partial, partial
from truevec._products import cdist, matmul
from truevec._random import normal, uniform
from truevec._reductions import (
    argmax,
    argmin,
    corr,
    cov,
    distance,
    dot,
    max,
    mean,
    min,
    nanmax,
    nanmean,
    nanmin,
    nanstd,
    nansum,
    nanvar,
    norm,
    squared_distance,
    std,
    sum,
    var,
    vdot,
)
from truevec._running_sums import cumsum, index_add

__version__: str = _core.version

__all__ = [
    "Accumulator",
    "Device",
    "Partial",
    "add",
    "argmax",
    "argmin",
    "atan",
    "attention",
    "axpby",
    "cdist",
    "conv",
    "copy",
    "corr",
    "cos",
    "cov",
    "cumsum",
    "devices",
    "distance",
    "divide",
    "dot",
    "erf",
    "erfinv",
    "exp",
    "exp2",
    "expm1",
    "fill",
    "index_add",
    "layer_norm",
    "log",
    "log1p",
    "log2",
    "log10",
    "log_softmax",
    "matmul",
    "max",
    "mean",
    "min",
    "multiply",
    "nanmax",
    "nanmean",
    "nanmin",
    "nanstd",
    "nansum",
    "nanvar",
    "norm",
    "normal",
    "partial",
    "pow",
    "rms_norm",
    "rsqrt",
    "scale",
    "sigmoid",
    "sin",
    "softmax",
    "sqrt",
    "squared_difference",
    "squared_distance",
    "std",
    "subtract",
    "sum",
    "tan",
    "tanh",
    "uniform",
    "var",
    "vdot",
]
