import numpy as np
import pytest

import truevec
from oracle import DTYPES, added, assert_same, prefixes, sample

BIG = 2.0**24
MOST = float(np.finfo("float32").max)


@pytest.mark.parametrize("dtype", DTYPES)
def test_cumsum(library, dtype):
    x = sample(dtype, (3, 4, 5))
    theirs = library.put(x)
    for axis in (0, 1, -1):
        result = truevec.cumsum(theirs, axis=axis)
        assert type(result) is type(theirs)
        assert_same(library.get(result), prefixes(x, axis))
    assert_same(library.get(truevec.cumsum(theirs)), prefixes(x.ravel(), 0))
    assert_same(library.get(truevec.cumsum(theirs[0].T)), prefixes(x[0].T.ravel(), 0))
    assert truevec.cumsum(theirs, 1, out=theirs) is theirs
    assert_same(library.get(theirs), prefixes(x, 1, dtype))


def test_cumsum_to_another_dtype(library):
    x = sample("float32", 50)
    result = truevec.cumsum(library.put(x), dtype="float64")
    assert_same(library.get(result), prefixes(x, 0, "float64"))


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        ([BIG, 1, 1, -BIG], [BIG, BIG, BIG + 2, 2]),
        ([MOST, MOST, -MOST], [MOST, np.inf, MOST]),
        ([], []),
        (3, [3]),
    ],
)
def test_hard_prefixes(library, x, expected):
    assert library.get(truevec.cumsum(library.put(np.array(x, "float32")))).tolist() == expected


def test_cumsum_counts_booleans():
    assert_same(truevec.cumsum([True, False, True]), np.array([1, 1, 2]))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("row", [(), (2, 3)], ids=str)
def test_index_add(library, dtype, row):
    keys = np.array([3, 0, 3, 3, 1, 0, 3])
    old, values = sample(dtype, (5, *row), 1), sample(dtype, (7, *row), 2)
    totals = library.put(old)
    assert truevec.index_add(totals, library.put(keys), library.put(values)) is totals
    assert_same(library.get(totals), added(old, keys, values))


def test_the_old_value_is_one_more_term_and_other_rows_keep_their_bits(library):
    totals = library.put(np.array([BIG, 7, -0.0], "float32"))
    truevec.index_add(totals, [0, 1, 0], library.put(np.array([1, 2, 1], "float32")))
    assert_same(library.get(totals), np.array([BIG + 2, 9, -0.0], "float32"))


def test_index_add_takes_lists_and_either_byte_order():
    totals = np.array([0.5, 0.25], ">f4")
    assert truevec.index_add(totals, [1, 1], [1, 2]).tolist() == [0.5, 3.25]


@pytest.mark.parametrize("key", [-1, 2])
def test_a_key_outside_the_totals_raises(library, key):
    guarded = library.put(np.zeros(4))
    with pytest.raises(IndexError, match="out of range"):
        truevec.index_add(guarded[1:3], library.put(np.array([0, key])), library.put(np.ones(2)))
    assert library.get(guarded)[[0, 3]].tolist() == [0, 0]


def test_autograd_notices_only_an_index_add_that_ran(torch):
    totals = torch.zeros(2)
    with pytest.raises(IndexError, match=r"keys\[1\] is 2"):
        truevec.index_add(totals, torch.tensor([0, 2]), torch.ones(2))
    assert (totals.tolist(), totals._version) == ([0, 0], 0)
    assert truevec.index_add(totals, torch.tensor([0, 0]), torch.ones(2))._version == 1
