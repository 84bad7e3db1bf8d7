"""Matrix products, dense and sparse."""

import functools
import math
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch import _functions, _kernels
from truevec.torch._mode.arithmetic import like_sparse
from truevec.torch._mode.pointwise import laid_out, scaled
from truevec.torch._mode.reductions import dot_along
from truevec.torch._mode.table import (
    HALVES,
    REALS,
    composes,
    decomposes,
    is_whole,
    keeps,
    native,
    real,
    replaces,
    require,
    while_on,
    wide,
)


def product(
    ranks: tuple[int, int], a: Tensor, b: Tensor, dtype: Any = None, *, bias: Tensor | None = None
) -> Any:
    """Rounded once to `dtype`, or else to that of the factors."""
    if is_whole(a.dtype) and is_whole(b.dtype):
        return NotImplemented
    require((a.dim(), b.dim()) == ranks and a.dtype is b.dtype and a.dtype in REALS)
    require(ranks[0] < 3 or a.shape[0] == b.shape[0])
    require(dtype in (None, a.dtype) or (dtype is torch.float32 and a.dtype in HALVES))
    if b.layout is not torch.strided:
        transposed = None if bias is None else torch.atleast_2d(bias).mT
        return product(ranks, b.mT, real(a).mT, dtype, bias=transposed).mT.contiguous()
    if ranks == (1, 1):
        require(a.shape == b.shape)
        return dot_along(real(a), real(b), 0, False)
    if a.layout is not torch.strided:
        return truevec.matmul(a.detach(), real(b), bias, dtype=dtype or a.dtype)
    shape = (*a.shape[:-1], *b.shape[-1:]) if ranks[1] > 1 else a.shape[:1]
    return _kernels.product_into(real(b).new_empty(shape, dtype=dtype), a, b, bias)


def added_product(
    ranks: tuple[int, int],
    bias: Tensor,
    a: Tensor,
    b: Tensor,
    dtype: Any = None,
    *,
    beta: Any = 1,
    alpha: Any = 1,
) -> Any:
    """With the usual factors, the bias is one more term of each exact sum. Otherwise the product is
    first rounded to float32 or float64. A factor of 0 hides its operand's NaNs."""
    if is_whole(a.dtype) and is_whole(b.dtype):
        return NotImplemented
    require(bias.dtype in (a.dtype, dtype))
    bias = real(bias, dtype)
    if alpha == 1 and beta == 1:
        return product(ranks, a, b, dtype, bias=bias)
    is_scaled = alpha != 1 or beta != 0
    result = product(ranks, a, b, torch.float32 if is_scaled and a.dtype in HALVES else dtype)
    require(torch.broadcast_shapes(bias.shape, result.shape) == result.shape)
    if alpha != 1:
        result = result.mul_(alpha) if alpha else result.zero_()
    return (result.add_(scaled(beta, wide(bias))) if beta else result).to(bias.dtype)


for name, ranks in {
    "dot": (1, 1),
    "vdot": (1, 1),
    "mv": (2, 1),
    "mm": (2, 2),
    "bmm": (3, 3),
}.items():
    replaces(name)(functools.partial(product, ranks))
for name, ranks in {
    "addmv": (2, 1),
    "addmm": (2, 2),
    "_sparse_addmm": (2, 2),
    "baddbmm": (3, 3),
}.items():
    replaces(name)(functools.partial(added_product, ranks))


@replaces("addbmm")
def addbmm(bias: Tensor, a: Tensor, b: Tensor, **factors: Any) -> Any:
    require(a.dim() == b.dim() == 3 and a.shape[0] == b.shape[0] and a.shape[2] == b.shape[1])
    return added_product((2, 2), bias, a.transpose(0, 1).flatten(1), b.flatten(0, 1), **factors)


@replaces("addr", casts=True)
def addr(bias: Tensor, a: Tensor, b: Tensor, **factors: Any) -> Any:
    require(a.dim() == b.dim() == 1)
    dtype = functools.reduce(torch.promote_types, (bias.dtype, a.dtype, b.dtype))
    if is_whole(dtype):
        return NotImplemented
    result = added_product(
        (2, 2), bias.to(dtype), a.to(dtype)[:, None], b.to(dtype)[None], **factors
    )
    return laid_out(result, [bias, a[:, None], b], dtype)


@replaces("linalg_cross")
def cross(a: Tensor, b: Tensor, *, dim: int = -1) -> Tensor:
    require(a.dim() == b.dim() and a.size(dim) == b.size(dim) == 3 and a.dtype is b.dtype)
    x, y = wide(a), wide(b)
    crossed = x.roll(-1, dim) * y.roll(1, dim) - x.roll(1, dim) * y.roll(-1, dim)
    return crossed.to(a.dtype).contiguous()


@replaces("sparse_sampled_addmm")
def sampled_product(
    pattern: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """The gradient of a CSR matrix's values."""
    require(pattern.layout is torch.sparse_csr and a.dim() == b.dim() == 2)
    require(pattern.shape == (a.shape[0], b.shape[1]) and a.shape[1] == b.shape[0])
    offsets, columns = pattern.crow_indices(), pattern.col_indices()
    rows = torch.repeat_interleave(offsets.diff())
    values = scaled(alpha, wide(dot_along(real(a)[rows], real(b).mT[columns], 1, False)))
    values = values + scaled(beta, wide(pattern.values())) if beta else values
    return torch.sparse_csr_tensor(
        offsets.clone(), columns.clone(), values.to(a.dtype), pattern.shape, check_invariants=False
    )


@replaces("_coalesce")
def coalesce(x: Tensor) -> Tensor:
    indices, keys = (
        torch.unique(x._indices(), dim=1, return_inverse=True)
        if x._nnz()
        else (x._indices(), x._indices()[0])
    )
    values = truevec.sum(real(x._values()), by=keys, groups=indices.shape[1], dtype=x.dtype)
    return like_sparse(x, indices.contiguous(), values, True)


def after_coalescing(op: Any, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """These operations only move values, once the repeated entries have been added."""
    has_repeats = x.is_sparse and x.is_floating_point() and not x.is_coalesced()
    return native(op, coalesce(x) if has_repeats else x, *args, **kwargs)


for name in "_to_dense", "_to_sparse", "_to_sparse_csr", "_to_sparse_csc", "sparse_mask":
    replaces(name)(functools.partial(after_coalescing, getattr(torch.ops.aten, name)))


def linear_at_once(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    dtype = x.dtype
    require(dtype in REALS and weight.dtype is dtype and weight.dim() == 2)
    require(bias is None or (bias.dtype is dtype and bias.dim() == 1))
    out = x.new_empty((*x.shape[:-1], weight.shape[0]))
    # The leading dimensions of a contiguous tensor are one to the planner.
    return _kernels.product_into(out, x.contiguous() if x.dim() > 2 else x, weight.t(), bias)


@composes("linear", shortcut=linear_at_once)
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch adds the bias within the product or after it, by the input's layout."""
    if bias is None or x.dim() == 0 or weight.dim() != 2 or x.layout is not torch.strided:
        return NotImplemented
    if x.dim() == 2:
        return torch.addmm(bias, x, weight.t())
    shape = (*x.shape[:-1], weight.shape[0])
    rows = x.reshape(math.prod(shape[:-1]), x.shape[-1])
    if bias.dim() > 1:
        bias = bias.expand(shape).reshape(len(rows), shape[-1])
    return torch.addmm(bias, rows, weight.t()).view(shape)


@composes("tensordot")
def tensordot(a: Tensor, b: Tensor, dims_a: list[int], dims_b: list[int]) -> Any:
    """Where the result is one number, PyTorch rounds the products or not by the layout."""
    sizes = [a.size(dim) for dim in dims_a]
    if not sizes or sizes != [b.size(dim) for dim in dims_b] or a.dtype is not b.dtype:
        return NotImplemented
    if is_whole(a.dtype):
        return NotImplemented
    first = list(range(len(sizes)))
    a, b = a.movedim(dims_a, first), b.movedim(dims_b, first)
    shapes = [x.shape[len(sizes) :] for x in (a, b)]
    a, b = (x.reshape(math.prod(sizes), math.prod(x.shape[len(sizes) :])) for x in (a, b))
    return torch.mm(a.t(), b).view(shapes[0] + shapes[1])


@while_on
def einsum_from_left_to_right() -> Iterator[None]:
    """Otherwise the order depends on the sizes, and on whether opt_einsum is installed."""
    setting = torch.backends.opt_einsum
    was_enabled, setting.enabled = setting.enabled, False
    yield
    setting.enabled = was_enabled


@composes("cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: int | None = None) -> Any:
    if min(x1.dim(), x2.dim()) < 2 or x1.shape[-1] != x2.shape[-1] or p < 0:
        return NotImplemented
    require(x1.dtype is x2.dtype and x1.dtype in REALS)
    if p == 2:
        return _functions.cdist(x1, x2)
    differences = x1.unsqueeze(-2) - x2.unsqueeze(-3)
    if p == 0 or x1.shape[-1] == 0:
        return differences.abs().ceil().clamp_max(1).sum(-1)
    return torch.linalg.vector_norm(differences, p, -1)


@composes("pdist")
def pdist(x: Tensor, p: float = 2.0) -> Any:
    if x.dim() != 2 or p < 0:
        return NotImplemented
    rows, columns = torch.triu_indices(len(x), len(x), 1, device=x.device)
    return torch.cdist(x, x, p)[rows, columns]


decomposes("_addmm_activation")
keeps("_trilinear")
