"""Elementwise arithmetic and choices. PyTorch's kernels fuse products into sums on some devices,
round a number to 16 bits on some, and differ on the sign of a zero."""

import functools
import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch._mode.pointwise import (
    beside,
    divide,
    laid_out,
    pointwise,
    promoting,
    scaled,
)
from truevec.torch._mode.table import (
    HALVES,
    INTEGERS,
    REALS,
    keeps,
    native,
    real,
    replaces,
    require,
)

WHOLE = frozenset((*INTEGERS, torch.bool))
ROOMY = WHOLE | {torch.float32, torch.float64}
PLAIN = WHOLE | set(REALS)


def rounds_once(a: Any, b: Any, alpha: Any = 1) -> bool:
    """Whether this is one IEEE operation on the values as they are given."""
    if alpha != 1 or not isinstance(a, Tensor):
        return False
    dtype = a.dtype
    if not isinstance(b, Tensor):
        # A GPU keeps the number in float32, as our rows do.
        return type(b) is not complex and (dtype in ROOMY or (dtype in HALVES and a.is_cuda))
    other = b.dtype
    if dtype is other:
        return dtype in PLAIN
    if dtype in ROOMY and other in ROOMY:
        return True
    return dtype in REALS and other in REALS and a.dim() > 0 and b.dim() > 0


def like_sparse(x: Tensor, indices: Tensor, values: Tensor, is_coalesced: bool) -> Tensor:
    return torch.sparse_coo_tensor(
        indices, values, x.shape, check_invariants=False, is_coalesced=is_coalesced
    )


def has_complex(*args: Any) -> bool:
    return any(x.is_complex() if isinstance(x, Tensor) else type(x) is complex for x in args)


def by_parts(function: Callable[..., tuple[Tensor, Tensor]], a: Any, b: Any) -> Tensor:
    """Some models turn by complex factors. `function` takes the four parts, and gives two."""
    dtype, tensors = torch.result_type(a, b), [x for x in (a, b) if isinstance(x, Tensor)]
    require(dtype is not torch.complex32 and all(x.layout is torch.strided for x in tensors))
    whole = [torch.as_tensor(x, dtype=dtype).resolve_conj() for x in (a, b)]
    parts = function(*(part for x in whole for part in (x.real, x.imag)))
    return laid_out(torch.complex(*parts), tensors, dtype)


def check_alpha(alpha: Any) -> None:
    require(isinstance(alpha, int | float) and not isinstance(alpha, bool))


def add(a: Tensor, b: Any, alpha: Any = 1) -> Tensor:
    check_alpha(alpha)
    return a + scaled(alpha, b)


add_dense = promoting(add, operands=2)


@replaces("add", unless=rounds_once, casts=True)
def add_any(a: Any, b: Any, alpha: Any = 1) -> Any:
    """Sparse gradients are added to each other, and to dense weights."""
    if has_complex(a, b):
        return by_parts(lambda p, q, r, s: (p.add(r, alpha=alpha), q.add(s, alpha=alpha)), a, b)
    if not (isinstance(b, Tensor) and b.is_sparse and b.is_floating_point()):
        return add_dense(a, b, alpha)
    require(a.shape == b.shape and a.dtype is b.dtype)
    if not a.is_sparse:
        return torch.add(a, b.to_dense(), alpha=alpha)
    require(a.sparse_dim() == b.sparse_dim())
    indices = torch.cat([a._indices(), b._indices()], 1)
    values = torch.cat([a._values(), scaled(alpha, b._values())])
    return like_sparse(a, indices, values, False).coalesce()


def difference(a: Any, b: Any, alpha: Any = 1) -> Tensor:
    check_alpha(alpha)
    require(not isinstance(a, bool) and not isinstance(b, bool))
    return torch.add(b * -alpha, a) if not isinstance(a, Tensor) else a - scaled(alpha, b)


pointwise("sub", operands=2, unless=rounds_once)(difference)
pointwise("rsub", operands=2, unless=rounds_once)(lambda a, b, alpha=1: difference(b, a, alpha))
mul_dense = promoting(lambda a, b: a * b, operands=2)


@replaces("mul", unless=rounds_once, casts=True)
def mul(a: Any, b: Any) -> Any:
    if has_complex(a, b):
        return by_parts(lambda p, q, r, s: (p * r - q * s, p * s + q * r), a, b)
    if not (isinstance(a, Tensor) and a.is_sparse):
        return mul_dense(a, b)
    require(not isinstance(b, Tensor) or b.dim() == 0, "truevec multiplies it only by a number")
    return like_sparse(a, a._indices().clone(), a._values() * b, a.is_coalesced())


def divides_once(a: Any, b: Any, rounding_mode: str | None = None) -> bool:
    if rounding_mode is not None or not isinstance(b, Tensor):
        return False
    return b.dim() > 0 and rounds_once(a, b)


@pointwise("fmod", operands=2)
def fmod(a: Any, b: Any) -> Tensor:
    """The result is exact, but the CPU's vector code gives up on huge quotients. Taking off large
    multiples of `b` first keeps each below 2^1000."""
    a, b = beside(a, b), beside(b, a)
    rest, step = a.double(), b.double()
    if a.dtype is torch.float64:
        for multiple in step * 2.0**700 * 2.0**700, step * 2.0**700:
            rest = native(torch.fmod, rest, multiple)
    return native(torch.fmod, rest, step).to(a.dtype)


def signs_differ(rest: Tensor, b: Tensor) -> Tensor:
    return (rest != 0) & ((b < 0) != (rest < 0))


@pointwise("remainder", operands=2)
def remainder(a: Any, b: Any) -> Tensor:
    rest, b = fmod(a, b), beside(b, a)
    return torch.where(signs_differ(rest, b), rest + b, rest)


@pointwise("floor_divide", operands=2)
def floor_divide(a: Any, b: Any) -> Tensor:
    """Python's rule, which agrees with `remainder`."""
    a, b = beside(a, b), beside(b, a)
    rest, plain = fmod(a, b), divide(a, b)
    near = divide(a - rest, b) - signs_differ(rest, b).to(a.dtype)
    whole = near.floor() + (near - near.floor() > 0.5)
    return torch.where(b == 0, plain, torch.where(near == 0, whole.copysign(plain), whole))


def rounded_quotient(a: Any, b: Any, *, rounding_mode: str) -> Tensor:
    require(rounding_mode in ("floor", "trunc"))
    return floor_divide(a, b) if rounding_mode == "floor" else divide(a, b).trunc()


true_div = promoting(divide, to_real=True, operands=2)
rounded_div = promoting(rounded_quotient, operands=2)


@replaces("div", unless=divides_once, casts=True)
def div_any(a: Any, b: Any, *, rounding_mode: str | None = None) -> Any:
    if rounding_mode is None and has_complex(a) and not has_complex(b):
        return by_parts(lambda p, q, r, _: (p / r, q / r), a, b)
    if rounding_mode is None:
        return true_div(a, b)
    return rounded_div(a, b, rounding_mode=rounding_mode)


pointwise("reciprocal", to_real=True, widens=False)(functools.partial(divide, 1))
pointwise("sqrt", to_real=True, widens=False)(truevec.sqrt)


@pointwise("round", unless=lambda x, decimals=None: decimals is None)
def round(x: Tensor, *, decimals: int = 0) -> Tensor:
    if decimals < 0:
        return divide(x, 10.0**-decimals).round() * 10.0**-decimals
    return divide((x * 10.0**decimals).round(), 10.0**decimals)


def times_power_of_two(x: Tensor, exponent: Tensor) -> Tensor:
    """Of float64 and integers. Three factors reach from the least number to the greatest."""
    left = exponent.long().clamp(-3000, 3000)
    for parts in 3, 2, 1:
        step = left.div(parts, rounding_mode="trunc")
        x, left = x * ((step + 1023) << 52).view(torch.float64), left - step
    return x


@replaces("ldexp", casts=True)
def ldexp(x: Tensor, exponent: Tensor) -> Tensor:
    theirs = native(torch.ldexp, x, exponent)  # For its dtype and strides, which follow no rule.
    if exponent.is_floating_point() or not x.is_floating_point():
        return theirs.copy_(x * torch.pow(2.0, exponent))
    return theirs.copy_(times_power_of_two(real(x, torch.float64), exponent))


def has_one_dtype(*args: Any) -> bool:
    return len({x.dtype for x in args if isinstance(x, Tensor) and x.dim() > 0}) <= 1


@pointwise("lerp", accepts=has_one_dtype)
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


@pointwise("addcdiv", accepts=lambda x, a, b: a.is_floating_point() or b.is_floating_point())
def addcdiv(x: Tensor, a: Tensor, b: Tensor, *, value: Any = 1) -> Tensor:
    return x + divide(scaled(value, a), b)


def has_no_tie_of_zeros(x: Any, *bounds: Any, **named: Any) -> bool:
    """Bounds that are numbers, and neither 0 nor NaN."""
    return all(
        b is None or (isinstance(b, int | float) and abs(b) > 1e-7)
        for b in (*bounds, *named.values())
    )


@pointwise("maximum", "clamp_min", operands=2, unless=has_no_tie_of_zeros)
def maximum(a: Tensor, b: Any) -> Tensor:
    """Of two zeros it is the second."""
    if not isinstance(b, Tensor) and not math.isnan(b):
        return torch.threshold(a, b, b)
    return torch.where((a > b) | a.isnan(), a, b)


@pointwise("minimum", "clamp_max", operands=2, unless=has_no_tie_of_zeros)
def minimum(a: Tensor, b: Any) -> Tensor:
    return torch.where((a < b) | a.isnan(), a, b)


@pointwise("clamp", operands=3, unless=has_no_tie_of_zeros)
def clamp(x: Tensor, min: Any = None, max: Any = None) -> Tensor:
    x = x if min is None else maximum(x, min)
    return x if max is None else minimum(x, max)


pointwise("fmax")(lambda a, b: torch.where((a > b) | b.isnan(), a, b))
pointwise("fmin")(lambda a, b: torch.where((a < b) | b.isnan(), a, b))


@replaces("signbit", casts=True)
def signbit(x: Tensor) -> Any:
    """Which sign a NaN has depends on the device that made it, so it counts as positive."""
    return native(torch.signbit, x) & (x == x) if x.is_floating_point() else NotImplemented


@pointwise("copysign", to_real=True, operands=2)
def copysign(x: Tensor, sign: Any) -> Tensor:
    size = x.abs()
    return torch.where(beside(sign, x).signbit(), -size, size)


def of_complex(name: str, function: Callable[[Tensor], Tensor]) -> None:
    @replaces(name, unless=lambda x: not x.is_complex(), casts=True)
    def row(x: Tensor) -> Any:
        if not x.is_complex():
            return NotImplemented
        require(x.dtype is not torch.complex32 and x.layout is torch.strided)
        return function(x.resolve_conj())


of_complex("abs", lambda z: torch.hypot(z.real, z.imag))
of_complex("angle", lambda z: torch.atan2(z.imag, z.real).contiguous())
of_complex("sgn", lambda z: torch.where(z == 0, 0, z / z.abs()))


def needs_no_limits(target: Tensor, source: Any, non_blocking: bool = False) -> bool:
    return target.dtype not in INTEGERS or not isinstance(source, Tensor) or source.dtype in WHOLE


@replaces("copy_", unless=needs_no_limits)
def copy_(target: Tensor, source: Any, non_blocking: bool = False) -> Any:
    """Every conversion ends here. C++ leaves open what integer a NaN or a huge real gives: here 0,
    and the nearest int64 or int32. Narrower integers then wrap, as they do in PyTorch."""
    if needs_no_limits(target, source) or source.layout is not torch.strided:
        return NotImplemented
    x = real(source.real if source.is_complex() else source, torch.float64)
    dtype = (
        torch.int64 if target.element_size() == 8 or target.dtype is torch.uint32 else torch.int32
    )
    least, greatest = torch.iinfo(dtype).min, torch.iinfo(dtype).max
    whole = native(x.nan_to_num(0).clamp_(least, math.nextafter(-least, 0)).to, dtype)
    return target.copy_(whole.masked_fill_(x >= -float(least), greatest), non_blocking)


keeps(
    """
    bitwise_and bitwise_left_shift bitwise_not bitwise_or bitwise_right_shift bitwise_xor gcd lcm
    __ilshift__ __irshift__ __lshift__ __rshift__ logical_and logical_not logical_or logical_xor
    eq ge gt le lt ne isinf isnan isneginf isposinf allclose equal where heaviside
    ceil floor trunc frac frexp nextafter nan_to_num neg sign deg2rad rad2deg
    complex conj_physical _conj_physical
    """
)
