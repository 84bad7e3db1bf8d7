"""Sums that continue from others."""

from typing import Any, SupportsIndex, TypeVar

from truevec import _core
from truevec._request import Request
from truevec._routes import is_direct, route

Totals = TypeVar("Totals")


def cumsum(
    x: Any,
    axis: SupportsIndex | None = None,
    *,
    offsets: Any = None,
    by: Any = None,
    dtype: Any = None,
    skip_nan: bool = False,
    out: Any = None,
    check: bool = True,
    backend: str | None = None,
    dim: Any = None,
) -> Any:
    """Each exact sum x[0] + ... + x[i] along `axis`, rounded once; without an axis, of flattened x.

    With `offsets` or `by`, each segment or key has its own running sum along axis 0, and a row of
    no group gives NaN, or 0 for integers. Under `skip_nan` a NaN counts as 0.

    Labels are kept, and xarray's dimension is named by `dim`.

    The dtype is that of `sum`, unless `dtype` or `out` has another real type, or for integers that
    of `x`. `out` may be `x` itself. A sum of integers that does not fit raises OverflowError; on a
    GPU the call waits to learn that, unless `check` is false.
    """
    if dim is None and is_direct(x):
        return _core.cumsum(x, axis, offsets, by, dtype, skip_nan, out, check, backend)
    request = Request("cumsum", axis, False, offsets, by, None, dtype, 0.0, skip_nan, out)
    return route(request._replace(check=check, backend=backend), x, None, dim)


def index_add(
    totals: Totals, keys: Any, values: Any, *, check: bool = True, backend: str | None = None
) -> Totals:
    """Adds each row values[i] to the row totals[keys[i]], in place, and returns `totals`.

    The old value is one more term of an exact sum, which is rounded once. Rows that no key names
    keep their bits. A key that is negative or too great raises IndexError, and a total of integers
    that does not fit OverflowError; on a GPU the call waits to learn that, unless `check` is false.
    """
    _core.index_add(totals, keys, values, check, backend)
    return totals
