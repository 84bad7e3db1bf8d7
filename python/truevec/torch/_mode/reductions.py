"""Reductions, prefix sums and orderings."""

import functools
import math
from typing import Any

import torch
from torch import Tensor

from truevec.torch import _kernels
from truevec.torch._kernels import Dims, axes_of
from truevec.torch._mode.table import native, real, replaces, require


def reduce(
    name: str, x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    return _kernels.reduce(name, real(x, dtype), None, axes_of(dim, x.dim()), keepdim)


def dot_along(x: Tensor, y: Tensor, dim: Dims, keepdim: bool = True) -> Tensor:
    return _kernels.reduce("dot", x, y, axes_of(dim, x.dim()), keepdim)


for theirs, ours in {
    "sum": "sum",
    "mean": "mean",
    "amin": "min",
    "amax": "max",
    "argmin": "argmin",
    "argmax": "argmax",
}.items():
    replaces(theirs)(functools.partial(reduce, ours))


def extreme(name: str, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    values = reduce(name, x, dim, keepdim)
    return values if dim is None else (values, reduce(f"arg{name}", x, dim, keepdim))


def spread(
    name: str,
    with_mean: bool,
    x: Tensor,
    dim: Dims = None,
    *,
    correction: Any = None,
    keepdim: bool = False,
) -> Any:
    less = 1.0 if correction is None else float(correction)
    result = _kernels.reduce(name, real(x), None, axes_of(dim, x.dim()), keepdim, less)
    return (result, reduce("mean", x, dim, keepdim)) if with_mean else result


for ours in "min", "max":
    replaces(ours)(functools.partial(extreme, ours))
for theirs, ours in {"var": "var", "std": "stddev"}.items():
    replaces(theirs)(functools.partial(spread, ours, False))
    replaces(f"{theirs}_mean")(functools.partial(spread, ours, True))


@replaces("linalg_vector_norm")
def vector_norm(
    x: Tensor, ord: float = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    names = {1: "sum", 2: "norm", math.inf: "max", -math.inf: "min"}
    require(ord in names, "truevec replaces it for the orders 1, 2 and infinity")
    return reduce(names[ord], x if ord == 2 else x.abs(), dim, keepdim, dtype=dtype)


@replaces("cumsum")
def cumsum(x: Tensor, dim: int, *, dtype: Any = None) -> Tensor:
    return _kernels.cumsum(real(x, dtype), dim)


@replaces("sort")
def sort(
    x: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None
) -> tuple[Tensor, Tensor]:
    """Equal values keep their order. Adding zero gives every zero one sign for the comparison."""
    order = native(
        torch.sort,
        x + 0 if x.is_floating_point() else x,
        dim=dim,
        descending=descending,
        stable=True,
    ).indices
    return x.gather(dim, order), order


@replaces("topk")
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    require(x.dim() > 0 and 0 <= k <= x.shape[dim])
    return tuple(part.narrow(dim, 0, k).contiguous() for part in sort(x, dim, largest))
