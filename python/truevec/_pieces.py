"""Reductions of large NumPy arrays that must be widened, which is done in pieces."""

import math
from typing import Any

import numpy as np

from truevec import _core
from truevec._arguments import to_axes
from truevec._request import Request
from truevec._widening import common_dtype

PIECE = 1 << 22
"""The most elements to widen at once."""
FEW_OUTPUTS = 1 << 14
"""Up to here, adding the pieces' partial results costs little beside making them."""


def is_wanted(request: Request, x: Any, y: Any) -> bool:
    arrays = [x] if y is None else [x, y]
    if request.by_rows or request.out is not None or request.name == "cumsum":
        return False
    if not all(type(a) is np.ndarray and a.dtype.kind in "biuf" for a in arrays):
        return False
    common = common_dtype(arrays[0].dtype.name, arrays[-1].dtype.name)
    return any(a.size > PIECE and a.dtype.name != common for a in arrays)


def halves(arrays: list[Any], axis: int) -> tuple[list[Any], list[Any]]:
    before, middle = (slice(None),) * axis, arrays[0].shape[axis] // 2
    first, second = (*before, slice(middle)), (*before, slice(middle, None))
    return [a[first] for a in arrays], [a[second] for a in arrays]


def collect(request: Request, arrays: list[Any], first: int) -> _core.RawPartial:
    """Cuts the slowest of the reduced axes, so that each piece's indices run on from the last's."""
    shape = arrays[0].shape
    if arrays[0].size <= PIECE:
        return request.collect(arrays[0], arrays[1] if len(arrays) > 1 else None, first)
    left, right = halves(arrays, next(axis for axis in request.axis if shape[axis] > 1))
    passed = math.prod(left[0].shape[axis] for axis in request.axis)
    return collect(request, left, first) + collect(request, right, first + passed)


def reduce_axes(request: Request, arrays: list[Any]) -> Any:
    shape = arrays[0].shape
    if arrays[0].size <= PIECE:
        return request.run(*arrays)
    kept = [axis for axis in range(len(shape)) if axis not in request.axis and shape[axis] > 1]
    if math.prod(shape[axis] for axis in kept) <= FEW_OUTPUTS:
        return collect(request, arrays, 0).finish(request.name, request.dtype, request.correction)
    return np.concatenate([reduce_axes(request, half) for half in halves(arrays, kept[0])], kept[0])


def reduce(request: Request, x: Any, y: Any) -> Any:
    arrays = list(np.broadcast_arrays(*([x] if y is None else [x, y])))
    rank = arrays[0].ndim
    request.run(*(a[(slice(1),) * rank] for a in arrays))  # Checks the arguments.
    given = range(rank) if request.axis is None else to_axes(request.axis)
    axes = tuple(sorted(axis % rank for axis in given))
    request = request._replace(correction=float(request.correction))
    if len(axes) == rank and not request.keepdims:
        total = collect(request._replace(axis=axes), arrays, 0)
        return total.finish(request.name, request.dtype, request.correction)
    result = reduce_axes(request._replace(axis=axes, keepdims=True), arrays)
    return result if request.keepdims else result.squeeze(axes)
