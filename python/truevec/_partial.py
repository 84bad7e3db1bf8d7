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
        return self._state.name == "var"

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
        return self._state.finish("sum", dtype, 0.0)

    def mean(self, *, dtype: Any = None) -> Any:
        return self._state.finish("mean", dtype, 0.0)

    def var(self, *, ddof: float = 0, correction: float | None = None, dtype: Any = None) -> Any:
        return self._state.finish("var", dtype, float(to_correction(ddof, correction)))

    def std(self, *, ddof: float = 0, correction: float | None = None, dtype: Any = None) -> Any:
        return self._state.finish("stddev", dtype, float(to_correction(ddof, correction)))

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
        squares = ", with squares" if self.squares else ""
        return f"<truevec.Partial of {self.dtype}, shape {self.shape}{squares}>"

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
    squares: bool = False,
    skip_nan: bool = False,
    backend: str | None = None,
) -> Partial:
    """The sums of `x` over any grouping that `truevec.sum` takes, unrounded, in host memory.

    With `squares`, also the sums of squares. Give pieces the same `groups`, so that they add.
    """
    request = Request(
        "var" if squares else "mean",
        axis,
        keepdims,
        offsets,
        by,
        groups,
        skip_nan=skip_nan,
        backend=backend,
    )
    return Partial(collect(request, x))
