"""Reductions and scans."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch import _kernels
from truevec.torch._kernels import Dims, axes_of
from truevec.torch._mode.arithmetic import times_power_of_two
from truevec.torch._mode.table import (
    HALVES,
    decomposes,
    is_whole,
    keeps,
    native,
    real,
    replaces,
    require,
    wide,
)

aten = torch.ops.aten
Parts = tuple[Tensor, ...]


def reduce(
    name: str, x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    """As in PyTorch, `x` is converted to `dtype` first. Widening needs no copy."""
    axes = axes_of(dim, x.dim())
    require(x.dim() <= 64)
    if x.is_complex() and name in ("sum", "mean") and dtype in (None, x.dtype):
        z = x.resolve_conj()
        return torch.complex(*(reduce(name, part, dim, keepdim) for part in (z.real, z.imag)))
    if dtype is torch.float32 and x.dtype in HALVES and name in ("sum", "mean", "norm"):
        return _kernels.reduce(name, real(x), None, axes, keepdim, dtype=dtype)
    return _kernels.reduce(name, real(x, dtype), None, axes, keepdim)


def dot_along(x: Tensor, y: Tensor, dim: Dims, keepdim: bool = True) -> Tensor:
    return _kernels.reduce("dot", x, y, axes_of(dim, x.dim()), keepdim)


def of_integers(x: Tensor, *args: Any, dtype: Any = None, **options: Any) -> bool:
    return is_whole(x.dtype) and is_whole(dtype or x.dtype)


def accumulates(name: str) -> Callable[[Callable[..., Tensor]], None]:
    """A row for reals. An integer `dtype` makes integers of them first, which PyTorch can add."""

    def register(function: Callable[..., Tensor]) -> None:
        @replaces(name, unless=of_integers)
        def row(x: Tensor, *args: Any, dtype: Any = None) -> Tensor:
            if dtype is not None and is_whole(dtype):
                return getattr(aten, name)(x.to(dtype), *args, dtype=dtype)
            return function(x, *args, dtype=dtype)

    return register


accumulates("sum")(functools.partial(reduce, "sum"))
replaces("mean")(functools.partial(reduce, "mean"))
replaces("amin", "min.default", unless=of_integers)(functools.partial(reduce, "min"))
replaces("amax", "max.default", unless=of_integers)(functools.partial(reduce, "max"))
replaces("min.unary_out")(lambda x, *, out: torch.amin(x, out=out))
replaces("max.unary_out")(lambda x, *, out: torch.amax(x, out=out))


@accumulates("nansum")
def nansum(x: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: Any) -> Tensor:
    return reduce("sum", x.masked_fill(x.isnan(), 0), dim, keepdim, dtype=dtype)


@replaces("aminmax", unless=of_integers)
def aminmax(x: Tensor, *, dim: int | None = None, keepdim: bool = False) -> Parts:
    return reduce("min", x, dim, keepdim), reduce("max", x, dim, keepdim)


def spread(
    name: str,
    with_mean: bool,
    x: Tensor,
    dim: Dims = None,
    *,
    correction: Any = None,
    keepdim: bool = False,
) -> Any:
    less, axes = 1.0 if correction is None else float(correction), axes_of(dim, x.dim())
    count = math.prod(x.shape[axis] for axis in axes)
    if count <= less:  # PyTorch warns, and divides by zero.
        native(torch.var, real(x), dim, correction=less)
        result = _kernels.reduce(name, x, None, axes, keepdim) * math.inf
    else:
        result = _kernels.reduce(name, real(x), None, axes, keepdim, less)
    return (result, reduce("mean", x, dim, keepdim)) if with_mean else result


for theirs, ours in {"var": "var", "std": "stddev"}.items():
    replaces(theirs)(functools.partial(spread, ours, False))
    replaces(f"{theirs}_mean")(functools.partial(spread, ours, True))


@replaces("linalg_vector_norm", "norm")
def vector_norm(
    x: Tensor, ord: Any = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    require(real(x).dtype is (dtype or x.dtype) or torch.promote_types(x.dtype, dtype) is dtype)
    if ord is None or ord == 2:
        return reduce("norm", x, dim, keepdim, dtype=dtype)
    names = {1: "sum", math.inf: "max", -math.inf: "min"}
    if ord in names:
        return reduce(names[ord], x.abs(), dim, keepdim, dtype=dtype)
    if ord == 0:
        return reduce("sum", x != 0, dim, keepdim, dtype=dtype or x.dtype)
    require(ord > 0 or all(x.shape[axis] for axis in axes_of(dim, x.dim())))
    powers = wide(real(x, dtype)).abs() ** ord
    return (reduce("sum", powers, dim, keepdim) ** (1 / ord)).to(dtype or x.dtype)


@replaces("linalg__powsum")
def sum_of_powers(
    x: Tensor, ord: Any = 2, dim: Dims = None, keepdim: bool = False, *, dtype: Any = None
) -> Tensor:
    return reduce("sum", wide(real(x, dtype)).abs() ** ord, dim, keepdim).to(dtype or x.dtype)


@accumulates("cumsum")
def cumsum(x: Tensor, dim: int, *, dtype: Any) -> Tensor:
    axes_of(dim, x.dim())
    return _kernels.cumsum(real(x, dtype), dim)


def scan(combine: Callable[[Parts, Parts], Parts], parts: Parts, dim: int) -> Parts:
    """Each step doubles the run that ends at an element, so a prefix's order of operations depends
    on its length alone."""
    length, reach = parts[0].shape[dim], 1
    while reach < length:
        joined = combine(
            tuple(x.narrow(dim, 0, length - reach) for x in parts),
            tuple(x.narrow(dim, reach, length - reach) for x in parts),
        )
        pairs = zip(parts, joined, strict=True)
        parts, reach = (
            tuple(torch.cat([x.narrow(dim, 0, reach), y], dim) for x, y in pairs),
            2 * reach,
        )
    return parts


def factors_of(x: Tensor) -> Parts:
    """Products are taken in float64 with the exponents apart, so none overflows on the way."""
    fractions, exponents = torch.frexp(x.double())
    return fractions, exponents.long().masked_fill_(~fractions.isfinite(), 0)


def multiply(a: Parts, b: Parts) -> Parts:
    fractions, exponents = factors_of(a[0] * b[0])
    return fractions, exponents + a[1] + b[1]


@accumulates("cumprod")
def cumprod(x: Tensor, dim: int, *, dtype: Any) -> Tensor:
    axes_of(dim, x.dim())
    x = real(x, dtype)
    products = times_power_of_two(*scan(multiply, factors_of(torch.atleast_1d(x)), dim))
    return products.to(x.dtype).contiguous().view(x.shape)


@accumulates("prod")
def prod(x: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: Any) -> Tensor:
    """Neighbours are multiplied in pairs, and then their products."""
    x, axes = real(x, dtype), axes_of(dim, x.dim())
    shape = _kernels.reduced_shape(x.shape, axes, keepdim)
    lines = x.reshape(-1) if dim is None or not axes else x.movedim(dim, 0)
    padding = (1 << max(len(lines) - 1, 0).bit_length()) - len(lines)
    parts = factors_of(torch.cat([lines, lines.new_ones(padding, *lines.shape[1:])]))
    while len(parts[0]) > 1:
        parts = multiply(tuple(y[::2] for y in parts), tuple(y[1::2] for y in parts))
    return times_power_of_two(*parts).to(x.dtype).contiguous().view(shape)


def add_powers(a: Parts, b: Parts) -> Parts:
    """Each is a greatest exponent, and a float64 sum of powers over that one."""
    top = torch.maximum(a[0], b[0])
    first, second = (torch.where(m == top, 1, (m - top).exp()) * total for m, total in (a, b))
    return top, first + second


@replaces("_logcumsumexp")
def logcumsumexp(x: Tensor, dim: int) -> Tensor:
    axes_of(dim, x.dim())
    z = torch.atleast_1d(wide(x))
    tops, totals = scan(add_powers, (z, torch.ones_like(z, dtype=torch.float64)), dim)
    return (tops + (totals - 1).to(z.dtype).log1p()).to(x.dtype).contiguous().view(x.shape)


@replaces("trace", unless=of_integers)
def trace(x: Tensor) -> Tensor:
    require(x.dim() == 2)
    return reduce("sum", x.diagonal())


@replaces("bincount", unless=lambda keys, weights=None, least=0: weights is None)
def bincount(keys: Tensor, weights: Tensor, least: int = 0) -> Tensor:
    groups = len(torch.bincount(keys, minlength=least))
    require(weights.shape == keys.shape)
    terms = real(weights, torch.float32 if weights.dtype is torch.float32 else torch.float64)
    return truevec.sum(terms, by=keys, groups=groups)


@replaces("histc", unless=of_integers)
def histc(x: Tensor, bins: int = 100, min: Any = 0, max: Any = 0) -> Tensor:
    values = real(x, torch.float64).reshape(-1)
    if min == max and x.numel():
        min, max = values.min().item(), values.max().item()
    if min == max:
        min, max = min - 1, max + 1
    require(bins > 0 and min < max and math.isfinite(max - min))
    places = ((values - min) * bins / (max - min)).long().clamp_(0, bins - 1)
    inside = (values >= min) & (values <= max)
    return places.new_zeros(bins).scatter_add_(0, places, inside.long()).to(x.dtype)


decomposes("logsumexp renorm", contiguous=True)
# Of equal values these take the first, or in a scan the last, on every device.
keeps("argmin argmax min max cummax cummin _cummax_helper _cummin_helper")
keeps("all any _is_all_true _is_any_true count_nonzero dist logcumsumexp softmax log_softmax")
