"""Reductions of Dask arrays: their checks, and over axes a tree of partial results."""

import functools
import itertools
import math
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import dask.array as da
import numpy as np

from truevec import _core, _dask_rows
from truevec._arguments import to_axes
from truevec._nulls import SUMS
from truevec._plain import to_numpy
from truevec._request import Request, to_number


class Number:
    """What a reduction of everything returns: computed already, chunk by chunk."""

    def compute(self, **options: Any) -> Any:
        return self.real  # type: ignore[attr-defined]

    def __reduce__(self) -> tuple[type, tuple[Any]]:
        return type(self.compute()), (self.compute(),)


class Real(Number, float):
    pass


class Integer(Number, int):
    pass


def lazy(x: Any, name: str) -> Any:
    return x if isinstance(x, da.Array) else da.from_array(to_numpy(x, name), chunks=-1)


def leaves(nested: Any) -> Iterator[_core.RawPartial]:
    if isinstance(nested, list):
        return itertools.chain.from_iterable(map(leaves, nested))
    return iter([nested])


def merge(nested: Any, axis: Any = None, keepdims: bool = True) -> _core.RawPartial:
    return functools.reduce(operator.add, leaves(nested))


def finish(request: Request, nested: Any, axis: Any, keepdims: bool) -> Any:
    return merge(nested).finish(request.name, request.dtype, float(request.correction))


def finish_integer(name: str, nested: Any, axis: Any, keepdims: bool) -> Any:
    total = merge(nested)
    return np.full(total.shape, total.true_integer(name), object)


def collect_chunk(
    request: Request, starts: list[int], weight: int, *arrays: Any, block_id: Any = None
) -> _core.RawPartial:
    """`starts` is where each chunk begins on the first reduced axis, one step along which passes
    `weight` terms."""
    first = starts[block_id[request.axis[0]]] * weight
    return request.collect(arrays[0], arrays[1] if len(arrays) > 1 else None, first)


def rehearse(request: Request, inputs: list[Any]) -> Any:
    """Raises now what the call would, and finds its dtype, on at most one element."""
    shape = [0 if extent == 0 else 1 for extent in inputs[0].shape]
    request._replace(
        by=None if request.by is None else np.full(shape[:1], -1),
        offsets=None if request.offsets is None else [0],
        groups=None if request.groups is None else 1,
        window=([], []) if np.iterable(request.window) else request.window,
        backend=None,
    ).run(*(np.zeros(shape, array.dtype) for array in inputs))
    whole = Request(request.name, 0, dtype=request.dtype)
    return whole.run(*(np.zeros((1, 1), array.dtype) for array in inputs)).dtype


def need_sizes(x: Any, axes: Iterable[int]) -> None:
    if any(math.isnan(x.shape[axis]) for axis in axes):
        raise ValueError("x has chunks of unknown size; call x.compute_chunk_sizes() first")


def grow(request: Request, inputs: list[Any], dtype: Any, last: Any) -> Any:
    """A Dask array with every axis, whose chunks are what `last` makes of partial results."""
    axes = request.axis
    if request.name.startswith("arg"):
        # Indices in a chunk run on from the chunk before only if the later axes are not cut.
        need_sizes(inputs[0], axes)
        inputs = [array.rechunk(dict.fromkeys(axes[1:], -1)) for array in inputs]
    x = inputs[0]
    sized = not any(math.isnan(x.shape[axis]) for axis in axes)
    counts = x.chunks[axes[0]] if sized else [0] * x.numblocks[axes[0]]
    weight = math.prod(x.shape[axis] for axis in axes[1:]) if sized else 0
    meta = np.empty((0,) * x.ndim, dtype)
    starts = [0, *itertools.accumulate(counts)]
    parts = da.map_blocks(
        functools.partial(collect_chunk, request._replace(keepdims=True), starts, weight),
        *inputs,
        chunks=[
            (1,) * len(sizes) if axis in axes else sizes for axis, sizes in enumerate(x.chunks)
        ],
        meta=meta,
        token=f"truevec-{request.name}-chunk",
    )
    return da.reduction(
        parts,
        merge,
        last,
        axis=axes,
        keepdims=True,
        dtype=dtype,
        combine=merge,
        name=f"truevec-{request.name}",
        concatenate=False,
        meta=meta,
    )


def read_keys(request: Request, x: Any) -> tuple[Any, int | None]:
    """The keys, checked if they are known, and the number of groups."""
    by = request.by
    if not isinstance(by, da.Array):
        by = to_numpy(by, "by")
        by = by.astype(np.int64) if by.size == 0 else by
    elif request.groups is None and request.name != "cumsum":
        raise ValueError("by is a Dask array, whose greatest key is not known yet; pass groups=")
    if by.dtype.kind not in "biu":
        raise TypeError(f"by must hold integers, not {by.dtype}")
    if by.shape != x.shape[:1]:
        raise ValueError(
            f"by has shape {by.shape} but x has shape {x.shape}; each row needs one key"
        )
    if request.name == "cumsum":
        return by, None
    named = 0 if isinstance(by, da.Array) or by.size == 0 else max(int(by.max()) + 1, 0)
    groups = named if request.groups is None else operator.index(request.groups)
    if groups < 0:
        raise ValueError("groups is negative")
    if named > groups:
        raise IndexError(f"by has the key {named - 1}, but there are {groups} groups")
    return by, groups


def reduce_rows(request: Request, inputs: list[Any], dtype: Any) -> Any:
    x = inputs[0]
    need_sizes(x, [0])
    request = request._replace(axis=None if request.by_rows else 0)
    keys = known_keys = None
    if request.by is not None:
        by, groups = read_keys(request, x)
        keys = (
            by.rechunk(x.chunks[:1])
            if isinstance(by, da.Array)
            else da.from_array(by, x.chunks[:1])
        )
        known_keys = None if isinstance(by, da.Array) else by
        request = request._replace(by=(), groups=groups)
    elif request.by_rows:
        # Checks the bounds against an array without elements.
        bounds = Request("sum", offsets=request.offsets, window=request.window)
        groups = len(bounds.run(np.empty((x.shape[0], 0))))
        if request.offsets is not None:
            request = request._replace(offsets=to_indices(request.offsets))
        elif np.iterable(request.window):
            request = request._replace(window=tuple(map(to_indices, request.window)))
        else:
            request = request._replace(window=operator.index(request.window))
    graph = _dask_rows.Graph(request, inputs, keys)
    if request.name == "cumsum":
        return _dask_rows.cumsum(request, graph, known_keys, dtype)
    if request.window is not None:
        return _dask_rows.reduce_windows(request, graph, dtype)
    return _dask_rows.reduce_groups(request, graph, known_keys, groups or 0, dtype)


def to_indices(bounds: Any) -> Any:
    return to_numpy(bounds, "the bounds").astype(np.int64)


def reduce(request: Request, x: Any, y: Any) -> Any:
    if request.gives_number and request.out is not None and request.name != "cumsum":
        return write_number(request, x, y)
    request.refuse("a Dask array", "out")
    inputs = [lazy(x, "x")]
    if y is not None:
        inputs = list(da.broadcast_arrays(inputs[0], lazy(y, "y")))
    dtype, rank = rehearse(request, inputs), inputs[0].ndim
    if request.by_rows:
        return reduce_rows(request, inputs, dtype)
    if request.name == "cumsum" and request.axis is None:
        return reduce_rows(request, [inputs[0].reshape(-1)], dtype)
    given = range(rank) if request.axis is None else to_axes(request.axis)
    axes = tuple(sorted(axis % rank for axis in given))
    if request.name == "cumsum":
        sums = reduce_rows(request, [da.moveaxis(inputs[0], axes[0], 0)], dtype)
        return da.moveaxis(sums, 0, axes[0])

    tree = functools.partial(grow, request._replace(axis=axes), inputs, dtype)
    if axes and request.gives_number and request.name in SUMS and dtype.kind == "i":
        return Integer(tree(functools.partial(finish_integer, request.name)).compute().item())
    if axes:
        rounding = Request(request.name, dtype=request.dtype, correction=request.correction)
        result = tree(functools.partial(finish, rounding))
        result = result if request.keepdims else result.squeeze(axes)
    else:
        result = da.map_blocks(request.run, *inputs, dtype=dtype)
    if not request.gives_number:
        return result
    number = to_number(np.asarray(result.compute()))
    return Integer(number) if isinstance(number, int) else Real(number)


def write_number(request: Request, x: Any, y: Any) -> Any:
    """`out` decides the dtype, and takes the one result as the greatest of itself."""
    dtype = to_numpy(request.out, "out").dtype if request.dtype is None else request.dtype
    result = reduce(request._replace(out=None, dtype=dtype, keepdims=True), x, y).compute()
    return Request("max", out=request.out, backend=request.backend).run(result)
