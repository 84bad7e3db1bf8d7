"""Reductions and statistics, over any grouping."""

from typing import Any, SupportsIndex

from truevec import _complex
from truevec._labels import check_labels
from truevec._request import Axis, Request
from truevec._routes import route
from truevec._signatures import OfOne, of_mean, of_one, of_spread, of_two, with_axis_by_keyword

sum: OfOne[float] = of_one(
    "sum",
    "The exact sum of x[i], rounded once.\n\n"
    "The result is float64 for float64 and float32 for the other reals, unless `dtype` names\n"
    "another real type. Integers give the true `int`, or in an array int64, which raises\n"
    "OverflowError if it is too small. The sum of nothing is 0.",
)
dot = of_two("dot", "The exact sum of x[i] * y[i], rounded once as `sum` is.")
norm: OfOne[float] = of_one(
    "norm",
    "The exact square root of the sum of x[i] ** 2, rounded once.\n\n"
    "Integers are read as float64. `axis` is a keyword.",
)
with_axis_by_keyword(norm)
squared_distance = of_two(
    "squared_distance", "The exact sum of (x[i] - y[i]) ** 2, rounded once as `sum` is."
)
distance = of_two(
    "distance",
    "The exact square root of the sum of (x[i] - y[i]) ** 2, rounded once.\n\n"
    "Integers are read as float64.",
)

mean = of_mean(
    "mean",
    "The exact sum of x[i] over their number, rounded once.\n\n"
    "Integers give float64. The mean of nothing is NaN.\n\n"
    "With `weights`, which broadcast with `x`, it is the sum of weights[i] * x[i] over the sum of\n"
    "the weights: NaN if that is 0, or a weight is not finite.",
)
var = of_spread(
    "var",
    "The exact sum of (x[i] - mean) ** 2 over n - ddof, rounded once.\n\n"
    "`correction` is another name for `ddof`. NaN if n <= ddof, or if a term is not finite.",
)
std = of_spread("std", "The exact square root of the variance that `var` defines, rounded once.")
corr = of_two(
    "corr",
    "Pearson's correlation of x and y, exact and rounded once.\n\n"
    "NaN if either is constant, or if a term is not finite.",
)

min: OfOne[float] = of_one(
    "min",
    "The least element. NaN wins, and -0 is below +0.\n\n"
    "An empty array or axis is an error. An empty group gives NaN, or the greatest integer.",
)
max: OfOne[float] = of_one(
    "max",
    "The greatest element. NaN wins, and +0 is above -0.\n\n"
    "An empty array or axis is an error. An empty group gives NaN, or the least integer.",
)
_INDEX = (
    "It counts through the reduced axes in C order; by other groupings it is the row's index in\n"
    "`x`. An empty group gives -1."
)
argmin: OfOne[int] = of_one("argmin", f"The lowest index of `min`, as int64.\n\n{_INDEX}")
argmax: OfOne[int] = of_one("argmax", f"The lowest index of `max`, as int64.\n\n{_INDEX}")

nansum: OfOne[float] = of_one("nansum", "`sum` of the elements that are not NaN.")
nanmean = of_mean("nanmean", "`mean` of the elements that are not NaN, and whose weights are not.")
nanvar = of_spread("nanvar", "`var` of the elements that are not NaN.")
nanstd = of_spread("nanstd", "`std` of the elements that are not NaN.")
nanmin: OfOne[float] = of_one("nanmin", "`min` of the elements that are not NaN; NaN if all are.")
nanmax: OfOne[float] = of_one("nanmax", "`max` of the elements that are not NaN; NaN if all are.")


def cov(
    x: Any,
    y: Any,
    axis: Axis = None,
    *,
    ddof: float = 1,
    keepdims: bool = False,
    offsets: Any = None,
    by: Any = None,
    groups: SupportsIndex | None = None,
    dtype: Any = None,
    skip_nan: bool = False,
    out: Any = None,
    check: bool = True,
    backend: str | None = None,
    window: Any = None,
    dim: Any = None,
) -> Any:
    """The exact sum of (x[i] - mean of x) * (y[i] - mean of y) over n - ddof, rounded once.

    It is one number for each group, as `dot` is, and not NumPy's matrix. NaN if n <= ddof, or if a
    term is not finite. `help(truevec)` describes the other arguments.
    """
    grouping = axis, keepdims, offsets, by, groups
    request = Request("cov", *grouping, dtype, ddof, skip_nan, out, check, backend, window)
    return route(request, x, y, dim)


def vdot(x: Any, y: Any, *, dtype: Any = None, backend: str | None = None) -> Any:
    """The exact sum of conj(x[i]) * y[i], each part rounded once. For reals it is `dot`."""
    if not _complex.is_complex(x):
        return dot(x, y, dtype=dtype, backend=backend)
    check_labels(x, y, False)
    return _complex.reduce(Request("dot", dtype=dtype, backend=backend), x, y, conjugate=True)
