"""The objects of pandas' `groupby`, `resample`, `rolling` and `expanding`.

pandas has no public way to ask them for their groups or windows, so this file asks as their own
methods do, and the tests compare the labels with those methods'.
"""

from typing import Any

import numpy as np
import pandas as pd

from truevec import _windows
from truevec._arguments import refuse_operation
from truevec._labels import check_labels
from truevec._nulls import as_nan
from truevec._optional import base_names
from truevec._pandas_columns import apply, work_of
from truevec._plain import numbers_of
from truevec._request import Request
from truevec._widening import is_number


def groups_of(grouped: Any) -> tuple[Any, Any]:
    """The group of each row of `grouped.obj`, and the labels of the groups."""
    grouper = grouped._grouper
    if hasattr(grouper, "ids"):
        return grouper.ids, grouper.result_index
    # pandas 2 numbers the groups that it has seen, and adds the other categories to a result.
    keys, labels = grouper.group_info[0], grouper.result_index
    if getattr(grouped, "observed", True) or not hasattr(grouped, "_reindex_output"):
        return keys, labels
    options = {name: getattr(grouped, name) for name in ("sort", "dropna", "observed")}
    alike = pd.Series(0, grouped.obj.index).groupby(grouper, **options)
    numbers = alike._reindex_output(pd.Series(np.arange(len(labels)), labels), fill_value=-1)
    places = np.full(len(labels) + 1, -1)
    places[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
    return places[keys], numbers.index


def with_column(values: Any, frame: Any, label: str) -> tuple[Any, Any]:
    """The values, and the column of the frame that they are paired with, which is not one."""
    if not isinstance(frame, pd.DataFrame) or label not in frame.columns:
        raise ValueError(f"x has no column {label!r}; pass the values of that column")
    return values.drop(columns=label, errors="ignore"), frame[label]


def paired(values: Any, frame: Any, y: Any, reordered: bool) -> tuple[Any, Any]:
    """`y` has a number for each row, or is a frame like the values."""
    if y is None or is_number(y):
        return values, y
    if isinstance(y, str):
        return with_column(values, frame, y)
    if reordered and not (isinstance(y, pd.Series | pd.DataFrame) and y.index.is_unique):
        raise ValueError(
            "pandas has put the rows of x in another order, which y cannot follow; "
            "pass the name of a column, or a Series with unique labels"
        )
    if reordered and len(y) == len(frame) and values.index.isin(y.index).all():
        y = y.loc[values.index]
    like = values if isinstance(y, pd.DataFrame) else values.index.to_series()
    if np.shape(y) != like.shape:
        raise ValueError(f"y has shape {np.shape(y)}, but x has {len(values)} rows")
    check_labels(like, y, True)
    return values, y


def was_sorted(grouped: Any) -> bool:
    """Whether a Grouper may have sorted the rows."""
    if hasattr(grouped._grouper, "indexer"):
        return grouped._grouper.indexer is not None
    return isinstance(grouped.keys, pd.Grouper) and bool(grouped.keys.sort)


def reduce_groups(request: Request, grouped: Any, y: Any) -> Any:
    keys, labels = groups_of(grouped)
    x, y = paired(grouped._obj_with_exclusions, grouped.obj, y, was_sorted(grouped))
    if request.name == "cumsum":
        return apply(work_of(request._replace(by=keys)), x, None, x.index)
    result = apply(work_of(request._replace(by=keys, groups=len(labels))), x, y, labels)
    if hasattr(grouped, "_wrap_result"):
        return grouped._wrap_result(result)
    if grouped.as_index:
        return result
    frame = pd.DataFrame(result)
    # A key that is also a column of values is not added again.
    repeated = [level for level, name in enumerate(labels.names) if name in frame.columns]
    if len(repeated) == labels.nlevels:
        return frame.reset_index(drop=True)
    return frame.droplevel(repeated).reset_index()


def reduce_bins_of_groups(request: Request, resampler: Any, y: Any) -> Any:
    """Each group has bins of its own, so pandas makes a Resampler for each."""
    if y is not None and not isinstance(y, str):
        raise TypeError("the Resampler of a GroupBy is paired with the name of a column")
    rows = resampler._groupby.obj
    # pandas then looks the times up by the labels of the rows, as if those were their places.
    looks_up = rows.ndim == 1 and resampler._timegrouper.key is not None
    if looks_up and not rows.index.equals(pd.RangeIndex(len(rows))):
        raise ValueError(
            "with on= and one column, pandas would put rows into the wrong bins; "
            "call reset_index() on the frame first, or select a list of columns"
        )
    return resampler._apply("pipe", func=lambda bins: reduce(request, bins, y))


def reduce_windows(request: Request, rolling: Any, y: Any) -> Any:
    in_groups = "_grouper" in vars(rolling)
    # In groups, this lists the rows group by group, and leaves out those without a key.
    x = rolling._create_data(rolling._selected_obj)
    spent = [y] if isinstance(y, str) else []
    x, y = paired(x, rolling.obj, y, in_groups)
    if in_groups and spent:
        y = y.take(rolling._create_data(pd.Series(np.arange(len(y)))))
    indexer = rolling._get_window_indexer()
    least = indexer.window_size if rolling.min_periods is None else rolling.min_periods
    is_fixed = type(indexer).__name__ == "FixedWindowIndexer" and indexer.window_size > 0
    is_fixed &= rolling.closed in (None, "right") and rolling.step is None
    if not is_fixed:
        options = {name: getattr(rolling, name) for name in ("center", "closed", "step")}
        begins, ends = indexer.get_window_bounds(num_values=len(x), min_periods=least, **options)
        request = request._replace(window=(np.minimum(begins, ends), ends))

    def work(column: Any, other: Any, name: str) -> Any:
        a, b = numbers(column, name), numbers(other, "y")
        if not is_fixed:
            return _windows.reduce(request, a, b, least, Request.run)
        length = int(indexer.window_size)
        return _windows.reduce_fixed(request, a, b, length, rolling.center, least, Request.run)

    def numbers(column: Any, name: str) -> Any:
        if column is None or is_number(column):
            return column if column is None else np.broadcast_to(column, len(x))
        return numbers_of(as_nan(column, name) if request.skip_nan else column, name)

    result = apply(work, x, y, x.index[:: rolling.step])
    if in_groups:
        return in_labels_of(rolling.count().drop(columns=spent, errors="ignore"), result)
    if result.ndim == 2:
        rolling._insert_on_column(result, x)
    return result


def in_labels_of(counts: Any, result: Any) -> Any:
    """The results for the windows of each group, with the index and the keys that pandas adds."""
    if result.ndim == 1:
        return result.set_axis(counts.index)
    for label, column in result.items():
        counts[label] = column.array
    return counts


def reduce(request: Request, x: Any, y: Any) -> Any:
    names = base_names(type(x), "pandas")
    is_window = bool(names & {"Rolling", "Expanding"})
    offered = is_window or ("BaseGroupBy" in names and "PeriodIndexResampler" not in names)
    if not offered or (request.name == "cumsum" and "GroupBy" not in names):
        refuse_operation(request.name, x)
    if "_GroupByMixin" in names:
        return reduce_bins_of_groups(request, x, y)
    result = (reduce_windows if is_window else reduce_groups)(request, x, y)
    if y is None:
        result.attrs = x.obj.attrs
    return result
