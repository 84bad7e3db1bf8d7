"""Random operations that draw until they accept: gamma, and what is made of it. They compute in
float64, with logarithms and exponentials of float32, and wait for the GPU in each round."""

import math

import torch
from torch import Tensor

from truevec.torch._mode.draws import Draws, expect
from truevec.torch._mode.table import real, replaces, require

LN2 = 0.6931471805599453


def gamma_from_one(draws: Draws, shape: Tensor) -> Tensor:
    """Marsaglia and Tsang's method, for shapes of at least 1. It accepts 95% of its tries."""
    d = shape - 1 / 3
    c = 1 / (9 * d).sqrt()
    result, waiting = shape, shape.isfinite()
    while waiting.any():
        y = (draws.normal(torch.float64) * c).float()
        logarithm, y = y.log1p().double(), y.double()
        # This is z^2 / 2 + d (1 - v + log v), where v = (1 + y)^3 and y = c z. It is NaN or minus
        # infinity unless v > 0.
        bound = d * (3 * (logarithm - y) + y * y * (1.5 - y))
        accepted = waiting & (-draws.exponential(torch.float64) < bound)
        result = torch.where(accepted, d * (1 + y) * (1 + y) * (1 + y), result)
        waiting = waiting & ~accepted
    return result


def gamma_in_parts(draws: Draws, shape: Tensor) -> tuple[Tensor, Tensor]:
    """A gamma variate is the first times the exponential of the second, which may underflow."""
    shape = real(shape).double()
    small = shape < 1
    exponent = (-draws.exponential(torch.float64) / shape).where(small, 0)
    return gamma_from_one(draws, torch.where(small, shape.clamp_min(0) + 1, shape)), exponent


def exponential_of(x: Tensor) -> Tensor:
    """For x <= 0, with the range of float64."""
    x = x.clamp(-1022 * LN2, 0)
    whole = (x * (1 / LN2)).ceil().nan_to_num(0)
    power = ((whole.long() + 1023) << 52).view(torch.float64)
    return (x - whole * LN2).float().exp().double() * power


@replaces("_standard_gamma")
def standard_gamma(shape: Tensor, generator: torch.Generator | None = None) -> Tensor:
    factor, exponent = gamma_in_parts(Draws(shape, generator), shape)
    result = (factor * exponential_of(exponent)).to(shape.dtype)
    return result.clamp_min(torch.finfo(shape.dtype).tiny)


@replaces("_sample_dirichlet")
def dirichlet(shapes: Tensor, generator: torch.Generator | None = None) -> Tensor:
    require(shapes.dim() > 0 and shapes.shape[-1] > 0)
    factor, exponent = gamma_in_parts(Draws(shapes, generator), shapes)
    gammas = factor * exponential_of(exponent - exponent.amax(-1, keepdim=True))
    limits = torch.finfo(shapes.dtype)
    result = (gammas / gammas.sum(-1, keepdim=True)).to(shapes.dtype)
    return result.clamp(limits.tiny, 1 - limits.eps / 2)


def successes(draws: Draws, trials: Tensor, p: Tensor) -> Tensor:
    """How many of so many uniform numbers are below p. Their median is a beta variate, and settles
    half of them."""
    count = torch.zeros_like(trials)
    while (active := trials >= 1).any():
        rank = ((trials + 1) * 0.5).floor()
        below, above = (gamma_from_one(draws, n.clamp_min(1)) for n in (rank, trials + 1 - rank))
        median = below / (below + above)
        is_below = active & (median < p)
        count = count + rank.where(is_below, 0)
        trials = torch.where(is_below, trials - rank, rank - 1)
        p = torch.where(is_below, (p - median) / (1 - median), p / median)
    return count


@replaces("binomial")
def binomial(trials: Tensor, p: Tensor, generator: torch.Generator | None = None) -> Tensor:
    require(real(trials).dtype is real(p).dtype)
    n, chance = torch.broadcast_tensors(trials.double().floor(), p.double())
    known = n.isfinite() & ~chance.isnan()
    count = successes(Draws(n, generator), n.where(known, 0), chance)
    return count.where(known, math.nan).to(trials.dtype)


@replaces("poisson")
def poisson(rate: Tensor, generator: torch.Generator | None = None) -> Tensor:
    """Counts arrivals, many at a time: the m-th comes after a gamma variate. If that is too late,
    the others are uniform before it."""
    expect(real(rate) >= 0, "invalid Poisson rate, expected rate to be non-negative")
    draws, finite = Draws(rate, generator), rate.isfinite()
    time = rate.double().where(finite, 0)
    count = trials = p = torch.zeros_like(time)
    while (active := time > 0).any():
        arrivals = (time * 0.875).ceil().clamp_min(1)
        taken = gamma_from_one(draws, arrivals)
        late = active & (taken >= time)
        count = count + arrivals.where(active & ~late, 0)
        trials, p = torch.where(late, arrivals - 1, trials), torch.where(late, time / taken, p)
        time = time - taken
    return (count + successes(draws, trials, p)).to(rate.dtype).where(finite, rate)
