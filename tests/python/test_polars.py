"""polars frames by column name, and expressions, beside polars' own methods on exact data."""

import datetime

import numpy as np
import pytest

import truevec
from libraries import optional
from test_tables import METHODS, ODD, ours

pl = optional("polars")
testing = optional("polars.testing")


def random_frame(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(1, 40))

    def with_nulls(values):
        return pl.Series(values).scatter(np.flatnonzero(rng.random(rows) < 0.25), None)

    return pl.DataFrame(
        {
            "real": with_nulls(rng.integers(-9, 9, rows) / 4),
            "shop": with_nulls(rng.choice(list("cab"), rows)),
            "whole": with_nulls(rng.integers(-9, 9, rows)),
            "day": [datetime.date(2026, 1, int(day)) for day in rng.integers(1, 4, rows)],
            "full": rng.integers(-9, 9, rows),
        }
    )


VALUES = pl.col("real", "whole", "full")


@pytest.mark.parametrize("by", ["shop", "full", ["day", "shop"], pl.col("day").dt.day() % 2])
def test_a_frame_is_grouped_as_polars_groups_it(by):
    for seed in range(15):
        method, frame = METHODS[seed % len(METHODS)], random_frame(seed)
        frame = frame.drop({"shop", "day"} - {*frame.select(by).columns})
        grouped = frame.group_by(by, maintain_order=True)
        theirs = grouped.agg(getattr(pl.exclude(frame.select(by).columns), method)())
        testing.assert_frame_equal(ours(method, frame, by=by), theirs)
        testing.assert_frame_equal(ours(method, grouped), theirs)
        testing.assert_frame_equal(ours(method, frame.lazy(), by=by).collect(), theirs)


@pytest.mark.parametrize("method", METHODS)
def test_an_expression_works_wherever_an_aggregation_does(method):
    for seed in range(5):
        frame = random_frame(seed)
        frame = frame.clear() if seed == 0 else frame
        found, theirs = ours(method, VALUES), getattr(VALUES, method)()
        for query in (
            lambda e, x=frame: x.select(e),
            lambda e, x=frame: x.group_by("shop", maintain_order=True).agg(e),
            lambda e, x=frame: x.with_columns(e.over("shop", "day")),
            lambda e, x=frame: x.sort("day").group_by_dynamic("day", every="2d").agg(e),
            lambda e, x=frame: x.with_row_index().rolling("index", period="3i").agg(e),
        ):
            testing.assert_frame_equal(query(found), query(theirs))
        if seed:
            numbers = frame.select(VALUES)
            testing.assert_frame_equal(ours(method, numbers, axis=0), numbers.select(theirs))


def test_running_sums_windows_and_indices_stay_in_their_group():
    for seed in range(6):
        frame, full = random_frame(seed), pl.col("full")
        for found, theirs in [
            (truevec.cumsum(VALUES, skip_nan=True), VALUES.cum_sum()),
            (truevec.sum(full, window=3), full.rolling_sum(3)),
            (truevec.argmax(VALUES, skip_nan=True), VALUES.arg_max().cast(pl.Int64)),
        ]:
            testing.assert_frame_equal(frame.select(found), frame.select(theirs))
            testing.assert_frame_equal(
                frame.select(found.over("shop")), frame.select(theirs.over("shop"))
            )
        frame = frame.drop("day")
        running = frame.with_columns(VALUES.cum_sum().over("shop"))
        testing.assert_frame_equal(truevec.cumsum(frame, by="shop", skip_nan=True), running)


def test_each_result_is_rounded_once_in_any_chunks():
    frame = pl.DataFrame({"k": list("aabaa"), "x": [4e17, 3, 7, -4e17, 5], "w": [1, 1, 2, 1, 1]})
    for pieces in frame, pl.concat([frame[:1], frame[1:]], rechunk=False):
        grouped = pieces.lazy().group_by("k").agg(truevec.mean(pl.col("x"), weights="w"))
        assert grouped.collect(engine="streaming").sort("k").rows() == [("a", 2), ("b", 7)]
        assert truevec.mean(pieces, by="k", weights="w").rows() == [("a", 2), ("b", 7)]
        assert pieces.select(truevec.corr(pl.col("x"), pl.col("x"))).item() == 1
    mixed = pl.DataFrame({"whole": [2**53, 1], "real": [0.5, 0.25]})
    assert truevec.sum(mixed, axis=0).row(0) == (ODD, 0.75)


def test_keys_and_weights_in_other_forms():
    frame = pl.DataFrame({"k": [1, 0, 1], "x": [1.0, 2.0, 4.0]})
    weights = pl.col("x") * 2
    for table in frame, frame.lazy(), frame.cast({"k": pl.Decimal(9, 0)}):
        found = truevec.mean(table, by="k", weights=weights)
        assert found.lazy().collect().rows() == [(1, 3.4), (0, 2)]
    assert truevec.mean(frame.drop("k"), axis=0, weights=weights).rows() == [(3,)]
    assert truevec.sum(frame, by=pl.Series("k", list("bab"))).rows() == [("b", 5), ("a", 2)]


def test_mistakes_are_named():
    frame = random_frame(1)
    for call, message in [
        (lambda: truevec.nansum(frame, by="shop"), "column 'day' of x has dtype Date"),
        (lambda: truevec.sum(frame.drop("day"), by="shop"), "column 'real' of x has missing"),
        (lambda: frame.select(truevec.sum(pl.col("day"))), "column 'day'"),
        (lambda: truevec.sum(pl.col("real"), axis=0), "an expression takes no axis="),
        (lambda: truevec.sum(frame.rolling("full", period="2i")), "no RollingGroupBy"),
        (lambda: truevec.sum(frame.lazy()), "x is a LazyFrame"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()


def test_short_columns_give_together_what_long_ones_give_alone(monkeypatch):
    reals = [1e100, 0.1, -1e100, 3.0, 0.7]
    frame = pl.DataFrame(
        {
            "net": reals,
            "on": [True, False] * 2 + [True],
            "back": reals[::-1],
            "odd": [2**53 + 1] * 5,
        }
    ).with_columns(small=pl.Series([1, 2, 3, 4, None], dtype=pl.Int8))
    keys = pl.Series("key", list("abaab"))
    calls = [
        lambda: truevec.nansum(frame, by=keys),
        lambda: truevec.nanmax(frame, window=2),
        lambda: truevec.argmin(frame, axis=0, skip_nan=True),
        lambda: truevec.nanvar(frame, by=keys, ddof=2),
        lambda: truevec.cumsum(frame, axis=0, skip_nan=True),
        lambda: truevec.sum(keys.to_frame(), by="key"),
    ]
    together = [call() for call in calls]
    monkeypatch.setattr("truevec._polars.SHORT", 0)
    for found, call in zip(together, calls, strict=True):
        assert (found.schema, found.rows()) == (call().schema, call().rows())
