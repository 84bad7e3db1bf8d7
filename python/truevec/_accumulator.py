from typing import Any

from truevec import _core, _pickles
from truevec._arguments import is_zero, to_bytes, to_dtype_name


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

    def __add__(self, other: "Accumulator") -> "Accumulator":
        if not isinstance(other, Accumulator):
            return NotImplemented
        total = Accumulator(self._dtype)
        total.merge(self)
        total.merge(other)
        return total

    def __sub__(self, other: "Accumulator") -> "Accumulator":
        if not isinstance(other, Accumulator):
            return NotImplemented
        total = other + Accumulator(other._dtype)
        _core.negate(total._dtype, total._state)
        return self + total

    def __radd__(self, other: int) -> "Accumulator":
        """Lets the built-in `sum` start from 0."""
        return self + Accumulator(self._dtype) if is_zero(other) else NotImplemented

    def __iadd__(self, other: "Accumulator") -> "Accumulator":
        self.merge(other)
        return self

    @property
    def dtype(self) -> str:
        """The name of the arrays' dtype."""
        return self._dtype

    def value(self, dtype: Any = None) -> float:
        """The sum, rounded once as `truevec.sum` is, or to the real type `dtype`."""
        return _core.finish(self._dtype, self._state, False, dtype)

    def root(self, dtype: Any = None) -> float:
        """The square root of the sum, rounded once; NaN if the sum is negative. For reals only."""
        return _core.finish(self._dtype, self._state, True, dtype)

    def to_bytes(self) -> bytes:
        """In the format of docs/formats.md, for any machine and any later version."""
        return _core.write_state(self._dtype, self._state)

    @classmethod
    def from_bytes(cls, data: Any) -> "Accumulator":
        """Raises ValueError if the bytes are damaged, or hold something else."""
        total = cls.__new__(cls)
        total._dtype, total._state = _core.read_state(to_bytes(data))
        return total

    def __repr__(self) -> str:
        return f"<truevec.Accumulator of {self._dtype}: {self.value()!r}>"

    def __getstate__(self) -> bytes:
        return self.to_bytes()

    def __setstate__(self, pickled: Any) -> None:
        self._dtype, self._state = _pickles.unpack(pickled)
