"""Reductions of a Series or a DataFrame. pandas forms the groups and their labels."""

from typing import Any

import numpy as np
import pandas as pd

from truevec import _nulls
from truevec._arguments import to_axes
from truevec._labels import check_labels
from truevec._plain import check_kind, column_name, columns_of, fits_float64, numbers_of
from truevec._request import Request

LABELLED = (pd.Series, pd.DataFrame)
AXES = {"index": 0, "rows": 0, "columns": 1}


def run(request: Request, x: Any, y: Any, name: str = "x") -> Any:
    """On the numbers alone. The `min` and `max` of no integers are masked."""
    if request.skip_nan and (_nulls.has_any_null(x) or _nulls.has_any_null(y)):
        return _nulls.reduce(request, x, y, name)
    x, y = (numbers_of(a, n) if isinstance(a, LABELLED) else a for a, n in ((x, name), (y, "y")))
    result = request.run(x, y)
    empty = request.lacks_extremes(result) if request.by_rows else None
    return result if empty is None else np.ma.array(result, mask=empty)


def as_column(result: Any, dtypes: list[Any]) -> Any:
    """Nullable if an input of these types is, or if nothing else can hold it."""
    values, missing = np.ma.getdata(result), np.ma.getmaskarray(result)
    if not any(isinstance(dtype, pd.ArrowDtype) or is_masked(dtype) for dtype in dtypes):
        if not missing.any():
            return values
        if fits_float64(values[~missing]):
            return np.where(missing, np.nan, values)
    if values.dtype.kind == "i":
        array = pd.arrays.IntegerArray(values, missing)
    elif values.dtype in (np.float32, np.float64):
        array = pd.arrays.FloatingArray(values, np.isnan(values))
    else:
        return values
    is_arrow = any(isinstance(dtype, pd.ArrowDtype) for dtype in dtypes)
    return array.astype(f"{values.dtype}[pyarrow]") if is_arrow else array


def is_masked(dtype: Any) -> bool:
    return not isinstance(dtype, np.dtype) and dtype.na_value is pd.NA


def dtypes_of(x: Any) -> list[Any]:
    return list(x.dtypes) if isinstance(x, pd.DataFrame) else [x.dtype]


def number_rows(like: Any, by: Any) -> tuple[Any, Any, list[Any]]:
    """As `groupby` finds them: each row's group, the groups' labels, and the columns of keys."""
    for key in by if isinstance(by, list) else [by]:
        check_kind(key, "by")
        if isinstance(key, pd.Series) and not key.index.equals(like.index):
            raise ValueError("by and x have different labels; align them, or pass by.to_numpy()")
    grouped = like.groupby(by, sort=True, observed=True)
    sizes = grouped.size()
    keys = grouped.ngroup().fillna(-1).to_numpy(np.int64, copy=True)
    if not sizes.all():
        # Whether pandas gives numbers to empty groups depends on the kind of key.
        places = np.full(len(sizes) + 1, -1)
        places[np.flatnonzero(np.bincount(keys[keys >= 0]))] = np.flatnonzero(sizes)
        keys = places[keys]
    if grouped.obj is not like:
        keys[places_in_order(like, by)] = keys.copy()
    return keys, sizes.index, list(grouped.exclusions)


def places_in_order(like: Any, by: Any) -> Any:
    """A Grouper may sort the rows before it numbers them. This is where each came from."""
    places = np.arange(len(like))
    if isinstance(like, pd.Series):
        return pd.Series(places, like.index).groupby(by).obj.to_numpy()
    carrier = like.copy(deep=False)
    carrier.insert(0, object(), places)
    return carrier.groupby(by).obj.iloc[:, 0].to_numpy()


def reduce_columns(request: Request, x: Any, y: Any, like: Any) -> list[Any]:
    """Down each column of a frame, which keeps its type and is read where it lies."""
    if y is None:
        return [
            as_column(run(request, column, None, column_name(label, "x")), [column.dtype])
            for label, column in x.items()
        ]
    if isinstance(x, pd.DataFrame) and isinstance(y, pd.DataFrame) and x.dtypes.equals(y.dtypes):
        return [
            as_column(run(request, a, b, column_name(label, "x")), [a.dtype])
            for (label, a), (_, b) in zip(x.items(), y.items(), strict=True)
        ]
    return [as_column(column, dtypes_of(like)) for column in run(request, x, y).T]


def as_row(columns: list[Any], labels: Any) -> Any:
    """One result of each column. They are objects if no other type holds them all."""
    parts = [pd.Series(column) for column in columns]
    row = pd.concat(parts)
    integers = [part.dropna().to_numpy(np.int64) for part in parts if part.dtype.kind == "i"]
    if row.dtype.kind == "f" and not all(map(fits_float64, integers)):
        row = pd.concat([part.astype(object) for part in parts])
    return row.set_axis(labels)


def reduce_rows(request: Request, x: Any, y: Any, like: Any) -> Any:
    labels = None
    if request.by is not None:
        keys, labels, used = number_rows(like, request.by)
        request = request._replace(by=keys, groups=len(labels))
        x, y, like = (
            a.drop(columns=used) if isinstance(a, pd.DataFrame) else a for a in (x, y, like)
        )
    if isinstance(like, pd.Series):
        result = pd.Series(as_column(run(request, x, y), [like.dtype]), labels, name=like.name)
    elif like.shape[1] == 0:
        result = pd.DataFrame(request.run(np.empty(like.shape)), labels, like.columns)
    else:
        columns = dict(enumerate(reduce_columns(request, x, y, like)))
        result = pd.DataFrame(columns, labels).set_axis(like.columns, axis=1)
    return result


def reduce_axes(request: Request, x: Any, y: Any, like: Any) -> Any:
    Request("sum", request.axis).run(np.zeros((1,) * like.ndim))  # Checks the axes.
    reduced = {axis % like.ndim for axis in to_axes(request.axis)}
    kept = [labels for axis, labels in enumerate(like.axes) if axis not in reduced]
    if not kept:
        return run(request._replace(axis=None), x, y)
    if reduced == {0} and columns_of(like, "x"):
        columns = reduce_columns(request._replace(keepdims=True), x, y, like)
        return as_row(columns, like.columns)
    result = run(request, x, y)
    if len(kept) == 2:
        return pd.DataFrame(result, *kept)
    return pd.Series(as_column(result, dtypes_of(like)), *kept)


def reduce(request: Request, x: Any, y: Any) -> Any:
    request.refuse("a Series or a DataFrame", "out", "groups", "keepdims")
    check_labels(x, y, False)
    like = max((a for a in (x, y) if isinstance(a, LABELLED)), key=np.ndim)
    if y is not None and np.broadcast_shapes(np.shape(x), np.shape(y)) != like.shape:
        raise ValueError(f"the shapes {np.shape(x)} and {np.shape(y)} broadcast past the labels")
    if isinstance(request.axis, str):
        request = request._replace(axis=AXES.get(request.axis, request.axis))
    if not request.by_rows:
        result = reduce_axes(request, x, y, like)
    elif request.axis is None or to_axes(request.axis) in ([0], [-like.ndim]):
        result = reduce_rows(request._replace(axis=None), x, y, like)
    else:
        raise ValueError("by= and offsets= group the rows, and take no other axis=")
    if y is None and isinstance(result, LABELLED):
        result.attrs = like.attrs
    return result
