"""pandas' GroupBy, Resampler and Rolling, beside their own methods, on exact data."""

import numpy as np
import pytest

import truevec
from libraries import need
from test_tables import GROUPINGS, METHODS, ODD, months, ours, random_frame

pd = need("pandas")
# pandas 2 drops some keys under as_index=False, and gives nullable rows of no group a running sum.
IS_OLD = pd.__version__.startswith("2.")


def assert_alike(found, theirs, **options):
    """pandas widens some results, and keeps a type for flags that we read as integers."""
    if found.ndim == 1:
        return pd.testing.assert_series_equal(found, theirs, rtol=1e-6, **options)
    loose = [label for label in ("single", "flag") if label in theirs]
    theirs = theirs.astype(found.dtypes[loose].to_dict())
    return pd.testing.assert_frame_equal(found, theirs, rtol=1e-6, **options)


def grouped_frames(grouping, seeds):
    columns, index, make_by = GROUPINGS[grouping]
    for seed in range(seeds):
        rng = np.random.default_rng(seed)
        values, keys = random_frame(rng)
        frame = pd.concat([values.astype({"flag": np.int32}), keys[columns + index]], axis=1)
        frame = frame.set_index(index) if index else frame
        flags = rng.random(4) < 0.6
        options = dict(zip(["sort", "dropna", "observed", "as_index"], flags.tolist(), strict=True))
        options["as_index"] |= IS_OLD
        yield seed, frame.groupby(make_by(keys), **options)


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_a_groupby_gives_its_own_labels(grouping):
    for seed, grouped in grouped_frames(grouping, 10):
        method = METHODS[seed % len(METHODS)]
        for chosen in (grouped, grouped["Whole"], grouped[["real", "whole"]]):
            assert_alike(ours(method, chosen), getattr(chosen, method)())


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_a_groupby_has_running_sums(grouping):
    for _, grouped in grouped_frames(grouping, 4):
        columns = ["real", "whole"] if IS_OLD else ["real", "Whole", "Real", "whole"]
        for chosen in (grouped[columns], grouped["real"]):
            found = truevec.cumsum(chosen, skip_nan=True)
            assert_alike(found, chosen.cumsum(), check_dtype=False)


def timed_frame(seed):
    values, keys = random_frame(np.random.default_rng(seed))
    return values.astype({"flag": np.int32}).assign(day=keys.day.fillna(pd.Timestamp("2026-03-01")))


@pytest.mark.parametrize("options", [{}, {"closed": "right", "label": "right"}])
def test_a_resampler_gives_its_own_labels(options):
    for seed in range(10):
        frame, method = timed_frame(seed), METHODS[seed % len(METHODS)]
        indexed = frame.set_index("day").tz_localize("Europe/Oslo")
        for bins in (
            frame.resample("MS", on="day", **options),
            indexed.resample("45D", **options),
            indexed.real.resample("W", **options),
            indexed.resample("QS", **options)["Whole"],
            indexed.groupby(np.arange(len(frame)) % 2).resample("MS", **options)[["real", "whole"]],
        ):
            assert_alike(ours(method, bins), getattr(bins, method)())


def test_the_bins_of_groups_hold_their_own_rows():
    days = pd.to_datetime(["2026-02-10", "2026-01-10", "2026-02-01"])
    frame = pd.DataFrame({"shop": 0, "day": days, "net": [4, 1, 8]})
    assert truevec.sum(frame.groupby("shop").resample("MS", on="day").net).tolist() == [1, 12]
    bins = frame.iloc[[1, 2, 0]].groupby("shop").resample("MS", on="day")
    assert truevec.sum(bins[["net"]]).net.tolist() == [1, 12]
    with pytest.raises(ValueError, match="wrong bins"):
        truevec.sum(bins.net)


WINDOWS = {
    "fixed": lambda x: x.rolling(4),
    "longer than the rows": lambda x: x.rolling(50, min_periods=2),
    "centred": lambda x: x.rolling(4, center=True, min_periods=1),
    "open": lambda x: x.rolling(3, closed="neither", min_periods=0),
    "in steps": lambda x: x.rolling(5, step=3, min_periods=2),
    "of days": lambda x: x.rolling("81D"),
    "of days before": lambda x: x.rolling("81D", closed="left"),
    "forward": lambda x: x.rolling(pd.api.indexers.FixedForwardWindowIndexer(window_size=3)),
    "expanding": lambda x: x.expanding(2),
    "in groups": lambda x: x.groupby(np.arange(len(x)) % 3).rolling(3, min_periods=2),
    "of days in groups": lambda x: x.groupby(np.arange(len(x)) % 2).rolling("81D"),
    "expanding in groups": lambda x: x.groupby(np.arange(len(x)) % 3).expanding(),
}


@pytest.mark.parametrize("windows", WINDOWS)
def test_a_rolling_gives_its_own_labels(windows):
    for seed in range(10):
        frame = timed_frame(seed).set_index("day").sort_index()
        method = METHODS[seed % len(METHODS)]
        for rolling in map(WINDOWS[windows], (frame, frame.real, frame.whole)):
            assert_alike(ours(method, rolling), getattr(rolling, method)(), atol=1e-9)


def test_a_rolling_keeps_the_column_that_it_runs_on():
    frame = timed_frame(0).sort_values("day")[["real", "day", "whole"]]
    for rolling in frame.rolling("50D", on="day"), frame.groupby("whole").rolling("50D", on="day"):
        assert_alike(truevec.nansum(rolling), rolling.sum())


def test_history_leaves_no_trace_in_a_window():
    x = pd.Series([np.inf, np.nan, *10.0 ** np.arange(8, -8, -1), 1e-7, 3e-7])
    found = truevec.std(x.rolling(3), ddof=1)
    assert found.iloc[-1] == 1.1547005383792515e-7
    assert found.isna().tolist() == [True] * 4 + [False] * 16
    assert found[12:].equals(truevec.std(x[10:].rolling(3), ddof=1)[2:])
    assert truevec.std(x, window=3, ddof=1).equals(found[2:])
    assert truevec.sum(pd.Series([2**62, 2**62, 3]).rolling(2)).tolist()[1:] == [2.0**63, 2.0**62]


@pytest.fixture
def sales():
    columns = {
        "shop": list("babbab"),
        "price": [4e17, 2, 3, -4e17, 6, np.nan],
        "sold": [1, 3, 1, 1, 1, 9],
    }
    return pd.DataFrame(columns, list("uvwxyz"))


def test_weights_are_a_column_or_its_name(sales):
    expected = pd.DataFrame({"price": [3.0, 1.0]}, pd.Index(["a", "b"], name="shop"))
    for found in (
        truevec.nanmean(sales.groupby("shop"), weights="sold"),
        truevec.nanmean(sales.groupby("shop")[["price"]], weights="sold"),
        truevec.nanmean(sales.groupby("shop").price, weights=sales.sold).to_frame(),
        truevec.nanmean(sales, by="shop", weights="sold"),
        truevec.nanmean(sales[["shop", "price"]], by="shop", weights=sales.sold),
        truevec.nanmean(sales[["shop", "price"]], by="shop", weights=sales.sold.to_numpy()),
    ):
        pd.testing.assert_frame_equal(found, expected)
    numbers = sales[["price", "sold"]]
    assert truevec.nanmean(numbers, axis=0, weights=sales.sold)["price"] == 15 / 7
    assert truevec.nanmean(sales.price, weights=sales.sold) == 15 / 7
    assert truevec.nanmean(numbers.rolling(4), weights="sold").price["x"] == 1.5
    with pytest.raises(ValueError, match="labels"):
        truevec.mean(sales.groupby("shop").price, weights=sales.sold[::-1])
    with pytest.raises(ValueError, match="no column 'mass'"):
        truevec.mean(sales.groupby("shop"), weights="mass")


def test_a_partner_follows_the_rows_that_pandas_has_sorted():
    days = pd.to_datetime(["2026-02-10", "2026-01-10", "2026-02-01"])
    x, weights = pd.Series([4.0, 1.0, 8.0], days), pd.Series([3, 5, 1], days)
    for grouped in x.resample("MS"), x.groupby(months()):
        assert truevec.mean(grouped, weights=weights).tolist() == [1, 5]
        with pytest.raises(ValueError, match="another order"):
            truevec.mean(grouped, weights=weights.to_numpy())


@pytest.mark.parametrize("shops", [list("babbab"), [*"bab", None, *"ab"]])
def test_a_partner_follows_its_rows_into_the_windows_of_groups(sales, shops):
    frame = sales.assign(shop=shops, price=[1.0, 2, 4, 8, 16, 32], sold=[1, 3, 7, 2, 5, 9])
    alone = {
        shop: truevec.mean(rows.price.rolling(2), weights=rows.sold)
        for shop, rows in frame.groupby("shop")
    }
    expected = pd.concat(alone, names=["shop"])
    rolling = frame.groupby("shop").rolling(2)
    assert_alike(truevec.mean(rolling, weights="sold"), expected.to_frame())
    assert_alike(truevec.mean(rolling.price, weights=frame.sold), expected)


@pytest.mark.parametrize("method", ["cov", "corr"])
def test_two_columns_vary_together_as_in_pandas(method):
    rng = np.random.default_rng(1)
    x, y = (pd.Series(rng.normal(size=40)).mask(rng.random(40) < 0.1) for _ in range(2))
    options = {"skip_nan": True} | ({"ddof": 1} if method == "cov" else {})
    for grouped in x.rolling(6, min_periods=3), x.groupby(np.arange(40) % 3):
        found = getattr(truevec, method)(grouped, y, **options)
        assert_alike(found, getattr(grouped, method)(y))


def test_running_sums_keep_the_labels(sales):
    numbers = sales[["price", "sold"]][::-1] / [1e17, 1]
    for axis in (0, "columns"):
        assert_alike(truevec.cumsum(numbers, axis, skip_nan=True), numbers.cumsum(axis=axis))
    assert_alike(truevec.cumsum(sales.sold), sales.sold.cumsum())
    assert truevec.cumsum(sales, by="shop").price["x"] == 3
    assert truevec.cumsum(pd.Series([ODD, 1]), offsets=[0, 1]).tolist() == [ODD, pd.NA]
    with pytest.raises(TypeError, match="pass axis="):
        truevec.cumsum(numbers)


def test_a_frame_may_have_no_rows_or_no_values(sales):
    for grouped in sales[:0].groupby("shop"), sales[["shop"]].groupby("shop"):
        assert_alike(truevec.sum(grouped), grouped.sum())
    assert_alike(truevec.sum(sales.price[:0].rolling(2)), sales.price[:0].rolling(2).sum())


def test_errors_name_the_column(sales):
    frame = sales.assign(note="text", big=2**62)
    with pytest.raises(TypeError, match="column 'note' of x has dtype"):
        truevec.sum(frame.groupby("shop"))
    with pytest.raises(TypeError, match="column 'shop' of x has dtype"):
        truevec.sum(frame.rolling(2))
    with pytest.raises(OverflowError, match="column 'big'"):
        truevec.sum(frame.drop(columns="note").groupby("shop"))
    with pytest.raises(TypeError, match=r"column 'sold'.*missing values"):
        truevec.sum(sales.astype({"sold": "Int64"}).shift().groupby("shop"))


def test_what_is_not_offered_is_refused_by_name(sales):
    timed = sales.set_axis(pd.date_range("2026", periods=6))
    for call, message in [
        (lambda: truevec.mean(sales.price.ewm(2)), "no mean of a ExponentialMovingWindow"),
        (lambda: truevec.std(sales.price.rolling(2, win_type="triang")), "no std of a Window"),
        (lambda: truevec.sum(timed.price.to_period().resample("M")), "no sum of a PeriodIndex"),
        (lambda: truevec.sum(sales.sold.rolling(2), dtype="int64"), "dtype cannot be int64"),
        (lambda: truevec.mean(sales, weights="sold"), "pass axis=0, by= or window="),
        (lambda: truevec.argmax(sales.groupby("shop")), "no argmax of a DataFrameGroupBy"),
        (lambda: truevec.cumsum(sales.price.rolling(2)), "no cumsum of a Rolling"),
        (lambda: truevec.sum(sales.groupby("shop"), axis=0), "DataFrameGroupBy takes no axis="),
        (lambda: truevec.add(sales.groupby("shop"), 1), "x is a DataFrameGroupBy"),
        (lambda: truevec.dot(sales.price, sales.price.rolling(2)), "y is a Rolling"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
