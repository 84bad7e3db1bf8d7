"""Tensors in host memory: which are plain arrays, and what autograd is told."""

import importlib

import numpy as np
import pytest

import truevec


def test_numpy_and_pytorch_in_one_call(torch):
    assert truevec.add(torch.ones(2), np.ones(2, "float32")).equal(torch.full((2,), 2.0))


@pytest.fixture(params=["tensor", "subclass"])
def ones(request, torch):
    plain = torch.ones(3)
    return plain if request.param == "tensor" else torch.nn.Parameter(plain, requires_grad=False)


def test_a_tensor_that_requires_gradients_is_refused(ones):
    x = ones.requires_grad_()
    with pytest.raises(ValueError, match=r"x requires gradients.*detach"):
        truevec.sum(x)
    with pytest.raises(ValueError, match="out requires gradients"):
        truevec.fill(0, x)
    assert truevec.sum(x.detach()) == 3


def test_autograd_notices_an_overwritten_tensor(torch, ones):
    loss = (torch.ones(3, requires_grad=True) * ones).sum()
    assert truevec.fill(2, ones).tolist() == [2, 2, 2]
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_inference_mode(torch):
    with torch.inference_mode():
        assert truevec.fill(2, torch.ones(3)).tolist() == [2, 2, 2]


def test_a_lazily_negated_tensor(torch):
    x = torch.tensor([1 + 2j, 3 + 4j]).conj().imag
    assert x.is_neg()
    assert truevec.sum(x) == -6
    assert truevec.copy(x).tolist() == [-2, -4]
    with pytest.raises(ValueError, match="negated view"):
        truevec.fill(1, x)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_tensors_that_are_not_plain_memory_are_refused(torch):
    with pytest.raises(TypeError, match="sparse"):
        truevec.sum(torch.eye(3).to_sparse())
    with pytest.raises(TypeError, match="masked"):
        truevec.sum(torch.masked.masked_tensor(torch.ones(2), torch.tensor([True, False])))
    with pytest.raises(TypeError, match="x has dtype complex64"):
        truevec.var(torch.ones(2, dtype=torch.complex64))


def test_a_tensor_that_requires_gradients_is_plain_under_no_grad(torch, ones):
    x = ones.requires_grad_()
    with torch.no_grad():
        assert truevec.sum(x) == truevec.sum([x]) == 3
        assert truevec.add(x, x, out=x) is x
        assert not truevec.copy(x).requires_grad
    assert (x.tolist(), x.requires_grad) == ([2, 2, 2], True)


def assert_refused(x, message):
    plain = np.ones(tuple(x.shape), "float32")
    for call in (
        lambda: truevec.sum(x),
        lambda: truevec.sum([x]),
        lambda: truevec.dot(plain, x),
        lambda: truevec.copy(plain, out=x),
    ):
        with pytest.raises(TypeError, match=message):
            call()


@pytest.mark.parametrize("bytes_left", [0, 8])
def test_a_freed_tensor_is_refused(ones, bytes_left):
    tail = ones[1:]
    ones.untyped_storage().resize_(bytes_left)
    assert_refused(ones, "no storage")
    assert_refused(tail, "no storage")


def test_tensors_that_never_had_storage_are_refused(torch):
    assert_refused(torch._efficientzerotensor(4)[1:], "no storage")
    assert_refused(torch.ones(4, device="meta")[1:], "no storage")
    fake = importlib.import_module("torch._subclasses.fake_tensor").FakeTensorMode()
    assert_refused(fake.from_tensor(torch.ones(4))[1:], "is a FakeTensor")


@pytest.mark.parametrize("transform", ["functionalize", "vmap"])
def test_the_wrappers_of_torch_func_are_refused(torch, transform):
    def function(x):
        assert_refused(x[1:], "no storage")
        return x + 1

    assert getattr(torch.func, transform)(function)(torch.ones(2, 4)).sum() == 16


def test_a_distributed_tensor_is_refused(torch):
    distributed = importlib.import_module("torch.distributed.tensor")
    fake_group = importlib.import_module("torch.testing._internal.distributed.fake_pg")
    torch.distributed.init_process_group("fake", store=fake_group.FakeStore(), rank=0, world_size=1)
    try:
        mesh = distributed.DeviceMesh("cpu", [0])
        x = distributed.DTensor.from_local(torch.ones(4), mesh, [distributed.Replicate()])
        assert_refused(x[1:], "is a DTensor")
        assert truevec.sum(x.to_local()) == 4
    finally:
        torch.distributed.destroy_process_group()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_a_dual_tensor_is_refused(torch):
    forward_ad = torch.autograd.forward_ad
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.ones(3), torch.ones(3))
        assert_refused(dual, "tangent")
        with torch.no_grad():
            assert_refused(dual, "tangent")
        assert truevec.sum(torch.ones(3)) == 3


@pytest.mark.parametrize("options", [{}, {"pre_dispatch": True}, {"tracing_mode": "fake"}], ids=str)
def test_tracing_by_make_fx_is_refused(torch, options):
    make_fx = importlib.import_module("torch.fx.experimental.proxy_tensor").make_fx
    with pytest.raises(TypeError, match=r"being traced|FakeTensor"):
        make_fx(lambda x: truevec.add(x, x), **options)(torch.ones(3))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_tracing_by_jit_is_refused(torch):
    with pytest.raises(TypeError, match="being traced"):
        torch.jit.trace(lambda x: truevec.add(x, x), torch.ones(3))


def test_modes_and_subclasses_that_change_no_values_are_plain(torch):
    class Tagged(torch.Tensor):
        pass

    class Dispatching(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, function, types, arguments=(), options=None):
            return super().__torch_dispatch__(function, types, arguments, options)

    assert truevec.sum(torch.Tensor._make_subclass(Dispatching, torch.ones(3))) == 3
    with torch.device("cpu"):
        assert truevec.sum(torch.ones(3)) == 3
    assert truevec.sum(torch.ones(3).as_subclass(Tagged)) == 3
    assert truevec.sum(torch.ones(0)) == truevec.sum(torch.ones(3)[3:]) == 0


def test_an_out_that_overlaps_itself_is_refused(ones):
    with pytest.raises(ValueError, match="out may overlap itself"):
        truevec.fill(0, ones.unfold(0, 2, 1))
    assert ones.tolist() == [1, 1, 1]


def test_a_refused_call_leaves_the_version_counter(torch, ones):
    before = ones._version
    for call in (
        lambda: truevec.copy(torch.ones(4), out=ones),
        lambda: truevec.sum(torch.ones(4), out=ones),
        lambda: truevec.fill("1", ones),
        lambda: truevec.fill(1, ones, backend="abacus"),
        lambda: truevec.copy(ones[1:], out=ones[:-1]),
    ):
        with pytest.raises((TypeError, ValueError)):
            call()
    assert ones._version == before


def test_subnormals_survive_a_processor_that_flushes_them(torch):
    tiny = 2.0**-130
    x, short = torch.tensor([tiny]), torch.tensor([tiny], dtype=torch.bfloat16)
    mixed = [np.float32(tiny), 0.0]
    total = truevec.Accumulator("float32")
    if not torch.set_flush_denormal(True):
        pytest.skip("this processor cannot flush subnormals")
    try:
        total.add(x)
        numbers = [truevec.sum(x), truevec.norm(x), truevec.max(short), total.value()]
        numbers.append(truevec.sum(mixed))
        filled = [truevec.fill(value, torch.ones(1)) for value in (tiny, mixed[0])]
        still_flushing = (x * 1).item() == 0
    finally:
        torch.set_flush_denormal(False)
    assert numbers + [out.item() for out in filled] == [tiny] * 7
    assert still_flushing
