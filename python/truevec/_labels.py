"""Labels are never dropped in silence. Elements pair up by position, so labels must agree."""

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


def labelled_parts(x: Any) -> list[list[Axis]]:
    """The axes of `x`, or of each labelled array within a sequence."""
    axes = axes_of(x)
    return [axes] if axes else [part for row in rows_of(x) for part in labelled_parts(row)]


def check_unlabelled(x: Any, name: str) -> None:
    if axes_of(x):
        raise TypeError(
            f"{name} is a {type(x).__name__}, whose labels the result would lose; "
            f"pass {name}.to_numpy()"
        )


def relabel(result: Any, x: Any, y: Any) -> Any:
    """An elementwise result, with the labels of the inputs."""
    labelled = [a for a in (x, y) if axes_of(a)]
    like = next((a for a in labelled if a.shape == result.shape), None)
    if like is None:
        check_unlabelled(x, "x")
        check_unlabelled(y, "y")
        return result
    if is_a(type(like), "pandas", "Series", "DataFrame"):
        one_name = like.ndim == 1 and all(a.name == like.name for a in labelled)
        return type(like)(result, *like.axes, **({"name": like.name} if one_name else {}))
    kept = like.copy(deep=False, data=result)
    kept.attrs, kept.encoding = {}, {}  # Units and packing described other values.
    for other in labelled:
        if hasattr(kept, "coords") and hasattr(other, "coords") and other is not like:
            kept = kept.assign_coords(
                {k: c for k, c in other.coords.items() if k not in kept.coords}
            )
    return kept


def check_labels(x: Any, y: Any, same_shape: bool) -> None:
    x_rows, y_rows = (rows_of(x), rows_of(y)) if same_shape else ([], [])
    if x_rows and y_rows:
        for x_row, y_row in zip(x_rows, y_rows, strict=True):
            check_labels(x_row, y_row, True)
        return
    # Any part of one may meet any part of the other.
    x_parts, y_parts = labelled_parts(x), labelled_parts(y)
    if x_parts and y_parts:
        for x_axes in x_parts:
            check_axes(x_axes, y_parts[0])
        for y_axes in y_parts[1:]:
            check_axes(x_parts[0], y_axes)


def check_axes(x_axes: list[Axis], y_axes: list[Axis]) -> None:
    """They meet from the last, as in broadcasting."""
    pairs = zip(reversed(x_axes), reversed(y_axes), strict=False)
    for (x_name, x_index), (y_name, y_index) in pairs:
        if x_name is not None and y_name is not None and x_name != y_name:
            raise ValueError(f"x has dimension {x_name!r} where y has {y_name!r}; transpose one")
        if x_index is not None and y_index is not None and not x_index.equals(y_index):
            raise ValueError(
                "x and y have different labels, or the same in another order; "
                "align them, or pass .to_numpy() to pair them by position"
            )
