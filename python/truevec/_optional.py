"""Recognising the classes of optional libraries, which whoever made the object has imported."""

import functools
import sys
from collections.abc import Callable


def look_up(kind: type, module: str, *names: str) -> bool:
    found = sys.modules.get(module)
    return found is not None and any(issubclass(kind, getattr(found, name, ())) for name in names)


is_a: Callable[..., bool] = functools.lru_cache(maxsize=4096)(look_up)
"""Whether the class derives from one of those named in the module."""

GROUPED = {
    "pandas": ("BaseGroupBy", "BaseWindow"),
    "xarray": ("GroupBy", "Rolling", "RollingExp", "Coarsen", "Weighted"),
    "dask": ("GroupBy", "Rolling", "Resampler"),
    "polars": ("GroupBy", "LazyGroupBy", "RollingGroupBy", "DynamicGroupBy"),
}


def base_names(kind: type, library: str) -> set[str]:
    """Of the classes that it derives from, those of a library, whose modules come and go."""
    return {base.__name__ for base in kind.__mro__ if base.__module__.split(".")[0] == library}


@functools.lru_cache(maxsize=256)
def grouping_library(kind: type) -> str | None:
    """Whose `groupby`, `resample`, `rolling` or `weighted` makes objects of this class."""
    return next(
        (name for name, bases in GROUPED.items() if base_names(kind, name) & {*bases}), None
    )
