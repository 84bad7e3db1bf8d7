"""Inputs of two dtypes, and Python numbers, meet in a type that holds every value."""

import itertools
import tracemalloc
from fractions import Fraction

import numpy as np
import pytest

import truevec
from libraries import need, optional

ODD = 2**53 + 1
DTYPES = ["bool", "uint8", "int16", "uint32", "int32", "int64", "float16", "float32", "float64"]


def hard_values(dtype):
    """The ends of its range, as far as float64 holds them."""
    if dtype == "bool":
        return np.array([True, False, True])
    if dtype.startswith("float"):
        limits = np.finfo(dtype)
        return np.array([limits.smallest_subnormal, 1 + limits.eps, -(2**15)], dtype)
    limits = np.iinfo(dtype)
    return np.array([min(limits.max, 2**53), 1, max(limits.min, -(2**53))], dtype)


@pytest.mark.parametrize(("a", "b"), list(itertools.permutations(DTYPES, 2)))
def test_no_value_changes(a, b):
    x, y = hard_values(a), hard_values(b)
    exact = sum(Fraction(p) * Fraction(q) for p, q in zip(x.tolist(), y.tolist(), strict=True))
    assert truevec.dot(x, y, dtype="float64") == float(exact)
    common = np.promote_types(a, b)
    common = common if common.kind == "f" else np.promote_types(common, "int32")
    kept = truevec.add(x, np.zeros(3, b))
    assert (kept.dtype, kept.tolist()) == (common, x.tolist())


def test_the_two_halves_meet_in_float32():
    brain = np.array([2.0**100], need("ml_dtypes").bfloat16)
    found = truevec.multiply(brain, np.float16([1 + 2**-10]))
    assert (found.dtype, found[0]) == (np.float32, 2.0**100 + 2.0**90)
    assert truevec.multiply(brain, np.array([True])).dtype == brain.dtype


@pytest.mark.parametrize(
    ("dtype", "number", "result"),
    [
        ("float32", 0.5, "float32"),
        ("float32", 2**24, "float32"),
        ("float32", 2**24 + 1, "float64"),
        ("float32", 0.1, "float64"),
        ("float32", 2.0**-149, "float32"),
        ("float32", 2.0**-150, "float64"),
        ("float32", 2.0**128, "float64"),
        ("float32", float("inf"), "float32"),
        ("float16", 65504, "float16"),
        ("float16", True, "float16"),
        ("int32", -(2**31), "int32"),
        ("int32", 2**31, "int64"),
        ("int32", 2.0, "float64"),
    ],
)
def test_a_number_takes_the_dtype_of_the_array_if_that_holds_it(library, dtype, number, result):
    x = library.put(np.zeros(2, dtype))
    for found in truevec.add(x, number), truevec.add(number, x):
        assert type(found) is type(x)
        found = library.get(found)
        assert (found.dtype, found.tolist()) == (result, [number] * 2)


def test_a_subnormal_survives_widening(library):
    tiny, zeros = library.put(np.full((2, 3), 2.0**-149, "float32")), library.put(np.zeros(2))
    assert (library.get(truevec.add(tiny.T, zeros)) == 2.0**-149).all()


def test_integers_that_float64_would_round_are_refused(library):
    whole, real = library.put(np.array([1, ODD])), library.put(np.ones(2, np.float32))
    for call, name in [
        (lambda: truevec.dot(whole, real), "x"),
        (lambda: truevec.add(real, whole), "y"),
        (lambda: truevec.add(whole, 0.5), "x"),
        (lambda: truevec.add(real, ODD), "y"),
        (lambda: truevec.norm(whole), "x"),
    ]:
        with pytest.raises(TypeError, match=f"{name} would be read as float64.*{ODD}"):
            call()
    assert truevec.dot(library.put(np.array([2**62, 1])), real) == 2.0**62


def test_a_call_for_reals_takes_integers():
    assert truevec.norm(np.int32([3, 4])) == truevec.distance(np.int16([4, 5]), 1) == 5
    assert truevec.divide(np.arange(2), 2).tolist() == [0, 0.5]
    assert truevec.matmul(np.eye(2, dtype="f4"), np.array([1, 2**40 + 1]))[1] == 2**40 + 1


def test_a_large_array_is_widened_in_pieces():
    x = np.broadcast_to(np.float32(0.1), (2**12, 2**13))
    tracemalloc.start()
    found = truevec.dot(x, np.full(2**13, 2.0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert found == 2**26 * float(x[0, 0])
    assert peak < 2**26


def test_subnormals_are_not_flushed_on_the_way():
    torch = optional("torch")
    x, y = np.float32([2.0**-149]), np.float64([1])
    torch.set_flush_denormal(True)
    try:
        found = truevec.dot(x, y), truevec.dot(x[:], 2.0**100), truevec.dot(y, x)
    finally:
        torch.set_flush_denormal(False)
    assert found == (2.0**-149, 2.0**-49, 2.0**-149)
