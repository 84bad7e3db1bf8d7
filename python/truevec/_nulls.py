"""Under `skip_nan`, a null of pandas, polars or Arrow is missing, and so is a masked element."""

from typing import Any

import numpy as np

from truevec._labels import check_labels
from truevec._optional import is_a
from truevec._plain import check_fit_float64, columns_of, has_nulls, join, numbers_of, to_numpy
from truevec._request import Request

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
        if request.name != "norm" and (values.ndim == 1 or request.gives_number):
            return reduce_by_keys(request, values.reshape(-1), missing.reshape(-1))
    return request.run(with_nan(values, missing, name))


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
        keys = request.keys_of(len(values))
    grouped = request._replace(axis=None, keepdims=False, offsets=None, groups=groups)
    result = grouped._replace(by=np.where(missing, -1, keys)).run(values)
    if request.by_rows or request.out is not None:
        return result
    return result.reshape(shape) if shape else result.item()
