"""The logarithm of the gamma function and its first two derivatives, which the densities of
torch.distributions need. Each is Stirling's series in float64, SHIFT further on, and below 1/2 the
reflection of that."""

import functools
import math
import operator

import torch
from torch import Tensor

from truevec.torch._mode.doubles import log, polynomial, turned
from truevec.torch._mode.functions import composed, widened
from truevec.torch._mode.pointwise import promoting
from truevec.torch._mode.table import keeps, replaces, require

SHIFT = 7
BERNOULLI = {2: 1 / 6, 4: -1 / 30, 6: 1 / 42, 8: -1 / 30, 10: 5 / 66, 12: -691 / 2730, 14: 7 / 6}
LOG_ROOT_OF_TURN = 0.9189385332046728


def shifted(x: Tensor) -> tuple[Tensor, list[Tensor]]:
    """Where the series is taken, and the steps that lead there."""
    start = torch.where(x < 0.5, 1 - x, x)
    return start + SHIFT, [start + i for i in range(SHIFT)]


def of_half_turns(x: Tensor) -> tuple[Tensor, Tensor]:
    """The cosine and sine of pi x, but for a common sign."""
    rest = x - x.round()
    quarters = (rest * 2).round()
    return turned(quarters.long(), (rest - quarters * 0.5) * math.pi)


@composed("lgamma")
def lgamma(x: Tensor) -> Tensor:
    z, steps = shifted(x)
    series = polynomial(1 / (z * z), [b / (n * (n - 1)) for n, b in BERNOULLI.items()]) / z
    far = (z - 0.5) * log(z) - z + LOG_ROOT_OF_TURN + series
    value = far - log(functools.reduce(operator.mul, steps))
    value = torch.where(x < 0.5, log(math.pi / of_half_turns(x)[1].abs()) - value, value)
    return value.masked_fill_((x == 1) | (x == 2), 0).masked_fill_(x.isinf(), math.inf)


@composed("digamma")
def digamma(x: Tensor) -> Tensor:
    (z, steps), (cosine, sine) = shifted(x), of_half_turns(x)
    series = polynomial(1 / (z * z), [0, *(b / n for n, b in BERNOULLI.items())])
    value = log(z) - 0.5 / z - series - sum(1 / step for step in steps)
    value = torch.where(x < 0.5, value - math.pi * cosine / sine, value)
    return torch.where(x == 0, -1 / x, value).masked_fill_((x < 0) & (sine == 0), math.nan)


def trigamma(x: Tensor) -> Tensor:
    z, steps = shifted(x)
    series = polynomial(1 / (z * z), [1, *BERNOULLI.values()])
    value = (series + 0.5 / z) / z + sum(1 / (step * step) for step in steps)
    return torch.where(x < 0.5, (math.pi / of_half_turns(x)[1]).square() - value, value)


ORDERS = [promoting(widened(function), to_real=True) for function in (digamma, trigamma)]


@replaces("polygamma", casts=True)
def polygamma(order: int, x: Tensor) -> Tensor:
    require(order in (0, 1), "truevec has the orders 0 and 1")
    result: Tensor = ORDERS[order](x)
    return result


@replaces("polygamma_")
def polygamma_(x: Tensor, order: int) -> Tensor:
    return torch.polygamma(order, x, out=x)


keeps("mvlgamma")
