"""The operations in `torch.ops.truevec`: their schemas, fake kernels and rules for `vmap`.

A reduction's `axes` are sorted and not negative, and none means none.
"""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

import truevec
from truevec import _core
from truevec.torch import _gradients, _kernels

Function = Callable[..., Any]


def define(
    name: str,
    schema: str,
    kernel: Function,
    fake: Function,
    batched: Function | None,
    gradient: Any,
) -> None:
    op = torch.library.custom_op(
        f"truevec::{name}", kernel, mutates_args=(), schema=f"({schema}) -> Tensor"
    )
    op.register_fake(fake)
    if batched is not None:
        op.register_vmap(functools.partial(batched, op))
    if gradient is not None:
        op.register_autograd(gradient.backward, setup_context=gradient.save)


def batch_first(size: int, dims: tuple[int | None, ...], *tensors: Tensor | None) -> list[Any]:
    """Each with the batch as its first dimension, and the others aligned for broadcasting."""
    moved = [
        x if x is None else x.expand(size, *x.shape) if dim is None else x.movedim(dim, 0)
        for x, dim in zip(tensors, dims, strict=False)
    ]
    rank = max(x.dim() for x in moved if x is not None)
    return [x if x is None else x[(slice(None),) + (None,) * (rank - x.dim())] for x in moved]


def batch_all(op: Function, info: Any, dims: Any, *tensors: Tensor | None) -> tuple[Tensor, int]:
    return op(*batch_first(info.batch_size, dims, *tensors)), 0


def batch_reduction(
    op: Function, info: Any, dims: Any, x: Tensor, y: Tensor | None, axes: list[int], *rest: Any
) -> tuple[Tensor, int]:
    return op(*batch_first(info.batch_size, dims, x, y), [axis + 1 for axis in axes], *rest), 0


def batch_cumsum(op: Function, info: Any, dims: Any, x: Tensor, dim: int) -> tuple[Tensor, int]:
    return op(x.movedim(dims[0], 0), dim + 1), 0


def batch_index_add(
    op: Function, info: Any, dims: Any, x: Tensor, dim: int, index: Tensor, source: Tensor
) -> tuple[Tensor, int]:
    x, source = batch_first(info.batch_size, (dims[0], dims[3]), x, source)
    if dims[2] is None:
        return op(x, dim + 1, index, source), 0
    # The batch joins the indexed dimension. An index out of range must not become another's.
    index, rows = index.movedim(dims[2], 0), x.shape[dim + 1]
    starts = rows * torch.arange(info.batch_size, device=index.device).unsqueeze(1)
    keys = torch.where((index >= 0) & (index < rows), index + starts, -1).flatten()
    x, source = (t.movedim(0, dim).flatten(dim, dim + 1) for t in (x, source))
    return op(x, dim, keys, source).unflatten(dim, (info.batch_size, rows)), dim


def empty_quotient(x: Tensor, y: Tensor) -> Tensor:
    return x.new_empty(torch.broadcast_shapes(x.shape, y.shape))


def define_reduction(name: str) -> None:
    define(
        name,
        "Tensor x, Tensor? y, int[] axes, bool keepdim, float correction",
        lambda *arguments: _kernels.reduce(name, *arguments),
        lambda *arguments: _kernels.empty_reduction(name, *arguments[:4]),
        batch_reduction,
        None if name.startswith("arg") else _gradients.Reduction(name),
    )


for reduction in _core.sums | _core.extremes | _core.statistics:
    define_reduction(reduction)

define(
    "cumsum",
    "Tensor x, int dim",
    _kernels.cumsum,
    lambda x, dim: x.new_empty(x.shape, dtype=_kernels.reduced_dtype("sum", x.dtype)),
    batch_cumsum,
    _gradients.Cumsum(),
)
define(
    "index_add",
    "Tensor x, int dim, Tensor index, Tensor source",
    _kernels.index_add,
    lambda x, *_: x.new_empty(x.shape),
    batch_index_add,
    _gradients.IndexAdd(),
)
define(
    "matmul",
    "Tensor a, Tensor b, Tensor? bias",
    lambda a, b, bias: _kernels.matmul(a, b, bias).to(a.dtype),
    lambda a, b, bias: _kernels.empty_product(a, b, b.shape[-1]),
    batch_all,
    _gradients.Matmul(),
)
define(
    "cdist",
    "Tensor a, Tensor b",
    _kernels.cdist,
    lambda a, b: _kernels.empty_product(a, b, b.shape[-2]),
    batch_all,
    _gradients.Cdist(),
)

# For the gradients alone. A compiler may approximate PyTorch's own division.
define(
    "_divide",
    "Tensor x, Tensor y",
    lambda x, y: truevec.divide(x, y, empty_quotient(x, y)),
    empty_quotient,
    batch_all,
    _gradients.Divide(),
)
define(
    "_weighted_differences",
    "Tensor weights, Tensor a, Tensor b",
    _kernels.weighted_differences,
    lambda weights, a, b: a.new_empty([*weights.shape[:-1], a.shape[-1]]),
    batch_all,
    None,
)
