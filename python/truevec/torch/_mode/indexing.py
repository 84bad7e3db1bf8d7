"""Operations that write at indices, which may repeat. Sums become exact; otherwise the last write
wins, as it does on one CPU thread."""

import functools
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch import _kernels
from truevec.torch._mode.pointwise import divide, scaled
from truevec.torch._mode.table import native, real, replaces, require, wide

aten = torch.ops.aten


def places_in(x: Tensor) -> Tensor:
    """Each element's flat index. Indexing this finds where an operation writes, and checks it."""
    return torch.arange(x.numel(), device=x.device).view(x.shape)


def add_at(x: Tensor, places: Tensor, values: Tensor) -> Tensor:
    totals = real(x).clone(memory_format=torch.contiguous_format)
    _kernels.index_add_(totals.view(-1), 0, places.reshape(-1), values.reshape(-1))
    return totals


def last_writes(size: int, places: Tensor) -> Tensor:
    """For each write, the number of the last one to the same place."""
    turns = torch.arange(places.numel(), device=places.device)
    return native(turns.new_zeros(size).scatter_reduce_, 0, places.reshape(-1), turns, "amax")[
        places
    ]


def used_part(source: Tensor, index: Tensor) -> Tensor:
    require(source.dim() == index.dim() and all(map(int.__le__, index.shape, source.shape)))
    return source[tuple(map(slice, index.shape))]


@replaces("index_add")
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> Tensor:
    terms = source if alpha == 1 else scaled(alpha, wide(source)).to(source.dtype)
    return _kernels.index_add(real(x), dim, index, real(terms))


@replaces("scatter_add")
def scatter_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    if index.numel() == 0:
        return x.clone()
    source = used_part(real(source), index)
    require(x.dim() == index.dim())
    others = [axis for axis in range(x.dim()) if axis not in _kernels.axes_of(dim, x.dim())]
    # An index that was expanded from one dimension names whole rows.
    if all(
        index.shape[a] == x.shape[a] and (index.stride(a) == 0 or x.shape[a] == 1) for a in others
    ):
        keys = index[tuple(0 if axis in others else slice(None) for axis in range(x.dim()))]
        return _kernels.index_add(real(x), dim, keys, source)
    return add_at(x, places_in(x).gather(dim, index), source)


@replaces("scatter_reduce")
def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, reduce: str, *, include_self: bool = True
) -> Tensor:
    if reduce in ("amin", "amax"):
        # Only the sign of a zero could depend on the order, and adding zero settles it.
        return (
            native(real(x).scatter_reduce, dim, index, source, reduce, include_self=include_self)
            + 0
        )
    require(reduce in ("sum", "mean"), f"truevec does not replace reduce={reduce!r}")
    start = x if include_self else x.scatter(dim, index, 0)
    totals = scatter_add(real(start), dim, index, source)
    if reduce == "sum":
        return totals
    counts = index.new_full(x.shape, include_self).scatter_add(dim, index, torch.ones_like(index))
    totals = wide(totals)
    return divide(totals, counts.clamp_min(1).to(totals.dtype)).to(x.dtype)


def writes_one_value(x: Tensor, dim: int, index: Tensor, source: Any, reduce: Any = None) -> bool:
    return reduce is None and (not isinstance(source, Tensor) or index.numel() <= 1)


@replaces("scatter", unless=writes_one_value)
def scatter(
    x: Tensor, dim: int, index: Tensor, source: Any, *, reduce: str | None = None
) -> Tensor:
    if reduce is not None:
        require(reduce == "add", f"truevec does not replace reduce={reduce!r}")
        return scatter_add(
            x, dim, index, source if isinstance(source, Tensor) else x.new_full(index.shape, source)
        )
    last = last_writes(x.numel(), places_in(x).gather(dim, index))
    return native(x.scatter, dim, index, used_part(source, index).take(last))


@replaces("index_copy")
def index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    require(x.dim() > 0 and source.dim() > 0 and index.shape == (source.shape[dim],))
    return native(
        x.index_copy, dim, index, source.index_select(dim, last_writes(x.shape[dim], index))
    )


def puts_each_once(
    x: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> bool:
    masks = all(index is None or index.dtype is torch.bool for index in indices)
    return not accumulate and (masks or values.numel() == 1)


@replaces("index_put", "_index_put_impl", "_unsafe_index_put", unless=puts_each_once)
def index_put(
    x: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> Tensor:
    first = indices[0] if len(indices) == 1 else None
    if accumulate and first is not None and first.dtype in (torch.int32, torch.int64):
        keys = torch.where(first < 0, first + len(x), first).reshape(-1).to(x.device)
        rows = broadcast(values.to(x.device), (*first.shape, *x.shape[1:])).reshape(
            len(keys), *x.shape[1:]
        )
        return _kernels.index_add(real(x), 0, keys, rows)
    places = aten.index(places_in(x), indices)
    values = broadcast(values.to(x.device), places.shape)
    if accumulate:
        return add_at(x, places, values)
    return native(aten.index_put, x, indices, values.take(last_writes(x.numel(), places)))


def broadcast(values: Tensor, shape: Any) -> Tensor:
    """Assigned values may have more dimensions than their place, if those have one element."""
    extra = max(values.dim() - len(shape), 0)
    return values.reshape(values.shape[extra:]).expand(shape)


@replaces("embedding_dense_backward")
def embedding_backward(
    grad: Tensor, indices: Tensor, rows: int, padding: int, by_frequency: bool
) -> Tensor:
    keys = indices.masked_fill(indices == padding, -1).reshape(-1)
    terms = real(grad).reshape(len(keys), grad.shape[-1])
    reduce = functools.partial(truevec.mean if by_frequency else truevec.sum, by=keys, groups=rows)
    totals: Tensor = reduce(terms, dtype=grad.dtype, check=False)
    if by_frequency:
        totals[torch.bincount(keys + 1, minlength=rows + 1)[1:] == 0] = 0
    return totals
