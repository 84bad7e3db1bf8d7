"""Under `skip_nan`, a null of pandas, polars or Arrow is missing, and so is a masked element."""

from typing import Any

import numpy as np

from truevec._labels import check_labels
from truevec._optional import is_a
from truevec._plain import (
    check_fit_float64,
    columns_of,
    has_nulls,
    join,
    nullable_dtype,
    numbers_of,
    to_numpy,
)
from truevec._request import Request
from truevec._widening import is_number

# To these a term of zeros is as good as none.
SUMS = ("sum", "dot", "squared_distance")


def may_have_nulls(kind: type) -> bool:
    return (
        is_a(kind, "numpy.ma", "MaskedArray")
        or is_a(kind, "pandas", "Series", "DataFrame", "Index")
        or is_a(kind, "pandas.api.extensions", "ExtensionArray")
        or is_a(kind, "polars", "Series", "DataFrame")
        or is_a(kind, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch")
    )


def has_any_null(x: Any) -> bool:
    if x is None or type(x) is np.ndarray:
        return False
    return has_nulls(x) or any(has_nulls(column) for column, _ in columns_of(x, ""))


def split(x: Any, name: str) -> tuple[Any, Any]:
    """The numbers of `x` with zeros for its nulls, and where those are."""
    if isinstance(x, np.ma.MaskedArray):
        return to_numpy(x.filled(0), name), np.ma.getmaskarray(x)
    if columns := [split(*column) for column in columns_of(x, name)]:
        return join([each[0] for each in columns], name), join([each[1] for each in columns], name)
    if not has_nulls(x):
        values = numbers_of(x, name)
        return values, np.zeros(values.shape, bool)
    if (dtype := nullable_dtype(x)) is not None:
        return x.to_numpy(dtype, na_value=dtype.type(0)), np.asarray(x.isna())
    if hasattr(x, "isna"):
        missing, rest = np.asarray(x.isna()), x.dropna()
    else:
        missing = np.asarray(x.is_null())
        rest = x.drop_nulls() if hasattr(x, "drop_nulls") else x.drop_null()
    untyped = missing.all() and to_numpy(rest, name).dtype == object
    numbers = np.zeros(0) if untyped else numbers_of(rest, name)
    values = np.zeros(missing.shape + numbers.shape[1:], numbers.dtype)
    values[~missing] = numbers
    return values, np.broadcast_to(missing, values.shape[::-1]).T


def as_reals(values: Any, name: str) -> Any:
    if values.dtype.kind not in "biu":
        return values
    if hasattr(values, "map_blocks"):
        return values.map_blocks(as_reals, name, dtype=np.float64)
    check_fit_float64([values], name)
    return values.astype(np.float64)


def with_nan(values: Any, missing: Any, name: str) -> Any:
    reals = as_reals(values, name)
    return np.where(missing, reals.dtype.type(np.nan), reals)


def as_nan(x: Any, name: str) -> Any:
    """With NaN for each null, for which integers become float64. Without nulls, `x` itself."""
    return with_nan(*split(x, name), name) if has_any_null(x) else x


def present(x: Any) -> Any:
    """The elements that are not null, for a sum of them all."""
    if not has_any_null(x):
        return x
    values, missing = split(x, "x")
    return values[~missing]


def reduce(request: Request, x: Any, y: Any, name: str = "x") -> Any:
    """Integers stay integers where they can. Their `min` and `max` are then masked for the groups
    that have no terms."""
    if not has_any_null(x) and not has_any_null(y):
        return request.run(x, y)
    values, missing = split(x, name)
    if request.name == "cumsum":
        sums = request.run(values)
        return sums if request.out is not None else np.ma.array(sums, mask=missing.copy())
    if y is not None:
        check_labels(x, y, False)
        others, absent = split(y, "y")
        if request.name in SUMS and values.dtype.kind in "biu" and others.dtype.kind in "biu":
            kept = ~(missing | absent)
            return request.run(values * kept, others * kept)
        return request.run(with_nan(values, missing, name), with_nan(others, absent, "y"))
    if values.dtype.kind in "biu":
        if request.name in SUMS:
            return request.run(values)
        if request.name in ("min", "max") and request.out is None:
            return extremes(request, values, missing)
        if request.window is None and (values.ndim == 1 or request.gives_number):
            return reduce_by_keys(request, values.reshape(-1), missing.reshape(-1))
    return request.run(with_nan(values, missing, name))


def reduce_column(request: Request, x: Any, y: Any = None, name: str = "x") -> Any:
    """For a result that can say what is missing. Masked in it are the `min` and `max` of no
    integers, and the running sums at rows that are left out."""
    if request.skip_nan and (has_any_null(x) or has_any_null(y)):
        result = reduce(request, x, y, name)
    else:
        x = numbers_of(x, name)
        result = request.run(x, y if y is None or is_number(y) else numbers_of(y, "y"))
    if request.name == "cumsum":
        return with_gaps(request, x, result)
    if request.by_rows and request.name in ("min", "max") and type(result) is np.ndarray:
        bound = None if result.dtype.kind != "i" else np.iinfo(result.dtype)
        if bound and (result == (bound.max if request.name == "min" else bound.min)).any():
            return masked(result, count(request, np.ones(np.shape(x), bool)) == 0)
    return result


def masked(values: Any, missing: Any) -> Any:
    """Also where `missing` is set, which has the first axes of the values."""
    if not missing.any():
        return values
    return np.ma.array(values, mask=np.broadcast_to(missing.T, values.shape[::-1]).T.copy())


def with_gaps(request: Request, x: Any, sums: Any) -> Any:
    """A table has no running sum beside a NaN, nor in a row of no group."""
    if request.skip_nan and sums.dtype.kind == "f":
        values = split(x, "x")[0] if has_any_null(x) else x
        np.copyto(np.ma.getdata(sums), np.nan, where=np.isnan(values))
    return masked(sums, keys_of(request, len(sums)) < 0) if request.by_rows else sums


def keys_of(request: Request, rows: int) -> Any:
    """Each row's group, or a negative number, by keys or offsets that a run has checked."""
    if request.by is not None:
        return np.asarray(request.by).astype(np.int64, copy=False)
    offsets = np.asarray(request.offsets)
    keys = np.full(rows, -1)
    keys[offsets[0] : offsets[-1]] = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    return keys


def count(request: Request, flags: Any) -> Any:
    """How many are set in each group."""
    return request._replace(name="sum", dtype=None, correction=0.0, out=None).run(flags)


def extremes(request: Request, values: Any, missing: Any) -> Any:
    filler = (np.max if request.name == "min" else np.min)(values, initial=0)
    result = request.run(np.where(missing, filler, values))
    empty = count(request, ~missing) == 0
    if np.ndim(result) == 0:
        return np.nan if empty else result
    return np.ma.array(result, mask=empty) if empty.any() else result


def reduce_by_keys(request: Request, values: Any, missing: Any) -> Any:
    """Of a vector: a negative key leaves a row out."""
    if not request.by_rows:
        shape = np.shape(count(request, missing[:1]))
        keys, groups = np.zeros(len(values), np.int64), 1
    else:
        groups = len(count(request, missing))
        keys = keys_of(request, len(values))
    grouped = request._replace(axis=None, keepdims=False, offsets=None, groups=groups)
    result = grouped._replace(by=np.where(missing, -1, keys)).run(values)
    if request.by_rows or request.out is not None:
        return result
    return result.reshape(shape) if shape else result.item()
