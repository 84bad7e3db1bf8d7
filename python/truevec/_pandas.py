"""Reductions and running sums of a Series or a DataFrame, which keep their labels."""

from typing import Any

import numpy as np
import pandas as pd

from truevec._arguments import to_axes
from truevec._labels import check_labels
from truevec._nulls import as_nan, reduce_column
from truevec._pandas_columns import apply, as_column, work_of
from truevec._pandas_groups import groups_of, with_column
from truevec._plain import check_kind, fits_float64, to_numpy
from truevec._request import Request
from truevec._widening import is_number

LABELLED = (pd.Series, pd.DataFrame)
AXES = {"index": 0, "rows": 0, "columns": 1}
OF_COLUMNS = ("weighted_mean", "cov", "corr")
"""To these, a vector beside a frame is one more column. To `dot` it is a row."""


def number_rows(like: Any, by: Any) -> tuple[Any, Any, list[Any]]:
    """As `groupby` finds them: each row's group, the groups' labels, and the columns of keys."""
    for key in by if isinstance(by, list) else [by]:
        check_kind(key, "by")
        if isinstance(key, pd.Series) and not key.index.equals(like.index):
            raise ValueError("by and x have different labels; align them, or pass by.to_numpy()")
    grouped = like.groupby(by, sort=True, observed=True)
    keys, labels = groups_of(grouped)
    if grouped.obj is not like:
        in_order, keys = keys, np.empty_like(keys)
        keys[places_in_order(like, by)] = in_order
    return keys, labels, list(grouped.exclusions)


def places_in_order(like: Any, by: Any) -> Any:
    """A Grouper may sort the rows before it numbers them. This is where each came from."""
    places = np.arange(len(like))
    if isinstance(like, pd.Series):
        return pd.Series(places, like.index).groupby(by).obj.to_numpy()
    carrier = like.copy(deep=False)
    carrier.insert(0, object(), places)
    return carrier.groupby(by).obj.iloc[:, 0].to_numpy()


def as_row(results: Any) -> Any:
    """Of a frame with one row. They are objects if no other type holds them all."""
    row = results.iloc[0].rename(None)
    integers = results.iloc[:, [dtype.kind == "i" for dtype in results.dtypes]]
    if row.dtype.kind == "f" and not fits_float64(integers.fillna(0).to_numpy(np.int64)):
        return results.astype(object).iloc[0].rename(None)
    return row


def reduce_rows(request: Request, x: Any, y: Any) -> Any:
    labels = None
    if request.by is not None:
        keys, labels, used = number_rows(x, request.by)
        request = request._replace(by=keys, groups=len(labels))
        if used and isinstance(y, pd.DataFrame):
            y = y.drop(columns=used)
        x = x.drop(columns=used) if used else x
    if request.name == "cumsum":
        return apply(work_of(request._replace(groups=None)), x, y, x.index)
    result = apply(work_of(request), x, y, labels)
    if request.window is not None and not np.iterable(request.window):
        result.index = x.index[len(x) - len(result) :]
    return result


def reduce_axes(request: Request, x: Any, y: Any) -> Any:
    Request("sum", request.axis).run(np.zeros((1,) * x.ndim))  # Checks the axes.
    reduced = {axis % x.ndim for axis in to_axes(request.axis)}
    kept = [labels for axis, labels in enumerate(x.axes) if axis not in reduced]
    if request.name == "cumsum" and reduced == {0}:
        return apply(work_of(request._replace(axis=0)), x, None, x.index)
    if kept and reduced == {0} and x.shape[1]:
        return as_row(apply(work_of(request._replace(axis=0, keepdims=True)), x, y, None))
    if not kept:
        return reduce_column(request._replace(axis=None), x, y)
    result = reduce_column(request, x, y)
    if np.ndim(result) == 2:
        columns = dict(enumerate(as_column(column, []) for column in result.T))
        return pd.DataFrame(columns, x.index).set_axis(x.columns, axis=1)
    return pd.Series(as_column(result, list(x.dtypes) if x.ndim == 2 else [x.dtype]), *kept)


def paired(request: Request, x: Any, y: Any, down: bool) -> tuple[Any, Any]:
    """With x labelled, and y of its shape; or if the work goes `down` a frame, perhaps a column."""
    if isinstance(y, str) and down:
        return with_column(x, x, y)
    if isinstance(x, pd.DataFrame) and down and request.name in OF_COLUMNS and np.ndim(y) == 1:
        if len(y) != len(x):
            raise ValueError(f"x has {len(x)} rows, but what is paired with them has {len(y)}")
        check_labels(x.index.to_series(), y, False)
        return x, y
    check_labels(x, y, False)
    like = max((a for a in (x, y) if isinstance(a, LABELLED)), key=np.ndim)
    if np.broadcast_shapes(np.shape(x), np.shape(y)) != like.shape:
        raise ValueError(f"the shapes {np.shape(x)} and {np.shape(y)} broadcast past the labels")

    def spread(a: Any, name: str) -> Any:
        if isinstance(a, LABELLED) and a.shape == like.shape:
            return a
        numbers = as_nan(a, name) if request.skip_nan else a
        values = np.broadcast_to(to_numpy(numbers, name), like.shape)
        named = {"name": like.name} if like.ndim == 1 else {}
        return like._constructor(values, *like.axes, copy=False, **named)

    return spread(x, "x"), y if is_number(y) else spread(y, "y")


def reduce(request: Request, x: Any, y: Any) -> Any:
    request.refuse("a Series or a DataFrame", "out", "groups", "keepdims")
    if isinstance(request.axis, str):
        request = request._replace(axis=AXES.get(request.axis, request.axis))
    rank = max(a.ndim for a in (x, y) if isinstance(a, LABELLED))
    down = request.by_rows if request.axis is None else to_axes(request.axis) in ([0], [-rank])
    if y is not None:
        x, y = paired(request, x, y, down)
    if request.by_rows and not down:
        raise ValueError("by=, offsets= and window= group the rows, and take no other axis=")
    if request.by_rows:
        result = reduce_rows(request._replace(axis=None), x, y)
    elif request.axis is None and rank == 2:
        raise TypeError("cumsum would flatten the frame, and lose its labels; pass axis=")
    else:
        result = reduce_axes(request._replace(axis=0) if request.axis is None else request, x, y)
    if y is None and isinstance(result, LABELLED):
        result.attrs = x.attrs
    return result
