"""A sum of integers is its true value, or an error."""

import pickle

import numpy as np
import pytest

import truevec

MOST = 2**63 - 1
LARGE = np.array([[MOST, 1], [MOST, 2], [MOST, 3]])


def test_a_number_is_the_true_int(library):
    x = library.put(LARGE)
    assert truevec.sum(x) == 3 * MOST + 6
    assert truevec.nansum(x, axis=(0, 1)) == 3 * MOST + 6
    assert truevec.dot(x, library.put(-LARGE)) == -3 * MOST**2 - 14
    assert truevec.squared_distance(x, library.put(-LARGE)) == 12 * MOST**2 + 56
    assert truevec.sum(x, dtype="float64") == 3.0 * 2**63
    assert truevec.partial(x).sum() == 3 * MOST + 6


def test_an_accumulator_keeps_the_true_int(library):
    total = truevec.Accumulator("int64")
    total.add_products(library.put(LARGE), library.put(-LARGE))
    assert pickle.loads(pickle.dumps(total + total)).value() == -6 * MOST**2 - 28


@pytest.mark.parametrize(
    "call",
    [
        lambda x: truevec.sum(x, axis=0),
        lambda x: truevec.sum(x, keepdims=True),
        lambda x: truevec.sum(x, by=[0, 1, 1]),
        lambda x: truevec.cumsum(x, 0),
        lambda x: truevec.matmul(x.T, x),
        lambda x: truevec.index_add(x[:1] * 1, [0, 0], x[1:]),
        lambda x: truevec.partial(x, 0).sum(),
    ],
)
def test_an_array_that_is_too_small_raises(library, call):
    x = library.put(LARGE)
    with pytest.raises(OverflowError, match="does not fit"):
        call(x)
    assert truevec.sum(x[:, 1], keepdims=True).tolist() == [6]


def test_terms_that_would_be_overwritten_survive_on_the_host():
    x = np.array([1, 2**31 - 2, 1], np.int32)
    with pytest.raises(OverflowError):
        truevec.cumsum(x, out=x)
    with pytest.raises(OverflowError):
        truevec.index_add(x, [0, 1], np.array([5, 5], np.int32))
    assert x.tolist() == [1, 2**31 - 2, 1]


def test_dask_gives_the_true_int():
    da = pytest.importorskip("dask.array", reason="Dask is not installed")
    assert truevec.sum(da.from_array(LARGE, chunks=1)) == 3 * MOST + 6
