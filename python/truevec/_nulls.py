"""Under `skip_nan`, a null of pandas, polars or Arrow is missing, as a NaN is."""

from typing import Any

import numpy as np

from truevec._labels import check_labels
from truevec._optional import is_a
from truevec._plain import check_fit_float64, columns_of, has_nulls, to_numpy
from truevec._request import Request


def may_have_nulls(kind: type) -> bool:
    return (
        is_a(kind, "pandas", "Series", "DataFrame", "Index")
        or is_a(kind, "pandas.api.extensions", "ExtensionArray")
        or is_a(kind, "polars", "Series", "DataFrame")
        or is_a(kind, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch")
    )


def split(column: Any, name: str) -> tuple[Any, Any]:
    """The numbers of a column with zeros for its nulls, and where those are."""
    from_pandas = hasattr(column, "isna")
    missing = np.asarray(column.isna() if from_pandas else column.is_null())
    numbers = to_numpy(
        column.dropna()
        if from_pandas
        else column.drop_nulls()
        if hasattr(column, "drop_nulls")
        else column.drop_null(),
        name,
    )
    if missing.all():
        numbers = numbers.astype(np.float64 if numbers.dtype == object else numbers.dtype)
    values = np.zeros(missing.shape + numbers.shape[1:], numbers.dtype)
    values[~missing] = numbers
    return values, missing


def as_reals(values: Any, name: str) -> Any:
    if values.dtype.kind not in "biu":
        return values
    check_fit_float64([values], name)
    return values.astype(np.float64)


def as_nan(x: Any, name: str) -> Any:
    """With NaN for each null, for which integers become float64. Without nulls, `x` itself."""
    if has_nulls(x):
        values, missing = split(x, name)
        values = as_reals(values, name)
        values[missing] = np.nan
        return values
    is_table = len(getattr(x, "shape", ())) == 2 and may_have_nulls(type(x))
    columns = columns_of(x) if is_table else []
    if not any(map(has_nulls, columns)):
        return x
    return np.stack([as_reals(to_numpy(as_nan(c, name), name), name) for c in columns]).T


def present(x: Any) -> Any:
    """The elements that are not null, for a sum of them all."""
    if not has_nulls(x):
        return as_nan(x, "x")
    values, missing = split(x, "x")
    return values[~missing]


def reduce(request: Request, x: Any, y: Any) -> Any:
    if has_nulls(x) and y is None and (request.by is not None or request.gives_number):
        values, missing = split(x, "x")
        keys = np.zeros(missing.shape, np.int32) if request.by is None else np.asarray(request.by)
        if values.dtype.kind in "biu" and request.out is None and not missing.all():
            return reduce_integers(request, values, keys, missing)
    left, right = as_nan(x, "x"), as_nan(y, "y")
    if y is not None and (left is not x or right is not y):
        check_labels(x, y, False)
        left, right = as_reals(to_numpy(left, "x"), "x"), as_reals(to_numpy(right, "y"), "y")
    return request.run(left, right)


def reduce_integers(request: Request, values: Any, keys: Any, missing: Any) -> Any:
    """They stay integers, since a negative key leaves a row out."""
    if keys.shape != missing.shape or keys.dtype.kind not in "iu":
        return request.run(values)  # Raises what is wrong with them.
    groups = max(keys.max(), -1) + 1 if request.groups is None else request.groups
    keys = np.where(missing, -1, keys.astype(np.int64))
    result = request._replace(by=keys, groups=groups).run(values)
    return result[0].item() if request.by is None else result
