"""Reductions of a Series or a DataFrame, with their labels kept."""

from typing import Any

import numpy as np
import pandas as pd

from truevec._arguments import to_axes
from truevec._labels import check_labels
from truevec._nulls import as_nan
from truevec._nulls import reduce as reduce_present
from truevec._plain import has_nulls, to_numpy
from truevec._request import Request

LABELLED = (pd.Series, pd.DataFrame)
AXES = {"index": 0, "rows": 0, "columns": 1}


def plain(x: Any, name: str, skip_nan: bool) -> Any:
    return to_numpy(as_nan(x, name) if skip_nan else x, name) if isinstance(x, LABELLED) else x


def run(request: Request, x: Any, y: Any) -> Any:
    if request.skip_nan and (has_nulls(x) or has_nulls(y)):
        return reduce_present(
            request, *(a.array if isinstance(a, pd.Series) else plain(a, "x", True) for a in (x, y))
        )
    return request.run(plain(x, "x", request.skip_nan), plain(y, "y", request.skip_nan))


def number_keys(like: Any, by: Any) -> tuple[Any, Any, list[Any]]:
    """As `groupby` finds them: each row's group, the groups' labels, and the columns of keys."""
    keys = by if isinstance(by, list) else [by]
    for key in keys:
        if isinstance(key, pd.Series) and not key.index.equals(like.index):
            raise ValueError("by and x have different labels; align them, or pass by.to_numpy()")
    grouped = like.groupby(by, sort=True, observed=True)
    names = [key.key if isinstance(key, pd.Grouper) else key for key in keys]
    columns = getattr(like, "columns", ())
    used = [name for name in names if pd.api.types.is_hashable(name) and name in columns]
    return grouped.ngroup().fillna(-1).to_numpy(np.int64), grouped.size().index, used


def reduce_rows(request: Request, x: Any, y: Any, like: Any) -> Any:
    labels = None
    if request.by is not None:
        keys, labels, used = number_keys(like, request.by)
        request = request._replace(by=keys, groups=len(labels))
        x, y, like = (
            a.drop(columns=used) if isinstance(a, pd.DataFrame) else a for a in (x, y, like)
        )
    if isinstance(like, pd.Series):
        return pd.Series(run(request, x, y), labels, name=like.name)
    if y is not None or like.shape[1] == 0:
        return pd.DataFrame(run(request, x, y), labels, like.columns)
    # Each column keeps its type, and is read where it lies.
    columns = {i: run(request, column, None) for i, (_, column) in enumerate(x.items())}
    return pd.DataFrame(columns, labels).set_axis(like.columns, axis=1)


def reduce(request: Request, x: Any, y: Any) -> Any:
    request.refuse("a Series or a DataFrame", "out", "groups", "keepdims")
    check_labels(x, y, False)
    like = max((a for a in (x, y) if isinstance(a, LABELLED)), key=np.ndim)
    if y is not None and np.broadcast_shapes(np.shape(x), np.shape(y)) != like.shape:
        raise ValueError(f"the shapes {np.shape(x)} and {np.shape(y)} broadcast past the labels")
    if isinstance(request.axis, str):
        request = request._replace(axis=AXES.get(request.axis, request.axis))
    if request.by_rows:
        if request.axis is not None and to_axes(request.axis) not in ([0], [-like.ndim]):
            raise ValueError("by= and offsets= group the rows, and take no other axis=")
        return reduce_rows(request._replace(axis=None), x, y, like)

    Request("sum", request.axis).run(np.zeros((1,) * like.ndim))  # Checks the axes.
    reduced = {axis % like.ndim for axis in to_axes(request.axis)}
    kept = [labels for axis, labels in enumerate(like.axes) if axis not in reduced]
    if not kept:
        return run(request._replace(axis=None), x, y)
    return (pd.Series if len(kept) == 1 else pd.DataFrame)(run(request, x, y), *kept)
