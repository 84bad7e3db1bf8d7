"""The arguments of a reduction, apart from its inputs, for the code that passes them on."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, SupportsIndex

from truevec import _core

Axis = SupportsIndex | Sequence[SupportsIndex] | None


class Request(NamedTuple):
    """In the order of `_core.reduce`."""

    name: str
    axis: Any = None
    keepdims: bool = False
    offsets: Any = None
    by: Any = None
    groups: Any = None
    dtype: Any = None
    correction: float = 0.0
    skip_nan: bool = False
    out: Any = None
    check: bool = True
    backend: str | None = None
    window: Any = None

    @property
    def by_rows(self) -> bool:
        return self.by is not None or self.offsets is not None or self.window is not None

    @property
    def gives_number(self) -> bool:
        return self.axis is None and not self.keepdims and not self.by_rows

    def run(
        self, x: Any, y: Any = None, ranks: Any = None, *, start: _core.RawPartial | None = None
    ) -> Any:
        """On plain arrays. A "cumsum" may `start` from a sum or a mean's partial result, with one
        sum for each line, or for each group of each."""
        if self.name != "cumsum":
            return _core.reduce(self.name, x, y, *self[1:], ranks)
        options = self.dtype, self.skip_nan, self.out, self.check, self.backend
        return _core.cumsum(x, self.axis, self.offsets, self.by, *options, start)

    def collect(self, x: Any, y: Any = None, first: int = 0) -> _core.RawPartial:
        """The unrounded results of plain arrays, whose indices count from `first`."""
        grouping = self.axis, self.keepdims, self.offsets, self.by, self.groups
        options = self.skip_nan, first, self.backend, self.window
        return _core.partial(self.name, x, y, *grouping, *options)

    def refuse(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise TypeError(f"a reduction of {kind} takes no {name}=")


def to_number(array: Any) -> Any:
    """Its one element. Unlike `item`, this keeps a subnormal in any floating-point mode."""
    return Request("max").run(array)


Reduce = Callable[[Request, Any, Any], Any]
"""Runs a request on x and y, whatever they are."""
