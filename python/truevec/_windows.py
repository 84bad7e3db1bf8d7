"""Windows as pandas and xarray have them: one for each row, and NaN if too few rows count."""

from typing import Any

import numpy as np

from truevec._nulls import SUMS, as_reals
from truevec._request import Reduce, Request


def bounds_of(rows: int, before: int, after: int, chosen: slice) -> tuple[Any, Any]:
    """Of the window of each chosen row, which takes so many rows before and after it."""
    places = np.arange(*chosen.indices(rows))
    return np.maximum(places - before, 0), np.minimum(places + after + 1, rows)


def reduce_fixed(
    request: Request, x: Any, y: Any, length: int, center: bool, min_periods: int, run: Reduce
) -> Any:
    """Windows of one length need no bounds, but for those that the ends cut short."""
    rows = len(x)
    before = length // 2 if center else length - 1
    after = length - 1 - before
    if rows < 2 * length or any(type(a) is not np.ndarray for a in (x, y) if a is not None):
        request = request._replace(window=bounds_of(rows, before, after, slice(None)))
        return reduce(request, x, y, min_periods, run)

    def edge(part: slice, chosen: slice) -> Any:
        own = request._replace(window=bounds_of(length, before, after, chosen))
        return reduce(own, x[part], None if y is None else y[part], min_periods, run)

    short = min_periods >= length
    head = edge(slice(length), slice(0 if short else before))
    result = np.empty((rows, *head.shape[1:]), head.dtype)
    result[:before] = np.nan if short else head
    result[rows - after :] = (
        np.nan if short else edge(slice(-length, None), slice(before + 1, None))
    )
    body = request._replace(window=length, out=result[before : rows - after])
    reduce(body, x, y, min_periods, run)
    return result


def reduce(request: Request, x: Any, y: Any, min_periods: int, run: Reduce) -> Any:
    """Of NumPy or Dask arrays, down their first axis. Integers give float64, which has NaN."""
    inputs = [x] if y is None else [x, y]
    reals = [a for a in inputs if a.dtype.kind not in "biu"]
    if not reals and request.name in SUMS:
        request = request._replace(dtype=request.dtype or np.float64)
    elif not reals and request.name in ("min", "max"):
        x = as_reals(x, "x")
    result = run(request, x, y)
    if result.dtype.kind == "i":
        raise TypeError(f"a window with too few rows gives NaN, so dtype cannot be {result.dtype}")

    gaps = [np.isnan(a) for a in reals] if request.skip_nan else []
    gaps = [gap for gap in gaps if type(gap) is not np.ndarray or gap.any()]
    if gaps:
        present = np.broadcast_to(
            ~(gaps[0] | gaps[-1]), np.broadcast_shapes(*map(np.shape, inputs))
        )
        counts = run(Request("sum", window=request.window, backend=request.backend), present, None)
    elif isinstance(request.window, tuple):
        counts = (request.window[1] - request.window[0]).reshape(-1, *[1] * (result.ndim - 1))
    elif (counts := request.window) >= min_periods:
        return result
    if type(result) is not np.ndarray:
        return np.where(counts < min_periods, result.dtype.type(np.nan), result)
    np.copyto(result, np.nan, where=counts < min_periods)
    return result
