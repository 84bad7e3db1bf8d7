from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

import truevec
from oracle import DTYPES, REALS, assert_same, fractions, rounded, sample

FORMULAS = {
    "add": lambda x, y: x + y,
    "subtract": lambda x, y: x - y,
    "multiply": lambda x, y: x * y,
    "squared_difference": lambda x, y: (x - y) * (x - y),
}


def widen(x):
    return x.astype("float32") if x.itemsize == 2 else x


@pytest.mark.parametrize("dtype", DTYPES)
def test_binary_operations(library, dtype):
    x, y = sample(dtype, (7, 43), 1), sample(dtype, (7, 43), 2)
    a, b = library.put(x), library.put(y)
    for operation, formula in FORMULAS.items():
        expected = formula(widen(x), widen(y)).astype(dtype)

        result = getattr(truevec, operation)(a, b)
        assert type(result) is type(a)
        assert getattr(result, "device", None) == getattr(a, "device", None)
        assert_same(library.get(result), expected)

        in_place = library.put(x)
        assert getattr(truevec, operation)(in_place, b, out=in_place) is in_place
        assert_same(library.get(in_place), expected)


@pytest.mark.parametrize("dtype", DTYPES)
def test_scale_copy_and_fill(library, dtype):
    x = sample(dtype, 301)
    theirs = library.put(x)
    assert_same(library.get(truevec.scale(3, theirs)), (widen(x) * 3).astype(dtype))
    duplicate = truevec.copy(theirs)
    assert truevec.fill(-7, theirs) is theirs
    assert_same(library.get(theirs), np.full(301, -7, dtype))
    assert_same(library.get(duplicate), x)


@pytest.mark.parametrize("dtype", [dtype for dtype in DTYPES if np.dtype(dtype).itemsize >= 4])
def test_axpby_is_one_fused_operation(library, dtype):
    x, y = sample(dtype, 301, 1), sample(dtype, 301, 2)
    expected = [
        rounded(3 * a + b, dtype) for a, b in zip(fractions(x), fractions(-5 * y), strict=True)
    ]
    result = truevec.axpby(3, library.put(x), -5, library.put(y))
    assert_same(library.get(result), np.array(expected, dtype))


@pytest.mark.parametrize(
    "shapes",
    [
        ((4, 5), (5,)),
        ((4, 1), (4, 5)),
        ((3, 1, 5), (4, 1)),
        ((), (2, 3)),
        ((0, 1), (5,)),
        # Large enough for threads, whose shares start within a row.
        ((20011, 3), (3,)),
        ((131, 1, 77), (13, 1)),
        ((5, 1, 61, 1), (7, 1, 37)),
    ],
    ids=str,
)
def test_inputs_broadcast(library, shapes):
    x, y = (sample("float32", shape, seed) for seed, shape in enumerate(shapes))
    for operation, formula in FORMULAS.items():
        result = getattr(truevec, operation)(library.put(x), library.put(y))
        assert_same(library.get(result), formula(x, y))


def test_an_input_broadcasts_to_out_and_may_be_part_of_it(library):
    x = sample("float64", (4, 5))
    table = library.put(x)
    assert_same(library.get(truevec.subtract(table, table[0], out=table)), x - x[0])
    assert_same(library.get(truevec.copy(library.put(x[1]), out=table)), np.tile(x[1], (4, 1)))


def test_a_number_is_a_float64_array_with_no_axes():
    assert truevec.add(np.ones(2), 0.5).tolist() == [1.5, 1.5]
    assert truevec.multiply(3, np.ones(2)).tolist() == [3, 3]


def test_real_scalars_are_rounded_once():
    just_above_a_tie = 1 + 2.0**-11 + 2.0**-40
    assert truevec.fill(just_above_a_tie, np.zeros(1, "float16")).item() == 1 + 2.0**-10
    assert truevec.fill(np.float64(0.1), np.zeros(1, "float32"))[0] == np.float32(0.1)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("sign", [1, -1])
def test_scalars_wider_than_a_double_are_rounded_once(dtype, sign):
    for digits in (8, 11, 24, 53):
        for offset in (-1, 0, 1):
            for odd in (1, 3):
                tie = sign * (2**60 + odd * 2 ** (60 - digits) + offset)
                ratio = Fraction(tie, 2**60)
                decimal = Decimal(f"{tie * 5**60}e-60")
                for scalar in (tie, np.int64(tie), np.array(tie), tie << 40, ratio, decimal):
                    exact = Fraction(scalar.item() if hasattr(scalar, "item") else scalar)
                    result = truevec.fill(scalar, np.zeros(1, dtype))
                    assert result.item() == rounded(exact, dtype), repr(scalar)


def test_integer_scalars_keep_every_bit():
    for value in (2**63 - 1, -(2**63), np.int64(2**53 + 1)):
        assert truevec.fill(value, np.zeros(1, "int64")).item() == value


@pytest.mark.parametrize(
    ("dtype", "scalar", "error", "message"),
    [
        ("int32", 2**31, OverflowError, "2147483648.*int32"),
        ("int32", -(2**31) - 1, OverflowError, "-2147483649.*int32"),
        ("int64", 2**63, OverflowError, "9223372036854775808.*int64"),
        ("int64", 0.5, TypeError, "0.5.*int64"),
        ("float64", "1", TypeError, "str"),
        ("float64", None, TypeError, "NoneType"),
        ("float64", 1j, TypeError, "complex"),
    ],
)
def test_a_scalar_that_does_not_fit_is_refused(dtype, scalar, error, message):
    x = np.ones(3, dtype)
    with pytest.raises(error, match=message):
        truevec.scale(scalar, x, out=x)
    assert x.tolist() == [1, 1, 1]
