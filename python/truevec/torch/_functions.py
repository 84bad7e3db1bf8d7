"""`torch.ops.truevec`, with PyTorch's arguments."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from truevec.torch import _library  # noqa: F401
from truevec.torch._kernels import Dims, axes_of

ops = torch.ops.truevec


def _reduce(
    op: Any, x: Tensor, y: Tensor | None, dim: Dims, keepdim: bool, correction: float = 0
) -> Tensor:
    rank = x.dim() if y is None else max(x.dim(), y.dim())
    return op(x, y, axes_of(dim, rank), keepdim, float(correction))


def _as(x: Tensor, dtype: torch.dtype | None) -> Tensor:
    return x if dtype is None else x.to(dtype)


def sum(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Tensor:
    """The exact sum, rounded once. As in PyTorch, the input is converted to `dtype` first."""
    return _reduce(ops.sum, _as(input, dtype), None, dim, keepdim)


def mean(
    input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: torch.dtype | None = None
) -> Tensor:
    """The exact mean, rounded once."""
    return _reduce(ops.mean, _as(input, dtype), None, dim, keepdim)


def norm(
    input: Tensor, *, dim: Dims = None, keepdim: bool = False, dtype: torch.dtype | None = None
) -> Tensor:
    """The exact Euclidean norm, rounded once."""
    return _reduce(ops.norm, _as(input, dtype), None, dim, keepdim)


def var(input: Tensor, dim: Dims = None, *, correction: float = 1, keepdim: bool = False) -> Tensor:
    """The exact sum of squared deviations over n - correction, rounded once."""
    return _reduce(ops.var, input, None, dim, keepdim, correction)


def std(input: Tensor, dim: Dims = None, *, correction: float = 1, keepdim: bool = False) -> Tensor:
    """The exact square root of that, rounded once."""
    return _reduce(ops.stddev, input, None, dim, keepdim, correction)


def dot(input: Tensor, other: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The exact sum of input * other, rounded once. They broadcast."""
    return _reduce(ops.dot, input, other, dim, keepdim)


def squared_distance(
    input: Tensor, other: Tensor, dim: Dims = None, keepdim: bool = False
) -> Tensor:
    """The exact sum of (input - other) ** 2, rounded once."""
    return _reduce(ops.squared_distance, input, other, dim, keepdim)


def distance(input: Tensor, other: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The exact square root of that, rounded once."""
    return _reduce(ops.distance, input, other, dim, keepdim)


def amin(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The least element. NaN wins, and -0 is below +0."""
    return _reduce(ops.min, input, None, dim, keepdim)


def amax(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The greatest element. NaN wins, and +0 is above -0."""
    return _reduce(ops.max, input, None, dim, keepdim)


def argmin(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The lowest index of `amin`."""
    return _reduce(ops.argmin, input, None, dim, keepdim)


def argmax(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The lowest index of `amax`."""
    return _reduce(ops.argmax, input, None, dim, keepdim)


def global_norm(tensors: Iterable[Tensor]) -> Tensor:
    """The exact Euclidean norm of all their elements together, rounded once. It copies them."""
    flat = [tensor.reshape(-1) for tensor in tensors]
    return norm(torch.cat(flat)) if flat else torch.zeros(())


def cumsum(input: Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Tensor:
    """Each exact prefix sum, rounded once."""
    x = torch.atleast_1d(_as(input, dtype))
    return ops.cumsum(x, axes_of(dim, x.dim())[0]).reshape(input.shape)


def index_add(
    input: Tensor, dim: int, index: Tensor, source: Tensor, *, alpha: float = 1
) -> Tensor:
    """`torch.index_add`, with each result rounded once. `alpha * source` is rounded before."""
    scaled = source if alpha == 1 else source * alpha
    x = torch.atleast_1d(input)
    return ops.index_add(
        x, axes_of(dim, x.dim())[0], torch.atleast_1d(index), torch.atleast_1d(scaled)
    ).reshape(input.shape)


def matmul(input: Tensor, other: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ other + bias`, with each result rounded once."""
    if input.dim() == 0 or other.dim() == 0:
        raise ValueError("matmul takes tensors with at least one dimension")
    if other.dim() == 1:
        column = None if bias is None else bias.unsqueeze(-1)
        return matmul(input, other.unsqueeze(-1), column).squeeze(-1)
    if input.dim() == 1:
        row = None if bias is None else torch.atleast_1d(bias).unsqueeze(-2)
        return matmul(input.unsqueeze(0), other, row).squeeze(-2)
    return ops.matmul(input, other, bias)


def cdist(x1: Tensor, x2: Tensor) -> Tensor:
    """The exact Euclidean distance from each row of `x1` to each row of `x2`, rounded once."""
    return ops.cdist(x1, x2)
