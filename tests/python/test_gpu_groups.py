"""Operations with many outputs on a GPU: when they wait, and in CUDA graphs."""

import numpy as np
import pytest

import libraries
import truevec
from libraries import OnlyDLPack
from oracle import assert_same, sample

pytestmark = pytest.mark.usefixtures("gpu")

GROUPS = 37
# Each takes a table, keys and offsets.
CALLS = {
    "rows": lambda x, keys, offsets: truevec.var(x, axis=1),
    "columns": lambda x, keys, offsets: truevec.sum(x, axis=0),
    "whole": lambda x, keys, offsets: truevec.std(x, keepdims=True),
    "keyed rows": lambda x, keys, offsets: truevec.mean(x, by=keys, groups=GROUPS),
    "keyed values": lambda x, keys, offsets: truevec.sum(x[:, 0], by=keys, groups=GROUPS),
    "segments": lambda x, keys, offsets: truevec.sum(x, offsets=offsets),
    "index_add": lambda x, keys, offsets: truevec.index_add(truevec.copy(x[:GROUPS]), keys, x),
    "cumsum": lambda x, keys, offsets: truevec.cumsum(x),
    "column cumsum": lambda x, keys, offsets: truevec.cumsum(x, axis=0),
    "booleans": lambda x, keys, offsets: truevec.sum(x > 0, by=keys, groups=GROUPS),
    "broadcast": lambda x, keys, offsets: truevec.subtract(x, x[0]),
}


def arguments(seed, rows=5000):
    """With an odd seed, half the rows cancel the others, which leaves a first pass in doubt."""
    rng = np.random.default_rng(seed)
    x, keys = sample("float32", (rows, 6), seed), rng.integers(0, GROUPS, rows)
    if seed % 2:
        x[1::2], keys[1::2] = -x[::2], keys[::2]
        x[:2] = 2.0**-140
    return x, keys, np.sort(rng.integers(0, rows, GROUPS + 1))


# The larger needs scratch from the pool.
@pytest.mark.parametrize("rows", [5000, 400_000])
@pytest.mark.parametrize("name", CALLS)
def test_a_pytorch_graph_replays_on_new_data(torch, name, rows):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        theirs = [torch.from_numpy(array).cuda() for array in arguments(0, rows)]
        CALLS[name](*theirs)
    with torch.cuda.graph(graph, stream=stream):
        result = CALLS[name](*theirs)
    for seed in (1, 2):
        new = arguments(seed, rows)
        for tensor, array in zip(theirs, new, strict=True):
            tensor.copy_(torch.from_numpy(array))
        graph.replay()
        assert_same(result.cpu().numpy(), CALLS[name](*new))


def test_a_cupy_graph_replays_on_new_data(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, keys, _ = map(cupy.asarray, arguments(0))
        out = truevec.sum(x, by=keys, groups=GROUPS)
        stream.begin_capture()
        truevec.sum(x, by=keys, out=out)
        graph = stream.end_capture()
        new_x, new_keys, _ = arguments(1)
        x.set(new_x)
        keys.set(new_keys)
        graph.launch(stream)
        assert_same(out.get(), truevec.sum(new_x, by=new_keys, groups=GROUPS))


def test_what_a_graph_cannot_capture_is_refused(torch):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        x, keys = torch.ones(2, device="cuda"), torch.tensor([1, 1], device="cuda")
        truevec.sum(x, by=keys)
    with torch.cuda.graph(graph, stream=stream):
        with pytest.raises(ValueError, match="pass groups="):
            truevec.sum(x, by=keys)
        with pytest.raises(ValueError, match="by is in host memory"):
            truevec.sum(x, by=[1, 1], groups=2)
        result = truevec.sum(x, by=keys, groups=2)
    graph.replay()
    assert result.tolist() == [0, 2]


@pytest.mark.parametrize("kind", ["torch-cuda", "cupy"])
@pytest.mark.parametrize(
    "call",
    [
        lambda x, indices, out: truevec.sum(x, by=indices, out=out, check=False),
        lambda x, indices, out: truevec.var(x, offsets=indices, out=out, check=False),
        lambda x, indices, out: truevec.index_add(out, indices, x, check=False),
    ],
    ids=["by", "offsets", "index_add"],
)
def test_without_check_a_bad_index_is_raised_by_the_next_call_that_waits(kind, call):
    library = libraries.load(kind)
    x, guarded = library.put(np.ones(3)), library.put(np.full(4, 7.0))
    call(x, library.put(np.array([0, 2, 2**40])), guarded[1:3])
    with pytest.raises(IndexError, match="a queued call met a key"):
        truevec.sum(x)
    assert truevec.sum(x) == 3
    assert library.get(guarded)[[0, 3]].tolist() == [7, 7]


def test_a_bad_key_in_a_replay_is_raised_by_the_next_call_that_waits(torch):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        x, keys = torch.ones(2, device="cuda"), torch.tensor([1, 1], device="cuda")
        truevec.sum(x, by=keys)
    with torch.cuda.graph(graph, stream=stream):
        truevec.sum(x, by=keys, groups=2)
    with torch.cuda.stream(stream):
        keys.fill_(2)
        graph.replay()
        with pytest.raises(IndexError, match="a queued call met a key"):
            truevec.sum(x)
        assert truevec.sum(x) == 2


@pytest.mark.parametrize("check", [True, False])
def test_only_a_check_waits(torch, check):
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        x, keys = torch.ones(2, device="cuda"), torch.tensor([1, 1], device="cuda")
        out = truevec.sum(x, by=keys, groups=2)
        torch.cuda._sleep(200_000_000)
        truevec.sum(x, by=keys, out=out, check=check)
        assert stream.query() == check
        assert out.tolist() == [0, 2]


def test_host_tables_go_through_the_gpu_when_asked():
    x, keys, _ = arguments(0)
    block = x[:, 1:4]
    assert_same(truevec.var(block, axis=0, backend="cuda"), truevec.var(block, axis=0))
    assert_same(truevec.sum(block, by=keys, backend="cuda"), truevec.sum(block, by=keys))
    assert_same(truevec.cumsum(block, 1, backend="cuda"), truevec.cumsum(block, 1))


def test_another_producer_gives_a_cupy_array(cupy):
    x = sample("float32", (4, 5))
    assert_same(truevec.mean(OnlyDLPack(cupy.asarray(x)), axis=0).get(), truevec.mean(x, axis=0))


def test_keys_on_a_gpu_need_values_there():
    keys = libraries.load("torch-cuda").put(np.array([0, 0]))
    with pytest.raises(ValueError, match="x is on cpu but by is on cuda:0"):
        truevec.sum(np.ones(2), by=keys)


def test_an_axis_and_a_count_of_outputs_past_2_to_the_31(torch):
    many = 2**31 + 5
    x = torch.tensor([1, 2], dtype=torch.float16, device="cuda").expand(many, 2)
    assert truevec.sum(x, axis=0, dtype="float64").tolist() == [many, 2 * many]
    sums = truevec.sum(x, axis=1, out=torch.zeros(many, dtype=torch.float16, device="cuda"))
    assert (sums.min().item(), sums.max().item()) == (3, 3)
