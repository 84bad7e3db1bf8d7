"""truevec.torch's operations, one at a time."""

import numpy as np
import pytest

import truevec
from libraries import need

torch = need("torch")
tt = need("truevec.torch")
ops = torch.ops.truevec


def rows(x):
    return (torch.arange(4, device=x.device) * 2 + 2) % 3


# For each: ours, PyTorch's, and the shapes of the inputs.
CASES = {
    "sum": (lambda x: tt.sum(x, (0, -1)), lambda x: x.sum((0, -1)), [(2, 3, 4)]),
    "sum of a number": (lambda x: tt.sum(x, 0), lambda x: x.sum(0), [()]),
    "mean": (lambda x: tt.mean(x, 1, True), lambda x: x.mean(1, True), [(2, 3)]),
    "norm": (tt.norm, torch.linalg.vector_norm, [(2, 3)]),
    "var": (lambda x: tt.var(x, 0), lambda x: x.var(0), [(4, 3)]),
    "std": (lambda x: tt.std(x, correction=0), lambda x: x.std(correction=0), [(4, 3)]),
    "amin": (lambda x: tt.amin(x, 1), lambda x: x.amin(1), [(4, 3)]),
    "amax": (tt.amax, torch.amax, [(4, 3)]),
    "dot": (lambda x, y: tt.dot(x, y, -1), lambda x, y: (x * y).sum(-1), [(2, 1, 4), (3, 1)]),
    "squared_distance": (tt.squared_distance, lambda x, y: (x - y).square().sum(), [(2, 3), (3,)]),
    "distance": (
        lambda x, y: tt.distance(x, y, 0),
        lambda x, y: (x - y).norm(dim=0),
        [(2, 3), (2, 3)],
    ),
    "cumsum": (lambda x: tt.cumsum(x, -2), lambda x: x.cumsum(-2), [(4, 3)]),
    "index_add": (
        lambda x, y: tt.index_add(x, 1, rows(x), y, alpha=2),
        lambda x, y: x.index_add(1, rows(x), y, alpha=2),
        [(2, 3), (2, 4)],
    ),
    "matmul": (tt.matmul, lambda a, b, c: a @ b + c, [(2, 1, 3, 4), (3, 4, 2), (2,)]),
    "matrix by vector": (tt.matmul, lambda a, b, c: a @ b + c, [(3, 4), (4,), (3,)]),
    "vector by batch": (tt.matmul, torch.matmul, [(4,), (2, 4, 3)]),
    "cdist": (tt.cdist, torch.cdist, [(2, 3, 4), (5, 4)]),
    "global_norm": (
        lambda *xs: tt.global_norm(xs),
        lambda x, y: (x.square().sum() + y**2).sqrt(),
        [(2, 3), ()],
    ),
}
every_case = pytest.mark.parametrize("case", CASES)


def draw(shapes, device, dtype=torch.float64):
    rng = np.random.default_rng(0)
    return [
        torch.tensor(rng.normal(size=shape), dtype=dtype, device=device, requires_grad=True)
        for shape in shapes
    ]


def with_gradients(function, inputs):
    result = function(*inputs)
    return [result, *torch.autograd.grad(result, inputs, result.detach())]


def assert_equal(found, expected):
    torch.testing.assert_close(found, expected, rtol=0, atol=0, check_device=False)


@every_case
def test_values_and_gradients(case, device):
    ours, theirs, shapes = CASES[case]
    inputs = draw(shapes, device)
    torch.testing.assert_close(ours(*inputs), theirs(*inputs))
    assert torch.autograd.gradcheck(ours, inputs)
    if case != "cdist":
        assert torch.autograd.gradgradcheck(ours, inputs)
    assert ours(*draw(shapes, device, torch.bfloat16)).dtype is torch.bfloat16
    assert_equal(with_gradients(ours, inputs), with_gradients(ours, draw(shapes, "cpu")))


@every_case
def test_vmap(case, device):
    ours, _, shapes = CASES[case]
    first, *rest = draw([(*shapes[0], 3), *shapes[1:]], device)
    batched = torch.vmap(ours, (-1, *[None] * len(rest)))(first, *rest)
    assert_equal(batched, torch.stack([ours(one, *rest) for one in first.unbind(-1)]))


def test_vmap_over_indices(device):
    x, source = draw([(2, 3), (2, 2)], device)
    indices = torch.tensor([[0, 0], [2, 1]], device=device)
    batched = torch.vmap(lambda index: tt.index_add(x, 1, index, source))
    assert_equal(
        batched(indices), torch.stack([tt.index_add(x, 1, index, source) for index in indices])
    )
    with pytest.raises(IndexError):
        batched(indices.flip(0) + 1)


def everything(inputs):
    return [ours(*given) for (ours, _, _), given in zip(CASES.values(), inputs, strict=True)]


def test_compiled_in_one_graph(device):
    inputs = [draw(shapes, device, torch.float32) for _, _, shapes in CASES.values()]
    flat = [x for given in inputs for x in given]

    def run(function):
        results = function(inputs)
        return [*results, *torch.autograd.grad(results, flat, [y.detach() for y in results])]

    assert_equal(run(torch.compile(everything, fullgraph=True)), run(everything))


def test_a_cuda_graph_replays_on_new_data(gpu):
    inputs = [draw(shapes, "cuda", torch.float32) for _, _, shapes in CASES.values()]
    graph = torch.cuda.CUDAGraph()
    with torch.no_grad():
        everything(inputs)
        with torch.cuda.graph(graph):
            results = everything(inputs)
        for given in inputs:
            given[0].mul_(3)
        graph.replay()
        assert_equal(results, everything(inputs))


def test_opcheck(device):
    x, y, square = draw([(4, 3), (3,), (3, 3)], device, torch.float32)
    calls = [
        (getattr(ops, name), (x, y if inputs > 1 else None, [0], False, 0.0))
        for name, inputs in (
            truevec._core.sums | truevec._core.extremes | truevec._core.statistics
        ).items()
    ]
    calls += [
        (ops.cumsum, (x.T, 0)),
        (ops.index_add, (square, 0, rows(x), x)),
        (ops.matmul, (x, square, y)),
        (ops.cdist, (x, square)),
    ]
    for op, arguments in calls:
        leaves = [
            a.detach().requires_grad_() if torch.is_tensor(a) and a.requires_grad else a
            for a in arguments
        ]
        assert set(torch.library.opcheck(op.default, leaves).values()) == {"SUCCESS"}


def test_gradients_are_exact_sums(device):
    terms = torch.tensor([2.0**100, 3, -(2.0**100)], device=device)
    weight = torch.ones(1, 1, device=device, requires_grad=True)
    bias = torch.ones(1, device=device, requires_grad=True)
    tt.matmul(torch.ones(3, 1, 1, device=device), weight, bias).backward(terms.view(3, 1, 1))
    assert (weight.grad.item(), bias.grad.item()) == (3, 3)
    assert torch.autograd.grad(tt.dot(terms, bias), bias)[0].item() == 3
    assert tt.argmax(terms.abs()).item() == 0
