"""Random operations, ranks, strides and groupings on hard data, against rational arithmetic."""

import numpy as np
import pytest

import truevec
from draws import Placed, hard, pick, result_option, shape_of
from oracle import (
    DTYPES,
    added,
    along,
    assert_same,
    of_groups,
    of_rows,
    operations,
    prefixes,
)

ROUNDS = 4

pytestmark = pytest.mark.parametrize("dtype", DTYPES)


def terms(rng, dtype, shape):
    """Integers come in several sizes, so that some sums fit and some do not."""
    x = hard(rng, dtype, shape)
    bits = 8 * x.itemsize
    return np.asarray(x >> pick(rng, (0, bits // 2 + 4, bits - 8))) if x.dtype.kind == "i" else x


def unless_overflow(oracle, *arguments, **options):
    try:
        return oracle(*arguments, **options)
    except OverflowError:
        return None


def draws(dtype, seed):
    """Each reduction a few times: its name, inputs that may need broadcasting, and options."""
    rng = np.random.default_rng([seed, DTYPES.index(dtype)])
    for name, inputs in operations(dtype) * ROUNDS:
        shape = shape_of(rng)
        arrays = [terms(rng, dtype, shape)]
        if inputs == 2:
            other = [pick(rng, (length, length, 1)) for length in shape[rng.integers(len(shape)) :]]
            arrays.insert(rng.integers(2), terms(rng, dtype, other))
        options = {"skip_nan": pick(rng, (False, True)), "dtype": result_option(rng, dtype, name)}
        if name in ("var", "std"):
            options["ddof"] = pick(rng, (0, 1, 1.5))
        yield rng, name, arrays, options


def check(rng, library, name, arrays, expected, **options):
    """Into a new array or number, and into an `out` of any layout."""
    function, theirs = getattr(truevec, name), [Placed(rng, library, x).array for x in arrays]
    if expected is None:
        # Only a plain number can hold it.
        number = unless_overflow(function, *theirs, **options)
        assert number is None or (type(number) is int and not -(2**63) <= number < 2**63)
        return
    result = function(*theirs, **options)
    if expected.ndim == 0:
        narrow = expected.dtype.kind != "i" and expected.itemsize < 8
        scalar = narrow and isinstance(theirs[0], np.ndarray) and options.get("axis") is not None
        assert repr(result) == repr(expected[()] if scalar else expected.item())
        expected = expected.reshape(1)
    else:
        assert_same(library.get(result), expected)
    out = Placed(rng, library, np.ones_like(expected))
    assert function(*theirs, **options, out=out.array) is out.array
    assert_same(out.read(), expected)


def test_axes(library, dtype):
    for rng, name, arrays, options in draws(dtype, 1):
        whole = np.broadcast_arrays(*arrays)
        rank = whole[0].ndim
        chosen = rng.permutation(rank)[: rng.integers(rank) + 1]
        axes = tuple(int(axis) - pick(rng, (0, rank)) for axis in chosen)
        expected = unless_overflow(of_groups, name, *(along(x, axes) for x in whole), **options)
        if (keepdims := pick(rng, (False, True))) and expected is not None:
            expected = np.expand_dims(expected, axes)
        check(rng, library, name, arrays, expected, axis=axes, keepdims=keepdims, **options)


def indices(rng, library, values):
    return Placed(rng, library, values.astype(pick(rng, ("int32", "int64")))).array


def test_keys(library, dtype):
    for rng, name, arrays, options in draws(dtype, 2):
        whole, groups = np.broadcast_arrays(*arrays), pick(rng, (1, 2, 5))
        keys = rng.integers(-1, groups, len(whole[0]))
        rows = [np.flatnonzero(keys == key) for key in range(groups)]
        expected = unless_overflow(of_rows, name, whole, rows, **options)
        by = indices(rng, library, keys)
        check(rng, library, name, arrays, expected, by=by, groups=groups, **options)


def test_segments(library, dtype):
    for rng, name, arrays, options in draws(dtype, 3):
        whole, groups = np.broadcast_arrays(*arrays), pick(rng, (1, 2, 5))
        ends = np.sort(rng.integers(0, len(whole[0]) + 1, groups + 1))
        rows = [np.arange(*ends[i : i + 2]) for i in range(groups)]
        expected = unless_overflow(of_rows, name, whole, rows, **options)
        check(rng, library, name, arrays, expected, offsets=indices(rng, library, ends), **options)


def test_cumsum(library, dtype):
    rng = np.random.default_rng([4, DTYPES.index(dtype)])
    for _ in range(3 * ROUNDS):
        x, result = terms(rng, dtype, shape_of(rng, 100)), result_option(rng, dtype, "sum")
        axis = pick(rng, (None, *range(-x.ndim, x.ndim)))
        lines = (x.ravel(), 0) if axis is None else (x, axis)
        check(
            rng,
            library,
            "cumsum",
            [x],
            unless_overflow(prefixes, *lines, result),
            axis=axis,
            dtype=result,
        )
        in_place = Placed(rng, library, x)
        expected = unless_overflow(prefixes, *lines, dtype)
        result = unless_overflow(truevec.cumsum, in_place.array, axis, out=in_place.array)
        assert (result is None) == (expected is None)
        if expected is not None:
            assert_same(in_place.read(), expected.reshape(x.shape))


def test_index_add(library, dtype):
    rng = np.random.default_rng([5, DTYPES.index(dtype)])
    for _ in range(5 * ROUNDS):
        values = terms(rng, dtype, shape_of(rng))
        old = terms(rng, dtype, (pick(rng, (1, 2, 5)), *values.shape[1:]))
        keys, totals = rng.integers(0, len(old), len(values)), Placed(rng, library, old)
        theirs = indices(rng, library, keys), Placed(rng, library, values).array
        expected = unless_overflow(added, old, keys, values)
        result = unless_overflow(truevec.index_add, totals.array, *theirs)
        assert (result is None) == (expected is None)
        if expected is not None:
            assert_same(totals.read(), expected)


def test_elementwise(library, dtype):
    rng = np.random.default_rng([6, DTYPES.index(dtype)])
    for _ in range(5 * ROUNDS):
        shape = shape_of(rng)
        x, y = (
            rng.integers(-9, 10, [pick(rng, (length, length, 1)) for length in shape]).astype(dtype)
            for _ in range(2)
        )
        y = y.reshape(y.shape[1:]) if y.ndim > 1 and len(y) == 1 else y
        check(rng, library, "subtract", [x, y], x - y)
