"""Operations that write at indices, which may repeat. Sums become exact; otherwise the last write
wins, as it does on one CPU thread. Each row changes its first argument."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch import _kernels
from truevec.torch._mode.arithmetic import times_power_of_two
from truevec.torch._mode.pointwise import scaled
from truevec.torch._mode.reductions import Parts, factors_of, multiply, scan
from truevec.torch._mode.table import (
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
INDICES = (torch.int32, torch.int64)
updates = functools.partial(replaces, in_place=True)


def numbered(x: Tensor, dims: Any = None) -> Tensor:
    """Each element's flat index over `dims`. Indexing this finds where an operation writes, and
    checks it."""
    shape = [n if dims is None or axis in dims else 1 for axis, n in enumerate(x.shape)]
    return torch.arange(math.prod(shape), device=x.device).view(shape)


def last_writes(size: int, places: Tensor) -> Tensor:
    """For each write, the number of the last one to the same place."""
    turns = torch.arange(places.numel(), device=places.device)
    return turns.new_zeros(size).scatter_reduce_(0, places.reshape(-1).long(), turns, "amax")[
        places
    ]


def product_by(keys: Tensor, terms: Tensor, groups: int) -> Tensor:
    """Each group's rows are multiplied in their order."""

    def within_groups(a: Parts, b: Parts) -> Parts:
        pairs = zip(multiply(a, b), b, strict=False)
        return *(torch.where(a[2] == b[2], joined, alone) for joined, alone in pairs), b[2]

    keys, order = keys.sort(stable=True)
    labels = keys.view(-1, *[1] * (terms.dim() - 1))
    products = times_power_of_two(*scan(within_groups, (*factors_of(terms[order]), labels), 0)[:2])
    return terms.new_ones(groups, *terms.shape[1:]).index_copy_(0, keys, products.to(terms.dtype))


def combine_rows(x: Tensor, keys: Tensor, rows: Tensor, how: str, with_own: bool) -> None:
    """Row i goes into x[keys[i]]. Rows of `x` that get none keep their bits."""
    require(how in ("sum", "mean", "prod", "amin", "amax") and rows.dtype is real(x).dtype)
    if how == "sum" and with_own:
        _kernels.index_add_(x, 0, keys, rows)
        return
    is_named = x.new_zeros(len(x), dtype=torch.bool).scatter_(0, keys.long(), True)
    if with_own:
        keys, rows = torch.cat([numbered(is_named), keys]), torch.cat([x, rows])
    if how == "prod":
        totals = product_by(keys.long(), rows, len(x))
    else:
        reduce = getattr(truevec, how.removeprefix("a"))
        totals = reduce(rows, by=keys, groups=len(x), out=x.new_empty(x.shape), check=False)
    torch.where(is_named.view(-1, *[1] * (x.dim() - 1)), totals, x, out=x)


def through_flat(x: Tensor, dims: int, change: Callable[[Tensor], Any]) -> None:
    """Changes `x` with its first `dims` dimensions as one, in a copy if its strides need that."""
    flat = x.reshape(math.prod(x.shape[:dims]), *x.shape[dims:])
    change(flat)
    if not torch._C._is_alias_of(flat, x):
        x.copy_(flat.view(x.shape))


def of_integers(x: Tensor, *args: Any, **options: Any) -> bool:
    return is_whole(x.dtype)


def rows_of(x: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    _kernels.axes_of(dim, x.dim())
    require(index.dtype in INDICES and index.dim() <= 1 and x.dtype is source.dtype)
    require(x.dim() == source.dim() and x.device == index.device == source.device)
    x, source = (torch.atleast_1d(y).movedim(dim, 0) for y in (x, source))
    require(source.shape == (index.numel(), *x.shape[1:]))
    return x, index.reshape(-1), source


@updates("index_add", unless=of_integers, contiguous=True)
def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: Any = 1) -> None:
    terms = source if alpha == 1 else scaled(alpha, wide(source)).to(source.dtype)
    combine_rows(*rows_of(x, dim, index, terms), "sum", True)


@updates("index_reduce", unless=of_integers, contiguous=True)
def index_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, how: str, *, include_self: bool = True
) -> None:
    require(how != "sum")
    combine_rows(*rows_of(x, dim, index, source), how, include_self)


@updates("index_copy", unless=lambda x, dim, index, source: index.numel() <= 1, contiguous=True)
def index_copy(x: Tensor, dim: int, index: Tensor, source: Tensor) -> None:
    require(index.dtype is torch.int64)
    x, keys, rows = rows_of(x, dim, index, source)
    places = torch.arange(len(x), device=x.device).index_select(0, keys)
    native(x.index_copy_, 0, keys, rows.index_select(0, last_writes(len(x), places)))


def scattered(x: Tensor, dim: int, index: Tensor, source: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The three with at least one dimension, and of `source` only the part that is used."""
    _kernels.axes_of(dim, x.dim())
    x, index, source = torch.atleast_1d(x, index, source)
    require(x.dtype is source.dtype and index.dtype in INDICES)
    require(x.dim() == index.dim() == source.dim() and x.device == index.device == source.device)
    require(all(map(int.__le__, index.shape, source.shape)))
    require(all(index.shape[a] <= x.shape[a] for a in range(x.dim()) if a != dim % x.dim()))
    return x, index, source[tuple(map(slice, index.shape))]


def scatters_nothing(x: Tensor, dim: int, index: Tensor, *args: Any, **options: Any) -> bool:
    return is_whole(x.dtype) or index.numel() == 0


@updates("scatter_add", "scatter_reduce", unless=scatters_nothing, contiguous=True)
def scatter_reduce(
    x: Tensor, dim: int, index: Tensor, source: Tensor, how: str = "sum", include_self: bool = True
) -> None:
    x, index, source = scattered(x, dim, index, source)
    others = [axis for axis in range(x.dim()) if axis != dim % x.dim()]
    # An index that was expanded from one dimension names whole rows.
    if all(
        index.shape[a] == x.shape[a] and (index.stride(a) == 0 or x.shape[a] == 1) for a in others
    ):
        keys = index[tuple(0 if axis in others else slice(None) for axis in range(x.dim()))]
        return combine_rows(*rows_of(x, dim, keys, source), how, include_self)
    places, terms = numbered(x).gather(dim, index).reshape(-1), source.reshape(-1)
    through_flat(x, x.dim(), lambda flat: combine_rows(flat, places, terms, how, include_self))


def scatters_alike(x: Tensor, dim: int, index: Tensor, source: Any, reduce: Any = None) -> bool:
    if reduce is not None or index.numel() == 0:
        return scatters_nothing(x, dim, index)
    return not isinstance(source, Tensor) or index.dim() == 0 or index.size(dim) == 1


@updates("scatter", unless=scatters_alike, contiguous=True)
def scatter(x: Tensor, dim: int, index: Tensor, source: Any, *, reduce: str | None = None) -> None:
    if reduce is not None:
        require(reduce in ("add", "multiply"))
        terms = source if isinstance(source, Tensor) else x.new_full(index.shape, source)
        return scatter_reduce(x, dim, index, terms, "sum" if reduce == "add" else "prod")
    x, index, source = scattered(x, dim, index, source)
    last = last_writes(x.numel(), numbered(x).gather(dim, index))
    native(x.scatter_, dim, index, source.take(last))


def puts_each_once(
    x: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> bool:
    if accumulate:
        return is_whole(x.dtype) or x.numel() == 0
    masks = all(index is None or index.dtype is torch.bool for index in indices)
    return masks or not isinstance(values, Tensor) or values.numel() <= 1


def without_masks(x: Tensor, indices: list[Any]) -> list[Any]:
    plain: list[Any] = []
    for index in indices:
        if index is not None and index.dtype in (torch.bool, torch.uint8):
            require(index.dim() and index.shape == x.shape[len(plain) : len(plain) + index.dim()])
            plain += index.nonzero().unbind(1)
        else:
            plain.append(index)
    return plain


@updates("index_put", "_index_put_impl", "_unsafe_index_put", unless=puts_each_once)
def index_put(
    x: Tensor, indices: list[Any], values: Tensor, accumulate: bool = False, unsafe: bool = False
) -> None:
    indices = without_masks(x, indices)
    dims = [axis for axis, index in enumerate(indices) if index is not None]
    require(dims and len(indices) <= x.dim() and values.dtype is x.dtype)
    require(values.device == x.device or values.dim() == 0)
    given = [indices[axis] for axis in dims]
    moved = x.movedim(dims, list(range(len(dims))))
    grid = numbered(moved, range(len(dims))).view(moved.shape[: len(dims)])
    places, rest = aten.index(grid, given), moved.shape[len(dims) :]
    # The indices' dimensions stand where the indexed ones did, or first if those were apart.
    first = dims[0] if dims[-1] - dims[0] < len(dims) else 0
    values = values.to(x.device)
    shape = (*rest[:first], *places.shape, *rest[first:])
    require(values.dim() <= len(shape))
    rows = (
        values.expand(shape).reshape(*rest[:first], places.numel(), *rest[first:]).movedim(first, 0)
    )
    keys = places.reshape(-1)
    if accumulate:
        return through_flat(
            moved,
            len(dims),
            lambda flat: _kernels.index_add_(real(flat), 0, keys, rows, check=False),
        )
    rows = rows.index_select(0, last_writes(grid.numel(), keys)).view(places.shape + rest)
    native(aten.index_put_, moved, given, rows)


@updates("put")
def put(x: Tensor, index: Tensor, source: Tensor, accumulate: bool = False) -> None:
    require(index.dtype is torch.int64 and index.numel() == source.numel())
    require(x.dtype is source.dtype and (x.numel() or not index.numel()))
    keys, terms = index.reshape(-1), source.reshape(-1)
    through_flat(x, x.dim(), lambda flat: flat.index_put_((keys,), terms, accumulate))


def segment_keys(data: Tensor, axis: int, lengths: Tensor | None, offsets: Tensor | None) -> Tensor:
    """Each element's segment. Those outside all of them get one more."""
    if offsets is None:
        assert lengths is not None
        offsets = torch.cat([lengths.new_zeros(*lengths.shape[:-1], 1), lengths.cumsum(-1)], -1)
    turns = numbered(data, [axis]).view(-1).expand(*offsets.shape[:-1], -1)
    keys = (torch.searchsorted(offsets.long(), turns.contiguous(), right=True) - 1) % offsets.shape[
        -1
    ]
    return keys.view(keys.shape + (1,) * (data.dim() - axis - 1)).expand(data.shape)


@replaces("segment_reduce")
def segment_reduce(data: Tensor, how: str, **options: Any) -> Tensor:
    """PyTorch's kernel checks the arguments, and says what an empty segment gives."""
    theirs = native(aten.segment_reduce, real(data), how, **options)
    axis, initial = options.get("axis", 0) % data.dim(), options.get("initial")
    keys = segment_keys(data, axis, options.get("lengths"), options.get("offsets"))
    totals = torch.cat([theirs, theirs.new_zeros(theirs.sum(axis, True).shape)], axis)
    counts = torch.zeros_like(totals, dtype=torch.int64).scatter_add_(
        axis, keys, torch.ones_like(keys)
    )
    if initial is not None:
        totals.masked_fill_(counts > 0, initial)
    name = {"min": "amin", "max": "amax", "mean": "mean" if initial is None else "sum"}.get(
        how, how
    )
    totals.scatter_reduce_(axis, keys, data, name, include_self=initial is not None)
    if how == "mean" and initial is not None:
        totals = totals / counts.clamp_min(1)
    return totals.narrow(axis, 0, theirs.shape[axis]).contiguous()


@replaces("_segment_reduce_backward")
def segment_reduce_backward(grad: Tensor, y: Tensor, data: Tensor, how: str, **options: Any) -> Any:
    require(how != "prod", "truevec does not replace it for products")
    if how != "sum":  # PyTorch divides by a count, which 16 bits may not hold.
        return native(
            aten._segment_reduce_backward, *map(wide, (grad, y, data)), how, **options
        ).to(data.dtype)
    return NotImplemented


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


decomposes("unfold_backward _unsafe_masked_index _unsafe_masked_index_put_accumulate")
keeps(
    """
    _unsafe_index gather index index_fill index_select take masked_fill masked_scatter
    masked_scatter_backward masked_select nonzero nonzero_static repeat_interleave
    """
)
