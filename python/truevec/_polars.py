"""polars frames by column name, and polars expressions. polars forms the groups."""

import contextlib
import functools
from typing import Any

import numpy as np
import polars as pl

from truevec import _nulls
from truevec._arguments import naming, refuse_operation, to_axes
from truevec._plain import column_name
from truevec._request import Request
from truevec._widening import is_number

ROW, PARTNER = "__truevec_row", "__truevec_y"
INTEGERS = {pl.Boolean, pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32}
SHORT = 2**13
"""Up to so many rows, a call for each column costs more than copying the columns together."""


def names_keys(by: Any) -> bool:
    """Whether `by` has columns or expressions, and not a number for each row."""
    keys = by if isinstance(by, list | tuple) else [by]
    return len(keys) > 0 and all(
        isinstance(key, str | pl.Expr)
        or (isinstance(key, pl.Series) and not is_numbers(key.dtype) and key.dtype != pl.UInt64)
        for key in keys
    )


def reduce_series(request: Request, x: Any, y: Any) -> Any:
    """As in polars, a statistic or an extreme of too few terms is null."""
    name = x.name
    with naming(f"column {name!r}"):
        plain = x.to_numpy() if not x.has_nulls() and is_numbers(x.dtype) else x
        result = _nulls.reduce_column(request, plain, y, column_name(name, "x"))
    if type(result) is np.ndarray and not (result != result).any():
        return pl.Series(name, result)
    values, missing = np.ma.getdata(result), np.ma.getmask(result)
    if request.name != "cumsum" and values.dtype.kind == "f" and np.isnan(values).any():
        present = np.ones(len(x), bool)
        for column in (x, y) if request.skip_nan else ():
            if isinstance(column, pl.Series):
                present &= column.cast(pl.Float64).is_not_nan().fill_null(False).to_numpy()
        missing = np.isnan(values) & (_nulls.count(request, present) <= max(request.correction, 0))
    series = pl.Series(name, values)
    return series.scatter(np.flatnonzero(missing), None) if missing.any() else series


def is_numbers(dtype: Any) -> bool:
    return type(dtype) in INTEGERS or bool(dtype.is_float())


def checked(lists: Any) -> Any:
    if not is_numbers(lists.dtype.inner):
        raise TypeError(
            f"column {lists.name!r} has dtype {lists.dtype.inner}; cast it to Float64 or Int64"
        )
    return lists


def reduce_lists(request: Request, lists: list[Any]) -> Any:
    """Each list is one group, so that all the groups of a query take one call."""
    if not all(is_numbers(each.dtype.inner) for each in lists):
        # polars is only asking for the result's dtype, and would hide an error: see `checked`.
        return pl.Series(lists[0].name, [[None] if keeps_rows(request) else None] * len(lists[0]))
    x, *others = [each.filter(each.list.len() > 0).explode() for each in lists]
    lengths = lists[0].list.len()
    if others and not lengths.equals(lists[1].list.len()):
        raise ValueError(f"x and y differ in length, in a group of column {x.name!r}")
    y = others[0] if others else None
    offsets = np.concatenate([[0], np.cumsum(lengths.to_numpy(), dtype=np.int64)])
    starts = np.repeat(offsets[:-1], np.diff(offsets)) if keeps_rows(request) else offsets[:-1]
    if request.window is None:
        result = reduce_series(request._replace(offsets=offsets), x, y)
    else:
        ends = np.arange(1, len(x) + 1)
        short = ends - starts < request.window
        result = reduce_series(
            request._replace(window=(np.maximum(ends - request.window, starts), ends)), x, y
        )
        result = result.scatter(np.flatnonzero(short), None)
    if request.name.startswith("arg"):
        result = result.replace(-1, None) - pl.Series(starts)
    if not keeps_rows(request):
        return result
    filled = (
        pl.DataFrame({ROW: starts, "x": result}).group_by(ROW, maintain_order=True).agg("x")["x"]
    )
    is_filled = np.diff(offsets) > 0
    places = np.where(is_filled, np.cumsum(is_filled), 0)
    return pl.concat([pl.Series("x", [[]], filled.dtype), filled]).gather(places).alias(x.name)


def keeps_rows(request: Request) -> bool:
    return request.name == "cumsum" or request.window is not None


def expression(request: Request, x: Any, y: Any) -> Any:
    request.refuse("an expression", "axis", "keepdims", "offsets", "by", "groups", "out")
    if request.window is not None:
        if np.iterable(request.window):
            raise TypeError("the window of an expression is a number of rows")
        Request("sum", window=request.window).run(np.zeros(0))  # Checks it.
    y = pl.col(y) if isinstance(y, str) else y
    if not all(a is None or isinstance(a, pl.Expr) for a in (x, y)):
        raise TypeError("an expression is paired with an expression or the name of a column")
    lists = [
        a.implode().map_batches(checked, pl.self_dtype(), is_elementwise=True)
        for a in (x, y)
        if a is not None
    ]
    result = pl.map_batches(lists, functools.partial(reduce_lists, request), is_elementwise=True)
    return result.explode(empty_as_null=False) if keeps_rows(request) else result


def with_partner(frame: Any, y: Any) -> tuple[Any, Any]:
    """An expression becomes a column, and then its name."""
    return (frame.with_columns(y.alias(PARTNER)), PARTNER) if isinstance(y, pl.Expr) else (frame, y)


def reduce_alike(request: Request, x: Any) -> dict[str, Any]:
    """Columns of one dtype as a matrix. It leaves out those with nulls, or with results that may
    need them, or with an error that must name the column."""
    alike: dict[Any, list[str]] = {}
    for name, dtype, nulls in zip(x.columns, x.dtypes, x.null_count().row(0), strict=True):
        if not nulls and is_numbers(dtype):
            alike.setdefault(type(dtype), []).append(name)
    results: dict[str, Any] = {}
    for names in alike.values():
        with contextlib.suppress(TypeError, OverflowError):
            matrix = _nulls.reduce_column(request, x[names].to_numpy())
            if type(matrix) is np.ndarray and not (matrix != matrix).any():
                results |= pl.DataFrame(matrix, names, orient="row").to_dict()
    return results


def reduce_frame(request: Request, x: Any, y: Any) -> list[Any]:
    """A Series of results for each column."""
    if y is None and 0 < x.height <= SHORT:
        done = reduce_alike(request, x)
        return [done[c] if c in done else reduce_series(request, x[c], None) for c in x.columns]
    if isinstance(y, str):
        x, y = x.drop(y), x[y]
    if isinstance(y, pl.DataFrame):
        return [reduce_series(request, column, y[column.name]) for column in x]
    if y is not None and not is_number(y):
        y = pl.Series(y)
    return [reduce_series(request, column, y) for column in x]


def number_rows(keys: Any) -> tuple[Any, Any]:
    """Each row's group and the groups' keys, in the order of their first rows."""
    codes = keys.to_series()
    if keys.width == 1 and len(keys) and not codes.has_nulls():
        # Small whole numbers, or what polars makes of text, take half the time of a group_by.
        if codes.dtype == pl.String:
            codes = codes.cast(pl.Categorical(pl.Categories.random()))
        codes = codes.to_physical()
        if (
            type(codes.dtype) in INTEGERS - {pl.Boolean}
            and codes.min() >= 0
            and (greatest := codes.max()) < min(len(keys), 2**31)
        ):
            firsts, places = codes.arg_unique(), np.empty(greatest + 1, np.int32)
            places[codes.gather(firsts).to_numpy()] = np.arange(len(firsts))
            return places.take(codes.to_numpy(), mode="clip"), keys[firsts]
    found = keys.with_row_index(ROW).group_by(keys.columns, maintain_order=True).agg(ROW)
    rows, numbers = found[ROW], np.empty(len(keys), np.int64)
    numbers[rows.explode().to_numpy()] = np.repeat(
        np.arange(len(found)), rows.list.len().to_numpy()
    )
    return numbers, found.drop(ROW)


def reduce_groups(request: Request, frame: Any, by: Any, named_by: Any, y: Any) -> Any:
    keys = frame.select(*by, **named_by)
    numbers, labels = number_rows(keys)
    frame, y = with_partner(frame, y)
    values = frame.drop(keys.columns, strict=False)
    if request.name == "cumsum":
        return frame.with_columns(reduce_frame(request._replace(by=numbers), values, y))
    request = request._replace(by=numbers, groups=len(labels))
    return labels.hstack(reduce_frame(request, values, y))


def reduce_lazily(request: Request, frame: Any, by: Any, y: Any) -> Any:
    if request.name.startswith("arg") or request.name == "cumsum":
        refuse_operation(request.name, frame)
    keys = frame.select(by).collect_schema().names()
    frame, y = with_partner(frame, y)
    values = pl.exclude(*keys, *([y] if isinstance(y, str) else []))
    return frame.group_by(by, maintain_order=True).agg(expression(request, values, y))


def takes(request: Request, x: Any, y: Any) -> bool:
    """Otherwise a frame is an array like any other."""
    if isinstance(x, pl.Expr):
        return True
    if isinstance(x, pl.DataFrame | pl.LazyFrame) and names_keys(request.by):
        return True
    if not isinstance(x, pl.DataFrame) or request.keepdims or request.out is not None:
        return False
    if request.axis is None:
        return request.window is not None
    down = request.offsets is None and request.by is None and to_axes(request.axis) in ([0], [-2])
    return down and (y is None or isinstance(y, str | pl.Expr | pl.Series | pl.DataFrame))


def reduce(request: Request, x: Any, y: Any) -> Any:
    if isinstance(x, pl.Expr):
        return expression(request, x, y)
    if not isinstance(x, pl.DataFrame | pl.LazyFrame):
        if type(x).__name__ != "GroupBy" or getattr(x, "predicates", None):
            raise TypeError(
                f"truevec takes no {type(x).__name__} like this; "
                "pass its agg() an expression, such as truevec.sum(pl.col(name))"
            )
        return reduce_groups(request, x.df, x.by, x.named_by, y)
    if request.by is None:
        whole = not keeps_rows(request)
        request = request._replace(axis=0, keepdims=whole)
        return pl.DataFrame(reduce_frame(request, *with_partner(x, y)))
    request.refuse("a frame by name", "axis", "keepdims", "offsets", "groups", "out", "window")
    by, request = request.by, request._replace(by=None)
    if isinstance(x, pl.LazyFrame):
        return reduce_lazily(request, x, by, y)
    return reduce_groups(request, x, [by], {}, y)
