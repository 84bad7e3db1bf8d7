"""Triangular systems, which gated delta networks solve for each chunk of a sequence."""

import torch
from torch import Tensor

from truevec.torch._mode.table import real, replaces, require


def substituted(a: Tensor, b: Tensor, upper: bool, has_ones: bool) -> Tensor:
    """A row of the result is one exact sum over the rows before it, divided by its diagonal."""
    count = a.shape[-1]
    x = torch.empty_like(b.mT, memory_format=torch.contiguous_format).mT
    for i in reversed(range(count)) if upper else range(count):
        own, known = slice(i, i + 1), slice(i + 1, count) if upper else slice(i)
        row = torch.baddbmm(b[:, own], -a[:, own, known], x[:, known])
        x[:, own] = row if has_ones else row / a[:, own, own]
    return x


@replaces("linalg_solve_triangular")
def solve_triangular(
    a: Tensor, b: Tensor, *, upper: bool, left: bool = True, unitriangular: bool = False
) -> Tensor:
    require(real(a).dtype is real(b).dtype and a.element_size() > 2 and min(a.dim(), b.dim()) > 1)
    if not left:
        transposed = solve_triangular(a.mT, b.mT, upper=not upper, unitriangular=unitriangular)
        return transposed.contiguous().mT
    require(a.shape[-2] == a.shape[-1] == b.shape[-2])
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    a, b = (y.expand(*batch, -1, -1).reshape(batch.numel(), *y.shape[-2:]) for y in (a, b))
    return substituted(a, b, upper, unitriangular).view(*batch, *b.shape[1:])
