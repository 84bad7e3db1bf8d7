"""Dask's frames, and the objects of their `groupby`, `resample` and `rolling`, lazily."""

import functools
import operator
from dataclasses import dataclass, replace
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dask_expr import new_collection
from dask.dataframe.dask_expr._expr import are_co_aligned
from dask.dataframe.tseries.resample import ResampleReduction
from dask.dataframe.utils import meta_nonempty

from truevec import _core, _nulls, _pandas_groups
from truevec._arguments import naming, refuse_operation, to_axes
from truevec._dask_rows import FAN_IN
from truevec._optional import base_names
from truevec._pandas import AXES, as_row
from truevec._pandas_columns import as_column
from truevec._plain import column_name, numbers_of
from truevec._request import Request, to_number
from truevec._widening import is_number

Part = tuple[Any, list[Any], Any]
"""A partition of the frame, of its keys, and of what its columns are paired with."""


@dataclass(frozen=True)
class Groups:
    """Of some partitions: the labels of their groups, and for each column its partial results and
    how many values each group has."""

    labels: Any
    states: list[_core.RawPartial]
    sizes: list[Any]

    def __sizeof__(self) -> int:
        return sum(state.__sizeof__() for state in self.states)


def columns_of(values: Any) -> list[tuple[Any, Any]]:
    return list(values.items()) if values.ndim == 2 else [(values.name, values)]


def named_like(values: Any, results: dict[int, Any], index: Any) -> Any:
    frame = pd.DataFrame(results, index, copy=False)
    if values.ndim == 1:
        return frame[0].rename(values.name)
    return frame.set_axis(values.columns, axis=1)


@dataclass(frozen=True)
class Grouping:
    """What is done to each partition, and to their results."""

    request: Request
    options: dict[str, Any]
    selection: Any

    def group(self, frame: Any, by: list[Any], y: Any) -> tuple[Any, Any, Any]:
        """pandas' own GroupBy, its values, and what they are paired with.

        Without keys there is one group, even of no rows."""
        keys = by or pd.Categorical.from_codes(np.zeros(len(frame), np.int8), [0])
        grouped = frame.groupby(keys, **self.options)
        grouped = grouped if self.selection is None else grouped[self.selection]
        return grouped, *_pandas_groups.paired(grouped._obj_with_exclusions, frame, y, False)

    def collect(self, frame: Any, by: list[Any], y: Any) -> Groups:
        grouped, values, y = self.group(frame, by, y)
        keys, labels = _pandas_groups.groups_of(grouped)
        if isinstance(y, pd.Series):
            y, keys = self.numbers(y, "y", keys)
        states, sizes = [], []
        for label, column in columns_of(values):
            with naming(f"column {label!r}"):
                x, own = self.numbers(column, column_name(label, "x"), keys)
                states.append(self.request._replace(by=own, groups=len(labels)).collect(x, y))
            extreme = self.request.name in ("min", "max")
            sizes.append(np.bincount(own[own >= 0] if extreme else own[:0], minlength=len(labels)))
        return Groups(labels, states, sizes)

    def numbers(self, column: Any, name: str, keys: Any) -> tuple[Any, Any]:
        """A null is left out by its key."""
        if not _nulls.has_any_null(column) or not self.request.skip_nan:
            return numbers_of(column, name), keys
        values, missing = _nulls.split(column, name)
        return values, np.where(missing, -1, keys)

    def unite(self, parts: list[Any]) -> tuple[Any, Any]:
        """The labels that any part has, and for each part where it has them, or -1."""
        joined = parts[0].append(parts[1:])
        levels = list(range(joined.nlevels))
        options = self.options | {"dropna": False}
        keys, labels = _pandas_groups.groups_of(
            pd.Series(0, joined).groupby(level=levels if levels[1:] else 0, **options)
        )
        rows = np.full((len(parts), len(labels)), -1)
        for own, part in zip(rows, parts, strict=True):
            own[keys[: len(part)]] = np.arange(len(part))
            keys = keys[len(part) :]
        return labels, rows

    def merge(self, parts: list[Groups]) -> Groups:
        labels, rows = self.unite([part.labels for part in parts])
        pairs = list(zip(parts, rows, strict=True))
        columns = range(len(parts[0].states))
        return Groups(
            labels,
            [
                functools.reduce(operator.add, (part.states[i].take(own) for part, own in pairs))
                for i in columns
            ],
            [sum(np.append(part.sizes[i], 0)[own] for part, own in pairs) for i in columns],
        )

    def finish(self, values: Any, y: Any, total: Groups) -> Any:
        """`values` and `y` have no rows, and give the names and types."""
        request, results = self.request, {}
        for i, (label, column) in enumerate(columns_of(values)):
            with naming(f"column {label!r}"):
                result = total.states[i].finish(
                    request.name, request.dtype, float(request.correction)
                )
            if request.name in ("min", "max") and result.dtype.kind == "i":
                result = _nulls.masked(result, total.sizes[i] == 0)
            results[i] = as_column(
                result, [a.dtype for a in (column, y) if isinstance(a, pd.Series)]
            )
        return named_like(values, results, total.labels)

    def run_on(self, request: Request, before: Groups, frame: Any, by: list[Any]) -> Any:
        """The running sums of a partition, after the sums of those before it."""
        grouped, values, _ = self.group(frame, by, None)
        keys, labels = _pandas_groups.groups_of(grouped)
        earlier, own = self.unite([before.labels, labels])[1]
        places = np.empty(len(labels), np.int64)
        places[own[own >= 0]] = earlier[own >= 0]
        results = {}
        for i, (label, column) in enumerate(columns_of(values)):
            with naming(f"column {label!r}"):
                x, present = self.numbers(column, column_name(label, "x"), keys)
                request = request._replace(by=present)
                sums = request.run(x, start=before.states[i].take(places))
            results[i] = as_column(_nulls.with_gaps(request, x, sums), [column.dtype])
        return named_like(values, results, values.index)


def reduce_groups(request: Request, grouped: Any, y: Any) -> Any:
    by = [new_collection(key) if hasattr(key, "_meta") else key for key in grouped.by]
    options = {
        "sort": grouped.sort is not False,
        "observed": grouped.observed,
        "dropna": grouped.dropna is not False,
    }
    return reduce_partitions(Grouping(request, options, grouped._slice), grouped.obj, by, y)


def reduce_columns(request: Request, x: Any, y: Any) -> Any:
    """A Series gives a number, so it is computed at once."""
    request.refuse("a Dask table", "keepdims", "offsets", "groups", "out", "window")
    if request.name.startswith("arg"):
        refuse_operation(request.name, x)
    axis = AXES.get(request.axis, request.axis) if isinstance(request.axis, str) else request.axis
    if (x.ndim == 2) if axis is None else (to_axes(axis) not in ([0], [-x.ndim])):
        raise TypeError("a Dask table is reduced down its rows; pass axis=0 or by=")
    grouping = Grouping(request._replace(axis=None), {"observed": False}, None)
    result = reduce_partitions(grouping, x, [], y)
    if request.name == "cumsum":
        return result
    if x.ndim == 2:
        meta = as_row(meta_nonempty(result._meta))[:0]
        return result.map_partitions(as_row, meta=meta, enforce_metadata=False)
    computed = result.compute()
    return np.nan if computed.hasnans else to_number(computed)


def reduce_partitions(grouping: Grouping, frame: Any, by: list[Any], y: Any) -> Any:
    if isinstance(y, str) and y not in getattr(frame, "columns", [y]):
        raise ValueError(f"x has no column {y!r} among those selected; pass that column itself")
    for other in (*by, y):
        if is_table(other) and not are_co_aligned(frame.expr, other.expr):
            raise ValueError("the keys, the values and y must be columns of one Dask frame")
    if y is not None and not (isinstance(y, str | dd.Series) or is_number(y)):
        raise TypeError("a Dask frame is paired with one of its columns, or the name of one")

    def sample(a: Any) -> Any:
        return a._meta if is_table(a) else a

    def partitions(a: Any) -> list[Any]:
        return a.to_delayed() if is_table(a) else [a] * frame.npartitions

    empty = sample(frame), list(map(sample, by)), sample(y)
    parts = [
        (part, keys, other)
        for part, other, *keys in zip(*map(partitions, (frame, y, *by)), strict=True)
    ]
    request = grouping.request
    if request.name != "cumsum":
        return tree(grouping, empty, parts)
    totals = replace(grouping, request=request._replace(name="sum", dtype=None))
    return chain(request, totals, empty, parts, frame.divisions)


def task(work: Any, *arguments: Any) -> Any:
    return dask.delayed(work, pure=True)(*arguments)


def tree(grouping: Grouping, empty: Part, parts: list[Part]) -> Any:
    """Each partition pays only for the groups that it holds."""
    finish = functools.partial(grouping.finish, *grouping.group(*empty)[1:])
    meta = finish(grouping.collect(*empty)).iloc[:0]
    level = [task(grouping.collect, *part) for part in parts]
    while len(level) > 1:
        level = [task(grouping.merge, level[i : i + FAN_IN]) for i in range(0, len(level), FAN_IN)]
    return dd.from_delayed([task(finish, level[0])], meta, verify_meta=False)


def chain(
    request: Request, totals: Grouping, empty: Part, parts: list[Part], divisions: Any
) -> Any:
    """Each partition starts from the exact sums of those before it."""
    run_on = functools.partial(totals.run_on, request)
    meta = run_on(totals.collect(*empty), *empty[:2])
    before, results = task(totals.collect, *empty), []
    for part in parts:
        results.append(task(run_on, before, *part[:2]))
        before = task(totals.merge, [before, task(totals.collect, *part)])
    return dd.from_delayed(results, meta, divisions, verify_meta=False)


def is_table(x: Any) -> bool:
    return isinstance(x, dd.Series | dd.DataFrame | dd.Index)


class ResampleWith(ResampleReduction):  # type: ignore[misc]
    """Dask moves the rows of each bin into one partition, and gives pandas' Resampler to us."""

    how = "pipe"

    def _simplify_up(self, parent: Any, dependents: Any) -> None:
        """A column that is not asked for may still be the weights."""


class ResampleSums(ResampleWith):
    fill_value = 0


def of_pandas(request: Request, y: Any, x: Any) -> Any:
    return _pandas_groups.reduce(request, x, y)


def of_partition(frame: Any, request: Request, window: Any, options: Any, y: Any) -> Any:
    return of_pandas(request, y, frame.rolling(window, **options))


def reduce_windows(request: Request, rolling: Any, y: Any) -> Any:
    window = rolling.window
    if not isinstance(window, int | np.integer):
        before = pd.Timedelta(window)
        after = before if rolling.center else 0
    elif rolling.center:
        before, after = int(window) // 2, max(int(window) - 1, 0) // 2
    else:
        before, after = max(int(window) - 1, 0), 0
    work = functools.partial(
        of_partition, request=request, window=window, options=rolling.kwargs, y=y
    )
    return rolling.obj.map_overlap(work, before, after, meta=work(rolling.obj._meta))


def reduce(request: Request, x: Any, y: Any) -> Any:
    names = base_names(type(x), "dask")
    if "GroupBy" in names:
        return reduce_groups(request, x, y)
    if request.name == "cumsum":
        refuse_operation(request.name, x)
    if getattr(x, "__dict__", {}).get("groupby_kwargs"):
        raise TypeError("truevec offers no Rolling of Dask's GroupBy")
    if y is not None and not isinstance(y, str):
        raise TypeError(f"a {type(x).__name__} of Dask is paired with the name of a column")
    if "Rolling" in names:
        return reduce_windows(request, x, y)
    work = functools.partial(of_pandas, request, y)
    work(meta_nonempty(x.obj._meta).resample(x.rule, **x.kwargs))  # Raises now what it would.
    kind = ResampleSums if request.name in (*_nulls.SUMS, "norm", "distance") else ResampleWith
    return x._single_agg(kind, how_args=(work,))
