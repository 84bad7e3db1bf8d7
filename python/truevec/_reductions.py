"""Reductions over all elements. Each returns a number, or writes it to `out` and returns that."""

from typing import Any, TypeVar, overload

from truevec import _core

Out = TypeVar("Out")


@overload
def sum(x: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def sum(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def sum(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact sum of x[i], rounded once.

    The result is float64 for float64 and float32 for the other reals. Integers give int64, which
    wraps. The sum of nothing is 0.
    """
    return _core.reduce("sum", x, None, out, backend)


@overload
def dot(x: Any, y: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def dot(x: Any, y: Any, *, out: Out, backend: str | None = None) -> Out: ...
def dot(x: Any, y: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact sum of x[i] * y[i], rounded once as `sum` is."""
    return _core.reduce("dot", x, y, out, backend)


@overload
def norm(x: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def norm(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def norm(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact square root of the sum of x[i] ** 2, rounded once.

    For reals only; a list of integers is read as float64.
    """
    return _core.reduce("norm", x, None, out, backend)


@overload
def squared_distance(x: Any, y: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def squared_distance(x: Any, y: Any, *, out: Out, backend: str | None = None) -> Out: ...
def squared_distance(x: Any, y: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact sum of (x[i] - y[i]) ** 2, rounded once as `sum` is."""
    return _core.reduce("squared_distance", x, y, out, backend)


@overload
def distance(x: Any, y: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def distance(x: Any, y: Any, *, out: Out, backend: str | None = None) -> Out: ...
def distance(x: Any, y: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The exact square root of the sum of (x[i] - y[i]) ** 2, rounded once.

    For reals only; a list of integers is read as float64.
    """
    return _core.reduce("distance", x, y, out, backend)


@overload
def min(x: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def min(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def min(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The least element. NaN wins, -0 is below +0, and an empty array is an error."""
    return _core.reduce("min", x, None, out, backend)


@overload
def max(x: Any, *, out: None = None, backend: str | None = None) -> float: ...
@overload
def max(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def max(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The greatest element. NaN wins, +0 is above -0, and an empty array is an error."""
    return _core.reduce("max", x, None, out, backend)


@overload
def argmin(x: Any, *, out: None = None, backend: str | None = None) -> int: ...
@overload
def argmin(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def argmin(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The lowest flat index, in C order, at which `min` is found. `out` holds int64."""
    return _core.reduce("argmin", x, None, out, backend)


@overload
def argmax(x: Any, *, out: None = None, backend: str | None = None) -> int: ...
@overload
def argmax(x: Any, *, out: Out, backend: str | None = None) -> Out: ...
def argmax(x: Any, *, out: Any = None, backend: str | None = None) -> Any:
    """The lowest flat index, in C order, at which `max` is found. `out` holds int64."""
    return _core.reduce("argmax", x, None, out, backend)
