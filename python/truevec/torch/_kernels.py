"""truevec's operations on plain tensors, by PyTorch's rules for dimensions and dtypes. Each result
is new and contiguous. Autograd is for the caller to turn off."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec import _core

Dims = int | Sequence[int] | None


def axes_of(dim: Dims, rank: int) -> list[int]:
    """None or no dimensions is all of them, and a tensor with none may still name one."""
    given = [] if dim is None else [dim] if isinstance(dim, int) else list(dim)
    limit = max(rank, 1)
    for axis in given:
        if not -limit <= axis < limit:
            raise IndexError(f"dimension {axis} is out of range for a tensor with {rank}")
    axes = sorted({axis % limit for axis in given})
    if len(axes) < len(given):
        raise ValueError(f"dim={given} names a dimension twice")
    return axes if axes and rank else list(range(rank))


def reduced_shape(shape: Sequence[Any], axes: Sequence[int], keepdim: bool) -> list[Any]:
    return [1 if axis in axes else n for axis, n in enumerate(shape) if keepdim or axis not in axes]


def reduced_dtype(name: str, dtype: torch.dtype) -> torch.dtype:
    if name in ("argmin", "argmax"):
        return torch.int64
    if dtype.is_floating_point or name in ("min", "max"):
        return dtype
    if name in ("sum", "dot", "squared_distance"):
        return torch.int64
    raise TypeError(f"{name} takes a floating-point tensor, not {dtype}")


def empty_reduction(
    name: str, x: Tensor, y: Tensor | None, axes: Sequence[int], keepdim: bool, dtype: Any = None
) -> Tensor:
    shape = x.shape if y is None or y.shape == x.shape else torch.broadcast_shapes(x.shape, y.shape)
    return x.new_empty(
        reduced_shape(shape, axes, keepdim), dtype=dtype or reduced_dtype(name, x.dtype)
    )


def reduce(
    name: str,
    x: Tensor,
    y: Tensor | None,
    axes: Sequence[int],
    keepdim: bool,
    correction: float = 0.0,
    dtype: torch.dtype | None = None,
) -> Tensor:
    out = empty_reduction(name, x, y, axes, keepdim, dtype)
    _core.reduce(
        name,
        x,
        y,
        tuple(axes),
        keepdim,
        None,
        None,
        None,
        None,
        correction,
        False,
        out,
        False,
        None,
    )
    return out


def cumsum(x: Tensor, dim: int) -> Tensor:
    out = x.new_empty(x.shape, dtype=reduced_dtype("sum", x.dtype))
    truevec.cumsum(torch.atleast_1d(x), dim, out=torch.atleast_1d(out))
    return out


def index_add_(
    totals: Tensor, dim: int, index: Tensor, source: Tensor, check: bool = True
) -> Tensor:
    """A graph that is being captured cannot wait to hear of a bad index, and leaves it out."""
    check = check and not (totals.is_cuda and torch.cuda.is_current_stream_capturing())
    rows = [torch.atleast_1d(tensor).movedim(dim, 0) for tensor in (totals, source)]
    truevec.index_add(rows[0], torch.atleast_1d(index), rows[1], check=check)
    return totals


def index_add(x: Tensor, dim: int, index: Tensor, source: Tensor) -> Tensor:
    return index_add_(x.clone(memory_format=torch.contiguous_format), dim, index, source)


def empty_product(a: Tensor, b: Tensor, columns: Any) -> Tensor:
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return a.new_empty([*batch, a.shape[-2], columns])


def matmul(a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    return truevec.matmul(a, b, bias, dtype=a.dtype if a.is_floating_point() else None)


def product_into(out: Tensor, a: Tensor, b: Tensor, bias: Tensor | None) -> Tensor:
    _core.product("matmul", a, None, b, bias, None, out, False, None)
    return out


def cdist(a: Tensor, b: Tensor) -> Tensor:
    return truevec.cdist(a, b, dtype=a.dtype)


def weighted_differences(weights: Tensor, a: Tensor, b: Tensor) -> Tensor:
    """Row i is the sum over j of weights[i, j] * (a[i] - b[j]). A few rows at a time, since all the
    differences together may not fit in memory."""
    rows = max(2**24 // max(weights[..., :1, :].numel() * a.shape[-1], 1), 1)
    pieces = [
        reduce("dot", w.unsqueeze(-1), some.unsqueeze(-2) - b.unsqueeze(-3), [w.dim() - 1], False)
        for w, some in zip(weights.split(rows, -2), a.split(rows, -2), strict=True)
    ]
    return torch.cat(pieces, -2)
