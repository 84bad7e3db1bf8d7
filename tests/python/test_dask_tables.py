"""dask.dataframe's GroupBy, Resampler and Rolling: Dask's labels, and the bits of one frame."""

import numpy as np
import pytest

import truevec
from libraries import optional
from test_tables import METHODS, ours, random_frame

pd = optional("pandas")
dask = optional("dask")
dd = optional("dask.dataframe")


@pytest.fixture(autouse=True)
def in_this_thread():
    with dask.config.set({"scheduler": "synchronous", "dataframe.convert-string": False}):
        yield


def frame_of(seed):
    """With reals whose sums a careless merge would round."""
    rng = np.random.default_rng(seed)
    values, keys = random_frame(rng)
    hard = rng.choice([1e100, -1e100, 0.1], len(values))
    days = pd.date_range("2026-01-01", periods=300)[np.sort(rng.permutation(300)[: len(values)])]
    return pd.concat([values, keys], axis=1).assign(hard=hard).set_axis(days.rename("when"))


VALUES = ["real", "whole", "Whole", "hard"]
OBJECTS = {
    "one key": lambda x: x.groupby("shop", sort=True)[VALUES],
    "in order": lambda x: x.groupby(["till", "shop"], sort=False, dropna=False).Whole,
    "categories": lambda x: x.groupby("size", sort=True, observed=False)[VALUES],
    "a series": lambda x: x.hard.groupby(x.till % 2, sort=True),
    "the index": lambda x: x[VALUES].groupby("when", sort=True),
    "resample": lambda x: x[["real", "hard"]].resample("MS"),
    "rolling": lambda x: x[VALUES].rolling(2, min_periods=1),
    "centred": lambda x: x.hard.rolling(2, center=True),
    "of days": lambda x: x[VALUES].rolling("30D"),
}


@pytest.mark.parametrize("kind", OBJECTS)
def test_any_partitions_give_the_bits_of_one_frame(kind):
    group = OBJECTS[kind]
    for seed, method in enumerate(METHODS):
        frame = frame_of(seed)
        lazy = dd.from_pandas(frame, npartitions=[6, 2, 1][seed % 3])
        found = ours(method, group(lazy))
        computed, expected = found.compute(), ours(method, group(frame))
        assert pd.DataFrame(computed).equals(pd.DataFrame(expected))
        if seed == 0:
            theirs = getattr(group(lazy), method)()
            assert type(found) is type(theirs)
            theirs = theirs.compute()
            if kind == "in order":  # Dask's own is then that of its hash.
                computed, theirs = computed.sort_index(), theirs.sort_index()
            for our_axis, their_axis in zip(computed.axes, theirs.axes, strict=True):
                pd.testing.assert_index_equal(our_axis, their_axis)


@pytest.mark.parametrize("kind", list(OBJECTS)[:5])
def test_running_sums_go_on_through_the_partitions(kind):
    group = OBJECTS[kind]
    for seed, partitions in enumerate([6, 2]):
        frame = frame_of(seed)
        lazy = dd.from_pandas(frame, npartitions=partitions)
        found = truevec.cumsum(group(lazy), skip_nan=True)
        assert found.divisions == lazy.divisions
        expected = truevec.cumsum(group(frame), skip_nan=True)
        assert pd.DataFrame(found.compute()).equals(pd.DataFrame(expected))


def test_columns_are_reduced_without_keys():
    frame = frame_of(1)[VALUES]
    lazy = dd.from_pandas(frame, npartitions=5)
    for call in (
        lambda x: truevec.nanvar(x, axis=0, ddof=1),
        lambda x: truevec.nanmean(x, axis=0, weights="Whole"),
        lambda x: truevec.cumsum(x, axis=0, skip_nan=True),
        lambda x: truevec.cumsum(x.hard),
    ):
        assert call(lazy).compute().equals(call(frame))
    assert truevec.dot(lazy.hard, lazy.whole) == truevec.dot(frame.hard, frame.whole)
    assert truevec.sum(lazy.hard[lazy.hard == 5]) == 0
    assert np.isnan(truevec.nanmax(lazy.Whole[lazy.hard == 5]))


def test_a_second_column_travels_with_its_rows():
    frame = frame_of(0)[["shop", "hard", "Whole"]]
    lazy = dd.from_pandas(frame, npartitions=5)
    for call in (
        lambda x: truevec.nanmean(x, by="shop", weights="Whole"),
        lambda x: truevec.cov(x.groupby("shop").hard, x.Whole, skip_nan=True),
        lambda x: truevec.corr(x[["hard", "Whole"]].rolling(3), "Whole", skip_nan=True),
        lambda x: truevec.nanmean(x[["hard", "Whole"]].resample("QS"), weights="Whole").hard,
    ):
        assert call(lazy).compute().equals(call(frame))


def never(frame):
    raise AssertionError("it was computed")


def test_mistakes_are_raised_before_anything_is_computed():
    frame = frame_of(0)
    lazy = dd.from_pandas(frame, npartitions=3).map_partitions(never, meta=frame[:0])
    assert isinstance(truevec.sum(lazy.groupby("shop").real), dd.Series)
    for call, message in [
        (lambda: truevec.sum(lazy.groupby("shop")), "column 'size'|column 'day'"),
        (lambda: truevec.sum(lazy[["real", "day"]].resample("MS")), "column 'day'"),
        (lambda: truevec.cumsum(lazy.groupby("shop").day), "column 'day'"),
        (lambda: truevec.cumsum(lazy.real.rolling(2)), "no cumsum of a Rolling"),
        (lambda: truevec.sum(lazy.groupby("shop").rolling(2)), "no Rolling of Dask's GroupBy"),
        (lambda: truevec.sum(lazy[VALUES]), "pass axis=0"),
        (lambda: truevec.sum(lazy[VALUES], axis=1), "pass axis=0"),
        (lambda: truevec.sum(lazy[["real", "day"]], axis=0), "column 'day'"),
        (lambda: truevec.mean(lazy.groupby("shop").real, weights=frame.real), "one of its columns"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
    other = dd.from_pandas(frame.real[::-1], npartitions=3, sort=False)
    with pytest.raises(ValueError, match="one Dask frame"):
        truevec.mean(lazy.groupby("shop").real, weights=other)
