"""An argument is its numbers and nothing else. What would be lost in reading them is refused."""

import collections

import numpy as np
import pytest

import truevec
from libraries import OnlyDLPack, optional

MASKED = np.ma.array([1.0, 2.0], mask=[1, 0])
ODD = 2**53 + 1


class Rows:
    """A sequence by its methods alone."""

    def __init__(self, rows):
        self.rows = rows

    def __len__(self):
        return len(self.rows)

    def __getitem__(self, index):
        return self.rows[index]


class Converts:
    def __init__(self, values):
        self.values = values

    def __array__(self, dtype=None, copy=None):
        return self.values


class Tracked(np.ndarray):
    """Takes part in arithmetic only to keep its class, as many subclasses do."""

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return getattr(ufunc, method)(*map(np.asarray, inputs), **options).view(Tracked)


def tracked(**attributes):
    x = np.ones(2).view(Tracked)
    vars(x).update(attributes)
    return x


class Annotated(np.ndarray):
    units = None

    def unit(self):
        return self / truevec.norm(self)


class Metres(OnlyDLPack):
    units = "m"


@pytest.mark.parametrize("sequence", [list, tuple, collections.deque, Rows])
@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([2**63 + 1, -(2**63)], "outside int64"),
        ([2**63, -1], "outside int64"),
        ([[2**63], [-1]], "outside int64"),
        ([ODD, -(2.0**53)], f"cannot hold its {ODD}"),
        ([np.int64(-ODD), np.float32(1)], f"cannot hold its -{ODD}"),
        ([[ODD], [0.5]], f"cannot hold its {ODD}"),
        ([np.array([2**63 - 1]), np.array([0.5])], f"cannot hold its {2**63 - 1}"),
        ([MASKED, MASKED], "x is masked"),
        ([Rows([MASKED])], "x is masked"),
        ([1.0, np.ma.masked], "x is masked"),
    ],
)
def test_a_sequence_that_would_lose_something_is_refused(sequence, items, message):
    with pytest.raises(TypeError, match=message):
        truevec.sum(sequence(items))


@pytest.mark.parametrize("sequence", [list, tuple, collections.deque, Rows])
def test_a_mixed_sequence_that_loses_nothing_is_read(sequence):
    assert truevec.sum(sequence([2**60, 0.5, True, np.int32(2), -(2.0**60)])) == 3.5
    assert truevec.sum(sequence([[1, 2], np.array([0.5, 0.25], "float32")])) == 3.75
    assert repr(truevec.sum(sequence([[], []]))) == "0.0"


def test_a_sequence_of_integers_is_real_where_the_call_needs_that():
    assert repr(truevec.norm([12, 5])) == "13.0"
    assert truevec.distance(range(2), (3, 5)) == 5
    assert truevec.dot([1, 2], [0.5, 0.25]) == truevec.dot(np.array([0.5, 0.25]), [1, 2]) == 1
    assert truevec.add([1, 2], [0.5, 0.5]).tolist() == [1.5, 2.5]
    assert repr(truevec.dot([ODD], [1])) == repr(ODD)
    total = truevec.Accumulator()
    total.add([1, 2])
    assert repr(total.value()) == "3.0"
    with pytest.raises(TypeError, match=f"y would be read as float64, which cannot hold its {ODD}"):
        truevec.distance([0], [ODD])


@pytest.mark.parametrize(
    ("x", "message"),
    [
        (Converts(MASKED), "x is masked"),
        (tracked(units="km"), "x has units"),
        ([tracked(unit="km")], "x has units"),
        (tracked(mask=np.array([True, False])), "x is masked"),
        (Metres(np.ones(2)), "x has units"),
    ],
    ids=["converts", "subclass", "rows", "mask", "dlpack"],
)
def test_classes_that_mean_more_than_their_numbers_are_refused(x, message):
    with pytest.raises(TypeError, match=message):
        truevec.sum(x)


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_other_subclasses_are_plain():
    for kind in (Annotated, Tracked, np.matrix, np.recarray):
        x = np.ones((2, 2)).view(kind)
        assert truevec.sum(truevec.add(x, x, out=x)) == 8
    assert truevec.sum(tracked(unit="", mask=np.zeros(2, bool))) == 2


def test_astropy():
    units, table = optional("astropy.units"), optional("astropy.table")
    lengths = np.ones(2) * units.km
    for x in (lengths, [lengths], list(lengths), table.Column([1.0], unit="km")):
        with pytest.raises(TypeError, match="units"):
            truevec.sum(x)
    with pytest.raises(TypeError, match="out has units"):
        truevec.fill(0, lengths)
    assert truevec.sum(lengths / lengths) == 2
    assert truevec.sum(lengths.value) == truevec.sum(table.Column([2.0])) == 2


def test_pint():
    lengths = optional("pint").Quantity(np.ones(2), "km")
    for x in (lengths, [lengths], optional("xarray").DataArray(lengths)):
        with pytest.raises(TypeError, match="x has units"):
            truevec.sum(x)


def assert_missing(*columns):
    for x in columns:
        with pytest.raises(TypeError, match="x has missing values"):
            truevec.sum(x)


def assert_mixed_tables(table):
    assert truevec.sum(table({"a": [2**60], "b": [0.5], "units": [-(2**60)]})) == 0.5
    with pytest.raises(TypeError, match=f"cannot hold its {ODD}"):
        truevec.sum(table({"a": [ODD], "b": [0.5]}))


def test_pandas_missing_values():
    pd = optional("pandas")
    for dtype in ("Int64", "Float64", "category"):
        x = pd.Series([1, None], dtype=dtype)
        assert_missing(x, x.array, pd.Index(x), x.to_frame(), [x])
    assert truevec.sum(pd.Series([ODD, 0], dtype="Int64")) == ODD
    for x in (pd.Series([1, np.nan]), pd.Index([1, np.nan]), pd.array(np.array([np.nan]), float)):
        assert np.isnan(truevec.sum(x))
    assert_mixed_tables(pd.DataFrame)


def test_polars_missing_values():
    pl = optional("polars")
    x = pl.Series([ODD, None])
    rows = pl.Series([[ODD, None]], dtype=pl.Array(pl.Int64, 2))
    assert_missing(x, x.cast(pl.Float64), x.to_frame(), x.to_frame().to_struct(), rows)
    assert truevec.sum(x.drop_nulls()) == ODD
    assert np.isnan(truevec.sum(pl.Series([1.0, np.nan])))
    assert_mixed_tables(pl.DataFrame)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_arrow_missing_values():
    pa = optional("pyarrow")
    x = pa.array([ODD, None])
    assert_missing(x, [x], pa.chunked_array([x]), pa.table({"a": x}))
    assert truevec.sum(x.drop_null()) == ODD
    assert_mixed_tables(pa.table)


def test_pandas_labels_must_agree():
    pd = optional("pandas")
    x = pd.Series([1.0, 10.0], index=["a", "b"])
    frame = pd.DataFrame([x, 2 * x])
    for a, b in [
        (x, x[::-1]),
        (x, x.reset_index(drop=True)),
        (frame, frame[::-1]),
        (frame, frame[["b", "a"]]),
        ([x, x], [x, x[::-1]]),
        (frame, [x, x[::-1]]),
    ]:
        for operation in (truevec.dot, truevec.add, truevec.Accumulator().add_products):
            with pytest.raises(ValueError, match="labels"):
                operation(a, b)
    assert truevec.dot(x, x.copy()) == truevec.dot(x, [1.0, 10.0]) == 101
    assert truevec.dot(x, x[::-1].to_numpy()) == 20
    assert truevec.dot(frame, [x, x]) == 303


def test_labels_must_agree_where_they_broadcast():
    pd = optional("pandas")
    x = pd.Series([1.0, 10.0], index=["a", "b"])
    frame = pd.DataFrame([x, 2 * x])
    assert truevec.subtract(frame, x).to_numpy().tolist() == [[0, 0], [1, 10]]
    for a, b in [(frame, x[::-1]), (x, [x, x[::-1]]), ([x, x[::-1]], [x])]:
        with pytest.raises(ValueError, match="labels"):
            truevec.subtract(a, b)


def test_a_result_with_many_outputs_does_not_drop_labels():
    frame = optional("pandas").DataFrame({"a": [1.0, 3.0], "key": [1, 1]})
    for call in (
        lambda: truevec.partial(frame, axis=0),
        lambda: truevec.matmul(frame, frame),
    ):
        with pytest.raises(TypeError, match=r"labels the result would lose; pass ..to_numpy\(\)"):
            call()
    assert truevec.mean(frame.a) == 2
    assert truevec.sum(frame.a.to_numpy(), by=frame.key).tolist() == [0, 4]


def test_xarray_labels_must_agree():
    xr = optional("xarray")
    x = xr.DataArray([[1.0, 2.0], [3.0, 4.0]], {"row": [5, 6]}, ["row", "column"])
    for a, b in [(x, x.T), (x.variable, x.variable.T)]:
        with pytest.raises(ValueError, match="dimension 'column' where y has 'row'"):
            truevec.add(a, b)
        assert truevec.dot(a, b) == 30  # A reduction pairs them by name.
    for a, b in [(x, x[::-1]), (x[:, 0], x[::-1, 0].to_series())]:
        with pytest.raises(ValueError, match="labels"):
            truevec.dot(a, b)
    assert truevec.dot(x, x.drop_vars("row")) == truevec.dot(x.T, x.T) == 30
    assert truevec.sum(x.assign_attrs(units="m")) == 10


def test_a_jax_tracer_is_refused():
    jax = optional("jax")
    x = jax.numpy.ones((2, 2))
    for transform in (jax.jit, jax.grad, jax.vmap):
        for call in (truevec.sum, lambda x: truevec.sum([x])):
            with pytest.raises(TypeError, match="x is a JAX tracer"):
                transform(call)(x)
