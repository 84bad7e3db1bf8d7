"""Where the exact mode holds: threads, PyTorch's other modes, compilers and other libraries."""

import concurrent.futures
import copy
import io
import os
import subprocess
import sys
import threading
import time

import pytest

from libraries import need, optional

torch = need("torch")
tt = need("truevec.torch")
dispatch = need("truevec.torch._mode.dispatch")
F = torch.nn.functional

TERMS = [2.0**100, 1, -(2.0**100)]


def is_exact():
    return torch.tensor(TERMS).cumsum(0)[2].item() == 1


def in_thread(function):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_it_is_a_context_a_decorator_and_a_switch():
    @tt.exact()
    def answers():
        yield is_exact()
        yield is_exact()

    assert [(inside, is_exact()) for inside in answers()] == [(True, False)] * 2
    assert tt.exact()(is_exact)()
    tt.enable()
    try:
        assert tt.enable(strict=False).unreplaced == set()
        with tt.exact():
            assert is_exact()
        assert is_exact()
    finally:
        tt.disable()
    assert not is_exact()
    with pytest.raises(TypeError, match="parentheses"):
        tt.exact(is_exact)


def test_the_innermost_context_of_a_thread_says_whether_it_is_strict():
    x = torch.ones(1)
    with tt.exact() as outer:
        with pytest.warns(RuntimeWarning), tt.exact(strict=False) as inner:
            x.i0()
            with pytest.raises(tt.NotExactError):
                in_thread(tt.exact()(x.i0))
        with pytest.raises(tt.NotExactError, match="strict=False"):
            x.i0()
    assert inner.unreplaced == outer.unreplaced == {"aten.i0.default"}


def test_it_holds_for_every_thread_until_the_last_has_left():
    has_entered, may_leave = threading.Event(), threading.Event()

    @tt.exact()
    def other():
        has_entered.set()
        may_leave.wait()

    thread = threading.Thread(target=other)
    with tt.exact():
        assert in_thread(is_exact)
        thread.start()
        has_entered.wait()
    answer = is_exact()
    may_leave.set()
    thread.join()
    assert answer and not is_exact()
    assert torch.backends.cuda.flash_sdp_enabled()


@pytest.fixture
def alone(monkeypatch):
    """As if without the threads that other tests and pytest's plugins have left waiting."""
    monkeypatch.setattr(dispatch, "others_may_compute", lambda: False)


def test_the_kernels_stay_for_a_loop_and_then_go(alone):
    def table():
        return [
            torch._C._dispatch_dump(f"aten::{name}") for name in ("add.Tensor", "linear", "exp")
        ]

    dispatch.registry.remove()
    before, x = table(), torch.ones(1)
    with tt.exact():
        held, during = dispatch.registry.held, table()
    with tt.exact():
        assert dispatch.registry.held is held
        assert not dispatch.has_kernel("aten::view", "BackendSelect")
        assert not dispatch.has_kernel("aten::cat", "BackendSelect")
    assert table() == during != before
    assert sum(x + 1 for _ in range(dispatch.GRACE)) == 2 * dispatch.GRACE
    assert table() == before


def test_the_kernels_do_not_go_while_a_call_is_on_its_way_to_them(monkeypatch, alone):
    monkeypatch.setattr(dispatch, "GRACE", 0)
    x = torch.ones(8, requires_grad=True)
    y, z = x * 1, x * 2
    with tt.exact():
        pass
    assert y.mul_(z).tolist() == [2] * 8
    with tt.exact():
        pass
    with torch.autograd.graph.saved_tensors_hooks(lambda x: x.detach() * 2, lambda x: x / 2):
        assert (x * z).tolist() == [2] * 8


def test_the_kernels_stay_while_another_thread_is_in_a_call_but_not_for_an_idle_pool():
    code = """if True:
        import concurrent.futures, threading, torch, truevec.torch as tt
        from truevec.torch._mode import dispatch

        has_begun, may_go_on = threading.Event(), threading.Event()

        def pause(x):
            has_begun.set()
            may_go_on.wait()
            return x

        def square(x):
            with torch.autograd.graph.saved_tensors_hooks(pause, lambda x: x):
                return (x * x).item()

        def outstay():
            for _ in range(5 * dispatch.GRACE):
                torch.ones(1) + 1

        with tt.exact():
            pass
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            call = pool.submit(square, torch.tensor(3.0, requires_grad=True))
            has_begun.wait()
            outstay()
            may_go_on.set()
            print(call.result())
            while dispatch.registry.covered:
                outstay()
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=200)
    assert (done.returncode, done.stdout) == (0, "9.0\n"), done.stderr


def test_other_threads_may_compute_as_it_turns_on_and_off():
    x, stop = torch.ones(8), threading.Event()

    def compute():
        while not stop.is_set():
            assert (x + x).sum() == 16

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        workers = [pool.submit(compute) for _ in range(2)]
        for _ in range(20):
            with tt.exact():
                time.sleep(0.005)
            time.sleep(0.02)
        stop.set()
    assert [worker.exception() for worker in workers] == [None, None]


def test_a_script_that_enables_it_ends_quietly():
    code = "import torch, truevec.torch as tt; tt.enable(); print(torch.arange(3.0).sum().item())"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "3.0\n", "")


def test_parameters_can_be_read_copied_and_saved():
    model, file = torch.nn.Linear(2, 2), io.BytesIO()
    with tt.exact():
        model.weight.data.fill_(3)
        twin = copy.deepcopy(model)
        torch.save(model, file)
        file.seek(0)
        for other in twin, torch.load(file, weights_only=False):
            assert other.weight.tolist() == [[3, 3], [3, 3]]


def test_tensors_without_values_pass():
    with tt.exact():
        layer = torch.nn.Linear(3, 2, device="meta")
        assert layer(torch.randn(5, 3, device="meta")).i0().sum(0).shape == (2,)
        with torch._subclasses.FakeTensorMode():
            assert (torch.ones(5, 3) / 3).i0().sum(0).shape == (3,)


def test_autograds_other_modes_and_dispatch_modes_are_exact(device):
    x, ones = torch.tensor(TERMS, device=device), torch.ones(3, device=device)
    with tt.exact():
        assert torch.func.jvp(torch.sum, (ones,), (x,))[1] == 1
        assert torch.func.grad(lambda y: (y * x).sum())(ones[0]) == 1
        assert torch.vmap(torch.dot, (0, None))(x.expand(2, 3), ones).tolist() == [1, 1]
        counter = need("torch.utils.flop_counter").FlopCounterMode(display=False)
        with counter, torch.device(device):
            assert F.linear(x[None], ones[None], torch.ones(1)).item() == 2
        assert counter.get_total_flops() == 6
        with torch.autograd.forward_ad.dual_level():
            dual = F.linear(torch.autograd.forward_ad.make_dual(ones, x), ones[None])
            assert torch.autograd.forward_ad.unpack_dual(dual).tangent == 1


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_changes_no_gradient(device, reentrant):
    checkpoint = need("torch.utils.checkpoint").checkpoint
    norm = torch.nn.RMSNorm(20, device=device)

    def block(x):
        return torch.cdist(norm(x), F.gelu(x[:30] * 3))

    x, y = (torch.linspace(-3, 5, 800).sin().view(40, 20).to(device).requires_grad_() for _ in "xy")
    with tt.exact():
        block(x).sum().backward()
        checkpoint(block, y, use_reentrant=reentrant).sum().backward()
    assert torch.equal(x.grad, y.grad)


def under_autocast(device, dtype):
    x = torch.linspace(-3, 5, 64).sin().view(8, 8).to(device).requires_grad_()
    with tt.exact():
        with torch.autocast(device, dtype):
            y = F.linear(x, x, x[0]) + x @ x
            labels = torch.arange(8, device=device)
            narrow = [y, torch.mv(x, x[0]), torch.einsum("ij,kj", x, x), y.trace(), F.silu(y)]
            narrow += [torch.addcmul(y, y, y), y.sum(dtype=dtype), torch.stack([y, y])]
            wide = [y.softmax(1), y.sum(), y**2, F.layer_norm(y, (8,)), y.exp(), y.cumsum(0)]
            wide += [F.cross_entropy(y, labels), y[0].dot(x[0]), y.norm(), F.mse_loss(y, x)]
        sum(z.float().mean() for z in narrow + wide).backward()
    assert [z.dtype for z in narrow] == [dtype] * len(narrow)
    assert [z.dtype for z in wide] == [torch.float32] * len(wide)
    return [z.tolist() for z in (*narrow, *wide, x.grad)]


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_autocast_has_one_list(device, dtype):
    assert under_autocast(device, dtype) == under_autocast("cpu", dtype)
    with torch.autocast("cpu"):
        assert torch.ones(1, dtype=torch.bfloat16).exp().dtype is torch.bfloat16


def test_autocast_casts_a_weight_once_whether_or_not_it_is_a_view():
    def gradient(weight):
        with tt.exact(), torch.autocast("cpu"):
            (weight @ torch.ones(1, 1) + weight @ torch.full((1, 1), 2.0**-10)).backward()
        return weight.grad.item()

    for weight in torch.ones(1, 1), torch.ones(1).view(1, 1):
        assert gradient(weight.requires_grad_()) == 1


def test_a_cuda_graph_replays_the_modes_bits(gpu):
    layers = [torch.nn.Linear(40, 40), torch.nn.LayerNorm(40), torch.nn.SiLU()]
    model = torch.nn.Sequential(*layers).cuda()
    x, labels = torch.randn(30, 40, device="cuda"), torch.arange(30, device="cuda")

    def step():
        y = model(x / 3)[labels // 2].sort().values.index_add(0, labels % 4, x)
        return torch.autograd.grad(F.cross_entropy(y.clamp(0), labels), list(model.parameters()))

    graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
    with tt.exact():
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            step()
        with torch.cuda.graph(graph):
            captured = step()
        x.mul_(2)
        graph.replay()
        assert all(map(torch.equal, captured, step()))


def test_a_distributed_tensor_is_exact():
    dist, spread = torch.distributed, need("torch.distributed.tensor")
    os.environ["GLOO_SOCKET_IFNAME"] = "lo"
    dist.init_process_group("gloo", store=dist.HashStore(), rank=0, world_size=1)
    try:
        with tt.exact():
            mesh = dist.init_device_mesh("cpu", (1,))
            x = spread.distribute_tensor(torch.tensor(TERMS), mesh, [spread.Replicate()])
            assert x.sum().to_local() == 1
            assert F.linear(x[None], torch.ones_like(x)[None], x[1:2]).to_local() == 2
    finally:
        dist.destroy_process_group()


def test_another_librarys_kernels_are_refused_unless_they_are_made_of_ours():
    keys = {"a": "CPU", "b": "CompositeExplicitAutograd", "made": "CompositeImplicitAutograd"}
    with tt.exact(), torch.library._scoped_library("elsewhere", "DEF") as library:
        for name, key in keys.items():
            library.define(f"{name}(Tensor x) -> Tensor")
            assert hasattr(torch.ops.elsewhere, name)
            library.impl(name, lambda x: x.sum(), key)
        for context in torch.enable_grad, torch.inference_mode:
            with context():
                assert torch.ops.elsewhere.made(torch.tensor(TERMS)) == 1
        for op in torch.ops.elsewhere.a, torch.ops.elsewhere.b:
            assert op(torch.tensor([1, 2])) == 3
            with pytest.raises(tt.NotExactError, match="elsewhere"):
                op(torch.tensor(TERMS))
    dispatch.registry.remove()


def test_inductors_code_is_refused_where_nothing_else_can_run():
    compiled = need("torch._inductor.output_code").CompiledFxGraph
    with pytest.raises(tt.NotExactError, match="Inductor"), tt.exact():
        compiled.__call__(None, [])
    with pytest.raises(tt.NotExactError, match="Inductor"), tt.exact():
        torch._C._aoti.AOTIModelPackageLoader.boxed_run(None, [])


def test_a_triton_kernel_is_refused():
    @optional("triton").jit
    def idle(x):
        pass

    with pytest.raises(tt.NotExactError, match="Triton kernel idle"), tt.exact():
        idle[(1,)](torch.ones(1))


def test_an_exported_program_has_the_modes_bits():
    layer, x = torch.nn.Linear(3, 1, bias=False), torch.tensor([TERMS])
    torch.nn.init.ones_(layer.weight)
    with tt.exact(), torch.no_grad():
        assert torch.export.export(layer, (x * 2,)).module()(x) == 1


def test_a_compiled_function_runs_eagerly_in_it_and_is_compiled_afterwards():
    runs = []

    def backend(graph, inputs):
        return lambda *args: runs.append(1) or graph(*args)

    total, x = torch.compile(lambda x: x.cumsum(0)[2], backend=backend), torch.tensor(TERMS)
    for expected in [], [1]:
        with tt.exact():
            assert total(x) == 1
        assert runs == expected
        assert total(x) == 0
    assert runs == [1, 1]


class Chain(torch.nn.Module):
    def forward(self, x, scale: float = 3.0):
        return (x * scale + x).tanh() / 7 + x.exp()


@pytest.fixture
def fuser():
    """A build without LLVM fuses on a CPU only if it is told to."""
    needs_llvm, can = torch._C._jit_get_te_must_use_llvm_cpu(), torch._C._jit_can_fuse_on_cpu()
    torch._C._jit_set_te_must_use_llvm_cpu(False)
    torch._C._jit_override_can_fuse_on_cpu(True)
    yield
    torch._C._jit_set_te_must_use_llvm_cpu(needs_llvm)
    torch._C._jit_override_can_fuse_on_cpu(can)


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize("kind", ["module", "function"])
def test_torchscript_is_not_fused_in_it_and_is_afterwards(device, kind, fuser):
    def results(function):
        x = torch.linspace(-3, 3, 1000).to(device).requires_grad_()
        y = function(x)
        return y.tolist(), torch.autograd.grad(y, x, torch.ones_like(y))[0].tolist()

    def plan():
        return str(torch._C._last_executed_optimized_graph())

    chain, x = Chain(), torch.ones(1000, device=device)
    # Later releases hide these two, but still load and run what they made.
    make, trace = torch.jit._script.script, torch.jit._trace.trace
    script = make(chain) if kind == "module" else trace(lambda x: chain(x), x)
    for _ in range(2):
        plans = [(script(x), plan())[1] for _ in range(3)]
        assert "TensorExpr" in plans[-1]
        with tt.exact():
            assert [results(script) for _ in range(3)] == [results(chain)] * 3


def test_methods_of_cpp_classes_still_work():
    boxed = torch.classes.c10d.ReduceOp()
    with tt.exact():
        found = boxed.op()
    assert found == boxed.op()
