"""Reductions of Dask arrays, as trees over the partial results of their chunks."""

import functools
import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any

import dask.array as da
import numpy as np

from truevec import _core
from truevec._arguments import to_axes
from truevec._plain import to_numpy
from truevec._request import Request, to_number

Chunks = tuple[tuple[int, ...], ...]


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
    `weight` terms. The keys come last among the arrays."""
    start = starts[block_id[request.axis[0]]]
    if request.offsets is not None:
        request = request._replace(offsets=np.clip(request.offsets - start, 0, len(arrays[0])))
    elif request.groups is not None:
        request, arrays = request._replace(by=arrays[-1].reshape(-1)), arrays[:-1]
    return request.collect(arrays[0], arrays[1] if len(arrays) > 1 else None, start * weight)


class Tree:
    """A reduction that has been checked, on inputs that share their chunks."""

    def __init__(self, request: Request, x: Any, y: Any) -> None:
        request.refuse("a Dask array", "out")
        self.inputs = [lazy(x, "x")] + ([] if y is None else [lazy(y, "y")])
        if y is not None:
            self.inputs = list(da.broadcast_arrays(*self.inputs))
        self.request = request
        self.dtype = self.rehearse()
        rank = self.inputs[0].ndim
        given = (
            [0]
            if request.by_rows
            else range(rank)
            if request.axis is None
            else to_axes(request.axis)
        )
        self.axes = tuple(sorted(axis % rank for axis in given))
        self.keys: list[Any] = []
        self.rows = 1
        if request.by_rows or request.name.startswith("arg"):
            self.need_sizes()
        if request.by is not None:
            self.read_keys()
        elif request.offsets is not None:
            self.read_offsets()

    def rehearse(self) -> Any:
        """Raises now what the call would, and finds its dtype, on at most one element."""
        x = self.inputs[0]
        shape = [0 if extent == 0 else 1 for extent in x.shape]
        request = self.request._replace(
            by=None if self.request.by is None else np.full(shape[:1], -1),
            offsets=None if self.request.offsets is None else [0],
            groups=None if self.request.groups is None else 1,
            backend=None,
        )
        samples = [np.zeros(shape, array.dtype) for array in self.inputs]
        request.run(*samples)
        whole = Request(request.name, 0, dtype=request.dtype)
        return whole.run(*(np.zeros((1, 1), array.dtype) for array in self.inputs)).dtype

    def need_sizes(self) -> None:
        """Indices in a chunk run on from the chunk before only if the later axes are not cut."""
        if any(math.isnan(self.inputs[0].shape[axis]) for axis in self.axes):
            raise ValueError("x has chunks of unknown size; call x.compute_chunk_sizes() first")
        self.inputs = [array.rechunk(dict.fromkeys(self.axes[1:], -1)) for array in self.inputs]

    def read_keys(self) -> None:
        x, by, groups = self.inputs[0], self.request.by, self.request.groups
        if not isinstance(by, da.Array):
            by = to_numpy(by, "by")
            by = by.astype(np.int64) if by.size == 0 else by
        elif groups is None:
            raise ValueError(
                "by is a Dask array, whose greatest key is not known yet; pass groups="
            )
        if by.dtype.kind not in "biu":
            raise TypeError(f"by must hold integers, not {by.dtype}")
        if by.shape != x.shape[:1]:
            raise ValueError(
                f"by has shape {by.shape} but x has shape {x.shape}; each row needs one key"
            )
        named = 0 if isinstance(by, da.Array) or by.size == 0 else max(int(by.max()) + 1, 0)
        self.rows = named if groups is None else operator.index(groups)
        if self.rows < 0:
            raise ValueError("groups is negative")
        if named > self.rows:
            raise IndexError(f"by has the key {named - 1}, but there are {self.rows} groups")
        self.keys = [lazy(by, "by").rechunk(x.chunks[:1])[(slice(None),) + (None,) * (x.ndim - 1)]]
        self.request = self.request._replace(by=None, groups=self.rows)

    def read_offsets(self) -> None:
        offsets = to_numpy(self.request.offsets, "offsets")
        # Checks them against an array without elements.
        self.rows = len(Request("sum", offsets=offsets).run(np.empty((self.inputs[0].shape[0], 0))))
        self.request = self.request._replace(offsets=offsets.astype(np.int64))

    def shrunk(self, chunks: Chunks) -> Chunks:
        return tuple(
            (1,) * len(sizes) if axis in self.axes else sizes for axis, sizes in enumerate(chunks)
        )

    def grow(self, last: Any) -> Any:
        """A Dask array with every axis, whose chunks are what `last` makes of partial results."""
        x = self.inputs[0]
        request = self.request._replace(axis=self.axes, keepdims=self.rows_are_axes())
        sized = not any(math.isnan(x.shape[axis]) for axis in self.axes)
        counts = x.chunks[self.axes[0]] if sized else [0] * x.numblocks[self.axes[0]]
        weight = math.prod(x.shape[axis] for axis in self.axes[1:]) if sized else 0
        meta = np.empty((0,) * x.ndim, self.dtype)
        parts = da.map_blocks(
            functools.partial(collect_chunk, request, [0, *itertools.accumulate(counts)], weight),
            *self.inputs,
            *self.keys,
            chunks=self.shrunk(x.chunks),
            meta=meta,
            token=f"truevec-{request.name}-chunk",
        )
        return da.reduction(
            parts,
            merge,
            last,
            axis=self.axes,
            keepdims=True,
            dtype=self.dtype,
            combine=merge,
            name=f"truevec-{request.name}",
            concatenate=False,
            output_size=self.rows,
            meta=meta,
        )

    def rows_are_axes(self) -> bool:
        return not self.keys and self.request.offsets is None


def reduce(request: Request, x: Any, y: Any) -> Any:
    if request.gives_number and request.out is not None:
        return write_number(request, x, y)
    tree = Tree(request, x, y)
    is_sum = request.name in ("sum", "dot", "squared_distance")
    if tree.axes and request.gives_number and is_sum and tree.dtype.kind == "i":
        return Integer(tree.grow(functools.partial(finish_integer, request.name)).compute().item())
    if tree.axes:
        rounding = Request(request.name, dtype=request.dtype, correction=request.correction)
        result = tree.grow(functools.partial(finish, rounding))
        if not request.keepdims and not request.by_rows:
            result = result.squeeze(tree.axes)
    else:
        result = da.map_blocks(request.run, *tree.inputs, dtype=tree.dtype)
    if not request.gives_number:
        return result
    number = to_number(np.asarray(result.compute()))
    return Integer(number) if isinstance(number, int) else Real(number)


def write_number(request: Request, x: Any, y: Any) -> Any:
    """`out` decides the dtype, and takes the one result as the greatest of itself."""
    dtype = to_numpy(request.out, "out").dtype if request.dtype is None else request.dtype
    result = reduce(request._replace(out=None, dtype=dtype, keepdims=True), x, y).compute()
    return Request("max", out=request.out, backend=request.backend).run(result)
