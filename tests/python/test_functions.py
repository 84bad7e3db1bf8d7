"""tests/functions checks their rounding in full."""

import math
import subprocess
import sys
from pathlib import Path
from statistics import NormalDist

import numpy as np
import pytest

import truevec
from libraries import optional
from oracle import assert_same

IN_MATH = "sqrt exp log tanh erf sin cos tan atan expm1 log2 log10 log1p"
FUNCTIONS = {name: getattr(math, name) for name in IN_MATH.split()} | {
    "exp2": lambda x: 2**x,
    "rsqrt": lambda x: x**-0.5,
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "erfinv": lambda x: NormalDist().inv_cdf((1 + x) / 2) / math.sqrt(2),
}


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_functions_are_correctly_rounded(library, dtype):
    for name, function in FUNCTIONS.items():
        x = np.linspace(0.01, 0.999 if name == "erfinv" else 9, 600).astype(dtype).reshape(20, 30)
        expected = np.vectorize(function)(x.astype("float64")).astype(dtype)
        assert_same(library.get(getattr(truevec, name)(library.put(x).T)), expected.T)


def test_division_broadcasts(library):
    x, y = np.arange(6.0).reshape(2, 3), np.array([3.0, 7.0, -0.1])
    assert_same(library.get(truevec.divide(library.put(x), library.put(y))), x / y)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_pow_takes_arrays_or_a_number(library, dtype):
    x = np.linspace(0.1, 4, 12).astype(dtype).reshape(3, 4)
    for pair in ((x, x[0]), (x, 2), (x.T, -0.3), (0.9, x), (np.float64(10), x)):
        given = [library.put(each) if np.ndim(each) else each for each in pair]
        base, exponent = (np.asarray(each, dtype).astype("float64") for each in pair)
        assert_same(library.get(truevec.pow(*given)), (base**exponent).astype(dtype))


def test_pow_in_place_rounds_a_tie_to_even(library):
    x = library.put(np.array([4097, -3], "float32"))
    assert truevec.pow(x, 2, out=x) is x
    assert library.get(x).tolist() == [16785408, 9]


def test_pow_of_a_number_keeps_labels():
    y = optional("pandas").Series([1, 3], index=["a", "b"], dtype="float32", name="step")
    for result, values in ((truevec.pow(2, y), [2, 8]), (truevec.pow(y, 2), [1, 9])):
        assert (result.name, result.to_dict()) == ("step", dict(zip("ab", values, strict=True)))


def test_other_dtypes_are_refused():
    with pytest.raises(TypeError, match="exp takes float32, float16 or bfloat16, not float64"):
        truevec.exp(np.ones(2))
    with pytest.raises(TypeError, match="pow takes float32, float16 or bfloat16, not int64"):
        truevec.pow(np.ones(2, int), 0.5)


def test_the_polynomials_are_those_of_their_script():
    optional("mpmath")
    root = Path(__file__).parents[2]
    derived = subprocess.check_output([sys.executable, root / "scripts/polynomials.py"], text=True)
    assert derived == (root / "core/ops/functions/polynomials.hpp").read_text()
