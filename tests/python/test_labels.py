"""xarray, pandas and polars."""

import numpy as np
import pytest

import truevec
from libraries import need, optional
from oracle import assert_same, sample

pd = need("pandas")
xr = need("xarray")


@pytest.fixture(params=["numpy", "dask"])
def cube(request):
    coords = {"time": [10, 20, 30, 40], "site": list("abc"), "season": ("time", list("wssw"))}
    array = xr.DataArray(sample("float32", (3, 4, 2)), coords, ("site", "time", "level"), "heat")
    if request.param == "numpy":
        return array
    optional("dask")
    return array.chunk(time=3, site=2)


def test_dimensions_are_reduced_by_name(cube):
    found = truevec.std(cube, dim=["time", "level"], ddof=1)
    assert type(found.data) is type(cube.data)
    xr.testing.assert_identical(
        found, cube.std(["time", "level"]).copy(data=truevec.std(cube.values, (1, 2), ddof=1))
    )
    xr.testing.assert_identical(truevec.max(cube, axis=1), cube.max("time"))
    assert truevec.sum(cube) == truevec.sum(cube.values)


def test_groups_are_named_by_a_coordinate(cube):
    found = truevec.mean(cube, by="season")
    assert (found.dims, found.season.values.tolist()) == (("site", "season", "level"), ["s", "w"])
    assert_same(found.sel(season="w").values, truevec.mean(cube.values[:, ::3], 1))


def test_two_arrays_meet_by_name(cube):
    weights = xr.DataArray(np.float32([1, 2, 3, 4]), {"time": cube.time.values}, "time")
    found = truevec.dot(cube, weights, dim="time")
    assert found.dims == ("site", "level")
    assert_same(found.values, truevec.dot(cube.values, weights.values[:, None], 1))
    with pytest.raises(ValueError, match="align"):
        truevec.dot(cube, weights[::-1], dim="time")
    with pytest.raises(ValueError, match="no dimension 'depth'"):
        truevec.sum(cube, dim="depth")


def test_a_dataset_is_reduced_variable_by_variable(cube):
    found = truevec.sum(xr.Dataset({"heat": cube, "height": ("site", [1, 2, 3])}), dim="time")
    xr.testing.assert_identical(found.heat, truevec.sum(cube, dim="time"))
    assert found.height.values.tolist() == [1, 2, 3]


@pytest.fixture
def frame():
    columns = {
        "shop": ["b", "a", None, "b", "b"],
        "price": [1e100, 2, 7, 3, -1e100],
        "sold": [2**53, 5, 0, 1, 0],
    }
    return pd.DataFrame(columns, list("vwxyz"))


def test_a_frame_is_grouped_as_groupby_does(frame):
    expected = pd.DataFrame(
        {"price": [2.0, 3.0], "sold": [5, 2**53 + 1]}, pd.Index(["a", "b"], name="shop")
    )
    pd.testing.assert_frame_equal(truevec.sum(frame, by="shop"), expected)
    pd.testing.assert_series_equal(truevec.sum(frame.price, by=frame.shop), expected.price)
    both = truevec.max(frame.price, by=[frame.shop, frame.sold > 0])
    pd.testing.assert_series_equal(both, frame.price.groupby([frame.shop, frame.sold > 0]).max())


def test_axes_of_a_frame_keep_the_other_labels(frame):
    numbers = frame[["price", "sold"]]
    pd.testing.assert_series_equal(
        truevec.mean(numbers, axis=0), pd.Series({"price": 2.4, "sold": (2**53 + 6) / 5})
    )
    pd.testing.assert_series_equal(truevec.max(numbers, axis="columns"), numbers.max(axis=1))


def test_labels_that_disagree_are_an_error(frame):
    with pytest.raises(ValueError, match="labels"):
        truevec.sum(frame.price, by=frame.shop[::-1])
    with pytest.raises(ValueError, match="labels"):
        truevec.dot(frame.price, frame.price[::-1], by=[0] * 5)


@pytest.mark.parametrize("kind", ["pandas", "polars"])
def test_a_null_is_missing_under_skip_nan(kind):
    def series(values):
        return (
            pd.Series(pd.array(values)) if kind == "pandas" else optional("polars").Series(values)
        )

    integers, reals = series([2**53, None, 1]), series([1.0, None, 2.0])
    assert truevec.nansum(integers) == 2**53 + 1
    assert truevec.mean(reals, skip_nan=True) == truevec.partial(reals, skip_nan=True).mean() == 1.5
    assert truevec.partial(reals, weights=series([3, 1, None]), skip_nan=True).mean() == 1
    assert truevec.argmin(integers, skip_nan=True) == 2
    assert list(truevec.nansum(integers, by=np.array([0, 1, 0]))) == [2**53 + 1, 0]
    assert truevec.dot(reals, reals, skip_nan=True) == 5
    with pytest.raises(TypeError, match="missing values"):
        truevec.sum(reals)
