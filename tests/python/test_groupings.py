"""Every reduction over axes, segments and keys."""

import numpy as np
import pytest

import truevec
from oracle import (
    DTYPES,
    INTEGERS,
    REALS,
    along,
    assert_same,
    of_groups,
    of_rows,
    operations,
    sample,
)

KEYS = np.array([3, 0, -1, 3, 3, 1, 0, -7, 3], "int32")
OFFSETS = np.array([1, 1, 4, 5, 8])


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("axis", [0, -1, 1, (2, 0)], ids=str)
def test_axes(library, dtype, axis):
    for name, inputs in operations(dtype):
        arrays = [sample(dtype, (3, 4, 5), seed) for seed in range(inputs)]
        expected = of_groups(name, *(along(x, np.atleast_1d(axis)) for x in arrays))
        theirs = [library.put(x) for x in arrays]

        result = getattr(truevec, name)(*theirs, axis=axis)
        assert type(result) is type(theirs[0])
        assert getattr(result, "device", None) == getattr(theirs[0], "device", None)
        assert_same(library.get(result), expected)

        kept = getattr(truevec, name)(*theirs, axis=axis, keepdims=True)
        assert_same(library.get(kept), np.expand_dims(expected, axis))


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("shape", [(9,), (9, 2, 3)], ids=str)
def test_keys_and_segments(library, dtype, shape):
    by_key = [np.flatnonzero(key == KEYS) for key in range(4)]
    by_segment = [np.arange(*OFFSETS[i : i + 2]) for i in range(4)]
    for name, inputs in operations(dtype):
        arrays = [sample(dtype, shape, seed) for seed in range(inputs)]
        theirs = [library.put(x) for x in arrays]
        result = getattr(truevec, name)(*theirs, by=library.put(KEYS))
        assert_same(library.get(result), of_rows(name, arrays, by_key))
        result = getattr(truevec, name)(*theirs, offsets=library.put(OFFSETS))
        assert_same(library.get(result), of_rows(name, arrays, by_segment))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_skip_nan(library, dtype):
    x, y = sample(dtype, (4, 7), 1), sample(dtype, (4, 7), 2)
    x[0, 0] = x[1, 2:] = x[2] = y[3, 1] = np.nan
    for name, inputs in operations(dtype):
        arrays = [x, y][:inputs]
        result = getattr(truevec, name)(*map(library.put, arrays), axis=1, skip_nan=True)
        assert_same(library.get(result), of_groups(name, *arrays, skip_nan=True))
    for name in ("sum", "mean", "var", "std", "min", "max"):
        function = getattr(truevec, "nan" + name)
        assert_same(library.get(function(library.put(x), 1)), of_groups(name, x, skip_nan=True))
        assert function(library.put(x)) == of_groups(name, x.ravel(), skip_nan=True)
        assert np.isnan(getattr(truevec, name)(library.put(x)))


@pytest.mark.parametrize("result", REALS)
def test_a_result_is_rounded_straight_to_its_dtype(library, result):
    x = sample("float16", (5, 40)).astype("float64")
    for name in ("sum", "norm", "mean", "var", "std"):
        expected = of_groups(name, x, dtype=result)
        function = getattr(truevec, name)
        assert_same(library.get(function(library.put(x), axis=1, dtype=result)), expected)
        assert function(library.put(x[0]), dtype=np.dtype(result)) == expected[0].item()
        out = library.put(np.zeros((2, 5), result))
        column = out[1]
        assert function(library.put(x), axis=1, out=column) is column
        assert_same(library.get(out), np.stack([np.zeros_like(expected), expected]))


def test_no_rounding_comes_between():
    just_above_a_tie = np.array([[1, 2.0**-24, 2.0**-80]])
    assert truevec.sum(just_above_a_tie, axis=1, dtype="float32") == [1 + 2.0**-23]


def test_dtype_may_be_pytorchs(torch):
    assert truevec.mean(torch.ones(2, 3), axis=0, dtype=torch.bfloat16).dtype == torch.bfloat16


@pytest.mark.parametrize("name", ["var", "std", "nanvar", "nanstd"])
def test_ddof_is_correction(library, name):
    x, function = sample("float64", (3, 5)), getattr(truevec, name)
    for ddof in (1, 2.5, -1, 5, 6):
        expected = of_groups(name.removeprefix("nan"), x, ddof=ddof)
        assert_same(library.get(function(library.put(x), axis=1, ddof=ddof)), expected)
        assert_same(library.get(function(library.put(x), axis=1, correction=ddof)), expected)


def test_a_row_has_the_same_bits_in_every_grouping(library):
    x = sample("float32", (12, 300))
    keys = np.repeat(np.arange(12), 300)
    order = np.random.default_rng(0).permutation(x.size)
    table, flat, shuffled = (library.put(each) for each in (x, x.ravel(), x.ravel()[order]))
    for function in (truevec.sum, truevec.mean, truevec.std, truevec.norm):
        alone = np.array([function(row) for row in table], "float32")
        for result in (
            function(table, axis=1),
            function(table.T, axis=0),
            function(library.put(x.T.copy()), axis=0),
            function(flat, offsets=library.put(np.arange(13) * 300)),
            function(shuffled, by=library.put(keys[order])),
        ):
            assert_same(library.get(result), alone)


def test_reducing_every_axis_gives_a_number(library):
    x = library.put(np.arange(6.0).reshape(2, 3))
    assert repr(truevec.mean(x, axis=(1, 0))) == "2.5"
    assert repr(truevec.argmax(x[0], np.int64(-1))) == "2"
    assert library.get(truevec.sum(x, keepdims=np.True_)).tolist() == [[15]]
    assert library.get(truevec.norm(-x, axis=())).tolist() == [[0, 1, 2], [3, 4, 5]]


def test_the_inputs_of_a_reduction_broadcast(library):
    x, y = sample("float32", (4, 1, 6), 1), sample("float32", (3, 6), 2)
    whole = np.broadcast_arrays(x, y)
    result = truevec.distance(library.put(x), library.put(y), axis=-1)
    assert_same(library.get(result), of_groups("distance", *whole))
    expected = of_groups("dot", *map(np.ravel, whole))
    assert truevec.dot(library.put(x), library.put(y)) == expected


def test_how_many_groups_there_are(library):
    def totals(keys, **options):
        x = library.put(np.ones(len(keys)))
        return library.get(truevec.sum(x, by=keys, **options)).tolist()

    assert totals([2, 0, 2]) == [1, 0, 2]
    assert totals(np.array([1, 1], "uint8"), groups=np.int64(3)) == [0, 2, 0]
    assert totals([True, False, True]) == [1, 2]
    assert totals([1], out=library.put(np.full(4, 7.0))) == [0, 1, 0, 0]
    assert totals([-1, -2]) == totals([]) == []
    assert totals([], groups=2) == [0, 0]


def test_empty_axes(library):
    x = library.put(np.zeros((0, 2), "float32"))
    assert_same(library.get(truevec.sum(x, axis=0)), np.zeros(2, "float32"))
    assert np.isnan(library.get(truevec.mean(x, axis=0))).tolist() == [True, True]
    assert np.isnan(truevec.var(x))
    assert tuple(truevec.max(x, axis=1).shape) == (0,)
    with pytest.raises(ValueError, match="empty"):
        truevec.max(x, axis=0)


@pytest.mark.parametrize(
    ("grouping", "indices"),
    [
        ("by", [0, 3, 1]),
        ("by", [0, 2**40, 1]),
        ("offsets", [0, 1, 2, 4]),
        ("offsets", [-1, 1, 2, 3]),
        ("offsets", [0, 2, 1, 3]),
    ],
)
def test_a_bad_index_raises_and_the_next_call_works(library, grouping, indices):
    x, guarded = library.put(np.ones(3)), library.put(np.full(5, 7.0))
    with pytest.raises(IndexError, match=r"out of range|fall"):
        truevec.sum(x, out=guarded[1:4], **{grouping: library.put(np.array(indices))})
    assert library.get(guarded)[[0, 4]].tolist() == [7, 7]
    guarded[1:4] = 7
    with pytest.raises(IndexError, match=r"(keys|offsets)\[\d\] is"):
        truevec.sum(x, out=guarded[1:4], check=False, **{grouping: indices})
    assert truevec.sum(guarded) == 35


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8", "int16", "uint16", "uint32"])
def test_narrow_integers_are_widened(library, dtype):
    top = 1 if dtype == "bool" else int(np.iinfo(dtype).max)
    low = 0 if dtype == "bool" else int(np.iinfo(dtype).min)
    x = library.put(np.array([[top, low], [top, top]], dtype))
    wide = "int64" if dtype == "uint32" else "int32"
    assert repr(truevec.sum(x)) == repr(3 * top + low)
    assert_same(library.get(truevec.mean(x.T, axis=1)), np.array([top, (top + low) / 2]))
    assert_same(library.get(truevec.min(x, axis=1)), np.array([low, top], wide))
    assert_same(library.get(truevec.add(x[1], x[1])), np.full(2, 2 * top, wide))
    with pytest.raises(TypeError, match=f"out has dtype {dtype}"):
        truevec.fill(0, x)


@pytest.mark.parametrize("dtype", INTEGERS)
def test_statistics_of_integers_do_not_wrap(dtype):
    top = np.iinfo(dtype).max
    assert truevec.mean(np.full(3, top, dtype)) == float(top)
    assert truevec.var(np.array([top, top - 2], dtype)) == 1


BIG = 2.0**24


@pytest.mark.parametrize(
    ("name", "dtype", "x", "options", "expected"),
    [
        ("sum", "f4", [[BIG, 1], [1, BIG], [1, 1]], {"axis": 0}, [BIG + 2, BIG + 2]),
        ("sum", "f4", np.array([[BIG, 1, 1], [1, BIG, 1]]).T, {"axis": 0}, [BIG + 2, BIG + 2]),
        ("std", "f4", [[0.1, 1e30]] * 7, {"axis": 0}, [0.0, 0.0]),
        ("mean", "f4", [2.0**127, 2.0**127, 2.0**126], {}, 1.4178431616998943e38),
        ("mean", "i8", [2**62] * 3, {}, 2.0**62),
        ("mean", "f8", [0.1] * 3, {}, 0.1),
        ("var", "f8", [2**52, 2**52 + 1, 2**52 + 3], {}, 1.5555555555555556),
        ("var", "f8", [1, np.inf], {}, np.nan),
        ("std", "f4", [2.0**100, -(2.0**100)], {}, 2.0**100),
        ("nansum", "f4", [BIG, np.nan, 1, 1], {}, BIG + 2),
        ("nanmean", "f4", [BIG, np.nan, 1, 1], {}, 5592406.0),
        ("var", "f8", [0.7, 0.7, 0.7, 1, 2], {"by": [0, 0, 0, 1, 1], "ddof": 1}, [0.0, 0.5]),
        ("sum", "f4", [np.inf, 3, 2, 4], {"by": [0, 0, 1, 1]}, [np.inf, 6.0]),
        ("sum", "i8", [2**53, 1, 5], {"by": [0, 0, 2]}, [2**53 + 1, 0, 5]),
        ("sum", "f4", [1, 1 / BIG, 1 / BIG, 5], {"offsets": [0, 3, 3, 4]}, [1 + 2 / BIG, 0.0, 5.0]),
    ],
)
def test_hard_cases(library, name, dtype, x, options, expected):
    result = getattr(truevec, name)(library.put(np.array(x, dtype)), **options)
    assert repr(library.get(result).tolist() if options else result) == repr(expected)


def test_a_statistic_long_enough_to_go_in_pieces():
    x = np.broadcast_to(np.array([[1.0], [np.nan], [4.0]], "float32"), (3, 2**23 + 1))
    assert (truevec.nanmean(x), truevec.nanstd(x)) == (2.5, 1.5)
    assert truevec.argmax(x, skip_nan=True) == 2 * x.shape[1]
