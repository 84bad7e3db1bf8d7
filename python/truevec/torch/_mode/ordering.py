"""Sorting and what is made of it. Equal values keep their order, and NaN is the greatest."""

import math
from typing import Any

import torch
from torch import Tensor

from truevec.torch._kernels import axes_of
from truevec.torch._mode.table import REALS, keeps, native, replaces, require

aten = torch.ops.aten
Pair = tuple[Tensor, Tensor]


def canonical(x: Tensor) -> Tensor:
    """A GPU sorts by the bits, so every zero and every NaN gets one sign."""
    return (x + 0).masked_fill_(x != x, math.nan) if x.is_floating_point() else x


@replaces("sort")
def sort(
    x: Tensor, dim: int = -1, descending: bool = False, *, stable: Any = None, **named: Any
) -> Pair:
    order = native(torch.sort, canonical(x), dim=dim, descending=descending, stable=True).indices
    return torch.gather(x, dim, order, out=torch.empty_like(order, dtype=x.dtype)), order


def lines_of(x: Tensor, dim: int) -> Pair:
    """Sorted along `dim`, which is moved to the end."""
    axes_of(dim, x.dim())
    require(not x.is_complex() and x.dtype is not torch.bool)
    return sort(torch.atleast_1d(x).movedim(dim, -1))


def pick(x: Tensor, dim: int, keepdim: bool, lines: Pair, places: Any) -> Any:
    """One value of each sorted line, and its index."""
    require(lines[0].shape[-1] > 0)
    if isinstance(places, int):
        places = lines[1].new_full((*lines[1].shape[:-1], 1), places)
    parts = (part.gather(-1, places).movedim(-1, dim) for part in lines)
    return tuple((y if keepdim and x.dim() else y.squeeze(dim)).contiguous() for y in parts)


def finalists(x: Tensor, k: int, dim: int, largest: bool) -> Tensor | None:
    """The rising indices of a few more than the first k, if those surely hold all that tie with the
    k-th. Selecting is much quicker than sorting, but a GPU would have to wait for this check."""
    count = 2 * k + 16
    if not x.is_cpu or x.dtype not in REALS or k == 0 or 4 * count > torch.atleast_1d(x).size(dim):
        return None
    values, places = native(torch.topk, x, count, dim, largest)
    kth, last = values.select(dim, k - 1), values.select(dim, -1)
    is_clear = (kth > last if largest else kth < last).all()
    return native(torch.sort, places, dim).values if is_clear else None


@replaces("topk")
def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    require(x.dtype is not torch.bool and 0 <= k <= torch.atleast_1d(x).size(dim))
    if (places := finalists(x, k, dim, largest)) is None:
        parts = sort(x, dim, largest)
    else:
        values, order = sort(x.gather(dim, places), dim, largest)
        parts = values, places.gather(dim, order)
    form = torch.contiguous_format
    return tuple(y.narrow(dim, 0, k).clone(memory_format=form) if x.dim() else y for y in parts)


@replaces("kthvalue")
def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    lines = lines_of(x, dim)
    require(1 <= k <= lines[0].shape[-1])
    return pick(x, dim, keepdim, lines, k - 1)


def median(skips_nan: bool, x: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
    """The lower of the middle two. Unless NaNs are skipped, the first of them wins."""
    if dim is None:
        return median(skips_nan, x.reshape(-1), 0)[0] if x.numel() else NotImplemented
    lines = lines_of(x, dim)
    numbers = (lines[0] == lines[0]).sum(-1, keepdim=True)
    middle = (numbers - 1).clamp_min(0) // 2
    places = middle if skips_nan else torch.where(numbers < lines[0].shape[-1], numbers, middle)
    return pick(x, dim, keepdim, lines, places)


replaces("median")(lambda *args: median(False, *args))
replaces("nanmedian")(lambda *args: median(True, *args))


@replaces("mode")
def mode(x: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    """The least of the commonest values, at its last index."""
    _, order = lines_of(x.byte() if x.dtype is torch.bool else x, dim)
    values = torch.atleast_1d(x).movedim(dim, -1).gather(-1, order)
    require(values.shape[-1] > 0)
    turns = torch.arange(values.shape[-1], device=x.device)
    starts = torch.where(values != values.roll(1, -1), turns, 0).cummax(-1).values
    return pick(x, dim, keepdim, (values, order), (turns - starts).argmax(-1, keepdim=True))


@replaces("_unique2")
def unique(x: Tensor, sorted: bool = True, inverse: bool = False, counts: bool = False) -> Any:
    """Each NaN is a value of its own."""
    if x.numel() == 0 or not x.is_floating_point():
        return native(aten._unique2, x, True, inverse, counts)
    values, order = sort(x.reshape(-1))
    values, runs, sizes = torch.unique_consecutive(values, return_inverse=True, return_counts=True)
    places = native(torch.empty_like(runs).scatter_, 0, order, runs).view(x.shape)
    return (
        values,
        places if inverse else order.new_empty(0),
        sizes if counts else order.new_empty(0),
    )


replaces("_unique")(lambda x, sorted=True, inverse=False: unique(x, True, inverse)[:2])


def of_canonical(op: Any, x: Tensor, *args: Any) -> Any:
    return native(op, canonical(x), *args)


replaces("unique_consecutive")(lambda *args: of_canonical(aten.unique_consecutive, *args))
replaces("unique_dim_consecutive")(lambda *args: of_canonical(aten.unique_dim_consecutive, *args))


@replaces("unique_dim")
def unique_rows(x: Tensor, *args: Any) -> Any:
    require(not x.isnan().any(), "rows with a NaN have no order")
    return of_canonical(aten.unique_dim, x, *args)


keeps("bucketize searchsorted isin")
