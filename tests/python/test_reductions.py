import math
import tracemalloc

import numpy as np
import pytest

import truevec
from oracle import DTYPES, INTEGERS, SUMS, exact, result_dtype, sample


@pytest.mark.parametrize("dtype", DTYPES)
def test_sums_are_exact(library, dtype):
    for operation, inputs in SUMS.items():
        if dtype in INTEGERS and operation in ("norm", "distance"):
            continue
        arrays = [sample(dtype, 301, seed) for seed in range(inputs)]
        expected = exact(operation, *arrays)
        theirs = [library.put(array) for array in arrays]

        result = getattr(truevec, operation)(*theirs)
        assert (type(result), result) == (type(expected), expected), operation

        out = library.put(np.zeros(1, result_dtype(dtype)))
        assert getattr(truevec, operation)(*theirs, out=out) is out
        assert library.get(out).item() == expected, operation


def test_a_long_sum_is_fsum(library):
    x = sample("float64", 300_001)
    x = np.concatenate([x, [1e-20], -x[::-1][1:]])
    assert truevec.sum(library.put(x)) == math.fsum(x.tolist()) != x.sum()


@pytest.mark.parametrize("dtype", DTYPES)
def test_extremes(library, dtype):
    x = np.tile(sample(dtype, 500), 2)
    values = x.tolist()
    theirs = library.put(x)
    assert truevec.min(theirs) == min(values)
    assert truevec.max(theirs) == max(values)
    assert truevec.argmin(theirs) == values.index(min(values))
    assert truevec.argmax(theirs) == values.index(max(values))

    least, index = library.put(np.zeros((), dtype)), library.put(np.zeros((1, 1), "int64"))
    assert library.get(truevec.min(theirs, out=least)).item() == min(values)
    assert library.get(truevec.argmax(theirs, out=index)).item() == values.index(max(values))


@pytest.mark.parametrize(
    ("operation", "dtype", "arrays", "expected"),
    [
        ("sum", "float32", [[2.0**100, 1, -(2.0**100)]], 1.0),
        ("sum", "float32", [[2.0**24, 1]], 16777216.0),
        ("sum", "float32", [[2.0**24, 1, 2.0**-100]], 16777218.0),
        ("sum", "float32", [[3e38, 3e38]], math.inf),
        ("sum", "float64", [[math.inf, -math.inf]], math.nan),
        ("sum", "float16", [[32000] * 4 + [-32000] * 4], 0.0),
        ("sum", "int32", [[2**30] * 4], 2**32),
        ("dot", "float32", [[2.0**-100], [-(2.0**-100)]], -0.0),
        ("dot", "float32", [[2.0**-79] * 1024] * 2, 2.0**-148),
        ("norm", "float64", [[3 * 2.0**700, 4 * 2.0**700]], 5 * 2.0**700),
        ("distance", "float32", [[512695], [512804]], 109.0),
        ("max", "float32", [[1, math.nan, math.inf]], math.nan),
        ("argmax", "float32", [[1, math.nan, math.inf, math.nan]], 1),
        ("min", "float64", [[0.0, -0.0]], -0.0),
    ],
)
def test_hard_cases(library, operation, dtype, arrays, expected):
    theirs = [library.put(np.array(values, dtype)) for values in arrays]
    assert repr(getattr(truevec, operation)(*theirs)) == repr(expected)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if np.dtype(dtype).itemsize == 2])
def test_every_16_bit_value_comes_back_exactly(dtype):
    x = np.arange(2**16, dtype="uint16").view(dtype)
    rows = x[:, None]
    with np.errstate(invalid="ignore"):
        np.testing.assert_array_equal([truevec.max(row) for row in rows], x.astype("float64"))


@pytest.mark.parametrize("shape", [(0,), (3, 0)])
def test_empty(library, shape):
    x = library.put(np.zeros(shape, "float32"))
    assert repr(truevec.sum(x)) == repr(truevec.distance(x, x)) == "0.0"
    assert tuple(truevec.add(x, x).shape) == shape
    with pytest.raises(ValueError, match="empty"):
        truevec.argmin(x)


def test_a_reduction_long_enough_to_go_in_pieces():
    x = np.zeros(2**24 + 5, "float32")
    x[[0, 1, -3, -2, -1]] = 2.0**100, 3, -(2.0**100), 2.0**100, -(2.0**100)
    assert truevec.sum(x) == truevec.sum(x[::-1]) == 3
    assert truevec.dot(x, np.broadcast_to(np.float32(2), x.shape)) == 6
    assert (truevec.norm(x), truevec.min(x)) == (2.0**101, -(2.0**100))
    assert (truevec.argmax(x), truevec.argmin(x)) == (0, x.size - 3)
    assert (truevec.argmax(x[::-1]), truevec.argmax(x[1:])) == (1, x.size - 3)
    total = truevec.Accumulator("float32")
    total.add(x)
    assert total.value() == 3


def test_zero_dimensions(library):
    x = library.put(np.array(-2.5))
    assert (truevec.norm(x), truevec.argmax(x)) == (2.5, 0)
    assert library.get(truevec.add(x, x)).tolist() == -5


def test_the_second_argument_of_norm_is_not_an_axis():
    matrix = np.array([[3.0, 4.0]])
    with pytest.raises(TypeError, match="positional"):
        truevec.norm(matrix, 1)
    assert truevec.norm(matrix, axis=1).tolist() == [5]


def test_narrow_elements_are_widened_in_pieces():
    x = np.broadcast_to(True, (2**14, 2**12))
    tracemalloc.start()
    try:
        assert truevec.sum(x) == 2**26
        assert truevec.dot(x, x, axis=1).tolist() == [2**12] * 2**14
        assert tracemalloc.get_traced_memory()[1] < 2**26
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("name", ["sum", "var", "min", "argmax"])
def test_pieces_give_the_results_of_the_whole(name, monkeypatch):
    x = np.random.default_rng(1).integers(-99, 99, (7, 1, 9, 5), np.int8)
    monkeypatch.setattr("truevec._pieces.PIECE", 16)
    monkeypatch.setattr("truevec._pieces.FEW_OUTPUTS", 5)
    function = getattr(truevec, name)
    for axis in (None, 0, (0, 2), (-1, 0), ()):
        for keepdims in (False, True):
            wide = function(x.astype(np.int32), axis, keepdims=keepdims)
            np.testing.assert_array_equal(function(x, axis, keepdims=keepdims), wide, strict=True)
