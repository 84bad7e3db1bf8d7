"""GradientSum in one process. test_torch_ranks.py has it on several."""

import math
from fractions import Fraction

import numpy as np
import pytest

import oracle
from libraries import need, need_gpu

torch = need("torch")
tt = need("truevec.torch")
gradient_sum = need("truevec.torch._gradient_sum")


def summed(rows, divide_by=1):
    weight = torch.nn.Parameter(torch.zeros_like(rows[0]))
    total = tt.GradientSum([weight])
    for row in rows:
        weight.grad = row
        total.collect()
        assert weight.grad is None
    total.finish(divide_by=divide_by)
    return weight.grad


def truth(rows, divide_by=1):
    name = str(rows.dtype).removeprefix("torch.")
    sums = (sum(map(Fraction, column)) for column in rows.double().T.tolist())
    return [oracle.rounded(total / Fraction(divide_by), name) for total in sums]


def any_finite(dtype, shape):
    """Of every exponent alike."""
    size = torch.finfo(dtype).bits // 8
    bits = np.random.default_rng(0).bytes(math.prod(shape) * size)
    return torch.frombuffer(bytearray(bits), dtype=dtype).view(shape).nan_to_num(0)


@pytest.mark.parametrize("divide_by", [1, 3, 2**40 + 1, 0.1])
@pytest.mark.parametrize("dtype", gradient_sum.REALS, ids=str)
def test_any_range_is_added_exactly(device, dtype, divide_by):
    rows = any_finite(dtype, (40, 70))
    # In half of the columns, all cancels but the last and least term.
    rows[19:38, ::2], rows[38, ::2] = -rows[:19, ::2], 0
    rows[39, ::2] = rows[:, ::2].double().abs().where(rows[:, ::2] != 0, 1).amin(0)
    given = rows.to(device, copy=True)
    assert summed(given, divide_by).tolist() == truth(rows, divide_by)
    assert torch.equal(given.cpu(), rows)


def test_a_tie_is_broken_by_a_term_that_was_set_aside(device):
    rows = torch.tensor([[2.0**100] * 3, [2.0**76] * 3, [1] * 3, [-1] * 3, [0] * 3], device=device)
    rows[[3, 4]] = torch.tensor([[2.0**-149, 0, -(2.0**-149)], [-1] * 3], device=device)
    assert summed(rows).tolist() == [2.0**100 + 2.0**77, 2.0**100, 2.0**100]


@pytest.mark.parametrize("divide_by", [1, 4])
@pytest.mark.parametrize("dtype", gradient_sum.REALS, ids=str)
def test_infinities_nans_and_overflow_on_the_way(device, dtype, divide_by):
    inf, most = math.inf, torch.finfo(dtype).max
    columns = [
        [1, inf, 1, 1, 1, 1, 1],
        [-inf, 1, -inf, 1, 1, 1, 1],
        [inf, 1, -inf, 1, 1, 1, 1],
        [1, math.nan, 1, 1, inf, 1, 1],
        [most, most, most, -most, -most, -most, 4],
        [most, most, most, most, most, most, -inf],
        [most, most, most, most, 0, 0, 0],
    ]
    found = summed(torch.tensor(columns, dtype=dtype, device=device).T, divide_by).tolist()
    last = inf if divide_by == 1 else most
    np.testing.assert_equal(found, [inf, -inf, math.nan, math.nan, 4 / divide_by, -inf, last])


def test_what_is_set_aside_does_not_grow_with_the_micro_batches():
    weight = torch.zeros(50)
    total = tt.GradientSum([weight])
    for weight.grad in any_finite(torch.float32, (300, 50)):
        total.collect()
        assert len(total._sums[0].layers) <= 16
    assert total._sums[0].layers


def test_ordinary_gradients_need_only_the_two_words(device):
    weight = torch.zeros(100_003, device=device)
    rows = torch.randn(8, len(weight), generator=torch.Generator().manual_seed(0))
    rows *= 10.0 ** -torch.arange(8)[:, None]
    total = tt.GradientSum([weight])
    for weight.grad in rows.to(device):
        total.collect()
    assert not total._sums[0].layers
    total.finish(divide_by=8)
    assert torch.equal(weight.grad.cpu(), tt.mean(rows, 0))


def test_parameters_of_any_shape_layout_and_dtype_across_buckets(device, monkeypatch):
    monkeypatch.setattr(gradient_sum, "BUCKET", 16)
    kinds = [((), "float32"), ((0, 3), "float32"), ((2, 3, 2, 3), "float32"), ((33,), "bfloat16")]
    kinds += [((5, 7), "float32"), ((3,), "float64")]
    rows = [any_finite(getattr(torch, name), (6, 99))[:, : math.prod(of)] for of, name in kinds]
    weights = [
        terms[0].reshape(shape).to(device, copy=True)
        for terms, (shape, _) in zip(rows, kinds, strict=True)
    ]
    weights[2] = weights[2].contiguous(memory_format=torch.channels_last)
    unused = torch.zeros(4, device=device)
    total = tt.GradientSum([unused, *weights, weights[0]])
    for i in range(6):
        total.collect()
        for weight, terms in zip(weights, rows, strict=True):
            weight.grad = torch.empty_like(weight).copy_(terms[i].view(weight.shape))
    total.finish(divide_by=torch.tensor(7))
    assert unused.grad is None
    assert weights[2].grad.stride() == weights[2].stride()
    for weight, terms in zip(weights, rows, strict=True):
        assert weight.grad.flatten().tolist() == truth(terms, 7)


@pytest.mark.parametrize("zero_grad", [None, True, False])
def test_a_result_is_no_term_of_the_next_sum(device, zero_grad):
    weights = torch.nn.ParameterList([torch.zeros(1), torch.zeros(1)]).to(device)
    total = tt.GradientSum(weights)
    for used in [0, 1], [0], [], [1]:
        if zero_grad is not None:
            weights.zero_grad(set_to_none=zero_grad)
        for _ in range(3):
            for i in used:
                weights[i].sum().backward()
                weights[i].sum().backward()
            total.collect()
        total.finish()
        found = [None if weight.grad is None else weight.grad.item() for weight in weights]
        assert found == [6 if i in used else None for i in range(2)]


def test_bad_input_is_named_and_loses_nothing():
    weight, table = torch.zeros(2), torch.zeros(2)
    with pytest.raises(ValueError, match="no parameters"):
        tt.GradientSum([])
    with pytest.raises(TypeError, match="iterable"):
        tt.GradientSum(weight)
    with pytest.raises(TypeError, match="parameter 0 is a tuple"):
        tt.GradientSum([("weight", weight)])
    total = tt.GradientSum([weight, table])
    weight.grad, table.grad = torch.ones(2), torch.ones(2).to_sparse()
    with pytest.raises(TypeError, match=r"parameter 1 is torch\.sparse_coo"):
        total.collect()
    table.grad = None
    for divisor in 0, -1, math.inf, math.nan:
        with pytest.raises(ValueError, match="divide_by"):
            total.finish(divide_by=divisor)
    total.finish()
    assert weight.grad.tolist() == [1, 1]
    assert table.grad is None


def test_a_graph_cannot_capture_it():
    need_gpu()
    weight = torch.zeros(2, device="cuda")
    with torch.cuda.graph(torch.cuda.CUDAGraph()):
        weight.grad = weight + 1
        with pytest.raises(RuntimeError, match="CUDA graph"):
            tt.GradientSum([weight]).collect()
