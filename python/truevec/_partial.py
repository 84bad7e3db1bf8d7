"""Sums that are not rounded yet."""

from typing import Any, SupportsIndex

import numpy as np

from truevec import _core
from truevec._arguments import is_zero, to_bytes, to_correction
from truevec._request import Axis, Request
from truevec._routes import collect


class Partial:
    """An array of unrounded sums with their counts, which `truevec.partial` makes.

    Add the partials of the pieces of an array, in any order, and the results have the bits of one
    call on the whole. Each result is a NumPy array, or a number if there are no axes, rounded once
    to `dtype` or to the usual type. A Partial never changes, and can be pickled for this or any
    later version of truevec.
    """

    def __init__(self, state: _core.RawPartial) -> None:
        if not isinstance(state, _core.RawPartial):
            raise TypeError("make a Partial with truevec.partial or Partial.from_bytes")
        self._state = state

    @property
    def shape(self) -> tuple[int, ...]:
        """Of the results."""
        return tuple(self._state.shape)

    @property
    def dtype(self) -> str:
        """The name of the terms' dtype."""
        return self._state.dtype

    @property
    def squares(self) -> bool:
        """Whether it has the sums of squares that `var` and `std` need."""
        return self._state.name in ("var", "cov")

    def __add__(self, other: "Partial") -> "Partial":
        if not isinstance(other, Partial):
            return NotImplemented
        if other.dtype != self.dtype:
            raise TypeError(f"the partial results have dtypes {self.dtype} and {other.dtype}")
        return Partial(self._state + other._state)

    def __radd__(self, other: int) -> "Partial":
        """Lets the built-in `sum` start from 0."""
        return self if is_zero(other) else NotImplemented

    def sum(self, *, dtype: Any = None) -> Any:
        """With weights, of the weighted terms."""
        return self._state.finish("dot" if self._is_weighted() else "sum", dtype, 0.0)

    def mean(self, *, dtype: Any = None) -> Any:
        return self._state.finish("weighted_mean" if self._is_weighted() else "mean", dtype, 0.0)

    def var(self, *, ddof: float = 0, correction: float | None = None, dtype: Any = None) -> Any:
        return self._state.finish("var", dtype, float(to_correction(ddof, correction)))

    def std(self, *, ddof: float = 0, correction: float | None = None, dtype: Any = None) -> Any:
        return self._state.finish("stddev", dtype, float(to_correction(ddof, correction)))

    def cov(self, *, ddof: float = 1, dtype: Any = None) -> Any:
        """This and `corr` need a Partial of x and y, whose other results are those of x."""
        return self._state.finish("cov", dtype, float(ddof))

    def corr(self, *, dtype: Any = None) -> Any:
        return self._state.finish("corr", dtype, 0.0)

    def _is_weighted(self) -> bool:
        return self._state.name == "weighted_mean"

    def count(self, *, dtype: Any = None) -> Any:
        """How many terms each sum has, as int64 unless `dtype` names another."""
        counts = self._state.counts()
        return counts if dtype is None else np.asarray(counts).astype(dtype)[()]

    def to_bytes(self) -> bytes:
        """In the format of docs/formats.md. Equal sums and counts give equal bytes."""
        return self._state.to_bytes()

    @classmethod
    def from_bytes(cls, data: Any) -> "Partial":
        """Raises ValueError if the bytes are damaged, or hold something else."""
        return cls(_core.read_partial(to_bytes(data)))

    def __repr__(self) -> str:
        kept = {"var": ", with squares", "weighted_mean": ", with weights", "cov": ", of pairs"}
        more = kept.get(self._state.name, "")
        return f"<truevec.Partial of {self.dtype}, shape {self.shape}{more}>"

    def __sizeof__(self) -> int:
        return self._state.__sizeof__()

    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, data: bytes) -> None:
        self._state = _core.read_partial(data)


def partial(
    x: Any,
    axis: Axis = None,
    *,
    keepdims: bool = False,
    offsets: Any = None,
    by: Any = None,
    groups: SupportsIndex | None = None,
    window: Any = None,
    squares: bool = False,
    weights: Any = None,
    y: Any = None,
    skip_nan: bool = False,
    backend: str | None = None,
) -> Partial:
    """The sums of `x` over any grouping that `truevec.sum` takes, unrounded, in host memory.

    With `squares`, also the sums of squares. With `weights`, those that a weighted mean needs, and
    with `y`, those of `cov` and `corr`. Give pieces the same `groups`, so that they add.
    """
    if weights is not None and (squares or y is not None):
        raise ValueError("a Partial with weights= has no squares= and no y=")
    name = "var" if squares else "mean"
    if weights is not None or y is not None:
        name, y = ("cov", y) if weights is None else ("weighted_mean", weights)
    grouping = axis, keepdims, offsets, by, groups
    request = Request(name, *grouping, skip_nan=skip_nan, backend=backend, window=window)
    return Partial(collect(request, x, y))
