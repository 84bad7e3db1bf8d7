"""Where GPU work runs, and how it is ordered with other libraries' work."""

import math
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import truevec
from libraries import OnlyDLPack, need
from oracle import assert_same, exact, sample

pytestmark = pytest.mark.usefixtures("gpu")

N = 100_000
CYCLES = 200_000_000  # About a tenth of a second.


class TorchStream:
    """A side stream, which does not synchronise with the default one."""

    def __init__(self):
        self.torch = need("torch")
        self.stream = self.torch.cuda.Stream()

    def current(self):
        return self.torch.cuda.stream(self.stream)

    def zeros(self, size):
        return self.torch.zeros(size, device="cuda")

    def write_ones_after(self, cycles, x):
        self.torch.cuda._sleep(cycles)
        x.fill_(1)

    def busy(self):
        return not self.stream.query()


class TorchSubclassStream(TorchStream):
    def zeros(self, size):
        return self.torch.nn.Parameter(super().zeros(size), requires_grad=False)


class CuPyStream:
    SOURCE = """
    extern "C" __global__ void write_ones(float* x, long long size, long long cycles) {
      for (const long long start = clock64(); clock64() - start < cycles;) {}
      for (long long i = threadIdx.x; i < size; i += blockDim.x) x[i] = 1;
    }"""

    def __init__(self):
        self.cupy = need("cupy")
        self.stream = self.cupy.cuda.Stream(non_blocking=True)
        self.kernel = self.cupy.RawKernel(self.SOURCE, "write_ones")

    def current(self):
        return self.stream

    def zeros(self, size):
        return self.cupy.zeros(size, "float32")

    def write_ones_after(self, cycles, x):
        self.kernel((1,), (256,), (x, np.int64(x.size), np.int64(cycles)))

    def busy(self):
        return not self.stream.done


@pytest.fixture(params=[TorchStream, TorchSubclassStream, CuPyStream])
def side(request):
    return request.param()


def run_behind_a_long_kernel(side, call):
    """Gives `call(x, out)`, with a kernel still writing x, and whether that kernel outlasted it."""
    with side.current():
        x, out = side.zeros(N), side.zeros(N)
        # A first call allocates and loads kernels, and either may wait for the whole device.
        side.write_ones_after(1, side.zeros(N))
        call(x, out)
        side.stream.synchronize()
        side.write_ones_after(CYCLES, x)
        assert side.busy()
        result = call(x, out)
        busy = side.busy()
        side.stream.synchronize()
        return result, busy


def test_a_returned_value_waits_for_the_current_stream(side):
    assert run_behind_a_long_kernel(side, lambda x, _: truevec.sum(x)) == (N, False)


def test_out_is_queued_on_the_current_stream(side):
    def call(x, out):
        return truevec.sum(truevec.add(x, x, out=x), out=out[:1])

    total, busy = run_behind_a_long_kernel(side, call)
    assert (total.item(), busy) == (2 * N, True)


def test_a_block_is_ordered_too(side):
    result = run_behind_a_long_kernel(side, lambda x, _: truevec.sum(x.reshape(-1, 10)[:, :5]))
    assert result == (N / 2, False)


def test_other_producers_are_ordered_and_waited_for(side):
    def call(x, out):
        return truevec.add(OnlyDLPack(x), OnlyDLPack(x), out=OnlyDLPack(out))

    out, busy = run_behind_a_long_kernel(side, call)
    assert (set(out.array.tolist()), busy) == ({2}, False)


def test_two_libraries_on_different_streams(side):
    other = CuPyStream() if isinstance(side, TorchStream) else TorchStream()
    with other.current():
        out = other.zeros(N)
        _, busy = run_behind_a_long_kernel(side, lambda x, _: truevec.add(x, x, out=out))
        assert (busy, other.busy(), set(out.tolist())) == (False, False, {2})


def test_an_irregular_array_of_another_producer(cupy):
    x = sample("float32", (6, 8))
    whole = cupy.asarray(x)
    block = OnlyDLPack(whole[:3, :4])
    assert_same(truevec.add(block, block).get(), 2 * x[:3, :4])
    truevec.fill(0, block)
    x[:3, :4] = 0
    assert_same(whole.get(), x)


def test_a_cuda_graph_replays_on_new_data(torch):
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    with torch.cuda.stream(stream):
        x, total = torch.ones(N, device="cuda"), torch.zeros(1, device="cuda")
        truevec.sum(x, out=total)
    with torch.cuda.graph(graph, stream=stream):
        truevec.sum(x, out=total)
    x.fill_(3)
    graph.replay()
    assert total.item() == 3 * N


def test_graphs_captured_the_ordinary_way_may_replay_at_once(torch):
    captured = []
    for value in (1, 2):
        x = torch.full((2**12, 2**10), float(value), device="cuda")
        totals, graph = torch.zeros(20, 2**10 + 1, device="cuda"), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for row in totals:
                truevec.sum(x, out=row[0])
                truevec.sum(x, axis=0, out=row[1:])
        captured.append((torch.cuda.Stream(), graph, x, totals))
    for _ in range(50):
        torch.cuda.synchronize()
        for stream, graph, _, _ in captured:
            with torch.cuda.stream(stream):
                graph.replay()
        torch.cuda.synchronize()
        found = [totals.unique().tolist() for *_, totals in captured]
        assert found == [[2**12, 2**22], [2**13, 2**23]]


def test_a_graph_outlives_the_stream_that_captured_it(cupy):
    x, total = cupy.ones(2**22, "float32"), cupy.zeros(1, "float32")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        stream.begin_capture()
        truevec.sum(x, out=total)
        graph = stream.end_capture()
    for _ in range(40):
        with cupy.cuda.Stream():
            assert truevec.max(x) == 1
    graph.launch()
    assert total.item() == 2**22


def test_the_cache_of_pytorch_gives_way(torch):
    x = torch.ones(2**28, device="cuda")
    torch.cuda.empty_cache()
    with torch.cuda.stream(torch.cuda.Stream()):  # Its context has no scratch left from before.
        torch.cuda.synchronize()
        truevec.cumsum(x[:9])
        hog = torch.empty(torch.cuda.mem_get_info()[0] - 2**28, dtype=torch.uint8, device="cuda")
        with pytest.raises(torch.OutOfMemoryError) as shortage:
            truevec.cumsum(x, out=x)
        assert isinstance(shortage.value, MemoryError)
        del hog
        assert truevec.cumsum(x, out=x)[-1].item() == 2**28


def test_a_freed_tensor_is_refused(torch):
    whole = torch.ones(N, device="cuda")
    tail = whole[1:]
    whole.untyped_storage().resize_(0)
    with pytest.raises(TypeError, match="no storage"):
        truevec.sum(tail)


def test_a_parameter_is_updated_under_no_grad(torch):
    weights = torch.nn.Parameter(torch.ones(N, device="cuda"))
    with torch.no_grad():
        assert truevec.sum(truevec.add(weights, weights, out=weights)) == 2 * N


def test_streams_that_are_dropped_do_not_pile_up(cupy):
    x = cupy.asarray(np.ones(100, "float32"))
    cupy.cuda.Device().synchronize()
    streams = weakref.WeakSet()
    for _ in range(48):
        with cupy.cuda.Stream() as stream:
            streams.add(stream)
            assert truevec.sum(x) == 100
    assert 0 < len(streams) <= 33


def test_threads_on_their_own_streams(torch):
    def work(value):
        with torch.cuda.stream(torch.cuda.Stream()):
            x = torch.full((N,), float(value), device="cuda")
            return {truevec.sum(x) for _ in range(50)}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(8))) == [{value * N} for value in range(8)]


def test_host_arrays_go_through_the_gpu_when_asked():
    x, y = sample("float64", 1_000_003, 1), sample("float64", 1_000_003, 2)
    assert truevec.sum(x, backend="cuda") == math.fsum(x.tolist())
    assert truevec.distance(x, y, backend="cuda:0") == truevec.distance(x, y)
    assert_same(truevec.add(x, y[::-1], backend="cuda"), x + y[::-1])


@pytest.mark.parametrize("backend", [None, "cuda"])
def test_a_pinned_tensor_is_host_memory(torch, backend):
    x = sample("float32", 1000)
    pinned = torch.from_numpy(x).pin_memory()
    assert truevec.dot(pinned, x, backend=backend) == exact("dot", x, x)
    assert_same(truevec.add(pinned, pinned, out=pinned, backend=backend).numpy(), x + x)


def test_copy_and_accumulator_cross_devices(torch):
    x = np.array([1e100, 1.0])
    theirs = truevec.copy(x, out=torch.zeros(2, dtype=torch.float64, device="cuda"))
    assert_same(truevec.copy(theirs, out=np.zeros(2)), x)
    total = truevec.Accumulator()
    total.add(theirs)
    total.add([-1e100])
    assert total.value() == 1


def test_mismatched_devices_are_named(torch):
    here, there = torch.ones(1), torch.ones(1, device="cuda")
    with pytest.raises(ValueError, match="x is on cpu but y is on cuda:0"):
        truevec.dot(here, there)
    with pytest.raises(ValueError, match="x is on cuda:0 but out is on cpu"):
        truevec.sum(there, out=here)
    with pytest.raises(ValueError, match="x is on cuda:0 but out is on cpu"):
        truevec.add(there, there, out=here)
    for backend in ("cpu", "cuda:1"):
        with pytest.raises(ValueError, match=f"x is on cuda:0, which backend '{backend}'"):
            truevec.sum(there, backend=backend)
    assert truevec.sum(there, backend="cuda") == truevec.sum(there, backend="cuda:0") == 1
