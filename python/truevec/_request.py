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

    @property
    def by_rows(self) -> bool:
        return self.by is not None or self.offsets is not None

    @property
    def gives_number(self) -> bool:
        return self.axis is None and not self.keepdims and not self.by_rows

    def run(self, x: Any, y: Any = None, ranks: Any = None) -> Any:
        """On plain arrays."""
        return _core.reduce(self.name, x, y, *self[1:], ranks)

    def collect(self, x: Any, y: Any = None, first: int = 0) -> _core.RawPartial:
        """The unrounded results of plain arrays, whose indices count from `first`."""
        grouping = self.axis, self.keepdims, self.offsets, self.by, self.groups
        return _core.partial(self.name, x, y, *grouping, self.skip_nan, first, self.backend)

    def refuse(self, kind: str, *names: str) -> None:
        for name in names:
            if getattr(self, name) is not None and getattr(self, name) is not False:
                raise TypeError(f"a reduction of {kind} takes no {name}=")


Reduce = Callable[[Request, Any, Any], Any]
"""Runs a request on x and y, whatever they are."""
