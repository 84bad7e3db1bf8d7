import copy
import math
import pickle

import numpy as np
import pytest

import truevec
from oracle import DTYPES, REALS, exact, sample


@pytest.mark.parametrize("dtype", DTYPES)
def test_pieces_give_the_bits_of_one_call(library, dtype):
    x, y = sample(dtype, 300, 1), sample(dtype, 300, 2)
    a, b = library.put(x), library.put(y)
    total, products, squares = (truevec.Accumulator(a.dtype) for _ in range(3))
    for piece in (slice(200, 300), slice(0, 1), slice(1, 1), slice(1, 200)):
        total.add(a[piece])
        products.add_products(a[piece], b[piece])
        squares.add_squared_differences(a[piece], b[piece])
    assert total.value() == exact("sum", x)
    assert products.value() == exact("dot", x, y)
    assert squares.value() == exact("squared_distance", x, y)
    if dtype in REALS:
        assert squares.root() == exact("distance", x, y)


def holding(*values):
    total = truevec.Accumulator()
    total.add(values)
    return total


@pytest.mark.parametrize("duplicate", [copy.copy, lambda total: pickle.loads(pickle.dumps(total))])
def test_a_duplicate_is_unrounded_and_independent(duplicate):
    original = holding(1e300, 1e-300)
    other = duplicate(original)
    other.merge(holding(-1e300))
    assert (original.value(), other.value()) == (1e300, 1e-300)


def test_merging_with_itself_doubles():
    total = holding(-1.5)
    total.merge(total)
    assert total.value() == -3
    assert math.isnan(total.root())


def test_dtypes_by_any_name():
    for dtype in ("float32", "f4", np.float32, np.dtype(">f4")):
        assert repr(truevec.Accumulator(dtype)) == "<truevec.Accumulator of float32: 0.0>"
    with pytest.raises(TypeError, match="uint8"):
        truevec.Accumulator("uint8")


def test_a_refusal_leaves_the_sum_as_it_was():
    total = holding(2.0)
    with pytest.raises(TypeError, match=r"x has dtype float32 but the accumulator.*float64"):
        total.add(np.ones(3, "float32"))
    with pytest.raises(TypeError, match=r"other has dtype int64 but the accumulator.*float64"):
        total.merge(truevec.Accumulator(int))
    with pytest.raises(ValueError, match="shape"):
        total.add_products([1.0], [1.0, 2.0])
    assert total.value() == 2


def test_integers_have_no_root():
    with pytest.raises(TypeError, match="floating-point"):
        truevec.Accumulator("int32").root()
