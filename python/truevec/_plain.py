"""The rule for arguments: a plain array is its numbers and nothing else.

An object is refused if reading it as a block of numbers would change one of them, or would drop
something that gives them their meaning. `check_plain` judges an object as it is, and `to_numpy`
what NumPy makes of it.
"""

import contextlib
import functools
import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from truevec._optional import grouping_library, is_a
from truevec._tensors import check_tensor

NUMBERS = (int, float, complex, np.generic)
ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__", "__dlpack__")
# Every integer up to this is a float64.
SAFE_INTEGER = 2**53
MASKED = "is masked; a reduction leaves the masked elements out under skip_nan=True"


@functools.lru_cache(maxsize=256)
def objection_to(kind: type) -> str | None:
    """Why no object of this class is plain."""
    if is_a(kind, "numpy.ma", "MaskedArray") or is_a(kind, "torch.masked", "MaskedTensor"):
        return MASKED
    if is_a(kind, "jax.core", "Tracer"):
        return "is a JAX tracer, which has no values yet; call truevec outside jit, grad and vmap"
    if is_a(kind, "dask.array", "Array"):
        return (
            "is a Dask array, which this call would load whole; only reductions and cumsum stay "
            "lazy, so map the call over its blocks, or pass its .compute()"
        )
    if is_a(kind, "dask.dataframe", "Series", "DataFrame", "Index"):
        return (
            "is a Dask table, which this call would load whole; only reductions and cumsum stay "
            "lazy, with such a table as x, so pass its .compute()"
        )
    if is_a(kind, "polars", "LazyFrame"):
        return "is a LazyFrame, which has no values yet; pass by= to a reduction, or its .collect()"
    if grouping_library(kind) or is_a(kind, "polars", "Expr"):
        return f"is a {kind.__name__}, which only a reduction or cumsum takes, as its x"
    return None


def check_kind(x: Any, name: str) -> None:
    kind: type = type(x)
    if objection := objection_to(kind):
        raise TypeError(f"{name} {objection}")


@functools.lru_cache(maxsize=256)
def telling_attributes(kind: type) -> list[str]:
    """Those that may hold units or a mask."""
    if issubclass(kind, np.ndarray) or is_a(kind, "torch", "Tensor"):
        return ["unit", "units", "mask"]
    # Asked of the class, because a table shows its columns as attributes.
    return [attribute for attribute in ("unit", "units") if hasattr(kind, attribute)]


def check_plain(x: Any, name: str) -> None:
    kind: type = type(x)
    check_kind(x, name)
    for attribute in telling_attributes(kind):
        value = getattr(x, attribute, None)
        if value is None or callable(value):
            continue
        if attribute == "mask":
            if value.any() if hasattr(value, "any") else np.any(value):
                raise TypeError(f"{name} {MASKED}")
        elif str(value) not in ("", "dimensionless"):
            raise TypeError(f"{name} has units, which truevec would drop; pass its magnitudes")
    if is_a(kind, "torch", "Tensor"):
        check_tensor(x, name)


def is_sequence(x: Any) -> bool:
    """Whether NumPy would read it item by item."""
    if type(x) in (list, tuple):
        return True
    if isinstance(x, str | dict) or any(hasattr(x, protocol) for protocol in ARRAY_PROTOCOLS):
        return False
    with contextlib.suppress(TypeError), memoryview(x):
        return False
    try:
        len(x)
    except TypeError:
        return False
    return hasattr(x, "__getitem__")


def is_integer(part: Any) -> bool:
    return isinstance(part, int) or (
        type(part) is not float and np.asarray(part).dtype.kind in "iu"
    )


def beyond_float64(integers: Any) -> list[int]:
    """Those of an int, or of an array of them, that float64 would round."""
    if isinstance(integers, int):
        large = [integers]
    else:
        array = np.asarray(integers)
        large = array[(array > SAFE_INTEGER) | (array < -SAFE_INTEGER)].tolist()
    return [value for value in large if float(value) != value]


def fits_float64(integers: Any) -> bool:
    return not beyond_float64(integers)


def check_fit_float64(parts: Iterable[Any], name: str) -> None:
    for part in parts:
        if lost := beyond_float64(part):
            raise TypeError(f"{name} would be read as float64, which cannot hold its {lost[0]}")


def check_joined(parts: Any, whole: Any, name: str) -> None:
    """Of the types that NumPy may choose for unlike parts, only `float64` can change a value."""
    if whole.dtype != np.float64 or whole.size == 0:
        return
    if all(is_integer(part) or np.asarray(part).dtype == bool for part in parts):
        raise TypeError(f"{name} holds integers that are outside int64, or unsigned")
    if (np.abs(whole) >= SAFE_INTEGER).any():
        check_fit_float64(filter(is_integer, parts), name)


def items_of(x: Any) -> tuple[Any, set[type]]:
    """The items of a sequence, and their classes. For speed, lists of lists are opened too."""
    items, kinds = x, set(map(type, x))
    for _ in range(3):  # A list may contain itself.
        if kinds <= {list, tuple}:
            items = list(itertools.chain.from_iterable(items))
            kinds = set(map(type, items))
    return items, kinds


def are_numbers(kinds: set[type]) -> bool:
    return all(issubclass(kind, NUMBERS) for kind in kinds)


def sequence_to_numpy(x: Any, name: str) -> Any:
    parts, kinds = items_of(x)
    if not are_numbers(kinds):
        x = parts = [item if isinstance(item, NUMBERS) else to_numpy(item, name) for item in x]
    whole = np.asarray(x)
    if not all(issubclass(kind, float | np.floating) for kind in kinds):
        check_joined(parts, whole, name)
    return whole


def columns_of(x: Any, name: str) -> list[tuple[Any, str]]:
    """The parts of a table that have types, or missing values, of their own, and their names."""
    kind = type(x)
    if is_a(kind, "pandas", "DataFrame"):
        labelled = [] if is_one_block(x) else list(x.items())
    elif is_a(kind, "polars", "DataFrame"):
        labelled = list(x.to_dict().items())
    elif is_a(kind, "polars", "Series") and hasattr(x.dtype, "fields"):
        return columns_of(x.struct.unnest(), name)
    elif is_a(kind, "pyarrow", "Table", "RecordBatch"):
        labelled = list(zip(x.column_names, x.columns, strict=True))
    else:
        return []
    return [(column, column_name(label, name)) for label, column in labelled]


def column_name(label: Any, name: str) -> str:
    return f"column {label!r} of {name}"


def is_one_block(frame: Any) -> bool:
    """Whether the columns of a pandas frame all have one of NumPy's numeric types."""
    dtypes = set(frame.dtypes)
    return len(dtypes) == 1 and isinstance(only := dtypes.pop(), np.dtype) and is_numeric(only)


def is_numeric(dtype: Any) -> bool:
    return dtype.kind in "biufc" or dtype.name == "bfloat16"


def numbers_of(column: Any, name: str) -> Any:
    """As `to_numpy`, but dates, decimals and text are refused here, under the column's name."""
    numbers = to_numpy(column, name)
    if not is_numeric(numbers.dtype):
        dtype = getattr(column, "dtype", getattr(column, "type", numbers.dtype))
        raise TypeError(f"{name} has dtype {dtype}, not a real or integer one; drop or convert it")
    return numbers


def join(columns: list[Any], name: str) -> Any:
    """Side by side, in a type that holds every value."""
    whole = np.concatenate([np.atleast_2d(column.T) for column in columns]).T
    check_joined(columns, whole, name)
    return whole


def has_nulls(x: Any) -> bool:
    """Missing values that are kept beside the numbers. A stored NaN is a number like another."""
    kind = type(x)
    if is_a(kind, "numpy.ma", "MaskedArray"):
        return True
    if is_a(kind, "pandas", "Series", "Index"):
        return not isinstance(x.dtype, np.dtype) and has_nulls(x.array)
    if is_a(kind, "pandas.api.extensions", "ExtensionArray"):
        return not is_a(kind, "pandas.arrays", "NumpyExtensionArray") and bool(x.isna().any())
    if is_a(kind, "polars", "Series"):
        return bool(x.null_count()) or (hasattr(x.dtype, "inner") and has_nulls(x.explode()))
    return is_a(kind, "pyarrow", "Array", "ChunkedArray") and bool(x.null_count)


def nullable_dtype(x: Any) -> Any:
    """NumPy's dtype for the numbers in a nullable array of pandas; None for any other."""
    dtype = getattr(getattr(x, "dtype", None), "numpy_dtype", None)
    return dtype if dtype is not None and is_numeric(dtype) else None


def to_numpy(x: Any, name: str) -> Any:
    """A `numpy.ndarray` with exactly the numbers of `x`, in its memory where that can be."""
    if type(x) is np.ndarray:
        return x
    if is_a(type(x), "xarray", "DataArray", "Variable"):
        return to_numpy(x.data, name)
    check_plain(x, name)
    if is_sequence(x):
        return sequence_to_numpy(x, name)
    if has_nulls(x):
        skip = "" if name == "by" else ", or leave them out of a reduction with skip_nan=True"
        raise TypeError(f"{name} has missing values; fill or remove them{skip}")
    if columns := columns_of(x, name):
        return join([numbers_of(*column) for column in columns], name)
    # pandas would make objects of some nullable types.
    whole = np.asanyarray(x, nullable_dtype(x))
    check_plain(whole, name)
    return np.asarray(whole)
