"""Windows, running sums by groups, and the statistics of pairs, on plain arrays."""

import pickle
import struct
import zlib

import numpy as np
import pytest

import truevec
from draws import hard
from oracle import DTYPES, REALS, assert_same, of_groups, of_rows, operations, prefixes, sample
from pickle_cases import FOLDER, partials_of_pairs
from truevec._request import Request

BEGINS, ENDS = np.array([0, 0, 2, 2, 7], "int32"), np.array([0, 3, 3, 9, 9])
KEYS = np.array([3, 0, -1, 3, 3, 1, 0, -7, 3])


@pytest.mark.parametrize("dtype", DTYPES)
def test_windows(library, dtype):
    listed = [np.arange(*bounds) for bounds in zip(BEGINS, ENDS, strict=True)]
    for name, inputs in operations(dtype):
        arrays = [sample(dtype, (9, 2), seed) for seed in range(inputs)]
        function, theirs = getattr(truevec, name), [library.put(x) for x in arrays]
        result = function(*theirs, window=np.int8(4))
        assert type(result) is type(theirs[0])
        assert_same(library.get(result), of_rows(name, arrays, np.arange(6)[:, None] + range(4)))
        result = function(*theirs, window=(library.put(BEGINS), library.put(ENDS)))
        assert_same(library.get(result), of_rows(name, arrays, listed))
        assert tuple(function(*theirs, window=10).shape) == (0, 2)


def test_what_is_no_window_is_refused(library):
    x = library.put(np.ones((9, 2)))
    for error, words, options in [
        (ValueError, "at least one row, not 0", {"window": 0}),
        (TypeError, "number of rows, or a pair", {"window": 2.0}),
        (TypeError, "number of rows, or a pair", {"window": True}),
        (TypeError, "number of rows, or a pair", {"window": ([0], [1], [2])}),
        (TypeError, "ends must hold integers", {"window": ([0], [1.0])}),
        (ValueError, r"begins has shape \(1,\) but ends", {"window": ([0], [1, 2])}),
        (IndexError, r"ends\[0\] is 10", {"window": ([0], [10])}),
        (IndexError, "begins fall", {"window": ([1, 0], [2, 2])}),
        (IndexError, "ends before it begins", {"window": ([3], [2])}),
        (ValueError, "by= and window= are two groupings", {"window": 2, "by": KEYS}),
        (ValueError, "window= groups along axis 0", {"window": 2, "axis": 1}),
    ]:
        with pytest.raises(error, match=words):
            truevec.sum(x, **options)
    with pytest.raises(IndexError):
        truevec.max(x, window=(library.put(ENDS), library.put(BEGINS)))


@pytest.mark.parametrize("dtype", DTYPES)
def test_running_sums_by_groups(library, dtype):
    x, offsets = sample(dtype, (9, 2)), np.array([1, 1, 4, 8])
    segments = np.array([-1, 1, 1, 1, 2, 2, 2, 2, -1])
    for keys, options in (KEYS, {"by": KEYS}), (segments, {"offsets": offsets}):
        expected = np.full_like(prefixes(x, 0), np.nan if dtype in REALS else 0)
        for key in set(keys[keys >= 0]):
            expected[keys == key] = prefixes(x[keys == key], 0)
        theirs = {name: library.put(indices) for name, indices in options.items()}
        assert_same(library.get(truevec.cumsum(library.put(x), **theirs)), expected)


def test_running_sums_skip_nan_in_place(library):
    x = sample("float64", (5, 7))
    x[0, 0] = x[2:, 3] = np.nan
    for axis in 0, 1:
        theirs = library.put(x)
        truevec.cumsum(theirs, axis, skip_nan=True, out=theirs)
        assert_same(library.get(theirs), prefixes(np.nan_to_num(x), axis))


def test_a_running_total_that_does_not_fit_leaves_its_terms():
    x = np.array([2**62, 1, 2**62])
    with pytest.raises(OverflowError):
        truevec.cumsum(x, by=[0, 1, 0], out=x)
    assert x.tolist() == [2**62, 1, 2**62]


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32"])
@pytest.mark.parametrize("grouped", [False, True])
def test_running_sums_start_from_a_partial(library, dtype, grouped):
    x = hard(np.random.default_rng(0), dtype, (9, 4))

    def request(name, rows):
        keyed = {"by": KEYS[rows], "groups": 4} if grouped else {"axis": 0}
        return Request(name, skip_nan=True, **keyed)

    start = request("mean", slice(5)).collect(library.put(x[:5]))
    before = start.to_bytes()
    rest = request("cumsum", slice(5, 9)).run(library.put(x[5:]), start=start)
    assert_same(library.get(rest), request("cumsum", slice(9)).run(x)[5:])
    assert start.to_bytes() == before


@pytest.mark.parametrize("dtype", REALS)
def test_weighted_means(library, dtype):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x, weights = hard(rng, dtype, (9, 3)), hard(rng, dtype, (9, 1))
        both, ours = np.broadcast_arrays(x, weights), library.put(x)
        function, skip = (truevec.nanmean, True) if seed % 2 else (truevec.mean, False)
        found = function(ours, 0, weights=library.put(weights))
        expected = of_groups("weighted_mean", both[0].T, both[1].T, skip_nan=skip)
        assert_same(library.get(found), expected)
        found = function(ours, weights=library.put(weights), window=(BEGINS, ENDS))
        rows = [np.arange(*bounds) for bounds in zip(BEGINS, ENDS, strict=True)]
        assert_same(library.get(found), of_rows("weighted_mean", both, rows, skip_nan=skip))


def test_inputs_that_other_libraries_got_wrong(library):
    def put(values):
        return library.put(np.array(values, "float64"))

    falling = put([*(float(f"1e{power}") for power in range(8, -8, -1)), 1e-7, 3e-7])
    assert library.get(truevec.std(falling, ddof=1, window=3))[-1] == 1.1547005383792515e-7
    assert truevec.mean(put([4e17, 3, -4e17]), weights=put([1, 1, 1])) == 1
    assert truevec.mean(put([0.1] * 3), weights=put([1])) == 0.1
    assert np.isnan(truevec.mean(put([1, 2]), weights=put([1, -1])))
    assert np.isnan(truevec.corr(put([0.7] * 300), put(np.arange(300) ** 2)))
    assert truevec.corr(falling, falling) == 1
    assert truevec.cov(falling, falling) == truevec.var(falling, ddof=1)
    balance = truevec.cumsum(put([2**53, 1, 1, 1, -(2**53)]), by=[4] * 5)
    assert library.get(balance)[-1] == 3


def assert_gives_those_of(parts, x, y, **options):
    assert_same(parts["weighted"].mean(), truevec.mean(x, weights=y, **options))
    assert_same(parts["weighted"].sum(), truevec.dot(x, y, **options))
    assert_same(parts["pairs"].cov(), truevec.cov(x, y, **options))
    assert_same(
        parts["pairs"].corr(dtype="float64"), truevec.corr(x, y, dtype="float64", **options)
    )


@pytest.mark.parametrize("dtype", REALS)
def test_partials_of_pairs_add_up(library, dtype):
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x, y = hard(rng, dtype, (300, 2)), hard(rng, dtype, (300, 2))
        # An infinite weight makes a weighted sum NaN, where `dot` may be infinite.
        y[np.isinf(y)] = 1
        # One output alone has kernels of its own.
        x, y = (x, y) if seed % 2 else (x[:, :1], y[:, :1])
        parts = {}
        for kind, name in ("weighted", "weights"), ("pairs", "y"):
            first, second = (
                truevec.partial(library.put(x[rows]), 0, **{name: library.put(y[rows])})
                for rows in (slice(7), slice(7, None))
            )
            parts[kind] = pickle.loads(pickle.dumps(second)) + first
            assert parts[kind].to_bytes() == truevec.partial(x, 0, **{name: y}).to_bytes()
        assert_gives_those_of(parts, x, y, axis=0)


def test_partials_of_windows_add_up(library):
    x = hard(np.random.default_rng(1), "float64", (9, 3))
    first, second = (
        truevec.partial(
            library.put(x[a:b]), window=tuple(np.clip([BEGINS, ENDS], a, b) - a), squares=True
        )
        for a, b in ((0, 4), (4, 9))
    )
    assert_same((first + second).std(), truevec.std(x, window=(BEGINS, ENDS)))


def test_a_partial_gives_only_what_it_has_kept():
    x = np.arange(4.0)
    weighted, pairs = truevec.partial(x, weights=x), truevec.partial(x, y=-x)
    assert (pairs.mean(), pairs.var(), pairs.corr()) == (1.5, 1.25, -1)
    with pytest.raises(ValueError, match="only a sum or a mean"):
        weighted.var()
    with pytest.raises(ValueError, match="needs two"):
        truevec.partial(x, squares=True).cov()
    with pytest.raises(ValueError, match="weights or a second array"):
        weighted + pairs
    with pytest.raises(ValueError, match="no squares= and no y="):
        truevec.partial(x, weights=x, y=x)


@pytest.mark.parametrize("dtype", REALS)
def test_kept_bytes_of_format_3_load_with_every_bit(dtype):
    made, x, y = partials_of_pairs(dtype)
    kept = {kind: (FOLDER / "format-3" / f"{dtype}.{kind}").read_bytes() for kind in made}
    assert kept == {kind: part.to_bytes() for kind, part in made.items()}
    parts = {kind: truevec.Partial.from_bytes(data) for kind, data in kept.items()}
    assert_gives_those_of(parts, x, y, axis=0)


@pytest.mark.parametrize(("products", "possible"), [(13, True), (14, False), (10, False)])
def test_a_correlation_beyond_1_is_refused(products, possible):
    # The sums of (1, 2) and (3, 5), and of their squares.
    sums = [struct.pack("<BbBI", 0, 0, 1, total) for total in (3, 5, 8, 34, products)]
    data = b"TVSM\3\4\1\0" + struct.pack("<q", 2) + b"".join(sums)
    data += struct.pack("<I", zlib.crc32(data))
    if possible:
        assert truevec.Partial.from_bytes(data).corr() == 1
    else:
        with pytest.raises(ValueError, match="no terms have"):
            truevec.Partial.from_bytes(data)


def test_a_vector_of_weights_never_runs_across_the_terms_of_a_mean():
    square, weights = np.array([[1.0, 2], [5, 10]]), np.array([3.0, 1])
    for grouping in {"axis": 0}, {"axis": -2}, {"by": [0, 0]}, {"window": 2}:
        for call in truevec.mean, truevec.partial:
            with pytest.raises(ValueError, match=r"pass weights\[:, None\]"):
                call(square, weights=weights, **grouping)
    assert truevec.mean(square, 0, weights=weights[:, None]).tolist() == [2, 4]
    assert truevec.mean(square, 1, weights=weights).tolist() == [1.25, 6.25]
