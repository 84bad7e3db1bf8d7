"""Elementary functions. Those that truevec has are correctly rounded. The others are made of them,
with the arithmetic between in float64, and err by a few units in the last place at most."""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch._mode import doubles
from truevec.torch._mode.pointwise import beside, divide, pointwise, pointwise_by_pytorch
from truevec.torch._mode.table import REALS, Function, replaces, require

ONLY_FLOAT32 = "truevec has this function for float32 and narrower types, not float64"


def elementary(name: str, x: Tensor) -> Any:
    if x.dtype is not torch.float64:
        return getattr(truevec, name)(x)
    require(name in doubles.FUNCTIONS, ONLY_FLOAT32)
    return doubles.FUNCTIONS[name](x)


for name in "exp exp2 expm1 log log2 log10 log1p sin cos tan atan tanh sigmoid erf erfinv".split():  # noqa: SIM905
    pointwise(name, to_real=True, widens=False)(functools.partial(elementary, name))


@pointwise("rsqrt", to_real=True, widens=False)
def rsqrt(x: Tensor) -> Tensor:
    return divide(1, truevec.sqrt(x)) if x.dtype is torch.float64 else truevec.rsqrt(x)


SIMPLE_POWERS: dict[float, Callable[[Tensor], Tensor]] = {
    0: torch.ones_like,
    1: torch.clone,
    2: lambda x: x * x,
    0.5: truevec.sqrt,
    -0.5: rsqrt,
    -1: functools.partial(divide, 1),
}


def is_square(x: Any, exponent: Any) -> bool:
    return not isinstance(exponent, Tensor) and exponent == 2 and x.dtype in REALS


@pointwise("pow", operands=2, widens=False, unless=is_square)
def power(x: Any, exponent: Any) -> Tensor:
    if not isinstance(exponent, Tensor) and exponent in SIMPLE_POWERS:
        return SIMPLE_POWERS[exponent](x)
    if (x if isinstance(x, Tensor) else exponent).dtype is not torch.float64:
        x, exponent = (y.float() if isinstance(y, Tensor) else y for y in (x, exponent))
        if not isinstance(exponent, Tensor):
            return truevec.pow(x, float(exponent))
        return truevec.pow(beside(x, exponent), beside(exponent, x))
    if isinstance(exponent, Tensor) or not (abs(exponent) <= 16 and exponent % 0.5 == 0):
        return doubles.power(beside(x, exponent), beside(exponent, x))
    factors = [x] * int(abs(exponent))
    if exponent % 1:
        x = x.masked_fill(x == -math.inf, math.inf) + 0
        factors = [x] * len(factors) + [truevec.sqrt(x)]
    product = functools.reduce(operator.mul, factors)
    return divide(1, product) if exponent < 0 else product


def widened(function: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def in_float64(*args: Tensor) -> Tensor:
        require(args[0].dtype is torch.float32, ONLY_FLOAT32)
        return function(*(x.double() for x in args))

    return in_float64


def composed(name: str, to_real: bool = True) -> Callable[[Function], Function]:
    """The row gets the float32 values as float64."""

    def register(function: Function) -> Function:
        pointwise(name, to_real=to_real)(widened(function))
        return function

    return register


def at(function: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    return function(x.float()).double()


def exp(x: Tensor) -> Tensor:
    """With the range of float32 squared. The second factor is for the rounding of the argument."""
    near = x.clamp(-1e3, 1e3).float()
    return truevec.exp(near * 0.5).double() ** 2 * (x.clamp(-1e3, 1e3) - near + 1)


def log1p(x: Tensor) -> Tensor:
    """`x` may be beyond float32."""
    far = at(truevec.log, x * 2.0**-64) + 64 * math.log(2)
    return torch.where(x > 2.0**64, far, at(truevec.log1p, x))


@composed("sinh")
def sinh(x: Tensor) -> Tensor:
    u = torch.where(x.abs() < 80, at(truevec.expm1, x.abs()), exp(x.abs()))
    return ((u + 1 / (1 / u + 1)) * 0.5).copysign(x)


@composed("cosh")
def cosh(x: Tensor) -> Tensor:
    e = torch.where(x.abs() < 80, at(truevec.exp, x.abs()), exp(x.abs()))
    return (e + 1 / e) * 0.5


composed("asin")(lambda x: at(truevec.atan, x / ((1 - x) * (1 + x)).sqrt()))
composed("acos")(lambda x: at(truevec.atan, ((1 - x) / (1 + x)).sqrt()) * 2)
composed("atanh")(lambda x: (log1p(2 * x.abs() / (1 - x.abs())) * 0.5).copysign(x))
composed("acosh")(lambda x: log1p(x - 1 + (x - 1).sqrt() * (x + 1).sqrt()))


@composed("asinh")
def asinh(x: Tensor) -> Tensor:
    size = x.abs()
    return log1p(size + size / (1 / size + (1 / (x * x) + 1).sqrt())).copysign(x)


@composed("atan2")
def atan2(y: Tensor, x: Tensor) -> Tensor:
    slope = torch.where(y.abs() == x.abs(), (y != 0).double(), (y / x).abs())
    angle = at(truevec.atan, slope)
    return torch.where(x.signbit(), math.pi - angle, angle).copysign(y)


@composed("hypot", to_real=False)
def hypot(x: Tensor, y: Tensor) -> Tensor:
    return (x * x + y * y).sqrt().masked_fill(x.isinf() | y.isinf(), math.inf)


@composed("sinc")
def sinc(x: Tensor) -> Tensor:
    whole = x.round()
    sine = at(truevec.sin, (x - whole) * math.pi) * (1 - whole % 2 * 2)
    return torch.where(x.abs() < 1e-5, 1, sine / (x * math.pi))


def scaled_tail(x: Tensor) -> Tensor:
    """exp(x^2) erfc(x) for x >= 1, by Laplace's continued fraction."""
    fraction = x
    for k in range(80, 0, -1):
        fraction = x + k / 2 / fraction
    return 1 / (fraction * math.sqrt(math.pi))


@composed("erfc")
def erfc(x: Tensor) -> Tensor:
    return torch.where(x < 1, 1 - at(truevec.erf, x), exp(-x * x) * scaled_tail(x))


@composed("special_erfcx")
def erfcx(x: Tensor) -> Tensor:
    return torch.where(x < 1, (1 - at(truevec.erf, x)) * exp(x * x), scaled_tail(x))


@composed("special_log_ndtr")
def log_ndtr(x: Tensor) -> Tensor:
    t = x * math.sqrt(0.5)
    return torch.where(
        t < -1, at(truevec.log, scaled_tail(-t) * 0.5) - t * t, log1p(erfc(t) * -0.5)
    )


@replaces("polar")
def polar(size: Tensor, angle: Tensor) -> Tensor:
    require(size.dtype is angle.dtype and size.element_size() > 2)
    return torch.complex(size * angle.cos(), size * angle.sin())


pointwise_by_pytorch("logit special_entr", to_real=True)
pointwise_by_pytorch("xlogy special_xlog1py", to_real=True, operands=2)
pointwise_by_pytorch("logaddexp logaddexp2 logit_backward")
