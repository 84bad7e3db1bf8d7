"""The signatures that reductions have, each with its type and a maker of its functions.

The arguments are spelled out, since `**options` would double the time of a short call.
"""

from typing import Any, Literal, Protocol, SupportsIndex, TypeVar, overload

from truevec._arguments import to_correction
from truevec._complex import is_complex
from truevec._core import reduce
from truevec._request import Axis, Request
from truevec._routes import is_direct, route

Number = TypeVar("Number", covariant=True)
Out = TypeVar("Out")

GROUPINGS = """

Covers everything, or `axis` (with `keepdims`), the runs of rows between `offsets`, the rows with
each key of `by` (in `groups` groups), or each `window` of rows. `help(truevec)` describes the
arguments."""


# fmt: off
class OfOne(Protocol[Number]):
    @overload
    def __call__(
        self, x: Any, axis: None = None, *, keepdims: Literal[False] = False, dtype: Any = None,
        skip_nan: bool = ..., out: None = None, backend: str | None = None,
    ) -> Number: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None,
        by: Any = None, groups: SupportsIndex | None = None, dtype: Any = None,
        skip_nan: bool = ..., out: None = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None,
        by: Any = None, groups: SupportsIndex | None = None, dtype: Any = None,
        skip_nan: bool = ..., out: Out, check: bool = True, backend: str | None = None,
        window: Any = None,
    ) -> Out: ...


class OfMean(Protocol):
    @overload
    def __call__(
        self, x: Any, axis: None = None, *, weights: Any = None, keepdims: Literal[False] = False,
        dtype: Any = None, skip_nan: bool = ..., out: None = None, backend: str | None = None,
    ) -> float: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, weights: Any = None, keepdims: bool = False,
        offsets: Any = None, by: Any = None, groups: SupportsIndex | None = None,
        dtype: Any = None, skip_nan: bool = ..., out: None = None, check: bool = True,
        backend: str | None = None, window: Any = None, dim: Any = None,
    ) -> Any: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, weights: Any = None, keepdims: bool = False,
        offsets: Any = None, by: Any = None, groups: SupportsIndex | None = None,
        dtype: Any = None, skip_nan: bool = ..., out: Out, check: bool = True,
        backend: str | None = None, window: Any = None,
    ) -> Out: ...


class OfTwo(Protocol):
    @overload
    def __call__(
        self, x: Any, y: Any, axis: None = None, *, keepdims: Literal[False] = False,
        dtype: Any = None, skip_nan: bool = False, out: None = None, backend: str | None = None,
    ) -> float: ...
    @overload
    def __call__(
        self, x: Any, y: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None,
        by: Any = None, groups: SupportsIndex | None = None, dtype: Any = None,
        skip_nan: bool = False, out: None = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any: ...
    @overload
    def __call__(
        self, x: Any, y: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None,
        by: Any = None, groups: SupportsIndex | None = None, dtype: Any = None,
        skip_nan: bool = False, out: Out, check: bool = True, backend: str | None = None,
        window: Any = None,
    ) -> Out: ...


class OfSpread(Protocol):
    @overload
    def __call__(
        self, x: Any, axis: None = None, *, ddof: float = 0, correction: float | None = None,
        keepdims: Literal[False] = False, dtype: Any = None, skip_nan: bool = ...,
        out: None = None, backend: str | None = None,
    ) -> float: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, ddof: float = 0, correction: float | None = None,
        keepdims: bool = False, offsets: Any = None, by: Any = None,
        groups: SupportsIndex | None = None, dtype: Any = None, skip_nan: bool = ...,
        out: None = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any: ...
    @overload
    def __call__(
        self, x: Any, axis: Axis = None, *, ddof: float = 0, correction: float | None = None,
        keepdims: bool = False, offsets: Any = None, by: Any = None,
        groups: SupportsIndex | None = None, dtype: Any = None, skip_nan: bool = ...,
        out: Out, check: bool = True, backend: str | None = None,
        window: Any = None,
    ) -> Out: ...


def of_one(name: str, doc: str) -> OfOne[Any]:
    operation, skips = parsed(name)

    def function(
        x: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None, by: Any = None,
        groups: SupportsIndex | None = None, dtype: Any = None, skip_nan: bool = skips,
        out: Any = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any:
        if dim is None and is_direct(x):
            try:
                return reduce(operation, x, None, axis, keepdims, offsets, by, groups, dtype, 0.0,
                              skip_nan, out, check, backend, window)
            except TypeError:
                if not is_complex(x):
                    raise
        return route(Request(operation, axis, keepdims, offsets, by, groups, dtype, 0.0,
                             skip_nan, out, check, backend, window), x, None, dim)

    describe(function, name, doc)
    return function


def of_mean(name: str, doc: str) -> OfMean:
    _, skips = parsed(name)

    def function(
        x: Any, axis: Axis = None, *, weights: Any = None, keepdims: bool = False,
        offsets: Any = None, by: Any = None, groups: SupportsIndex | None = None,
        dtype: Any = None, skip_nan: bool = skips, out: Any = None, check: bool = True,
        backend: str | None = None, window: Any = None, dim: Any = None,
    ) -> Any:
        if weights is None and dim is None and is_direct(x):
            try:
                return reduce("mean", x, None, axis, keepdims, offsets, by, groups, dtype, 0.0,
                              skip_nan, out, check, backend, window)
            except TypeError:
                if not is_complex(x):
                    raise
        return route(Request("mean" if weights is None else "weighted_mean", axis, keepdims,
                             offsets, by, groups, dtype, 0.0, skip_nan, out, check, backend,
                             window), x, weights, dim)

    describe(function, name, doc)
    return function


def of_two(name: str, doc: str) -> OfTwo:
    def function(
        x: Any, y: Any, axis: Axis = None, *, keepdims: bool = False, offsets: Any = None,
        by: Any = None, groups: SupportsIndex | None = None, dtype: Any = None,
        skip_nan: bool = False, out: Any = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any:
        if dim is None and is_direct(x) and is_direct(y):
            try:
                return reduce(name, x, y, axis, keepdims, offsets, by, groups, dtype, 0.0,
                              skip_nan, out, check, backend, window)
            except TypeError:
                if not is_complex(x):
                    raise
        return route(Request(name, axis, keepdims, offsets, by, groups, dtype, 0.0,
                             skip_nan, out, check, backend, window), x, y, dim)

    describe(function, name, doc)
    return function


def of_spread(name: str, doc: str) -> OfSpread:
    operation, skips = parsed(name)

    def function(
        x: Any, axis: Axis = None, *, ddof: float = 0, correction: float | None = None,
        keepdims: bool = False, offsets: Any = None, by: Any = None,
        groups: SupportsIndex | None = None, dtype: Any = None, skip_nan: bool = skips,
        out: Any = None, check: bool = True, backend: str | None = None,
        window: Any = None, dim: Any = None,
    ) -> Any:
        less = to_correction(ddof, correction)
        if dim is None and is_direct(x):
            return reduce(operation, x, None, axis, keepdims, offsets, by, groups, dtype, less,
                          skip_nan, out, check, backend, window)
        return route(Request(operation, axis, keepdims, offsets, by, groups, dtype, less,
                             skip_nan, out, check, backend, window), x, None, dim)

    describe(function, name, doc)
    return function
# fmt: on


def parsed(name: str) -> tuple[str, bool]:
    """The library's operation behind one of NumPy's names, and whether it skips NaN."""
    bare = name.removeprefix("nan")
    return "stddev" if bare == "std" else bare, bare != name


def describe(function: Any, name: str, doc: str) -> None:
    """Makes it what `def` would in _reductions.py, for `help`, tracebacks and pickles."""
    function.__name__ = function.__qualname__ = name
    function.__code__ = function.__code__.replace(co_name=name)
    function.__module__ = "truevec._reductions"
    function.__doc__ = doc + GROUPINGS


def with_axis_by_keyword(function: Any) -> Any:
    """For `norm`, whose second argument is the order in NumPy and PyTorch."""
    code = function.__code__
    function.__code__ = code.replace(co_argcount=1, co_kwonlyargcount=code.co_kwonlyargcount + 1)
    function.__defaults__, function.__kwdefaults__["axis"] = None, None
    return function
