"""truevec.torch.exact(), operation by operation."""

import math

import numpy as np
import pytest

from libraries import need

torch = need("torch")
tt = need("truevec.torch")
F = torch.nn.functional


def ids(x, *shape, below=6):
    return (torch.arange(int(np.prod(shape)), device=x.device) ** 2 // 3 % below).view(shape)


def sparse(x, layout):
    return (
        torch.sparse_coo_tensor(
            torch.stack([ids(x, 40), ids(x, 40).flip(0)]),
            x.flatten()[:40],
            (6, 6),
            check_invariants=True,
        )
        .coalesce()
        .to_sparse(layout=layout)
    )


def assigned(x, index, values):
    x = x.clone()
    x[index] = values
    return x


def attention(x, y, **options):
    return F.scaled_dot_product_attention(*(t.view(1, 2, 3, 50) for t in (x, y, x + y)), **options)


def of_doubles(x, y):
    x, y = x.double(), y.double()
    angles = x * 1e4 ** y.sigmoid()
    logs = x.exp().log1p() + y.abs().log() * x.abs().log2() + y.expm1().tanh()
    return angles.sin() + angles.cos() * logs + x.softmax(0) * y.log_softmax(1)


def spectra(x, y):
    window = torch.hann_window(38, device=x.device)
    frames = torch.stft(x.float(), 38, 8, window=window, return_complex=True)
    mixed = torch.fft.irfft2(torch.fft.rfft2(y.float()) * torch.fft.fft(x[0, :26].float()))
    return torch.istft(frames * frames.abs(), 38, 8, window=window, length=50) / 8 + mixed


def solved(x, y):
    a, b = x[:, :6].float() + 4 * torch.eye(6, device=x.device).roll(2, 0), y.float()
    solution = torch.linalg.solve(a, b) + a.inverse() @ b * a.slogdet()[1] + (a / 4).det()
    fitted = torch.linalg.lstsq(b.detach().T, x.detach().float().T, driver="gels").solution
    return solution + torch.cholesky_solve(b, torch.linalg.cholesky(a @ a.T)) + fitted[:, :1]


def ctc(x, y):
    """Labels repeat. One sample has none, and one has too few frames for its own."""
    scores = (x * y).float().view(12, 5, 5).log_softmax(2)
    lengths = [12, 9, 5, 2, 12], [4, 3, 0, 4, 1]
    labels = ids(x, 5, 4, below=4) + 1
    return F.ctc_loss(scores, labels, *lengths, reduction="none", zero_infinity=True)


ACTIVATIONS = """relu relu6 gelu silu elu selu leaky_relu softplus mish hardtanh hardswish
    hardsigmoid logsigmoid glu tanh sigmoid normalize"""
# Each takes two tensors of 6 by 50.
CASES = {name: lambda x, y, name=name: getattr(F, name)(x * y * 4) for name in ACTIVATIONS.split()}
CASES |= {
    name: lambda x, y, name=name: getattr(F, name)(x, y)
    for name in ["mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss", "cosine_similarity"]
}
CASES |= {
    "arithmetic": lambda x, y: (
        torch.sub(x / 3, 2 / (y**2 + 1), alpha=0.3) + (1 - x) ** 3 - x.abs() ** 1.5
    ),
    "functions": lambda x, y: (
        x.exp().log1p() + y.erf() * y.expm1() + (x * x + 1).log().sqrt() + (y * y + 1).rsqrt()
    ),
    "fused": lambda x, y: x.lerp(y, 0.7).addcmul(x, y, value=0.1).addcdiv(x, y * y + 1).lerp(x, y),
    "limits": lambda x, y: x.clamp(-0.5, 0.3) + torch.maximum(x, y) * torch.min(x, y).clamp_min(0),
    "in place": lambda x, y: (x * 1).div_(7).add_(y, alpha=0.3).tanh_(),
    "complex turns": lambda x, y: torch.view_as_real(
        torch.view_as_complex(x.float().view(6, 25, 2))
        * torch.polar(*y.detach().float().view(2, 6, 25))
        + y[:, :25].float()
        + 2j
    ),
    "float64 functions": of_doubles,
    "gamma functions": lambda x, y: (x.float() * 3.1).lgamma()
    + (y.float().square() - 0.9).digamma(),
    "Fourier transforms": spectra,
    "systems of equations": solved,
    "rotations": lambda x, y: (
        (x[:, :6] - x[:, :6].T).float().matrix_exp()
        @ torch.linalg.householder_product(y[:, :3].float(), y[0, :3].float())
    ),
    "CTC": ctc,
    "gelu by tanh": lambda x, y: F.gelu(x * y, approximate="tanh"),
    "prelu": lambda x, y: F.prelu(x, y[0]),
    "reductions": lambda x, y: (
        x.sum(0)
        + y.mean() * x.var(0)
        + y.std()
        + x.norm(1)
        + y.amax(0)
        + x.min(0).values
        + y.logsumexp(0)
    ),
    "extremes": lambda x, y: x.max() - y.min() * x.median() - y.nanmedian(),
    "cumsum": lambda x, y: x.cumsum(1) * y.cumsum(0),
    "orderings": lambda x, y: x.sort(1).values[:, :3] * y.topk(3).values,
    "linear": lambda x, y: F.linear(x.view(2, 3, 50), y, y[:, 0]),
    "products": lambda x, y: (
        torch.addmm(x[:, 0], x, y.T, alpha=2, beta=0.5)
        + x @ y[0]
        + x[0] @ y[1]
        + torch.einsum("ik,jk", x, y)
    ),
    "batches": lambda x, y: torch.baddbmm(x[0, :3], x.view(2, 3, 50), y.view(2, 50, 3)),
    "cdist": lambda x, y: torch.cdist(x, y),
    "sparse COO": lambda x, y: torch.sparse.mm(sparse(x, torch.sparse_coo), y),
    "sparse CSR": lambda x, y: torch.sparse.mm(sparse(x, torch.sparse_csr), y),
    "sparse by @": lambda x, y: (
        y.T @ sparse(x.detach(), torch.sparse_csr) + (sparse(x.detach(), torch.sparse_coo) @ x).T
    ),
    "embedding": lambda x, y: (
        F.embedding(ids(x, 4, 9), x, padding_idx=1)
        * F.embedding(ids(x, 9), y, scale_grad_by_freq=True)
    ),
    "layer norm": lambda x, y: F.layer_norm(x, (50,), y[0], y[1]) * F.layer_norm(y, (6, 50)),
    "RMS norm": lambda x, y: F.rms_norm(x, (50,), y[0]) * torch.rms_norm(y, (50,), None, 1e-5),
    "softmax": lambda x, y: x.softmax(0) * y.log_softmax(-1),
    "attention": lambda x, y: (
        attention(x, y, is_causal=True) + attention(y, x, attn_mask=ids(x, 3, 3) < 2)
    ),
    "cross entropy": lambda x, y: F.cross_entropy(
        x * y, ids(x, 6), y[0].detach().abs(), ignore_index=1, label_smoothing=0.1
    ),
    "cross entropy of images": lambda x, y: F.cross_entropy(
        (x + y).view(2, 6, 5, 5), ids(x, 2, 5, 5)
    ),
    "binary cross entropy": lambda x, y: (
        F.binary_cross_entropy(x.sigmoid(), y.detach().sigmoid())
        + F.binary_cross_entropy_with_logits(y, x.sigmoid())
    ),
    "KL divergence": lambda x, y: F.kl_div(x.log_softmax(1), y.softmax(1), reduction="batchmean"),
    "index_add": lambda x, y: (
        x.index_add(1, ids(x, 50), y, alpha=0.5) + x.index_select(1, ids(x, 50))
    ),
    "scatter_add": lambda x, y: (
        x.scatter_add(0, ids(x, 6, 50), y)
        + x.scatter_add(0, ids(x, 6, 1).expand(6, 50), y)
        + y.gather(1, ids(x, 6, 50))
    ),
    "scatter_reduce": lambda x, y: sum(
        x.scatter_reduce(1, ids(x, 6, 50), y, how, include_self=own)
        for how in ("sum", "mean", "amax")
        for own in (False, True)
    ),
    "indexing": lambda x, y: (
        x[ids(x, 20) - 3][:6]
        + y[ids(x, 6, 50), ids(x, 50)]
        + x.index_put((ids(x, 6),), y, accumulate=True)
    ),
    "repeated writes": lambda x, y: (
        assigned(x, ids(x, 6), y) + x.scatter(1, ids(x, 6, 50), y) + x.index_copy(1, ids(x, 50), y)
    ),
}


def run(function, device, dtype=torch.float32):
    """The result and the gradients."""
    rng = np.random.default_rng(0)
    inputs = [
        torch.tensor(rng.normal(size=(6, 50))).to(device, dtype).requires_grad_() for _ in range(2)
    ]
    result = function(*inputs)
    weights = torch.tensor(rng.normal(size=result.shape)).to(result)
    return [t.detach().cpu() for t in (result, *torch.autograd.grad(result, inputs, weights))]


def as_bytes(tensors):
    return [tensor.contiguous().view(-1).view(torch.uint8).numpy().tobytes() for tensor in tensors]


@pytest.mark.parametrize("case", CASES)
def test_forward_and_backward_are_covered_and_close_to_pytorch(case):
    with tt.exact():
        found = run(CASES[case], "cpu")
    torch.testing.assert_close(found, run(CASES[case], "cpu"), rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize("case", CASES)
def test_a_gpu_gives_the_bits_of_the_cpu(gpu, case, dtype):
    with tt.exact():
        assert as_bytes(run(CASES[case], "cuda", dtype)) == as_bytes(run(CASES[case], "cpu", dtype))


@pytest.mark.parametrize(
    "case", ["linear", "softmax", "layer norm", "RMS norm", "attention", "gelu"]
)
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_inference_mode_gives_the_same_bits(case, dtype, device):
    rng = np.random.default_rng(0)
    with tt.exact():
        expected = run(CASES[case], device, dtype)[:1]
        with torch.inference_mode():
            found = CASES[case](
                *(torch.tensor(rng.normal(size=(6, 50))).to(device, dtype) for _ in range(2))
            )
    assert found.dtype is dtype
    assert as_bytes([found.cpu()]) == as_bytes(expected)


@pytest.mark.parametrize(
    "name", ["exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "tanh"]
)
def test_float64_functions_err_by_a_few_units(name, device):
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000) * 2.0 ** rng.integers(-40, 40, 2000)
    x = np.append(x, [0, -0.0, 1, -1, 5e-324, 709.7, -740, math.pi, math.inf, -math.inf, math.nan])
    with tt.exact():
        found = getattr(torch, name)(torch.tensor(x, device=device)).cpu().numpy()
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x)
    np.testing.assert_allclose(found, expected, rtol=1e-15, atol=5e-324)
    assert (np.signbit(found) == np.signbit(expected))[expected == 0].all()


def test_float64_powers_that_can_be_exact_are(device):
    counts = torch.arange(23, dtype=torch.float64, device=device)
    with tt.exact():
        for base in 2, -3, 10:
            assert (base**counts).tolist() == [base**n for n in range(23)]
        assert (10**counts).log10().tolist() == list(range(23))


def test_a_float64_angle_that_is_too_great_is_refused():
    with pytest.raises(tt.NotExactError, match="angles up to"), tt.exact():
        torch.tensor(1e14, dtype=torch.float64).sin()


@pytest.mark.parametrize("length", [1, 2, 37, 74, 400, 2048])
def test_a_spectrum_is_accurate_and_the_same_alone(length, device):
    x = torch.tensor(np.random.default_rng(0).normal(size=(3, length)), device=device)
    with tt.exact():
        found, alone = torch.fft.rfft(x), torch.fft.rfft(x[1])
        back = torch.fft.irfft(found, length)
    assert torch.equal(found[1], alone)
    torch.testing.assert_close((found, back), (torch.fft.rfft(x), x), rtol=0, atol=1e-13)


def test_a_matrix_without_factors_gets_the_error_of_pytorch(device):
    ones = torch.ones(2, 3, 3, device=device)
    with tt.exact():
        assert ones.det().tolist() == [0, 0]
        with pytest.raises(torch.linalg.LinAlgError, match="diagonal element 2 is zero"):
            ones.inverse()
        with pytest.raises(torch.linalg.LinAlgError, match="minor of order 2"):
            torch.linalg.cholesky(ones)


def test_sums_are_exact(device):
    x = torch.tensor([2.0**100, 3, -(2.0**100)], device=device)
    zero, keys = torch.zeros(1, device=device), torch.zeros(3, dtype=torch.int64, device=device)
    with tt.exact():
        sums = [
            x.sum(),
            x @ torch.ones_like(x),
            x.cumsum(0)[2],
            torch.sum(x, 0, out=zero.new_empty(0)),
            zero.scatter_add(0, keys, x),
            zero.index_put((keys,), x, accumulate=True),
            torch.sparse_coo_tensor(keys[None], x, check_invariants=True).to_dense(),
        ]
    assert [total.item() for total in sums] == [3] * 7


OPTIMISERS = {
    "SGD": {"momentum": 0.9, "nesterov": True, "weight_decay": 0.1},
    "Adam": {"amsgrad": True, "weight_decay": 0.1},
    "AdamW": {},
}


def optimised(name, device, foreach):
    rng = np.random.default_rng(0)
    weights = [
        torch.tensor(rng.normal(size=n), dtype=torch.float32, device=device, requires_grad=True)
        for n in (300, (4, 5))
    ]
    optimiser = getattr(torch.optim, name)(weights, lr=0.03, foreach=foreach, **OPTIMISERS[name])
    for _ in range(4):
        optimiser.zero_grad()
        sum((w**3).sum() for w in weights).backward()
        torch.nn.utils.clip_grad_value_(weights, 5, foreach=foreach)
        torch.nn.utils.clip_grad_norm_(weights, 7, foreach=foreach)
        optimiser.step()
    return [w.detach().cpu() for w in weights]


@pytest.mark.parametrize("name", OPTIMISERS)
def test_optimisers_give_one_result_in_both_forms(name, device):
    with tt.exact():
        found = optimised(name, device, True)
        assert as_bytes(found) == as_bytes(optimised(name, "cpu", False))
    torch.testing.assert_close(found, optimised(name, "cpu", False))


@pytest.mark.parametrize(
    ("call", "name", "reason"),
    [
        (torch.special.airy_ai, "aten.special_airy_ai.default", "does not replace"),
        (lambda x: x.cfloat().exp(), "aten.exp.default", "complex"),
        (lambda x: x.long().i0(), "aten.i0.default", "does not replace"),
        (lambda x: torch._foreach_lgamma_([x.double()]), "aten.lgamma_.default", "not float64"),
    ],
)
def test_what_is_not_covered_is_named(call, name, reason):
    x = torch.ones(3)
    with pytest.raises(tt.NotExactError, match=f"{name} .*{reason}"), tt.exact():
        call(x)
    assert x.tolist() == [1, 1, 1]
    with pytest.warns(RuntimeWarning, match=reason), tt.exact(strict=False) as mode:
        call(x)
    assert mode.unreplaced == {name}


@pytest.mark.parametrize(
    "call",
    [
        lambda x: x.index_add(0, torch.tensor([0, 2]), x),
        lambda x: x.index_add(0, torch.tensor([0, 1]), x[:, :1]),
        lambda x: x.scatter_add(0, torch.tensor([[-1, 0, 0]]), x),
        lambda x: x.index_put((torch.tensor([-3]),), x[0], accumulate=True),
        lambda x: F.cross_entropy(x, torch.tensor([0, 3])),
        lambda x: F.cross_entropy(x, torch.tensor([0, -1])),
        lambda x: F.binary_cross_entropy(x * 2, x),
        lambda x: F.embedding(torch.tensor([2]), x),
        lambda x: F.layer_norm(x, (2,)),
        lambda x: x @ x,
        lambda x: F.linear(x, x.T),
        lambda x: F.linear(x, x, x[0]),
        lambda x: F.linear(x, x.double()),
        lambda x: F.linear(x[0, 0], x),
        lambda x: x @ x.T.double(),
        lambda x: x[0].dot(x[0, :1]),
        lambda x: x.sum(2),
        lambda x: x[:0].amax(0),
        lambda x: x[0].div_(x),
        lambda x: x.long().div_(2),
        lambda x: x.scatter_add(0, torch.tensor([[0, 0, 0]]), x.double()),
        lambda x: x[0, 1:].add_(x[0, :-1], alpha=2),
        lambda x: torch.mm(x, x.T, out=x.double()),
        lambda x: x.lerp(x.double(), 0.5),
    ],
)
def test_ordinary_errors_stay_errors(call):
    with (
        pytest.raises((IndexError, RuntimeError, TypeError, ValueError)) as failure,
        tt.exact(),
    ):
        call(torch.ones(2, 3))
    assert failure.type is not tt.NotExactError


@pytest.mark.parametrize("name", ["var", "std", "var_mean"])
def test_inference_mode_keeps_every_spelling_of_the_correction(name):
    x, function = torch.tensor([[1.0, 2.0, 3.0, 4.0]]), getattr(torch, name)
    for args, options in [((), {"unbiased": False}), ((1, False), {}), ((1, False, True), {})]:
        with torch.inference_mode(), tt.exact():
            found = function(x, *args, **options)
        torch.testing.assert_close(found, function(x, *args, **options))


def exactly(device, function, *lists, dtype=torch.float32):
    with tt.exact():
        return function(*(torch.tensor(x, dtype=dtype, device=device) for x in lists))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_linear_adds_its_bias_within_the_sum_in_any_layout(device, dtype):
    x = torch.tensor([2.0**60, 1], dtype=dtype, device=device).repeat(3, 2, 1)
    weight, bias = torch.ones_like(x[0], requires_grad=True), -x[0, :, 0]
    for inputs in x, x.transpose(0, 1), x[:, :1], x[0], x[0, 0], x[None]:
        for context in torch.enable_grad, torch.no_grad, torch.inference_mode:
            with tt.exact(), context():
                found = F.linear(inputs, weight, bias)
            assert found.shape == inputs.shape and (found == 1).all()
            assert found.requires_grad == (context is torch.enable_grad)


def test_nothing_overflows_16_bits_on_the_way(device):
    def scaled(x):
        return torch.baddbmm(x.view(1, 1, 1), x.view(1, 1, 1), x.view(1, 1, 1), beta=0, alpha=0.5)

    assert exactly(device, scaled, 256, dtype=torch.float16).item() == 32768
    for count in 8192, 70_000:
        scores = torch.tensor([0, -10.0], dtype=torch.float16, device=device).repeat(count, 1)
        with tt.exact():
            labels = torch.ones(count, dtype=torch.int64, device=device)
            loss = F.cross_entropy(scores.requires_grad_(), labels)
            (loss * 1024).backward()
        assert loss.item() == 10
        assert scores.grad[0, 0].item() == pytest.approx(1024 / count, rel=2e-3)
    assert exactly(device, torch.prod, [1e30, 1e30, 1e-30, 1e-30]).item() == pytest.approx(1)
    assert exactly(device, lambda x: x.cumprod(0), [0] + [1e30] * 40).tolist() == [0] * 41


def test_a_factor_of_zero_hides_nans(device):
    nan, two = [[math.nan]], [[2]]
    assert exactly(device, lambda *x: torch.addmm(*x, alpha=0), two, nan, two).item() == 2
    assert exactly(device, lambda *x: torch.addmm(*x, beta=0), nan, two, two).item() == 4


def test_a_scattered_mean_is_rounded_once(device):
    def mean(x):
        keys = torch.zeros(3, dtype=torch.int64, device=device)
        return x[:1].scatter_reduce(0, keys, x, "mean", include_self=False)

    assert exactly(device, mean, [0.9] * 3).item() == np.float32(0.9)


def test_results_keep_the_strides_and_special_values_of_pytorch(device):
    with tt.exact():
        assert torch.ones(2, 3, device=device).T.sigmoid().stride() == (1, 3)
        out = torch.zeros(3, 4, device=device)
        torch.exp(out[:, :2].T * 0, out=out[:, 2:].T)
    assert out.tolist() == [[0, 0, 1, 1]] * 3
    for dtype in torch.float32, torch.float64:
        assert exactly(device, lambda x: x**1.5, -math.inf, dtype=dtype).item() == math.inf


@pytest.mark.parametrize("source", [torch.float32, torch.float64, torch.bfloat16])
def test_conversions_to_integers_saturate(device, source):
    values = [math.nan, 2.0**31, -(2.0**40), math.inf, -2.5]
    expected = {
        torch.int32: [0, 2**31 - 1, -(2**31), 2**31 - 1, -2],
        torch.int64: [0, 2**31, -(2**40), 2**63 - 1, -2],
        torch.uint8: [0, 255, 0, 255, 254],
    }
    for dtype, whole in expected.items():
        target = torch.empty(5, dtype=dtype, device=device)
        assert exactly(device, target.copy_, values, dtype=source).tolist() == whole
        assert exactly(device, lambda x: x.to(target), values, dtype=source).tolist() == whole  # noqa: B023
    assert exactly(device, lambda x: x.cumsum(0, dtype=torch.int32), [1, 2]).tolist() == [1, 3]


@pytest.mark.parametrize("dtype", [torch.int64, torch.float32, torch.float64, torch.bfloat16])
def test_ties_and_collisions_go_by_position(device, dtype):
    x = (torch.arange(3000, device=device) % 3).to(dtype)
    with tt.exact():
        assert x.median(0).indices.item() == 3 * 499 + 1
        assert x.kthvalue(5).indices.item() == 12
        assert x.mode().indices.item() == 2997
        assert x.topk(3).indices.tolist() == [2, 5, 8]
        assert [x.argmax().item(), x.max(0).indices.item(), x.cummax(0).indices[-1]] == [2, 2, 2999]
        assert x[:1].clone().put_(torch.zeros_like(x).long(), x).item() == 2
        assert torch.linspace(0, 10, 4, device=device, dtype=dtype).long().tolist() == [0, 3, 6, 10]


@pytest.mark.parametrize("largest", [True, False])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_top_of_long_lines_is_that_of_a_stable_sort(dtype, largest):
    normal = torch.randn(2000, 3, generator=torch.Generator().manual_seed(0))
    spoilt = normal.index_fill(0, torch.tensor([700, 5]), torch.nan)
    for x in normal, (8 * normal).round(), normal.clamp(-1, 1), spoilt, 0 * normal:
        x = x.to(dtype)
        values, order = x.sort(dim=0, descending=largest, stable=True)
        for k in 1, 20:
            with tt.exact():
                found = x.topk(k, 0, largest)
            assert torch.equal(found.indices, order[:k])
            torch.testing.assert_close(found.values, values[:k], rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("zeros", [[0.0, -0.0], [-0.0, 0.0]])
def test_of_two_zeros_the_positive_one_is_greater(device, zeros):
    x = torch.tensor(zeros, device=device)
    with tt.exact():
        assert [x.max().signbit().item(), x.min().signbit().item()] == [False, True]


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16])
def test_the_sign_of_a_nan_has_no_effect(device, dtype):
    x = torch.tensor([-math.nan, 1, math.nan, -0.0, 0.0, -0.0] * 40, dtype=dtype, device=device)
    with tt.exact():
        assert x.signbit()[:4].tolist() == [False, False, False, True]
        assert torch.ones_like(x).copysign(x)[:4].tolist() == [1, 1, 1, -1]
        order = x.sort().indices.tolist()
    assert order == sorted(range(240), key=lambda i: [2, 1, 2, 0, 0, 0][i % 6])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_number_beside_16_bits_is_not_rounded_to_them(device, dtype):
    x, number = torch.linspace(-2, 2, 999).to(device, dtype), 0.99999
    steps = [torch.add, torch.mul, torch.div, torch.rsub, lambda x, y: torch.threshold(x, y, 5)]
    with tt.exact():
        for step in steps:
            assert torch.equal(step(x, number), step(x.float(), number).to(dtype))
        scalar = torch.tensor(1.003, device=device)
        assert torch.equal(scalar * x, (x.float() * 1.003).to(dtype))


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
@pytest.mark.parametrize("function", [F.silu, F.gelu, lambda x: F.gelu(x, approximate="tanh")])
def test_a_16_bit_activation_is_that_of_float32_rounded(device, dtype, function):
    x = torch.arange(2**16).to(torch.int16).view(dtype).view(256, 256).T.to(device)
    results = []
    with tt.exact():
        for given in x.requires_grad_(), x.detach().float().requires_grad_():
            y = function(given)
            results.append([y.to(dtype), torch.autograd.grad(y, given, y * 0 + 3)[0].to(dtype)])
    torch.testing.assert_close(*results, rtol=0, atol=0, equal_nan=True)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("leaky_relu", [0.2]),
        ("leaky_relu", [-3]),
        ("leaky_relu_backward", [0.2, False]),
        ("hardtanh", [-0.3, 2.7]),
        ("hardtanh", [0, 6]),
        ("hardtanh_backward", [-0.3, 6]),
        ("hardswish", []),
        ("hardswish_backward", []),
    ],
)
def test_an_activation_in_pieces_has_the_bits_of_its_formula(device, dtype, name, numbers):
    op = getattr(torch.ops.aten, name).default
    generator = torch.Generator().manual_seed(1)
    every = torch.arange(2**16).to(torch.int16).view(torch.bfloat16)
    x = torch.cat([every, 3 * torch.randn(2**16, generator=generator), torch.tensor([-0.3, 2.7])])
    inputs = [x.roll(70001), x] if name.endswith("backward") else [x]
    inputs = [each.to(device, dtype) for each in inputs]
    with tt.exact():
        ours = op(*inputs, *numbers)
        formula = torch.clamp if name == "hardtanh" else torch._decomp.decomposition_table[op]
        right = formula(*(each.float() for each in inputs), *numbers).to(dtype)
        assert torch.equal(ours.signbit(), right.signbit())
    torch.testing.assert_close(ours, right, rtol=0, atol=0, equal_nan=True)


FUNCTIONS = {name: getattr(torch, name) for name in ["sinh", "cosh", "asin", "acos", "asinh"]}
FUNCTIONS |= {name: getattr(torch, name) for name in ["acosh", "atanh", "erfc"]}
FUNCTIONS |= {"erfcx": torch.special.erfcx, "log_ndtr": torch.special.log_ndtr}
FUNCTIONS |= {"atan2": torch.atan2, "hypot": torch.hypot}
FUNCTIONS |= {"fmod": torch.fmod, "remainder": torch.remainder}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_composed_functions_are_accurate_over_the_whole_range(device, name):
    rng = np.random.default_rng(1)
    sizes = [
        0,
        1,
        89,
        1e-45,
        3e38,
        math.inf,
        *10 ** rng.uniform(-38, 38, 30),
        *rng.uniform(0, 9, 60),
    ]
    x = torch.tensor([math.nan, *sizes, *(-size for size in sizes)], dtype=torch.float32)
    is_binary = name in ("atan2", "hypot", "fmod", "remainder")
    inputs = [x[:, None], x] if is_binary else [x]
    with tt.exact():
        found = FUNCTIONS[name](*(y.to(device) for y in inputs)).cpu()
    expected = FUNCTIONS[name](*(y.double() for y in inputs)).float()
    torch.testing.assert_close(found, expected, rtol=5e-7, atol=3e-45, equal_nan=True)


def test_sparse_gradients_are_added_exactly(device):
    table = torch.nn.Embedding(
        3, 1, sparse=True, device=device, _weight=torch.zeros(3, 1).to(device)
    )
    rows = torch.tensor([1, 1], device=device)
    with tt.exact():
        table(rows).backward(torch.tensor([[2.0**60], [-(2.0**60)]], device=device))
        table(rows).backward(torch.tensor([[1.0], [2.0]], device=device))
        torch.optim.SGD(table.parameters(), lr=2).step()
    assert table.weight.tolist() == [[0], [-6], [0]]
