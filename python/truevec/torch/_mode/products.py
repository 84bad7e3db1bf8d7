"""Matrix products, dense and sparse."""

import functools
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec.torch import _functions, _kernels
from truevec.torch._mode.pointwise import scaled
from truevec.torch._mode.reductions import dot_along
from truevec.torch._mode.table import REALS, composes, native, real, replaces, require, wide


def product(ranks: tuple[int, int], a: Tensor, b: Tensor, bias: Tensor | None = None) -> Tensor:
    require((a.dim(), b.dim()) == ranks and a.dtype in REALS and isinstance(bias, Tensor | None))
    require(a.shape[:-2] == b.shape[:-2])
    if b.layout is not torch.strided:
        transposed = None if bias is None else torch.atleast_2d(bias).mT
        return product(ranks, b.mT, real(a).mT, transposed).mT.contiguous()
    if ranks == (1, 1):
        require(a.shape == b.shape)
        return dot_along(real(a), real(b), 0, False)
    return _kernels.matmul(
        a if a.layout is torch.strided else a.detach(),
        real(b),
        None if bias is None else real(bias),
    )


def added_product(
    ranks: tuple[int, int], bias: Tensor, a: Tensor, b: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """With the usual factors, the bias is one more term of each exact sum."""
    if alpha == 1 and beta in (0, 1):
        return product(ranks, a, b, bias if beta else None)
    result = scaled(alpha, wide(product(ranks, a, b)))
    return (result + scaled(beta, wide(bias)).expand_as(result) if beta else result).to(a.dtype)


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
    return torch.sparse_coo_tensor(
        indices.contiguous(), values, x.shape, check_invariants=False, is_coalesced=True
    )


def after_coalescing(op: Any, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """These operations only move values, once the repeated entries have been added."""
    has_repeats = x.is_sparse and x.is_floating_point() and not x.is_coalesced()
    return native(op, coalesce(x) if has_repeats else x, *args, **kwargs)


for name in "_to_dense", "_to_sparse", "_to_sparse_csr", "_to_sparse_csc", "sparse_mask":
    replaces(name)(functools.partial(after_coalescing, getattr(torch.ops.aten, name)))


@composes("linear")
def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Any:
    """PyTorch adds the bias within the product or after it, by the input's layout."""
    if bias is None or x.dim() == 0 or weight.dim() != 2 or x.layout is not torch.strided:
        return NotImplemented
    if x.dim() == 2:
        return torch.addmm(bias, x, weight.t())
    rows = x.reshape(x.shape[:-1].numel(), x.shape[-1])
    return torch.addmm(bias, rows, weight.t()).view(*x.shape[:-1], weight.shape[0])


@composes("cdist")
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: int | None = None) -> Any:
    require(p == 2)
    return _functions.cdist(x1, x2)
