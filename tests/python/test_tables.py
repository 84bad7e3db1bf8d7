"""Labels, order, shape and values beside each library's own method, on exact data."""

import datetime
import decimal

import numpy as np
import pytest

import truevec
from libraries import need, optional

pd = need("pandas")
xr = need("xarray")

METHODS = ["sum", "mean", "min", "max", "var"]
ODD = 2**53 + 1


def ours(method, x, **options):
    if method == "var":
        options["ddof"] = 1
    return getattr(truevec, "nan" + method)(x, **options)


def with_gaps(rng, values, dtype=None):
    return pd.Series(values, dtype=dtype).mask(rng.random(len(values)) < 0.25).array


def random_frame(rng):
    """Unsorted, with repeated labels, missing keys, and months in which nothing happens."""
    rows = int(rng.integers(1, 40))

    def small():
        return rng.integers(-9, 9, rows)

    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(40 * rng.integers(0, 12, rows), "D")
    columns = {
        "real": with_gaps(rng, small() / 4),
        "single": (small() / 2).astype(np.float32),
        "whole": small(),
        "Whole": with_gaps(rng, small(), "Int64"),
        "Real": with_gaps(rng, small() / 8, "Float64"),
        "flag": small() > 0,
    }
    keys = {
        "shop": with_gaps(rng, rng.choice(list("cab"), rows)),
        "size": pd.Categorical(rng.choice(["s", "l"], rows), ["s", "m", "l"]),
        "day": with_gaps(rng, days) if rows > 9 else days,
        "till": rng.integers(250, 256, rows).astype(np.uint8),
    }
    return pd.DataFrame(columns), pd.DataFrame(keys)


def months(**options):
    return pd.Grouper(freq="MS", **options)


# The keys that are columns, those that are the index, and what to group by.
GROUPINGS = {
    "column": (["shop"], [], lambda keys: "shop"),
    "category": (["size"], [], lambda keys: "size"),
    "columns": (["shop", "size", "till"], [], lambda keys: ["size", "shop", "till"]),
    "series": ([], [], lambda keys: keys.shop),
    "array": ([], ["shop"], lambda keys: keys.till.to_numpy()),
    "level": ([], ["till", "shop"], lambda keys: "shop"),
    "levels": ([], ["till", "shop"], lambda keys: ["shop", "till"]),
    "function": ([], ["till"], lambda keys: lambda till: till % 2),
    "sorting": (["till"], ["shop"], lambda keys: pd.Grouper(key="till", sort=True)),
    "sorting a level": ([], ["shop", "till"], lambda keys: pd.Grouper(level="till", sort=True)),
    "bins": ([], ["day"], lambda keys: months()),
    "bins in a list": ([], ["day"], lambda keys: [months()]),
    "bins of a column": (["day"], ["till"], lambda keys: months(key="day")),
    "bins of a level": ([], ["till", "day"], lambda keys: months(level="day")),
    "bins and a column": (["day", "till"], [], lambda keys: [months(key="day"), "till"]),
}


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_frames_are_grouped_as_pandas_groups_them(grouping):
    columns, index, make_by = GROUPINGS[grouping]
    for seed in range(20):
        values, keys = random_frame(np.random.default_rng(seed))
        frame = pd.concat([values, keys[columns + index]], axis=1)
        frame = frame.set_index(index) if index else frame
        method = METHODS[seed % len(METHODS)]
        if method in ("min", "max"):
            frame = frame.astype({"flag": np.int32})  # As we read it.
        theirs = getattr(frame.groupby(make_by(keys), observed=True), method)()
        found = ours(method, frame, by=make_by(keys))
        theirs = theirs.astype({"single": np.float32})  # pandas widens some.
        pd.testing.assert_frame_equal(found, theirs, rtol=1e-6)
        if not columns:
            column = ours(method, frame.Whole, by=make_by(keys))
            pd.testing.assert_series_equal(column, theirs.Whole)


@pytest.mark.parametrize("axis", [0, 1])
@pytest.mark.parametrize("backend", [None, "numpy_nullable", "pyarrow"])
def test_frames_are_reduced_along_axes_as_pandas_does(axis, backend):
    if backend == "pyarrow":
        optional("pyarrow")
    for seed in range(15):
        frame = random_frame(np.random.default_rng(seed))[0]
        frame = frame.convert_dtypes(dtype_backend=backend) if backend else frame
        method = METHODS[seed % len(METHODS)]
        theirs = getattr(frame.astype("Float64").astype(float), method)(axis=axis)
        found = ours(method, frame, axis=axis)
        pd.testing.assert_series_equal(found.astype("Float64").astype(float), theirs, rtol=1e-6)


def test_an_index_counts_the_rows_as_they_were_given():
    days = pd.to_datetime(["2026-02-10", "2026-01-10", "2026-02-01", "2026-01-01"])
    x = pd.Series([200.0, 1.0, 200.0, 0.5], days)
    assert truevec.sum(x, by=months()).tolist() == [1.5, 400]
    assert truevec.argmax(x, by=months()).tolist() == [1, 0]
    assert truevec.dot(x, [1.0, 2.0, 3.0, 4.0], by=months()).tolist() == [4, 800]


def test_the_extreme_of_no_integers_is_missing():
    x = pd.Series([ODD, None, None], dtype="Int64")
    assert truevec.nanmax(x, by=np.array([0, 0, 1])).tolist() == [ODD, pd.NA]
    assert truevec.min(pd.Series([ODD]), offsets=[0, 1, 1]).tolist() == [ODD, pd.NA]
    assert truevec.nanmin(x.array, by=[0, 0, 1]).tolist() == [ODD, None]
    segments = truevec.max(xr.DataArray([3], dims="t"), offsets=[0, 0, 1], dim="t")
    np.testing.assert_array_equal(segments, [np.nan, 3])


def test_each_column_is_reduced_in_its_own_type():
    frame = pd.DataFrame({"whole": [2**53, 1], "real": [0.5, 0.25]})
    assert truevec.sum(frame, axis=0).tolist() == [ODD, 0.75]
    assert truevec.dot(frame * 0 + 1, frame, axis=0).tolist() == [ODD, 0.75]


def test_columns_of_any_numeric_type_are_read_together():
    frame = pd.DataFrame({"whole": [1, 2], "real": [0.5, 0.25], "flag": [True, False]})
    assert truevec.sum(frame) == truevec.sum(frame.convert_dtypes()) == 4.75
    pa = optional("pyarrow")
    assert truevec.sum(frame.convert_dtypes(dtype_backend="pyarrow")) == 4.75
    assert truevec.sum(pa.table(frame)) == 4.75
    assert truevec.sum(pa.array([True, True])) == truevec.sum(pa.chunked_array([[True] * 2])) == 2


def test_a_list_of_keys_is_not_a_list_of_columns():
    frame = pd.DataFrame(np.arange(12).reshape(4, 3))
    by = [0, 1, 5, 0]
    pd.testing.assert_frame_equal(truevec.sum(frame, by=by), frame.groupby(by).sum())


def test_narrow_keys_are_read_and_masked_ones_refused():
    x = pd.array([1, None, 4], "Int64")
    assert truevec.nanmean(x, by=np.uint8([255, 255, 255]))[255] == 2.5
    masked = np.ma.array([0, 1, 1], mask=[0, 0, 1])
    for values in (x, pd.Series(x), xr.DataArray([1, 2, 3]), np.ones(3)):
        with pytest.raises(TypeError, match="by is masked"):
            truevec.nanmean(values, by=masked)


@pytest.mark.parametrize("kind", ["pandas", "polars", "pyarrow"])
def test_a_column_that_is_not_numbers_is_named(kind):
    library = optional(kind)
    table = library.table if kind == "pyarrow" else library.DataFrame
    for odd in (datetime.date(2026, 1, 1), decimal.Decimal("0.1"), "text"):
        for skip_nan in (False, True):
            with pytest.raises(TypeError, match="column 'odd' of x has dtype"):
                truevec.sum(table({"n": [1.0], "odd": [odd]}), skip_nan=skip_nan)


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32"])
def test_a_mask_is_taken_under_skip_nan(dtype):
    rng = np.random.default_rng(5)
    x = np.ma.array(rng.integers(-9, 9, (8, 3)).astype(dtype), mask=rng.random((8, 3)) < 0.4)
    for method in METHODS:
        for axis in (None, 0):
            theirs = getattr(x, method)(axis=axis, **({"ddof": 1} if method == "var" else {}))
            np.testing.assert_allclose(ours(method, x, axis=axis), theirs, rtol=1e-6)
    assert truevec.argmax(x, skip_nan=True) == x.argmax()
    assert truevec.dot(x, x[::-1], skip_nan=True) == (x * x[::-1]).sum()
    np.testing.assert_allclose(truevec.nanmean(x[:, 0], offsets=[1, 8]), [x[1:, 0].mean()], 1e-6)
    with pytest.raises(TypeError, match="skip_nan=True"):
        truevec.sum(x)


def test_a_lazy_input_is_never_loaded_in_silence():
    da, dd = optional("dask.array"), optional("dask.dataframe")
    x = da.ones((2, 2))
    for call in (lambda a: truevec.matmul(a, a), lambda a: truevec.add(a, a)):
        for lazy in (x, xr.DataArray(x)):
            with pytest.raises(TypeError, match="Dask array"):
                call(lazy)
    column = dd.from_pandas(pd.Series([1, None, ODD], dtype="Int64"), npartitions=2)
    assert truevec.nansum(column) == ODD + 1
    with pytest.raises(TypeError, match="Dask table"):
        truevec.add(column, column)
    with pytest.raises(ValueError, match="one Dask frame"):
        truevec.dot(column, dd.from_pandas(pd.Series([1, 2, 3], [2, 1, 0]), 2, sort=False))


def test_elementwise_results_keep_the_labels():
    x = xr.DataArray(np.ones((2, 3)), {"row": [5, 6]}, ["row", "column"])
    y = xr.DataArray([1.0, 2.0, 3.0], {"column": list("abc")})
    xr.testing.assert_identical(truevec.add(x, y), x + y)
    frame = x.to_pandas()
    pd.testing.assert_frame_equal(truevec.scale(2, frame), 2 * frame)
    pd.testing.assert_series_equal(truevec.add(frame[1], frame[1]), 2 * frame[1])
    with pytest.raises(TypeError, match="labels the result would lose"):
        truevec.add(y, np.ones((2, 3)))


def random_dataset(rng):
    rows = int(rng.integers(4, 30))
    time = np.datetime64("2026-01-01", "s") + np.timedelta64(9, "D") * rng.permutation(40)[:rows]
    heat = np.where(rng.random((2, rows)) < 0.2, np.nan, rng.integers(-9, 9, (2, rows)) / 4)
    variables = {
        "heat": (("site", "time"), heat, {"units": "K"}),
        "height": ("site", [5, 7], {"units": "m"}),
        "count": ("time", rng.integers(0, 9, rows)),
        "note": ("time", rng.choice(list("abc"), rows)),
        "name": ("site", ["p", "q"]),
    }
    depth = np.where(rng.random(rows) < 0.2, np.nan, rng.integers(0, 3, rows))
    depth[0] = 1
    coords = {"time": time, "site": [2, 1], "depth": ("time", depth, {"units": "m"}), "run": 3}
    return xr.Dataset(variables, coords, {"title": "T"})


def assert_alike(found, theirs):
    xr.testing.assert_allclose(found, theirs, rtol=1e-12)
    xr.testing.assert_identical(xr.zeros_like(found, int), xr.zeros_like(theirs, int))


@pytest.mark.filterwarnings("ignore:Degrees of freedom|invalid value")
@pytest.mark.parametrize("by", [None, "time.month", "depth"])
@pytest.mark.parametrize("lazy", [False, True])
def test_datasets_are_reduced_as_xarray_does(by, lazy):
    for seed in range(10):
        data = random_dataset(np.random.default_rng(seed))
        method = METHODS[seed % len(METHODS)]
        if method == "mean":
            data["bounds"] = data.time.expand_dims(end=2, axis=1).reset_coords(drop=True)
        if method == "var":
            data = data.drop_vars("name")  # xarray fails on it.
        options = {"ddof": 1} if method == "var" else {}
        theirs = getattr(data.groupby(by) if by else data, method)("time", **options)
        if lazy:
            optional("dask")
            data = data.assign(heat=data.heat.chunk(time=3), count=data["count"].chunk(5))
        found = ours(method, data, dim="time", by=by)
        assert list(found) == list(theirs)
        if method == "mean":
            assert abs(found.bounds - theirs.bounds).max() <= np.timedelta64(1, "s")
            found, theirs = found.drop_vars("bounds"), theirs.drop_vars("bounds")
        assert_alike(found, theirs)
        heat = data.heat.compute()
        theirs = getattr(heat.groupby(by) if by else heat, method)("time", **options)
        assert_alike(ours(method, data.heat, dim="time", by=by), theirs)


def test_a_variable_without_the_dimension_has_no_spread():
    data = xr.Dataset({"heat": ("time", [1.0, 3.0]), "height": ("site", [5, 7])})
    assert truevec.std(data, dim="time").height.values.tolist() == [0, 0]
    with pytest.raises(TypeError, match=r"variable 'height'.*cannot hold"):
        truevec.norm(data.assign(height=data.height + 2**53), dim="site")


def test_the_names_of_levels_survive():
    x = xr.DataArray(np.ones((2, 2, 3)), {"a": [1, 2], "b": ["u", "v"]}, ["a", "b", "time"])
    stacked = x.stack(place=["a", "b"])
    xr.testing.assert_identical(truevec.sum(stacked, dim="time"), stacked.sum("time"))
    data = stacked.to_dataset(name="v")
    xr.testing.assert_identical(truevec.sum(data, dim="time"), data.sum("time"))


def test_a_function_mapped_over_groups_gives_one_dtype():
    x = xr.DataArray(np.ones(40, np.float32), {"time": pd.date_range("2026-01-01", periods=40)})
    assert x.resample(time="MS").reduce(truevec.nanmean).dtype == np.float32
    optional("dask")
    assert x.chunk(7).resample(time="MS").reduce(truevec.nanmean).dtype == np.float32
