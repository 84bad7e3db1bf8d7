"""tests/functions checks their rounding in full."""

import math

import numpy as np
import pytest

import truevec
from oracle import assert_same


@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "tanh", "erf"])
@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_functions_are_correctly_rounded(library, name, dtype):
    x = np.linspace(0.01, 9, 600).astype(dtype).reshape(20, 30)
    expected = np.vectorize(getattr(math, name))(x.astype("float64")).astype(dtype)
    assert_same(library.get(getattr(truevec, name)(library.put(x).T)), expected.T)


def test_division_broadcasts(library):
    x, y = np.arange(6.0).reshape(2, 3), np.array([3.0, 7.0, -0.1])
    assert_same(library.get(truevec.divide(library.put(x), library.put(y))), x / y)


def test_other_dtypes_are_refused():
    with pytest.raises(TypeError, match="exp takes float32, float16 or bfloat16, not float64"):
        truevec.exp(np.ones(2))
    with pytest.raises(TypeError, match="divide takes a floating-point dtype, not int64"):
        truevec.divide(np.ones(2, int), np.ones(2, int))
