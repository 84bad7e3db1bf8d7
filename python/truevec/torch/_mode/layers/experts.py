"""The grouped products of a mixture of experts."""

import itertools

import torch
from torch import Tensor

import truevec
from truevec.torch._mode.table import real, replaces, require


@replaces("_grouped_mm")
def grouped_mm(
    a: Tensor,
    b: Tensor,
    ends: Tensor | None = None,
    bias: Tensor | None = None,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """`ends` cuts the rows of a matrix `a`, the columns of a matrix `b`, or the terms if both are
    matrices. What lies beyond the last group, which PyTorch leaves unwritten, is 0."""
    ranks = real(a).dim(), real(b).dim()
    require(set(ranks) <= {2, 3} and a.dtype is b.dtype and dtype in (None, a.dtype))
    require(bias is None and (ends is None) == (ranks == (3, 3)))
    if ends is None:
        return torch.bmm(a, b)
    require(ends.dim() == 1 and ends.dtype is torch.int32)
    require(all(x.dim() == 2 or len(x) == len(ends) for x in (a, b)))
    shape = (a.shape[-2], b.shape[-1])
    out = a.new_zeros((len(ends), *shape) if ranks == (2, 2) else shape)
    for i, (start, end) in enumerate(itertools.pairwise([0, *ends.tolist()])):
        if start >= end:
            continue
        if ranks == (2, 3):
            truevec.matmul(a[start:end], b[i], out=out[start:end])
        elif ranks == (3, 2):
            truevec.matmul(a[i], b[:, start:end], out=out[:, start:end])
        else:
            truevec.matmul(a[:, start:end], b[start:end], out=out[i])
    return out
