"""Sends a reduction or a running sum to the module for its inputs, imported when first needed."""

import functools
import importlib
from typing import Any

import numpy as np

from truevec import _complex, _core, _nulls, _pieces
from truevec._arguments import refuse_operation, to_axes
from truevec._labels import check_labels, check_unlabelled
from truevec._optional import grouping_library, is_a
from truevec._plain import is_sequence
from truevec._request import Request
from truevec._widening import typed


def is_xarray(kind: type) -> bool:
    return is_a(kind, "xarray", "DataArray", "Dataset", "Variable")


def is_pandas(kind: type) -> bool:
    return is_a(kind, "pandas", "Series", "DataFrame")


def is_dask(kind: type) -> bool:
    return is_a(kind, "dask.array", "Array")


def is_polars(kind: type) -> bool:
    return is_a(kind, "polars", "DataFrame", "LazyFrame", "Expr")


def is_dask_table(kind: type) -> bool:
    return is_a(kind, "dask.dataframe", "Series", "DataFrame")


@functools.lru_cache(maxsize=256)
def needs_no_route(kind: type) -> bool:
    tests = is_xarray, is_dask, is_polars, is_dask_table, grouping_library, _nulls.may_have_nulls
    return not any(test(kind) for test in tests)


def is_direct(x: Any) -> bool:
    """Whether the compiled module takes it as it is."""
    kind: type = type(x)
    return bool(x.size <= _pieces.PIECE) if kind is np.ndarray else needs_no_route(kind)


def module(name: str) -> Any:
    return importlib.import_module(f"truevec._{name}")


def chunks_of(x: Any) -> Any:
    """The Dask array behind a labelled one; any other as it is."""
    wraps = is_a(type(x), "xarray", "DataArray", "Variable") and is_dask(type(x.data))
    return x.data if wraps else x


def route_grouped(request: Request, x: Any, y: Any, dim: Any, library: str) -> Any:
    """`x` has formed its own groups."""
    subject = f"a {type(x).__name__}"
    request.refuse(subject, "axis", "keepdims", "offsets", "by", "groups", "out", "window")
    if request.name.startswith("arg"):
        refuse_operation(request.name, x)
    if library == "xarray":
        return module("xarray_groups").reduce(request, x, y, dim)
    name = {"pandas": "pandas_groups", "dask": "dask_tables", "polars": "polars"}[library]
    return module(name).reduce(request, x, y)


def check_weights(request: Request, x: Any, weights: Any) -> None:
    """`numpy.average` lays a vector along the reduced axis. Broadcast along the last of a square
    array, it would give each term of a mean the same weight."""
    if request.name != "weighted_mean":
        return
    own, shape = (np.shape(a) if is_sequence(a) else getattr(a, "shape", ()) for a in (weights, x))
    axes = [0] if request.by_rows else [] if request.axis is None else to_axes(request.axis)
    if len(own) != 1 or own[0] == 1 or len(axes) != 1 or not -len(shape) <= axes[0] < len(shape):
        return
    later = len(shape) - 1 - axes[0] % len(shape)
    if later and own[0] == shape[axes[0]]:
        raise ValueError(
            f"weights broadcast along the last axis of x; to lay them along axis {axes[0]}, "
            f"pass weights[:{', None' * later}]"
        )


def route(request: Request, x: Any, y: Any = None, dim: Any = None) -> Any:
    kinds: tuple[type, type] = type(x), type(y)
    library = grouping_library(kinds[0])
    if is_a(kinds[0], "xarray", "DataTree"):
        refuse_operation(request.name, x)
    if dim is not None and library != "xarray" and not any(map(is_xarray, kinds)):
        raise TypeError(
            f"dim= names dimensions of xarray, but x is a {type(x).__name__}; pass axis="
        )
    if library:
        return route_grouped(request, x, y, dim, library)
    if is_dask_table(kinds[0]):
        if request.by is None:
            return module("dask_tables").reduce_columns(request, x, y)
        grouped = x.groupby(request.by, sort=True, observed=True)
        return route_grouped(request._replace(by=None), grouped, y, dim, "dask")
    if any(map(is_polars, kinds)) and module("polars").takes(request, x, y):
        return module("polars").reduce(request, x, y)
    keeps_labels = not request.gives_number or request.name == "cumsum"
    if any(map(is_xarray, kinds)):
        if request.by is not None:
            return module("xarray_groups").reduce_by(request, x, y, dim)
        if keeps_labels or dim is not None or not any(map(is_pandas, kinds)):
            return module("xarray").reduce(request, x, y, dim)
    elif any(map(is_pandas, kinds)) and keeps_labels:
        return module("pandas").reduce(request, x, y)

    if isinstance(y, str):
        raise TypeError(
            f"{y!r} can name a column only where a frame is reduced down its rows; "
            "pass axis=0, by= or window=, or the column itself"
        )
    check_weights(request, x, y)
    x, y = typed(x, "x", y), typed(y, "y", x)
    if any(is_dask(type(chunks_of(array))) for array in (x, y)):
        check_labels(x, y, False)
        return module("dask").reduce(request, chunks_of(x), chunks_of(y))
    if _complex.is_complex(x):
        check_labels(x, y, False)
        return _complex.reduce(request, x, y)
    if _pieces.is_wanted(request, x, y):
        return _pieces.reduce(request, x, y)
    return _nulls.reduce(request, x, y) if request.skip_nan else request.run(x, y)


def collect(request: Request, x: Any, y: Any) -> _core.RawPartial:
    for name, array in ("x", x), ("y", y):
        if is_dask(type(chunks_of(array))):
            raise TypeError(
                f"{name} is held by Dask, and a Partial is of data in memory; "
                "pass one chunk at a time, or call truevec.mean and its siblings on the whole"
            )
        if not request.gives_number:
            check_unlabelled(array, name)
    check_weights(request, x, y)
    if not request.skip_nan:
        return request.collect(x, y)
    if request.gives_number and y is None:
        return request.collect(_nulls.present(x))
    check_labels(x, y, False)
    return request.collect(_nulls.as_nan(x, "x"), _nulls.as_nan(y, "y"))
