"""Elementwise operations. PyTorch's kernels fuse products into sums on some devices, multiply by a
reciprocal to divide, have their own approximations, and differ on the sign of a zero."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND as Promotion
from torch._prims_common import elementwise_dtypes

import truevec
from truevec.torch._mode.table import Function, Uncovered, native, real, replaces, require


def is_float32(x: Any) -> bool:
    if isinstance(x, Tensor):
        return x.dtype is torch.float32 and x.layout is torch.strided and (x.is_cuda or x.is_cpu)
    return not isinstance(x, complex)


def pointwise(
    *names: str, to_real: bool = False, unless: Callable[..., bool] | None = None
) -> Callable[[Function], Function]:
    """The replacement gets its tensors as one dtype, float32 or float64. With `to_real`, integers
    give reals."""

    def register(function: Function) -> Function:
        def promoted(*args: Any, **kwargs: Any) -> Tensor:
            if all(map(is_float32, args)):
                return function(*args, **kwargs)
            kind = Promotion.INT_TO_FLOAT if to_real else Promotion.DEFAULT
            dtype, result = elementwise_dtypes(*args, type_promotion_kind=kind)
            return function(
                *(real(x, dtype) if isinstance(x, Tensor) else x for x in args), **kwargs
            ).to(result)

        replaces(*names, unless=unless, casts=True)(promoted)
        return function

    return register


def rounds_once(a: Any, b: Any, alpha: Any = 1) -> bool:
    return bool(alpha == 1) and is_float32(a) and is_float32(b)


def beside(x: Any, other: Any) -> Tensor:
    """A number, or a tensor on the CPU that stands for one, as a tensor on the other's device."""
    if not isinstance(x, Tensor):
        return other.new_ones(()) * x
    return x.to(other.device) if x.dim() == 0 and x.is_cpu and isinstance(other, Tensor) else x


def scaled(alpha: Any, x: Any) -> Any:
    return x if alpha == 1 else x * alpha


@pointwise("add", unless=rounds_once)
def add(a: Tensor, b: Any, alpha: Any = 1) -> Tensor:
    return a + scaled(alpha, b)


@pointwise("sub", unless=rounds_once)
def sub(a: Tensor, b: Any, alpha: Any = 1) -> Tensor:
    return a - scaled(alpha, b)


@pointwise("rsub", unless=rounds_once)
def rsub(a: Tensor, b: Any, alpha: Any = 1) -> Tensor:
    return b - scaled(alpha, a)


pointwise("mul", unless=rounds_once)(operator.mul)


def divide(a: Any, b: Any) -> Tensor:
    return truevec.divide(beside(a, b), beside(b, a))


@pointwise("div", to_real=True)
def div(a: Any, b: Any, *, rounding_mode: str | None = None) -> Tensor:
    require(rounding_mode is None)
    return divide(a, b)


def of_float32(function: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    def checked(x: Tensor) -> Tensor:
        require(x.dtype is torch.float32, f"truevec has no {function.__name__} of float64")
        return function(x)

    return pointwise(function.__name__, to_real=True)(checked)


exp, log, tanh, erf = map(of_float32, [truevec.exp, truevec.log, truevec.tanh, truevec.erf])
pointwise("sqrt", to_real=True)(truevec.sqrt)
pointwise("reciprocal", to_real=True)(functools.partial(divide, 1))


@pointwise("rsqrt", to_real=True)
def rsqrt(x: Tensor) -> Tensor:
    return divide(1, truevec.sqrt(x))


@pointwise("pow")
def power(x: Any, exponent: Any) -> Tensor:
    require(
        isinstance(exponent, int | float) and abs(exponent) <= 16 and exponent % 0.5 == 0,
        "truevec replaces it for exponents that are multiples of 1/2, up to 16",
    )
    factors = [x] * int(abs(exponent)) + ([truevec.sqrt(x)] if exponent % 1 else [])
    product = functools.reduce(operator.mul, factors) if factors else torch.ones_like(x)
    return divide(1, product) if exponent < 0 else x.clone() if product is x else product


@pointwise("sigmoid", to_real=True)
def sigmoid(x: Tensor) -> Tensor:
    return divide(1, exp(-x) + 1)


@pointwise("log1p", to_real=True)
def log1p(x: Tensor) -> Tensor:
    """The quotient makes up for the rounding of 1 + x."""
    near = x + 1
    return torch.where((near == 1) | (near == torch.inf), x, log(near) * divide(x, near - 1))


@pointwise("expm1", to_real=True)
def expm1(x: Tensor) -> Tensor:
    half = tanh(x * 0.5)
    return torch.where(x.abs() < 0.5, divide(half * 2, 1 - half), exp(x) - 1)


@pointwise("tanh_backward")
def tanh_backward(grad: Tensor, y: Tensor) -> Tensor:
    return grad * (1 - y * y)


@pointwise("sigmoid_backward")
def sigmoid_backward(grad: Tensor, y: Tensor) -> Tensor:
    return grad * (1 - y) * y


@pointwise("lerp")
def lerp(start: Tensor, end: Tensor, weight: Any) -> Tensor:
    """From the nearer end, so that both ends are met exactly."""
    step = end - start
    if isinstance(weight, Tensor):
        weight = beside(weight, start)
        return torch.where(weight.abs() < 0.5, start + step * weight, end - step * (1 - weight))
    return start + step * weight if abs(weight) < 0.5 else end - step * (1 - weight)


@pointwise("addcmul")
def addcmul(x: Tensor, a: Tensor, b: Tensor, *, value: Any = 1) -> Tensor:
    return x + scaled(value, a) * b


@pointwise("addcdiv")
def addcdiv(x: Tensor, a: Tensor, b: Tensor, *, value: Any = 1) -> Tensor:
    return x + divide(scaled(value, a), b)


@pointwise("relu")
def relu(x: Tensor) -> Tensor:
    return torch.threshold(x, 0, 0)


@pointwise("maximum", "clamp_min")
def maximum(a: Tensor, b: Any) -> Tensor:
    return torch.where((a >= b) | a.isnan(), a, b)


@pointwise("minimum", "clamp_max")
def minimum(a: Tensor, b: Any) -> Tensor:
    return torch.where((a <= b) | a.isnan(), a, b)


@pointwise("clamp")
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    require(min is not None or max is not None)
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


@replaces("arange.start_out")
def arange(start: Any, end: Any, step: Any = 1, *, out: Tensor) -> Tensor:
    native(torch.arange, start, end, step, out=out)
    if out.is_floating_point():
        turns = torch.arange(out.numel(), device=out.device).view(out.shape)
        out.copy_(turns.double() * step + start)
    return out


@replaces("abs", "sgn", unless=lambda x: not x.is_complex())
def of_complex(x: Tensor) -> Tensor:
    raise Uncovered("truevec does not replace it for complex numbers")
