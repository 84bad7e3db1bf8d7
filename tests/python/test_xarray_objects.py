"""xarray's GroupBy, Resample, Rolling and Weighted, beside their own methods."""

import numpy as np
import pytest

import truevec
from libraries import need, optional
from oracle import assert_same
from test_tables import METHODS, assert_alike, ours, random_dataset

xr = need("xarray")
pytestmark = pytest.mark.filterwarnings("ignore:Degrees of freedom|invalid value|All-NaN")


def dataset(seed):
    data = random_dataset(np.random.default_rng(seed)).sortby("time").drop_vars(["note", "name"])
    zone = np.arange(data.heat.size).reshape(data.heat.shape) % 3
    return data.assign_coords(zone=(data.heat.dims, zone), odd=("time", data["count"].values % 2))


@pytest.fixture(params=["numpy", "dask"])
def hold(request):
    if request.param == "numpy":
        return lambda data: data
    optional("dask")
    return lambda data: data.chunk(time=7, site=1).assign_coords(data.coords)


GROUPINGS = {
    "months": lambda x: x.groupby("time.month"),
    "missing keys": lambda x: x.groupby("depth"),
    "bins": lambda x: x.groupby_bins("depth", [-9, -5, 0.5, 9]),
    "two keys": lambda x: x.groupby(["odd", "time.season"]),
    "a map": lambda x: x.groupby("zone"),
    "resample": lambda x: x.resample(time="MS"),
    "rolling": lambda x: x.rolling(time=3),
    "centred": lambda x: x.rolling(time=4, center=True, min_periods=2),
    "cumulative": lambda x: x.cumulative("time"),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_an_object_gives_its_own_labels(grouping, hold):
    group = GROUPINGS[grouping]
    for seed, method in enumerate(METHODS):
        data, options = dataset(seed), {"ddof": 1} if method == "var" else {}
        for x in (data, data.heat) if grouping != "a map" else (data[["heat"]], data.heat):
            found = ours(method, group(hold(x)))
            assert bool(found.chunks) == bool(hold(x).chunks)
            assert_alike(found, getattr(group(x), method)(**options))


def test_groups_may_take_other_dimensions_too(hold):
    data = dataset(1)
    for x in data, data.heat:
        for group in GROUPINGS["months"], GROUPINGS["resample"]:
            assert_alike(truevec.nanmean(group(hold(x)), dim=...), group(x).mean(...))
    with pytest.raises(ValueError, match="dim= must include"):
        truevec.mean(data.groupby("odd"), dim="site")


def test_times_and_text_are_resampled_as_in_xarray():
    data = random_dataset(np.random.default_rng(2)).sortby("time")
    data = data.assign(when=data.time.reset_coords(drop=True)).drop_vars("name")
    assert_alike(truevec.nanmax(data.groupby("depth")), data.groupby("depth").max())
    across = data[["when", "heat"]].groupby(["time.month", "site"])
    assert_alike(truevec.nanmax(across), across.max())
    bins = data.resample(time="QS")
    assert abs(truevec.mean(bins).when - bins.mean().when).max() <= np.timedelta64(1, "s")


@pytest.mark.parametrize("dim", [None, "site", "time", ["time", "site"]])
@pytest.mark.parametrize("method", ["mean", "sum"])
def test_a_weighted_gives_its_own_labels(method, dim, hold):
    data = dataset(3)
    weights = xr.DataArray([0.25, 2], {"site": data.site.values}, "site", "area")
    for x in data.drop_vars("height"), data.heat:
        found = ours(method, hold(x).weighted(weights), dim=dim)
        assert_alike(found, getattr(x.weighted(weights), method)(dim))


def test_an_area_weighted_mean_has_the_same_bits_at_any_chunks():
    optional("dask")
    values = np.random.default_rng(0).normal(280, 10, (5, 18, 12)).astype(np.float32)
    heat = xr.DataArray(values, {"lat": np.linspace(-85, 85, 18)}, ["time", "lat", "lon"])
    area = np.cos(np.deg2rad(heat.lat))
    expected = truevec.mean(values, (1, 2), weights=area.values[:, None])
    for chunks in {"lat": 5}, {"time": 2, "lon": 7}:
        found = truevec.mean(heat.chunk(chunks).weighted(area), dim=["lat", "lon"])
        assert_same(found.values, expected)
    assert truevec.mean(heat, weights=area) == truevec.mean(values, weights=area.values[:, None])


def test_a_second_array_meets_the_groups_by_name(hold):
    data = dataset(4)
    heat, weights = data.heat, data["count"] + 1
    found = truevec.nanmean(hold(heat).groupby("odd"), weights=weights)
    theirs = [heat.weighted(weights * (data.odd == key)).mean("time") for key in (0, 1)]
    np.testing.assert_allclose(found.transpose("odd", ...), theirs, 1e-12)
    for method in "cov", "corr":
        found = getattr(truevec, method)(hold(heat), weights, dim="time", skip_nan=True)
        xr.testing.assert_allclose(found, getattr(xr, method)(heat, weights, "time"))
    found = truevec.nanmean(hold(heat).rolling(time=3, min_periods=1), weights=weights)
    last = heat[:, -3:].weighted(weights).mean("time")
    np.testing.assert_allclose(found[:, -1], last, 1e-12)


def test_running_sums_and_windows_keep_the_labels(hold):
    data = dataset(5)
    for x in data, data.heat:
        found = truevec.cumsum(hold(x), dim="time", skip_nan=True)
        assert_alike(found, x.cumsum("time").assign_coords(x.coords))
        windows = truevec.nansum(hold(x), window=3, dim="time")
        assert_alike(
            windows,
            x.rolling(time=3, min_periods=1)
            .sum()
            .isel(time=slice(2, None))
            .transpose(*windows.dims),
        )
    found = truevec.cumsum(hold(data.heat).groupby("odd"), skip_nan=True)
    assert_alike(found, data.heat.groupby("odd").cumsum().assign_coords(data.heat.coords))


def test_what_is_not_offered_is_refused_by_name():
    data = dataset(0)
    for call, message in [
        (lambda: truevec.var(data.weighted(data.height)), "no var of a DatasetWeighted"),
        (lambda: truevec.sum(xr.DataTree(data), dim="time"), "no sum of a DataTree"),
        (lambda: truevec.sum(data.coarsen(site=2)), "no sum of a DatasetCoarsen"),
        (lambda: truevec.sum(data.rolling(site=2, time=2)), "several dimensions"),
        (lambda: truevec.sum(data.rolling(time=2), dim="site"), "no dim="),
        (lambda: truevec.sum(data.assign(note=data.time.astype(str)).rolling(time=2)), "'note'"),
    ]:
        with pytest.raises(TypeError, match=message):
            call()
