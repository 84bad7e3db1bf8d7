"""Elements pair up by position, so the labels of two arrays must be in the same places."""

from typing import Any

from truevec._optional import is_a
from truevec._plain import are_numbers, is_sequence, items_of

Axis = tuple[Any, Any]
"""The name of a dimension and its pandas index. Either may be None."""


def axes_of(x: Any) -> list[Axis]:
    kind = type(x)
    if is_a(kind, "pandas", "Series", "DataFrame"):
        return [(None, index) for index in x.axes]
    if is_a(kind, "xarray", "DataArray"):
        return [(dimension, x.indexes.get(dimension)) for dimension in x.dims]
    if is_a(kind, "xarray", "Variable"):
        return [(dimension, None) for dimension in x.dims]
    return []


def rows_of(x: Any) -> list[Any]:
    """The items of a sequence of arrays."""
    return list(x) if is_sequence(x) and not are_numbers(items_of(x)[1]) else []


def check_labels(x: Any, y: Any) -> None:
    """`x` and `y` have one shape, or one has that of the other's rows."""
    x_rows, y_rows = rows_of(x), rows_of(y)
    x_axes, y_axes = axes_of(x), axes_of(y)
    if x_rows and y_rows:
        for x_row, y_row in zip(x_rows, y_rows, strict=False):
            check_labels(x_row, y_row)
    for x_row in x_rows if y_axes else ():
        check_labels(x_row, y)
    for y_row in y_rows if x_axes else ():
        check_labels(x, y_row)
    pairs = zip(reversed(x_axes), reversed(y_axes), strict=False)
    for (x_name, x_index), (y_name, y_index) in pairs:
        if x_name is not None and y_name is not None and x_name != y_name:
            raise ValueError(f"x has dimension {x_name!r} where y has {y_name!r}; transpose one")
        if x_index is not None and y_index is not None and not x_index.equals(y_index):
            raise ValueError(
                "x and y have different labels, or the same in another order; "
                "align them, or pass .to_numpy() to pair them by position"
            )
