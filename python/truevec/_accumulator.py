from typing import Any

from truevec import _core, _pickles
from truevec._arguments import to_dtype_name


class Accumulator:
    """A sum of data that comes in pieces, kept without rounding.

    Any split and any order give the bits of a single call, and the pieces may be on different
    devices. `dtype` is that of the arrays: a name, or a NumPy or PyTorch dtype. Each addition
    waits for its result, and one that raises leaves the sum as it was. Threads may share an
    accumulator, and it can be pickled for this or any later version of truevec.
    """

    def __init__(self, dtype: Any = "float64") -> None:
        self._dtype = to_dtype_name(dtype)
        self._state = _core.new_state(self._dtype)

    def add(self, x: Any, *, backend: str | None = None) -> None:
        """Adds each x[i]."""
        _core.accumulate(self._dtype, self._state, "sum", x, None, backend)

    def add_products(self, x: Any, y: Any, *, backend: str | None = None) -> None:
        """Adds each x[i] * y[i]."""
        _core.accumulate(self._dtype, self._state, "dot", x, y, backend)

    def add_squared_differences(self, x: Any, y: Any, *, backend: str | None = None) -> None:
        """Adds each (x[i] - y[i]) ** 2."""
        _core.accumulate(self._dtype, self._state, "squared_distance", x, y, backend)

    def merge(self, other: "Accumulator") -> None:
        """Adds everything that `other` holds."""
        if not isinstance(other, Accumulator):
            raise TypeError(f"other is a {type(other).__name__}, not an Accumulator")
        if other._dtype != self._dtype:
            raise TypeError(
                f"other has dtype {other._dtype} but the accumulator has dtype {self._dtype}"
            )
        _core.merge(self._dtype, self._state, other._state)

    def value(self) -> float:
        """The sum, rounded once as `truevec.sum` is."""
        return _core.finish(self._dtype, self._state, False)

    def root(self) -> float:
        """The square root of the sum, rounded once; NaN if the sum is negative. For reals only."""
        return _core.finish(self._dtype, self._state, True)

    def __repr__(self) -> str:
        return f"<truevec.Accumulator of {self._dtype}: {self.value()!r}>"

    def __getstate__(self) -> _pickles.Pickled:
        return _pickles.pack(self._dtype, self._state)

    def __setstate__(self, pickled: _pickles.Pickled) -> None:
        self._dtype, self._state = _pickles.unpack(pickled)
