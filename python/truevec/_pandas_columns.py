"""The arithmetic on the columns of pandas, each in its own type, and the types of its results."""

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from truevec._arguments import naming
from truevec._nulls import reduce_column
from truevec._plain import column_name, fits_float64
from truevec._request import Request

Work = Callable[[Any, Any, str], Any]
"""Makes a column of results from a column of x, what it is paired with, and its name. Where
nothing is paired, it may be given several columns of one of NumPy's types as a matrix."""


def as_column(result: Any, dtypes: list[Any]) -> Any:
    """Nullable if an input of these types is, or if nothing else can hold it."""
    is_arrow = any(isinstance(dtype, pd.ArrowDtype) for dtype in dtypes)
    nullable = is_arrow or any(map(is_masked, dtypes))
    if not nullable and type(result) is np.ndarray:
        return result
    values, missing = np.ma.getdata(result), np.ma.getmaskarray(result)
    if not nullable and not missing.any():
        return values
    if not nullable and (values.dtype.kind != "i" or fits_float64(values[~missing])):
        return np.where(missing, np.nan, values)
    if values.ndim > 1:
        raise TypeError("nullable results are made a column at a time")
    if values.dtype.kind == "i":
        array = pd.arrays.IntegerArray(values, missing)
    elif values.dtype in (np.float32, np.float64):
        array = pd.arrays.FloatingArray(values, missing | np.isnan(values))
    else:
        return values
    return array.astype(f"{values.dtype}[pyarrow]") if is_arrow else array


def is_masked(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and dtype.na_value is pd.NA


def work_of(request: Request) -> Work:
    def work(x: Any, y: Any, name: str) -> Any:
        dtypes = [
            a.dtype for a in (x, y) if isinstance(a, pd.Series | pd.api.extensions.ExtensionArray)
        ]
        return as_column(reduce_column(request, x, y, name), dtypes)

    return work


def by_blocks(work: Work, frame: Any) -> Any:
    """pandas keeps columns of one type together, and making a Series of each would cost more than
    the arithmetic of a wide frame."""

    def of_block(values: Any) -> Any:
        return work(values.T, None, "x").T if values.ndim == 2 else work(values, None, "x")

    blocks = frame._mgr.grouped_reduce(of_block)
    return frame._constructor_from_mgr(blocks, axes=blocks.axes)


def partners(x: Any, y: Any) -> list[Any]:
    """What each column of a frame is paired with: a column of y, or y itself."""
    if isinstance(y, pd.DataFrame):
        return [column for _, column in y.items()]
    return [y] * x.shape[1]


def apply(work: Work, x: Any, y: Any, index: Any) -> Any:
    """A Series or a frame like `x`, with this index; or if that is None, with numbered rows."""
    if isinstance(x, pd.Series):
        with contextlib.nullcontext() if x.name is None else naming(f"column {x.name!r}"):
            return pd.Series(work(x, y, "x"), index, name=x.name, copy=False)
    if x.shape[1] == 0:
        rows = len(work(np.zeros(len(x)), None if y is None else np.zeros(len(x)), "x"))
        return pd.DataFrame(index=range(rows) if index is None else index, columns=x.columns)
    if y is None:
        # If this fails, going column by column finds the one to name.
        with contextlib.suppress(TypeError, OverflowError):
            result = by_blocks(work, x)
            result.index = result.index if index is None else index
            return result
    columns: dict[int, Any] = {}
    for (label, column), other in zip(x.items(), partners(x, y), strict=True):
        with naming(f"column {label!r}"):
            columns[len(columns)] = work(column, other, column_name(label, "x"))
    return pd.DataFrame(columns, index, copy=False).set_axis(x.columns, axis=1)
