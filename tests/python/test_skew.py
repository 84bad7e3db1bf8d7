"""Large and lopsided groups. The terms are whole numbers, which NumPy adds exactly in int64."""

import numpy as np
import pytest

import truevec
from oracle import assert_same

ROWS = 200_003
KEYS = {
    "all the same": lambda rng: np.full(ROWS, 2),
    "all different": lambda rng: rng.permutation(ROWS),
    "a few": lambda rng: rng.integers(0, 16, ROWS),
    "Zipf": lambda rng: (50_000 ** rng.random(ROWS)).astype("int64") - 1,
    "one long among a million": lambda rng: np.where(rng.random(ROWS) < 0.999, 7, 10**6),
}


def whole_numbers(rng, dtype, shape):
    """They fill the dtype's digits or nearly, so most sums need rounding; none leaves int64."""
    top = 2**24 if dtype == "float32" else 2**44
    return rng.integers(-top // 2, top, shape)


def totals_of(terms, keys):
    totals = np.zeros((keys.max() + 1, *terms.shape[1:]), "int64")
    np.add.at(totals, keys, terms)
    return totals


@pytest.mark.parametrize("row", [(), (3,)], ids=str)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("kind", KEYS)
def test_keys_segments_and_index_add(library, kind, dtype, row):
    rng = np.random.default_rng(0)
    keys, terms = KEYS[kind](rng), whole_numbers(rng, dtype, (ROWS, *row))
    totals, x = totals_of(terms, keys), terms.astype(dtype)
    theirs, by = library.put(x), library.put(keys)
    assert_same(library.get(truevec.sum(theirs, by=by)), totals.astype(dtype))

    offsets = library.put(np.concatenate([[0], np.bincount(keys).cumsum()]))
    in_order = library.put(x[np.argsort(keys)])
    assert_same(library.get(truevec.sum(in_order, offsets=offsets)), totals.astype(dtype))

    old = whole_numbers(rng, dtype, totals.shape)
    result = truevec.index_add(library.put(old.astype(dtype)), by, theirs)
    assert_same(library.get(result), (old + totals).astype(dtype))


@pytest.mark.parametrize("kind", KEYS)
def test_terms_that_cancel_leave_every_group_as_it_was(library, kind):
    rng = np.random.default_rng(1)
    keys, terms = KEYS[kind](rng), whole_numbers(rng, "float32", ROWS)
    huge = rng.normal(size=ROWS) * 2.0 ** rng.integers(60, 120, ROWS)
    order = rng.permutation(3 * ROWS)
    x = library.put(np.concatenate([huge, terms, -huge]).astype("float32")[order])
    result = truevec.sum(x, by=library.put(np.tile(keys, 3)[order]))
    assert_same(library.get(result), totals_of(terms, keys).astype("float32"))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(ROWS, 3), (769, 257), (3, ROWS)], ids=str)
def test_long_and_short_axes(library, dtype, shape):
    terms = whole_numbers(np.random.default_rng(2), dtype, shape)
    x = library.put(terms.astype(dtype))
    for axis in (0, 1):
        assert_same(library.get(truevec.sum(x, axis)), terms.sum(axis).astype(dtype))
        assert_same(library.get(truevec.argmin(x, axis)), terms.argmin(axis))
        assert_same(library.get(truevec.cumsum(x, axis)), terms.cumsum(axis).astype(dtype))


def test_rows_more_than_2_to_the_31_elements_apart(tmp_path):
    sparse = np.memmap(tmp_path / "sparse", "float16", "w+", shape=(3, 2**31 + 1))
    columns = sparse[:, -2:]
    columns[...] = [[1, 2], [3, 4], [5, 0]]
    assert truevec.sum(columns, axis=0).tolist() == [9, 6]
    assert truevec.argmax(columns, by=[1, 0, 1]).tolist() == [[1, 1], [2, 0]]
    assert truevec.cumsum(columns, 0, out=columns).tolist() == [[1, 2], [4, 6], [9, 6]]
