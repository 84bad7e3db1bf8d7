"""Tables and series, from the user's object to the labelled result, beside the library's own.

The peer "tenth" is truevec with a tenth of the rows, and of the groups or the window.
"""

import importlib
import os
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

import truevec
from speed.contenders import Contender, Entrants
from speed.dask_mean import peak_bytes
from speed.work import Table

SAMPLES = 8
GRID = (90, 180)


class Race(NamedTuple):
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    # Of a result of ours: some of its outputs, each with its terms.
    sample: Callable[[Any], list[tuple[Any, Any]]]


def frame_of(case: Table) -> Any:
    """A key, then columns of float64, int64 and float32 in turn."""
    pd, rng = importlib.import_module("pandas"), np.random.default_rng(0)
    keys = rng.integers(0, max(case.groups, 1), case.rows)
    columns = {"key": pd.Series(keys).astype(str) if case.text else keys}
    for number in range(case.columns):
        values = rng.normal(100, 30, case.rows)
        columns[f"v{number}"] = values.astype([np.float64, np.int64, np.float32][number % 3])
    return pd.DataFrame(columns)


def some(count: int) -> list[int]:
    return [count - 1, *np.random.default_rng(1).integers(0, count, SAMPLES - 1).tolist()]


def options_of(case: Table) -> dict[str, Any]:
    return {"ddof": 1} if case.op == "var" else {}


def by_key(case: Table) -> Race:
    frame, function = frame_of(case), getattr(truevec, "nan" + case.op)
    options = options_of(case)

    def sample(result: Any) -> list[tuple[Any, Any]]:
        table = result.to_pandas().set_index("key") if case.library == "polars" else result
        places = zip(some(len(table)), some(case.columns), strict=True)
        cells = [(table.index[row], f"v{column}") for row, column in places]
        return [(table.at[key, name], frame[name][frame.key == key]) for key, name in cells]

    if case.library == "pandas":
        return Race(
            lambda: function(frame.groupby("key"), **options),
            lambda: getattr(frame.groupby("key"), case.op)(),
            sample,
        )
    os.environ["POLARS_MAX_THREADS"] = "1"
    pl = importlib.import_module("polars")
    table, own = pl.from_pandas(frame), getattr(pl.all(), case.op)()
    return Race(
        lambda: function(table, by="key", **options),
        lambda: table.group_by("key", maintain_order=True).agg(own),
        sample,
    )


def running(case: Table) -> Race:
    frame = frame_of(case)

    def sample(result: Any) -> list[tuple[Any, Any]]:
        earlier = [(row, frame[: row + 1]) for row in some(case.rows)]
        return [(result[row], rows.v0[rows.key == frame.key[row]]) for row, rows in earlier]

    return Race(
        lambda: truevec.cumsum(frame.groupby("key").v0, skip_nan=True),
        lambda: frame.groupby("key").v0.cumsum(),
        sample,
    )


def rolling(case: Table) -> Race:
    series, function = frame_of(case).v0, getattr(truevec, "nan" + case.op)

    def sample(result: Any) -> list[tuple[Any, Any]]:
        firsts = some(case.rows - case.window + 1)[: 2 if case.window > 1000 else None]
        return [(result[i + case.window - 1], series[i : i + case.window]) for i in firsts]

    return Race(
        lambda: function(series.rolling(case.window), **options_of(case)),
        lambda: getattr(series.rolling(case.window), case.op)(),
        sample,
    )


def monthly(case: Table) -> Race:
    """Each chunk is made afresh, as if it were read from a file."""
    xr, da = importlib.import_module("xarray"), importlib.import_module("dask.array")
    values = np.random.default_rng(0).standard_normal((case.rows, *GRID), np.float32) + 280
    days = xr.date_range("1981-01-01", periods=case.rows)
    held = xr.DataArray(values, {"time": days}, ["time", "lat", "lon"], "heat")
    data = held.copy(data=da.from_array(values, (365, *GRID), name=False).map_blocks(np.copy))
    mean: Any = truevec.nanmean

    def sample(result: Any) -> list[tuple[Any, Any]]:
        outputs = [result[month, month % GRID[0], 7] for month in some(len(result))]
        return [
            (output.values[()], held.sel(time=str(output.time.values)[:7])[:, month % GRID[0], 7])
            for output, month in zip(outputs, some(len(result)), strict=True)
        ]

    return Race(
        lambda: mean(data.resample(time="MS")).compute(),
        lambda: data.resample(time="MS").mean().compute(),
        sample,
    )


def race_of(case: Table) -> Race:
    if case.library == "xarray":
        return monthly(case)
    return (rolling if case.window else running if case.op == "cumsum" else by_key)(case)


def true_value(op: str, terms: Any) -> Fraction:
    values = [Fraction(term) for term in np.asarray(terms).tolist()]
    total, count = sum(values, Fraction()), len(values)
    if op == "var":
        return (sum(value * value for value in values) - total * total / count) / (count - 1)
    return total / count if op == "mean" else total


def is_nearest(output: Any, value: Fraction) -> bool:
    if isinstance(output, np.integer):
        return bool(output == value)
    error = abs(Fraction(output.item()) - value)
    neighbours = (np.nextafter(output, output.dtype.type(end)) for end in (-np.inf, np.inf))
    return all(error <= abs(Fraction(neighbour.item()) - value) for neighbour in neighbours)


def labels_and_values(result: Any) -> tuple[list[Any], Any]:
    if hasattr(result, "to_series") and hasattr(result, "schema"):
        result = result.to_pandas().set_index("key")
    axes = result.axes if hasattr(result, "axes") else [result.dims, result.indexes["time"]]
    return [list(axis) for axis in axes], np.asarray(result, np.float64)


def entrants(case: Table) -> Entrants:
    race = race_of(case)
    smaller = replace(
        case, rows=case.rows // 10, groups=case.groups // 10, window=case.window // 10
    )
    most_bytes: list[Callable[[], int]] = []
    if case.library == "xarray":
        most_bytes.append(lambda: 2 * peak_bytes(race.theirs))

    def fault() -> str:
        result = race.ours()
        (labels, values), (their_labels, theirs) = map(labels_and_values, (result, race.theirs()))
        if labels != their_labels:
            return "the labels are not the library's"
        if not np.allclose(values, theirs, 1e-4, 1e-6, equal_nan=True):
            return "the results are far from the library's"
        for output, terms in race.sample(result):
            if np.isfinite(output) and not is_nearest(output, true_value(case.op, terms)):
                return f"{output!r} is not the true value rounded once"
        peak = peak_bytes(race.ours)
        return next((f"it takes {peak} bytes" for most in most_bytes if peak > most()), "")

    def enter(name: str) -> Contender:
        if name == "ours":
            return Contender(race.ours, fault)
        if name != "tenth":
            return Contender(race.theirs)
        run = race_of(smaller).ours
        most_bytes.append(lambda: 12 * peak_bytes(run) + 2**22)
        return Contender(run)

    return enter
