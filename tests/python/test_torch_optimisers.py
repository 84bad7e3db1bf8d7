"""torch.optim in the exact mode: one result from every form, on any device."""

import contextlib
import hashlib
from fractions import Fraction

import numpy as np
import pytest

from libraries import need, need_gpu

torch = need("torch")
tt = need("truevec.torch")
optimisers = need("truevec.torch._mode.optimisers")
foreach = need("truevec.torch._mode.foreach")

# Sizes, and powers of two. The last are subnormal.
SCALES = [(999, 0), (7, 3), (0, 0), (4099, 0), (300, -130)]
DECAY = {"weight_decay": 0.1}
CASES = [
    ("Adam", {}),
    ("Adam", {"amsgrad": True, "maximize": True, **DECAY}),
    ("AdamW", {"betas": (0.3, 0.9), **DECAY}),
    ("SGD", {}),
    ("SGD", {"momentum": 0.9, "dampening": 0.1, "maximize": True, **DECAY}),
    ("SGD", {"momentum": 0.9, "nesterov": True}),
    ("Adadelta", DECAY),
    ("Adafactor", DECAY),
    ("Adagrad", {"lr_decay": 0.1, **DECAY}),
    ("Adamax", DECAY),
    ("ASGD", {"t0": 2, **DECAY}),
    ("NAdam", {"decoupled_weight_decay": True, **DECAY}),
    ("RAdam", DECAY),
    ("RMSprop", {"centered": True, "momentum": 0.5, **DECAY}),
    ("Rprop", {}),
]


def numbers(seed, shape, dtype=torch.float32, device="cpu"):
    values = np.random.RandomState(seed).randint(-(2**23), 2**23, shape) / 2**23
    return torch.tensor(values).to(device, dtype)


def model(dtype=torch.float32, device="cpu"):
    """Contiguous, channels-last, strided and without axes."""
    weights = [numbers(0, shape, dtype, device) for shape in [(1031,), (2, 3, 2, 2), (5, 8), ()]]
    weights[1] = weights[1].contiguous(memory_format=torch.channels_last)
    weights[2] = weights[2][:, ::2]
    return [torch.nn.Parameter(weight) for weight in weights]


def give_gradients(weights, step):
    for weight in weights:
        weight.grad = numbers(step + 1, weight.shape, weight.dtype, weight.device)


def flat(weights):
    return torch.cat([weight.detach().cpu().flatten() for weight in weights])


def trained(name, options, dtype=torch.float32, device="cpu", mode=tt.exact):
    weights = model(dtype, device)
    with mode():
        optimiser = getattr(torch.optim, name)(weights, **{"lr": 0.03} | options)
        for step in range(7):  # RAdam changes its formula at the sixth.
            give_gradients(weights, step)
            optimiser.step()
    return flat(weights)


def forms(name, device):
    fused = name in ("Adam", "AdamW", "SGD") or (name, device) == ("Adagrad", "cpu")
    return [{"foreach": False}, {"foreach": True}] + [{"fused": True}] * fused


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
@pytest.mark.parametrize(("name", "options"), CASES)
def test_every_form_gives_one_result(device, name, options, dtype):
    expected = trained(name, options, dtype)
    for form in forms(name, device)[device == "cpu" :]:
        assert torch.equal(trained(name, options | form, dtype, device), expected), form
    if dtype is not torch.bfloat16:
        theirs = trained(name, options | {"foreach": True}, dtype, mode=contextlib.nullcontext)
        tolerance = 100 * torch.finfo(dtype).eps
        torch.testing.assert_close(expected, theirs, rtol=tolerance, atol=tolerance)


def test_the_results_are_pinned():
    results = torch.cat([trained(name, options) for name, options in CASES])
    assert hashlib.sha256(results.numpy()).hexdigest()[:16] == "0db81cad662cd4ba"


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16], ids=str)
def test_adam_rounds_16_bits_only_to_store_them(device, dtype):
    short = model(dtype, device)
    wide = [torch.nn.Parameter(weight.detach().float()) for weight in short]
    give_gradients(short, 0)
    for weight, other in zip(wide, short, strict=True):
        weight.grad = other.grad.float()
    with tt.exact():
        for weights in short, wide:
            torch.optim.AdamW(weights, lr=0.1).step()
    assert torch.equal(flat(short), flat(wide).to(dtype))


def test_adam_takes_complex_weights_and_tells_autograd_of_its_writes():
    pair = torch.nn.Parameter(numbers(0, (9, 2)))
    joined = torch.nn.Parameter(torch.view_as_complex(numbers(0, (9, 2))))
    pair.grad = numbers(1, (9, 2))
    joined.grad = torch.view_as_complex(pair.grad)
    optimiser = torch.optim.Adam([pair, joined])
    with tt.exact():
        stale = (pair * pair).sum()
        optimiser.step()
        with pytest.raises(RuntimeError, match="modified by an inplace operation"):
            stale.backward()
    assert torch.equal(torch.view_as_real(joined), pair)


def test_a_captured_adam_gives_the_same_result():
    need_gpu()
    weights = model(device="cuda")
    with tt.exact():
        rate = torch.tensor(1 / 32, device="cuda")
        optimiser = torch.optim.AdamW(weights, lr=rate, capturable=True)
        give_gradients(weights, 0)
        optimiser.step()
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            optimiser.step()
        for step in range(1, 7):
            for weight in weights:
                weight.grad.copy_(numbers(step + 1, weight.shape))
            graph.replay()
    assert torch.equal(flat(weights), trained("AdamW", {"lr": 1 / 32}))


def test_powers_of_settings_are_correctly_rounded():
    for base in 0.9, 0.999:
        for step in range(0, 3000, 7):
            assert optimisers.Setting(base) ** float(step) == float(Fraction(base) ** step)
    derived = 1 - 2 * optimisers.Setting(0.1) / 3 + 1
    assert type(derived**0.5) is type(0.96**derived) is optimisers.Setting


def scaled_run(name, form, device):
    weights = model(device=device)
    with tt.exact():
        optimiser = getattr(torch.optim, name)(weights, lr=0.03, **form)
        scaler = torch.amp.GradScaler(device, init_scale=3000, growth_interval=2)
        for step in range(6):
            optimiser.zero_grad()
            factor = torch.inf if step in (0, 3) else 0.7
            scaler.scale(sum((weight * weight).sum() for weight in weights) * factor).backward()
            if step % 2:
                scaler.unscale_(optimiser)
                torch.nn.utils.clip_grad_norm_(weights, 0.5, foreach=form.get("foreach"))
            scaler.step(optimiser)
            scaler.update()
    return flat(weights), scaler.get_scale()


@pytest.mark.parametrize("name", ["AdamW", "SGD", "Adagrad"])
def test_loss_scaling_and_clipping(device, name):
    expected, scale = scaled_run(name, {}, "cpu")
    assert scale == 3000
    assert expected.isfinite().all()
    assert not torch.equal(expected, flat(model()))
    for form in forms(name, device):
        assert torch.equal(scaled_run(name, form, device)[0], expected), form


def averaged(device, **options):
    weights = torch.nn.ParameterList(model(device=device))
    with tt.exact():
        average = torch.optim.swa_utils.AveragedModel(weights, **options)
        for step in range(5):
            for weight in weights:
                weight.detach().copy_(numbers(step, weight.shape))
            average.update_parameters(weights)
    return flat(average.parameters())


def test_averaged_models(device):
    utils = torch.optim.swa_utils
    assert torch.equal(averaged(device), averaged("cpu", avg_fn=utils.get_swa_avg_fn()))
    moving = {"multi_avg_fn": utils.get_ema_multi_avg_fn(0.9)}
    assert torch.equal(averaged(device, **moving), averaged("cpu", **moving))


def fitted(name, device):
    """For the optimisers that need a closure, matrices or sparse gradients."""
    table = torch.nn.Parameter(numbers(0, (8, 6), device=device))
    rows = torch.tensor([1, 5, 1, 2, 1], device=device)

    def loss():
        optimiser.zero_grad()
        chosen = torch.nn.functional.embedding(
            rows, table, sparse=name in ("SparseAdam", "Adagrad")
        )
        (value := (chosen - numbers(1, (5, 6), device=device)).square().sum()).backward()
        return value

    with tt.exact():
        optimiser = getattr(torch.optim, name)([table], lr=0.05)
        losses = [optimiser.step(loss).item() for _ in range(3)]
    assert losses[-1] < losses[0]
    return flat([table])


@pytest.mark.parametrize("name", ["LBFGS", "Muon", "SparseAdam", "Adagrad"])
def test_the_other_optimisers(device, name):
    assert torch.equal(fitted(name, device), fitted(name, "cpu"))


@pytest.mark.parametrize("name", foreach.STEPS)
def test_whole_lists_have_the_bits_of_single_tensors(device, name, monkeypatch):
    if device == "cpu":
        monkeypatch.setattr(foreach, "is_quick", lambda x: True)
    monkeypatch.setattr(foreach, "ELEMENTS", 1000)
    base, _, kind = name.partition(".")
    x, a, b = (
        [numbers(seed, size, device=device).abs() * 2.0**power for size, power in SCALES]
        for seed in range(3)
    )
    lists = {"addcmul": [a, b], "addcdiv": [a, b], "lerp": [a]}.get(base, [a] * (kind == "List"))
    for value in 0.3, -0.7:
        last = {
            "Scalar": [value],
            "ScalarList": [[value] * len(x)],
            "Tensor": [
                torch.tensor([value] * len(x))
                if base.startswith("addc")
                else torch.tensor(value, device=device)
            ],
        }.get(kind, [])
        for options in [{}, {"alpha": value}] if name in ("add.List", "sub.List") else [{}]:
            with tt.exact():
                more = [] if base.startswith("addc") else [value] * len(last)
                named = {"value": value} if base.startswith("addc") else options
                rows = zip(x, *lists, strict=True)
                expected = [getattr(torch, base)(*row, *more, **named) for row in rows]
                found = getattr(torch, f"_foreach_{base}")(x, *lists, *last, **options)
                copies = [each.clone() for each in x]
                getattr(torch, f"_foreach_{base}_")(copies, *lists, *last, **options)
            for results in found, copies:
                torch.testing.assert_close(list(results), expected, rtol=0, atol=0, equal_nan=True)
