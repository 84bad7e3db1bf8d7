"""Random operations. Each has PyTorch's distribution, but not its numbers."""

import decimal
import functools
import importlib
import math
from collections.abc import Callable
from typing import Any

import torch
import torch.utils.data._utils.worker
from torch import Tensor

import truevec
from truevec.torch._mode.draws import Draws, expect
from truevec.torch._mode.state import entered
from truevec.torch._mode.table import (
    composes,
    keeps,
    native,
    real,
    replaces,
    require,
    while_on,
)

# These call the in-place operations below. Dropout's gradient only multiplies.
keeps(
    """
    rand rand_like randint randint_like randn randn_like randperm normal_functional
    native_dropout_backward rrelu_with_noise_backward
    """
)

SPARE = torch.Generator("cpu")


def computed_in(dtype: torch.dtype) -> torch.dtype:
    return torch.float64 if dtype is torch.float64 else torch.float32


def fills(name: str) -> Callable[[Callable[..., Tensor]], Callable[..., Tensor]]:
    """For a method that takes numbers. The function gets Draws and those, and gives values."""

    def register(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
        @replaces(name)
        def fill(x: Tensor, *args: Any, generator: torch.Generator | None = None) -> Tensor:
            # PyTorch checks the arguments.
            native(getattr(x.new_empty(1, device="cpu"), name), *args, generator=SPARE)
            return x.copy_(function(Draws(x, generator), *args))

        return function

    return register


def parts(draws: Draws, part: Callable[[torch.dtype], Tensor]) -> Tensor:
    dtype = draws.like.dtype.to_real()
    if not draws.like.is_complex():
        return part(dtype)
    return torch.view_as_complex(torch.stack([part(dtype).to(dtype) for _ in range(2)], -1))


@fills("uniform_")
def uniform(draws: Draws, low: float = 0.0, high: float = 1.0) -> Tensor:
    def part(dtype: torch.dtype) -> Tensor:
        if (low, high) == (0, 1):
            return draws.uniform(dtype)
        values = (draws.uniform(computed_in(dtype)) * (high - low) + low).to(dtype)
        ends = torch.tensor([low, high], dtype=dtype, device="cpu").tolist()
        return values.masked_fill_(values >= ends[1], ends[0])

    return parts(draws, part)


def affine(x: Tensor, shift: Any, scale: Any) -> Tensor:
    return x * scale + shift


@fills("normal_")
def normal_(draws: Draws, mean: float = 0.0, std: float = 1.0) -> Tensor:
    scale = std * math.sqrt(0.5) if draws.like.is_complex() else std

    def part(dtype: torch.dtype) -> Tensor:
        values = draws.normal(computed_in(dtype))
        return values if (mean, scale) == (0, 1) else affine(values, mean, scale)

    return parts(draws, part)


@replaces("normal")
def normal(
    mean: Any, std: Any = 1.0, *size: Any, generator: torch.Generator | None = None, **_: Any
) -> Any:
    if size:
        return NotImplemented  # It calls `normal_`.
    tensors = [real(x) for x in (mean, std) if isinstance(x, Tensor)]
    if isinstance(std, Tensor):
        expect(std >= 0, "normal expects all elements of std >= 0.0")
    else:
        require(std >= 0)
    like = torch.broadcast_tensors(*tensors)[0]
    values = Draws(like, generator).normal(computed_in(like.dtype))
    return affine(values, mean, std).to(like.dtype)


@fills("log_normal_")
def log_normal(draws: Draws, mean: float = 1.0, std: float = 2.0) -> Tensor:
    return normal_(draws, mean, std).exp()


@fills("exponential_")
def exponential(draws: Draws, rate: float = 1.0) -> Tensor:
    return draws.exponential(computed_in(draws.like.dtype)) / rate


@fills("cauchy_")
def cauchy(draws: Draws, median: float = 0.0, sigma: float = 1.0) -> Tensor:
    x, y = (draws.normal(computed_in(draws.like.dtype)) for _ in range(2))
    return affine(x / y.masked_fill_(y == 0, 1), median, sigma)


@fills("geometric_")
def geometric(draws: Draws, p: float) -> Tensor:
    digits = decimal.Context(prec=400)  # The platform's logarithm has its own last bit.
    rate = -float(digits.subtract(1, decimal.Decimal(p)).ln(decimal.Context(prec=40)))
    return (draws.exponential(torch.float64) / rate).ceil().clamp_min(1)


def representable(number: int, digits: int) -> int:
    """The greatest integer that is not above `number`, and has so many binary digits at most."""
    dropped = max(abs(number).bit_length() - digits, 0)
    return number >> dropped << dropped


@fills("random_")
def random(draws: Draws, *bounds: Any) -> Tensor:
    dtype = draws.like.dtype
    low, high = bounds if len(bounds) == 2 else (0, bounds[0] if bounds else None)
    if dtype.is_floating_point:
        digits = 2 - math.frexp(torch.finfo(dtype).eps)[1]
        last = representable(2**digits if high is None else high - 1, digits)
        low = -representable(-low, digits)
    elif high is None:
        last = 1 if dtype is torch.bool else min(torch.iinfo(dtype).max, 2**63 - 1)
    else:
        last = high - 1
    count = last - low + 1
    if count <= 2**32:  # The remainder favours no value by more than 2^-31.
        return (draws.bits() & 2**63 - 1) % count + low
    mask = -1 if count > 2**63 else 2 ** (count - 1).bit_length() - 1
    values = (draws.bits() & mask) + low  # A sum that wraps is below `low`.
    while count & (count - 1) and (outside := (values < low) | (values > last)).any():
        values = torch.where(outside, (draws.bits() & mask) + low, values)
    return values


@replaces("randperm.generator_out")
def randperm(n: int, *, generator: torch.Generator | None, out: Tensor) -> Tensor:
    require(n >= 0)
    if out.dtype not in (torch.int64, torch.int32):
        native(torch.randperm, n, generator=SPARE, dtype=out.dtype, device="cpu")
    keys = Draws(out.resize_(n), generator).bits()
    return out.copy_(keys.argsort(stable=True))


def trials(like: Tensor, p: Any, generator: torch.Generator | None) -> Tensor:
    if not isinstance(p, Tensor):
        require(0 <= p <= 1)
        return Draws(like, generator).uniform(computed_in(like.dtype)) < p
    p = real(p).to(like.device).expand(like.shape)
    expect((p >= 0) & (p <= 1), "Expected p_in >= 0 && p_in <= 1 to be true, but got false.")
    return Draws(like, generator).uniform(computed_in(p.dtype)) < p


@replaces("bernoulli_")
def bernoulli_(x: Tensor, p: Any = 0.5, *, generator: torch.Generator | None = None) -> Tensor:
    require(not x.is_complex())
    return x.copy_(trials(x, p, generator))


@replaces("bernoulli")
def bernoulli(x: Tensor, p: Any = None, *, generator: torch.Generator | None = None) -> Tensor:
    return bernoulli_(x.new_empty(x.shape), x if p is None else p, generator=generator)


@replaces("native_dropout")
def native_dropout(x: Tensor, p: float, train: bool | None) -> tuple[Tensor, Tensor]:
    kept = torch.empty_like(x, dtype=torch.bool)
    if train is False:
        return x.clone(), kept.fill_(True)
    require(0 <= p <= 1)
    torch.ge(Draws(real(x), None).uniform(torch.float32), p, out=kept)
    scaled, scale = torch.ops.aten.native_dropout_backward, 0 if p == 1 else 1 / (1 - p)
    if kept.is_contiguous():
        return scaled(x, kept, scale), kept
    # On a GPU, that operation would not keep the order of the strides.
    order = sorted(range(x.dim()), key=kept.stride, reverse=True)
    result = scaled(x.permute(order), kept.permute(order), scale)
    return result.permute([order.index(axis) for axis in range(x.dim())]), kept


@composes("dropout")
def dropout(x: Tensor, p: float, train: bool) -> Any:
    """PyTorch uses `native_dropout` on a GPU alone."""
    if not (train and 0 < p < 1 and x.numel() and x.is_floating_point()):
        return NotImplemented
    return torch.native_dropout(x, p, True)[0]


@replaces("rrelu_with_noise")
def rrelu(
    x: Tensor,
    noise: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    generator: torch.Generator | None = None,
) -> Tensor:
    require(lower <= upper and noise.shape == x.shape)
    if not training:
        return torch.nn.functional.leaky_relu(x, (lower + upper) / 2)
    slopes = uniform(Draws(real(x), generator), lower, upper)
    return x * noise.copy_(slopes.where(x <= 0, 1))


@replaces("multinomial")
def multinomial(
    weights: Tensor,
    count: int,
    replacement: bool = False,
    *,
    generator: torch.Generator | None = None,
) -> Tensor:
    require(real(weights).dim() in (1, 2) and count > 0 and 0 < weights.shape[-1] <= 2**24)
    require(replacement or count <= weights.shape[-1])
    expect(
        (weights >= 0) & (weights < math.inf),
        "probability tensor contains either `inf`, `nan` or element < 0",
    )
    expect((weights > 0).any(-1), "invalid multinomial distribution (sum of probabilities <= 0)")
    if weights.dtype is torch.float64:
        weights = weights / weights.amax(-1, keepdim=True)
    if count > 1 and not replacement:
        # The order in which clocks that run at these rates ring.
        keys = weights.double().abs() / Draws(weights, generator).exponential(torch.float64)
        return keys.argsort(dim=-1, descending=True, stable=True)[..., :count].contiguous()
    # The bounds are exact sums rounded once, so they never fall, and a weight of 0 has no room.
    bounds = truevec.cumsum(weights.contiguous(), -1, dtype=torch.float64)
    totals = bounds[..., -1:].expand(*weights.shape[:-1], count)
    points = Draws(totals, generator).uniform(torch.float64) * totals
    return torch.searchsorted(bounds, points, right=True)


def worker_in_mode(strict: bool, *args: Any) -> None:
    """A DataLoader's worker that is not forked starts without the mode."""
    if not entered:
        importlib.import_module("truevec.torch").enable(strict)
    WORKER_LOOP(*args)


WORKER_LOOP = torch.utils.data._utils.worker._worker_loop


class WorkerLoop:
    def __call__(self, *args: Any) -> None:
        WORKER_LOOP(*args)

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (worker_in_mode, all(mode.strict for mode, _ in entered))


@while_on
def workers_join() -> Any:
    torch.utils.data._utils.worker._worker_loop = WorkerLoop()
    yield
    torch.utils.data._utils.worker._worker_loop = WORKER_LOOP
