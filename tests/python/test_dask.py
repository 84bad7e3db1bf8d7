import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import truevec
from draws import hard
from libraries import optional
from oracle import assert_same

dask = optional("dask")
da = optional("dask.array")

OF_ONE = ["sum", "mean", "var", "std", "norm", "min", "max", "argmin", "argmax"]
OF_ONE += ["nansum", "nanmean", "nanvar", "nanstd", "nanmin", "nanmax"]
KEYS = np.arange(23) ** 2 % 5 - 1
GROUPINGS = [
    {"axis": 0},
    {"axis": (2, 0), "keepdims": True},
    {"axis": -2},
    {"axis": ()},
    {"by": KEYS},
    {"by": np.sort(KEYS) * 50},
    {"offsets": [2, 2, 9, 23]},
    {"window": 13},
    {"window": ([0, 0, 1, 11, 11, 12], [0, 3, 11, 11, 23, 23])},
]


@pytest.mark.parametrize("name", [*OF_ONE, "dot", "distance", "cov", "corr"])
def test_any_chunks_give_the_bits_of_the_whole(name):
    rng, function = np.random.default_rng(len(name)), getattr(truevec, name)
    for turn, grouping in enumerate(GROUPINGS):
        dtype = ["float32", "float64", "float16", "int32"][rng.integers(4)]
        arrays = [hard(rng, dtype, (23, 5, 4)) for _ in range(1 if name in OF_ONE else 2)]
        chunks = [((0, 11, 0, 12), 2, -1), (rng.integers(2, 23), 5, 3)]
        lazy = [da.from_array(x, chunks[(turn + i) % 2]) for i, x in enumerate(arrays)]
        result, expected = function(*lazy, **grouping), function(*arrays, **grouping)
        assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
        assert_same(result.compute(), expected)
        assert turn % 3 or repr(function(*lazy)) == repr(function(*arrays))


@pytest.mark.parametrize("grouping", GROUPINGS)
def test_weights_of_another_dtype_broadcast_over_the_chunks(grouping):
    rng = np.random.default_rng(1)
    x, weights = hard(rng, "float32", (23, 5, 4)), rng.integers(0, 9, (23, 1, 4))
    found = truevec.nanmean(da.from_array(x, (4, 2, 3)), weights=weights, **grouping)
    assert_same(found.compute(), truevec.nanmean(x, weights=weights, **grouping))


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "int32"])
def test_running_sums_carry_on_across_chunks(dtype):
    rng = np.random.default_rng(2)
    for grouping in [{}, {"axis": 0}, {"axis": -1}, *GROUPINGS[4:7]]:
        x, skip_nan = hard(rng, dtype, (23, 5, 4)), bool(rng.integers(2))
        lazy = da.from_array(x, ((0, 3, 8, 0, 1, 11), 3, 3))
        found = truevec.cumsum(lazy, skip_nan=skip_nan, **grouping)
        assert_same(found.compute(), truevec.cumsum(x, skip_nan=skip_nan, **grouping))
    found = truevec.cumsum(lazy, by=da.from_array(KEYS, 5))
    assert_same(found.compute(), truevec.cumsum(x, by=KEYS))


def test_a_chunk_pays_only_for_the_groups_that_it_holds():
    def work_of(years):
        sizes = []
        months = truevec.mean(
            da.ones((360 * years, 50), chunks=(100, -1)), by=np.arange(360 * years) // 30
        )
        with dask.callbacks.Callback(
            posttask=lambda key, value, *_: sizes.append(sys.getsizeof(value))
        ):
            assert (months.compute(scheduler="synchronous", optimize_graph=False) == 1).all()
        return np.array([len(sizes), sum(sizes)])

    assert (work_of(40) <= 11 * work_of(4)).all()


def test_a_window_that_would_load_the_whole_is_refused():
    x = da.ones((2**20, 2**10), chunks=(2**12, -1))
    assert truevec.sum(x, window=2**13).shape == (2**20 - 2**13 + 1, 2**10)
    with pytest.raises(ValueError, match="one task would load"):
        truevec.sum(x, window=2**19)
    assert truevec.sum(x[:5], window=9).compute().shape == (0, 2**10)


def never(block):
    raise AssertionError("it was computed")


def test_nothing_is_computed_until_asked_but_mistakes_are_raised_at_once():
    x = da.ones((6, 2), chunks=2).map_blocks(never, meta=np.empty((0, 0)))
    assert truevec.var(x, by=da.zeros(6, dtype=int), groups=3).shape == (3, 2)
    assert truevec.sum(x, keepdims=True).shape == (1, 1)
    with pytest.raises((IndexError, ValueError), match="axis"):
        truevec.sum(x, axis=2)
    with pytest.raises(IndexError, match="key 3"):
        truevec.sum(x, by=[3] * 6, groups=3)
    with pytest.raises(ValueError, match="groups="):
        truevec.sum(x, by=da.zeros(6, dtype=int))
    with pytest.raises(TypeError, match="Dask"):
        truevec.partial(x)


def test_keys_may_be_lazy_and_sizes_unknown():
    x = da.from_array(np.array([1e100, 3, -1e100, 5]), 1)
    assert truevec.sum(
        x, by=da.from_array(np.array([1, 1, 1, 0]), 3), groups=2
    ).compute().tolist() == [5, 3]
    assert truevec.mean(x[x != 5]).compute() == 1


def test_a_cluster_that_loses_a_worker(tmp_path):
    distributed = optional("distributed")
    x, marker = hard(np.random.default_rng(3), "float32", (400, 6)), str(tmp_path / "killed")

    dd, keys = optional("dask.dataframe"), np.arange(400) // 37 % 7
    frame = optional("pandas").DataFrame({"key": keys, "a": x[:, 0], "b": x[:, 1]})
    calls = [
        lambda a: truevec.nanvar(a, 0),
        lambda a: truevec.argmax(a, 0),
        lambda a: truevec.corr(a, a[:, :1], by=keys),
        lambda a: truevec.nanmean(a, weights=keys[:, None], window=25),
        lambda a: truevec.cumsum(a, by=keys),
    ]

    def kill_once(block, block_id=None):
        if block_id[0] == 25 and not os.path.exists(marker):
            Path(marker).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return block

    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            worker_dashboard_address="127.0.0.1:0",
        ) as cluster,
        distributed.Client(cluster),
    ):
        lazy = da.from_array(x, (10, 4)).map_blocks(kill_once, meta=x[:0, :0])
        found = dask.compute(*(call(lazy) for call in calls))
        table = truevec.var(dd.from_pandas(frame, npartitions=7).groupby("key")).compute()
    assert os.path.exists(marker)
    for result, call in zip(found, calls, strict=True):
        assert_same(result, call(x))
    assert table.equals(truevec.var(frame.groupby("key")))


UNDER_A_CAP = """
import dask, dask.array as da, numpy as np, truevec
x = da.full((2**16, 2**13), 0.1, chunks=(2**8, -1)) + np.arange(2**13)
with dask.config.set(scheduler="synchronous"):
    assert (truevec.mean(x, axis=0).compute() == 0.1 + np.arange(2**13)).all()
    try:
        np.empty(x.shape)
    except MemoryError:
        print(truevec.max(x))
"""


def test_four_gibibytes_under_a_cap_of_one():
    output = subprocess.check_output(
        [sys.executable, "-c", UNDER_A_CAP],
        env=os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"},
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30)),
    )
    assert float(output) == 8191.1


def test_the_climatology_example():
    optional("xarray")
    example = Path(__file__).parents[2] / "examples/climatology.py"
    lines = subprocess.check_output([sys.executable, example], text=True).splitlines()
    assert len(lines) == 3
    assert len({line.split()[-1] for line in lines}) == 1
