"""Elementary functions of float64, in which models work out their tables of positions. Each is a
fixed sequence of IEEE operations, and errs by a few units in the last place at most."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from truevec.torch._mode.arithmetic import times_power_of_two
from truevec.torch._mode.reductions import dot_along
from truevec.torch._mode.table import require

Pair = tuple[Tensor, Tensor]

# The first part has 32 bits, so its product with an exponent is exact.
LN2_HIGH, LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10
LN2 = LN2_HIGH + LN2_LOW
QUARTER_TURN = (1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33)


def polynomial(x: Tensor, coefficients: Sequence[float]) -> Tensor:
    """The constant comes first."""
    total = torch.full_like(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total.mul_(x).add_(coefficient)
    return total


def sum_and_error(a: Tensor, b: Tensor | float) -> Pair:
    total = a + b
    part = total - a
    return total, (a - (total - part)) + (b - part)


def halves(x: Tensor) -> Pair:
    spread = x * float((1 << 27) + 1)
    high = spread - (spread - x)
    return high, x - high


def product_and_error(a: Tensor, b: Tensor) -> Pair:
    product, (p, q), (r, s) = a * b, halves(a), halves(b)
    return product, p * r - product + p * s + q * r + q * s


def beyond_linear(x: Tensor) -> Tensor:
    """exp(x) - 1 - x, for |x| < 0.35."""
    return x * x * polynomial(x, [1 / math.factorial(n) for n in range(2, 15)])


def exp(x: Tensor, low: Tensor | float = 0.0) -> Tensor:
    """Of x + low, where that is about a rounding error."""
    x = x.clamp(-800, 800)
    twos = (x * (1 / LN2)).round()
    rest, error = sum_and_error(x - twos * LN2_HIGH, low - twos * LN2_LOW)
    linear, small = sum_and_error(rest, 1.0)
    return times_power_of_two(linear + (small + error * linear + beyond_linear(rest)), twos)


def expm1(x: Tensor) -> Tensor:
    return torch.where(x.abs() < 0.35, x + beyond_linear(x), exp(x) - 1).copysign(x)


def log_in_parts(x: Tensor) -> Pair:
    """Of a positive finite number, to about 60 bits, by the series of atanh."""
    fraction, exponent = torch.frexp(x)
    is_low = fraction < math.sqrt(0.5)
    fraction, twos = torch.where(is_low, fraction * 2, fraction), exponent.double() - is_low.long()
    above, (below, below_error) = fraction - 1, sum_and_error(fraction, 1.0)
    ratio = above / below
    product, error = product_and_error(ratio, below)
    rest, square = (above - product - error - ratio * below_error) / below, ratio * ratio
    tail = ratio * square * polynomial(square, [2 / n for n in range(3, 27, 2)])
    high, low = sum_and_error(twos * LN2_HIGH, ratio * 2)
    return sum_and_error(high, low + twos * LN2_LOW + rest * 2 * (1 + square) + tail)


def log(x: Tensor, base: Pair | None = None) -> Tensor:
    """`base` is the logarithm of another base than e, in parts."""
    result, low = log_in_parts(x)
    if base is not None:
        quotient = result / base[0]
        product, error = product_and_error(quotient, base[0])
        result = quotient + (result - product - error + low - quotient * base[1]) / base[0]
    result = torch.where(x == math.inf, x, result).masked_fill_(x == 0, -math.inf)
    return result.masked_fill_(x < 0, math.nan)


def log1p(x: Tensor) -> Tensor:
    """The quotient makes up for the rounding of the sum."""
    total = x + 1
    return torch.where((total == 1) | (x == math.inf), x, log(total) * (x / (total - 1)))


def power(x: Tensor, y: Tensor) -> Tensor:
    """A power that float64 holds is exact, for exponents of the usual sizes."""
    size, bounded = x.abs(), y.clamp(-1e30, 1e30)
    high, low = log_in_parts(size)
    product, error = product_and_error(high, bounded)
    result = exp(product, (error + low * bounded).masked_fill_(product.abs() > 800, 0))
    is_extreme = (size == 0) | (size == math.inf)
    result = torch.where(is_extreme, torch.where(y > 0, size, 1 / size), result)
    is_integer, is_even = y == y.round(), y * 0.5 == (y * 0.5).round()
    result = torch.where(is_integer & ~is_even, result.copysign(x), result)
    result.masked_fill_(((x < 0) & ~is_extreme & ~is_integer) | y.isnan(), math.nan)
    return result.masked_fill_((x == 1) | (y == 0), 1)


def turned(quarters: Tensor, angle: Tensor) -> Pair:
    """The cosine and sine of so many quarter turns, and an angle of at most about half of one."""
    square = angle * angle
    even, odd = ([(1 - (n & 2)) / math.factorial(n) for n in range(i, 20, 2)] for i in (0, 1))
    cosine, sine = polynomial(square, even), angle * polynomial(square, odd)
    is_across, is_back = (quarters & 1) != 0, (quarters & 2) != 0
    cosine, sine = torch.where(is_across, -sine, cosine), torch.where(is_across, cosine, sine)
    return torch.where(is_back, -cosine, cosine), torch.where(is_back, -sine, sine)


def cos_and_sin(x: Tensor) -> Pair:
    """Whole quarter turns come off in one exact sum."""
    is_huge = (x.abs() > 1e13) & x.isfinite()
    require(not is_huge.any(), "for float64, truevec replaces it for angles up to 1e13")
    quarters = (x * (2 / math.pi)).round()
    terms = torch.stack([x, *[-quarters] * 3], -1)
    angle = dot_along(terms, x.new_tensor([1, *QUARTER_TURN]), -1, False)
    return turned(quarters.long(), torch.where(quarters == 0, x, angle))


def tanh(x: Tensor) -> Tensor:
    grown = expm1(x.abs().clamp_max(40) * 2)
    return (grown / (grown + 2)).copysign(x)


FUNCTIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "exp": exp,
    "exp2": lambda x: power(x.new_full((), 2), x),
    "expm1": expm1,
    "log": log,
    "log2": lambda x: log(x, log_in_parts(x.new_full((), 2))),
    "log10": lambda x: log(x, log_in_parts(x.new_full((), 10))),
    "log1p": log1p,
    "cos": lambda x: cos_and_sin(x)[0],
    "sin": lambda x: cos_and_sin(x)[1],
    "tan": lambda x: torch.div(*reversed(cos_and_sin(x))),
    "tanh": tanh,
    "sigmoid": lambda x: 1 / (1 + exp(-x)),
}
