"""Exact sums for PyTorch.

`enable()` or `exact()` makes an unchanged model give the same bits on any CPU or GPU. The functions
here are the same sums one at a time: they take PyTorch's argument names, keep the input's dtype,
and work with autograd, `torch.compile`, `vmap` and CUDA graphs. Their gradients are exact sums too.
"""

from truevec.torch._distributed import all_reduce, all_reduce_hook
from truevec.torch._functions import (
    amax,
    amin,
    argmax,
    argmin,
    cdist,
    cumsum,
    distance,
    dot,
    global_norm,
    index_add,
    matmul,
    mean,
    norm,
    squared_distance,
    std,
    sum,
    var,
)
from truevec.torch._gradient_sum import GradientSum
from truevec.torch._mode import disable, enable, exact
from truevec.torch._mode.state import NotExactError

__all__ = [
    "GradientSum",
    "NotExactError",
    "all_reduce",
    "all_reduce_hook",
    "amax",
    "amin",
    "argmax",
    "argmin",
    "cdist",
    "cumsum",
    "disable",
    "distance",
    "dot",
    "enable",
    "exact",
    "global_norm",
    "index_add",
    "matmul",
    "mean",
    "norm",
    "squared_distance",
    "std",
    "sum",
    "var",
]
