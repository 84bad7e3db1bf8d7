"""Fourier transforms. A short one is an exact product with the roots of unity, and a longer one is
split into two by its length alone. PyTorch's kernel checks arguments and lays out the result."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from truevec.torch._mode.doubles import turned
from truevec.torch._mode.table import native, real, replaces, require

aten = torch.ops.aten

SHORT = 32
# A prime length takes a matrix of its square.
GREATEST_PRIME = 4096


def roots(x: Tensor, rows: int, columns: int, order: int, forward: bool) -> Tensor:
    """A root of unity of that order, to the power of row times column."""
    fourths = torch.arange(order, device=x.device) * (-4 if forward else 4)
    quarters = (fourths + order // 2) // order
    angle = (fourths - quarters * order).double() * (math.pi / 2 / order)
    powers = torch.complex(*(part.to(x.dtype.to_real()) for part in turned(quarters, angle)))
    down, across = (torch.arange(n, device=x.device) for n in (rows, columns))
    return powers[down[:, None] * across % order]


def along_last(x: Tensor, forward: bool) -> Tensor:
    length = x.shape[-1]
    rows = max(n for n in range(1, math.isqrt(length) + 1) if length % n == 0)
    if length > SHORT and rows > 1:
        first = along_last(x.unflatten(-1, (-1, rows)).mT, forward)
        twiddled = first * roots(x, rows, length // rows, length, forward)
        return along_last(twiddled.mT, forward).mT.flatten(-2)
    require(length <= GREATEST_PRIME, f"the length has a prime factor above {GREATEST_PRIME}")
    w = roots(x, length, length, length, forward)
    matrix = torch.cat([torch.cat([w.real, w.imag], 1), torch.cat([-w.imag, w.real], 1)])
    return torch.complex(*(torch.cat([x.real, x.imag], -1) @ matrix).chunk(2, -1))


def transformed(x: Tensor, dims: Sequence[int], forward: bool) -> Tensor:
    require(real(x.real).element_size() > 2, "truevec has it for float32 and float64")
    x = x.resolve_conj()
    for dim in dims:
        x = along_last(x.movedim(dim, -1), forward).movedim(-1, dim)
    return x


def normalised(x: Tensor, lengths: Sequence[int], dims: Sequence[int], how: int) -> Tensor:
    count = math.prod(lengths[dim] for dim in dims)
    return x / (math.sqrt(count) if how == 1 else count) if how else x


@replaces("_fft_c2c")
def complex_to_complex(x: Tensor, dims: list[int], how: int, forward: bool) -> Tensor:
    out: Tensor = native(aten._fft_c2c, x, dims, how, forward)
    return out.copy_(normalised(transformed(x, dims, forward), x.shape, dims, how))


@replaces("_fft_r2c")
def real_to_complex(x: Tensor, dims: list[int], how: int, onesided: bool) -> Tensor:
    out: Tensor = native(aten._fft_r2c, x, dims, how, onesided)
    last = dims[-1]
    half = transformed(torch.complex(x, torch.zeros_like(x)), [last], True)
    whole = transformed(half.narrow(last, 0, out.shape[last]), dims[:-1], True)
    return out.copy_(normalised(whole, x.shape, dims, how))


@replaces("_fft_c2r")
def complex_to_real(x: Tensor, dims: list[int], how: int, length: int) -> Tensor:
    """The first term has no imaginary part, nor has the middle one of an even length."""
    out: Tensor = native(aten._fft_c2r, x, dims, how, length)
    half = transformed(x, dims[:-1], False).movedim(dims[-1], -1)[..., : length // 2 + 1]
    whole = torch.cat([half, half[..., 1 : (length + 1) // 2].flip(-1).conj_physical()], -1)
    whole.imag[..., :: length if length % 2 else length // 2] = 0
    result = along_last(whole, False).real.movedim(-1, dims[-1])
    return out.copy_(normalised(result, out.shape, dims, how))
