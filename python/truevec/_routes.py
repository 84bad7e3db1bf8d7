"""Sends a reduction to the module that knows its inputs. Each is imported when first needed."""

import functools
import importlib
from typing import Any

import numpy as np

from truevec import _complex, _core, _nulls, _pieces
from truevec._labels import check_labels, check_unlabelled
from truevec._optional import is_a
from truevec._request import Request


def is_xarray(kind: type) -> bool:
    return is_a(kind, "xarray", "DataArray", "Dataset", "Variable")


def is_pandas(kind: type) -> bool:
    return is_a(kind, "pandas", "Series", "DataFrame")


def is_dask(kind: type) -> bool:
    return is_a(kind, "dask.array", "Array")


@functools.lru_cache(maxsize=256)
def needs_no_route(kind: type) -> bool:
    return not (is_xarray(kind) or is_pandas(kind) or is_dask(kind) or _nulls.may_have_nulls(kind))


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


def route(request: Request, x: Any, y: Any = None, dim: Any = None) -> Any:
    kinds = type(x), type(y)
    if any(map(is_xarray, kinds)):
        if (
            dim is not None
            or not request.gives_number
            or any(is_a(k, "xarray", "Dataset") for k in kinds)
        ):
            return module("xarray").reduce(request, x, y, dim, route)
    elif dim is not None:
        raise TypeError(
            f"dim= names dimensions of xarray, but x is a {type(x).__name__}; pass axis="
        )
    elif any(map(is_pandas, kinds)) and not request.gives_number:
        return module("pandas").reduce(request, x, y)

    if any(is_dask(type(chunks_of(array))) for array in (x, y)):
        check_labels(x, y, False)
        return module("dask").reduce(request, chunks_of(x), chunks_of(y))
    if _complex.is_complex(x):
        check_labels(x, y, False)
        return _complex.reduce(request, x, y)
    if _pieces.is_wanted(request, x, y):
        return _pieces.reduce(request, x, y)
    return _nulls.reduce(request, x, y) if request.skip_nan else request.run(x, y)


def collect(request: Request, x: Any) -> _core.RawPartial:
    if is_dask(type(chunks_of(x))):
        raise TypeError(
            "x is held by Dask, and a Partial is of data in memory; "
            "pass one chunk at a time, or call truevec.mean and its siblings on the whole"
        )
    if not request.skip_nan:
        return request.collect(x)
    if request.gives_number:
        return request.collect(_nulls.present(x))
    check_unlabelled(x, "x")
    return request.collect(_nulls.as_nan(x, "x"))
