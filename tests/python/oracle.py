"""Exact answers from rational arithmetic, and seeded data that ordinary sums get wrong."""

import math
from fractions import Fraction

import ml_dtypes
import numpy as np

from truevec import _core

# Only the names come from the product, so that a new type or operation cannot go untested.
DTYPES = list(_core.dtypes)
INTEGERS = [dtype for dtype in DTYPES if np.dtype(dtype).kind in "iu"]
REALS = [dtype for dtype in DTYPES if dtype not in INTEGERS]
SUMS = _core.sums
REDUCTIONS = {
    name.replace("stddev", "std"): inputs
    for name, inputs in (SUMS | _core.extremes | _core.statistics | _core.pair_statistics).items()
    # It is `mean` with weights=, and test_series.py has it.
    if name != "weighted_mean"
}
OF_PAIRS = _core.pair_statistics


def operations(dtype):
    """The reductions that take the dtype, and how many arrays each reads."""
    return [
        (name, inputs)
        for name, inputs in REDUCTIONS.items()
        if dtype in REALS or name not in ("norm", "distance", *OF_PAIRS)
    ]


def sample(dtype, shape, seed=0):
    rng = np.random.default_rng(seed)
    if dtype in INTEGERS:
        # Small enough that sums fit.
        most = 2**20 if dtype == "int32" else 2**24
        return rng.integers(-most, most, shape, dtype)
    spread = 6 if dtype == "float16" else 30
    values = rng.uniform(-1, 1, shape) * 2.0 ** rng.integers(-spread, spread, shape)
    return np.asarray(values).astype(dtype)


def fractions(x):
    exact = x if x.dtype.name in INTEGERS else x.astype("float64")
    return [Fraction(value) for value in exact.ravel().tolist()]


def rounded(value, dtype):
    """The nearest value of the dtype, ties to even; for integers the true value."""
    if dtype in INTEGERS:
        return int(value)
    if value == 0:
        return 0.0
    info = ml_dtypes.finfo(dtype)
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    exponent -= abs(value) < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, int(info.minexp)) - int(info.nmant))
    nearest = abs(round(value / unit) * unit)
    size = math.inf if nearest >= 2 ** int(info.maxexp) else float(nearest)
    return size if value > 0 else -size


def wrapped(value, dtype):
    half = 2 ** (np.iinfo(dtype).bits - 1)
    return (value + half) % (2 * half) - half


def root(value):
    """A number that rounds as the square root does."""
    scale = 2**1200
    floor = math.isqrt(int(value * scale**2))
    return Fraction(2 * floor + (floor**2 != value * scale**2), 2 * scale)


def result_dtype(dtype):
    return "int64" if dtype in INTEGERS else "float64" if dtype == "float64" else "float32"


def is_finite(*arrays):
    return np.all([np.isfinite(x.astype("float64")) for x in arrays], axis=0)


def beyond_finite(operation, x, y):
    """What IEEE arithmetic makes of the terms that have an infinite or NaN operand."""
    total, odd = 0.0, ~is_finite(x, y)
    for a, b in zip(x[odd].tolist(), y[odd].tolist(), strict=True):
        total += a if operation == "sum" else abs(a - b) if "distance" in operation else a * b
    return math.nan if math.isnan(total) else total


def exact(operation, x, y=None, dtype=None):
    if not is_finite(x, x if y is None else y).all():
        return beyond_finite(operation, x, x if y is None else y)
    xs = fractions(x)
    ys = xs if y is None else fractions(y)
    if operation == "sum":
        total = sum(xs)
    elif operation in ("dot", "norm"):
        total = sum(a * b for a, b in zip(xs, ys, strict=True))
    elif operation in ("squared_distance", "distance"):
        total = sum((a - b) ** 2 for a, b in zip(xs, ys, strict=True))
    else:
        raise NotImplementedError(f"the oracle has no formula for {operation}")
    if operation in ("norm", "distance"):
        total = root(total)
    return rounded(Fraction(total), dtype or result_dtype(x.dtype.name))


def statistic(operation, x, ddof, dtype):
    if not is_finite(x).all():
        return exact("sum", x) if operation == "mean" else math.nan
    xs = fractions(x)
    if len(xs) <= max(ddof, 0):
        return math.nan
    value = mean = sum(xs) / len(xs)
    if operation != "mean":
        value = sum((a - mean) ** 2 for a in xs) / (len(xs) - Fraction(ddof))
    return rounded(root(value) if operation == "std" else value, dtype)


def of_pairs(operation, x, y, ddof, dtype):
    if not is_finite(y).all():
        return math.nan
    ys = fractions(y)
    if not is_finite(x).all():
        sign = (sum(ys) > 0) - (sum(ys) < 0) if operation == "weighted_mean" else 0
        total = beyond_finite("dot", x, y) * sign
        return math.nan if math.isnan(total) else total
    xs, n = fractions(x), len(ys)

    def dot(first, second):
        return sum(a * b for a, b in zip(first, second, strict=True))

    def centred(first, second):
        return n * dot(first, second) - sum(first) * sum(second)

    if operation == "weighted_mean":
        above, below = dot(xs, ys), sum(ys)
    elif operation == "cov":
        above, below = centred(xs, ys), n * max(n - Fraction(ddof), 0)
    else:
        above, below = centred(xs, ys), centred(xs, xs) * centred(ys, ys)
    if below == 0:
        return math.nan
    if operation == "corr":
        return rounded(root(above**2 / below) * (-1 if above < 0 else 1), dtype)
    return rounded(above / below, dtype)


def extreme(operation, x, places):
    values = x.tolist()
    least = operation.endswith("min")
    if values:
        sign = 1 if least else -1
        ranks = [(0,) if a != a else (1, sign * a, sign * math.copysign(1, a)) for a in values]
        first = ranks.index(min(ranks))
        return places[first] if operation.startswith("arg") else values[first]
    if operation.startswith("arg"):
        return -1
    if x.dtype.name in REALS:
        return math.nan
    return np.iinfo(x.dtype).max if least else np.iinfo(x.dtype).min


def of_groups(operation, *arrays, dtype=None, ddof=None, skip_nan=False):
    """Any reduction, along the last axis."""
    ddof = int(operation == "cov") if ddof is None else ddof
    name = arrays[0].dtype.name
    is_extreme, is_statistic = operation in _core.extremes, operation in ("mean", "var", "std")
    if is_extreme:
        dtype = "int64" if operation.startswith("arg") else name
    dtype = dtype or ("float64" if is_statistic and name in INTEGERS else result_dtype(name))

    results = np.empty(arrays[0].shape[:-1], dtype)
    for index in np.ndindex(results.shape):
        missing = np.any([np.isnan(x[index]) for x in arrays], axis=0) & skip_nan
        terms = [x[index][~missing] for x in arrays]
        if is_extreme:
            results[index] = extreme(operation, *terms, np.flatnonzero(~missing))
        elif operation in OF_PAIRS:
            results[index] = of_pairs(operation, *terms, ddof, dtype)
        elif is_statistic:
            results[index] = statistic(operation, *terms, ddof, dtype)
        else:
            results[index] = exact(operation, *terms, dtype=dtype)
    return results


def along(x, axes):
    """With the reduced axes as one, in C order, and last."""
    moved = np.moveaxis(x, sorted(axis % x.ndim for axis in axes), range(-len(axes), 0))
    kept = x.ndim - len(axes)
    return moved.reshape(*moved.shape[:kept], math.prod(moved.shape[kept:]))


def of_rows(operation, arrays, groups, **options):
    """For groups that are lists of rows."""
    results = []
    for rows in groups:
        result = of_groups(operation, *(along(x[rows], [0]) for x in arrays), **options)
        if operation.startswith("arg"):
            result = np.array([*rows, -1])[result]
        results.append(result)
    return np.stack(results)


def prefixes(x, axis, dtype=None):
    lines = np.moveaxis(x, axis, -1)
    sums = [of_groups("sum", lines[..., : i + 1], dtype=dtype) for i in range(lines.shape[-1])]
    return np.stack(sums, axis)


def added(totals, keys, values):
    """What `index_add` leaves."""
    result = totals.copy()
    for key in set(keys.tolist()):
        terms = np.concatenate([totals[key : key + 1], values[keys == key]])
        result[key] = of_groups("sum", along(terms, [0]), dtype=totals.dtype.name)
    return result


def assert_same(actual, expected):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    assert actual.tobytes() == expected.tobytes(), f"{actual!r} is not {expected!r}"
