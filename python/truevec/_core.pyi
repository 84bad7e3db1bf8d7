from typing import Any

version: str
dtypes: dict[str, bool]
"""NumPy's name for each element type, and whether it is real."""
maps: dict[str, int]
"""Each operation's name, and how many arrays it reads. So too the next three."""
sums: dict[str, int]
extremes: dict[str, int]
statistics: dict[str, int]

def devices() -> list[tuple[str, str, str, bool, bool, str]]: ...
def map(name: str, alpha: Any, x: Any, beta: Any, y: Any, out: Any, backend: str | None) -> Any: ...
def reduce(
    name: str,
    x: Any,
    y: Any,
    axis: Any,
    keepdims: bool,
    offsets: Any,
    by: Any,
    groups: Any,
    dtype: Any,
    correction: float,
    skip_nan: bool,
    out: Any,
    check: bool,
    backend: str | None,
) -> Any: ...
def cumsum(x: Any, axis: Any, dtype: Any, out: Any, backend: str | None) -> Any: ...
def index_add(totals: Any, keys: Any, values: Any, check: bool, backend: str | None) -> None: ...
def product(
    name: str,
    a: Any,
    structure: tuple[Any, Any, int] | None,
    b: Any,
    bias: Any,
    dtype: Any,
    out: Any,
    check: bool,
    backend: str | None,
) -> Any: ...
def new_state(dtype: str, /) -> bytearray: ...
def accumulate(
    dtype: str, state: bytearray, name: str, x: Any, y: Any, backend: str | None
) -> None: ...
def merge(dtype: str, state: bytearray, other: bytearray, /) -> None: ...
def finish(dtype: str, state: bytearray, root: bool, /) -> float: ...
