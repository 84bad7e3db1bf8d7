"""The gradients of `torch.ops.truevec`. Whatever adds or divides is one of those operations too,
and the rest are single roundings, so they have the same bits everywhere."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from truevec.torch._kernels import reduced_shape

ops = torch.ops.truevec
Gradients = tuple[Tensor | None, ...]


def broadcast_axes(full: Sequence[Any], shape: Sequence[Any]) -> list[int]:
    new = len(full) - len(shape)
    return [
        axis for axis, n in enumerate(full) if axis < new or (shape[axis - new] == 1 and n != 1)
    ]


def sum_to(shape: Sequence[Any], x: Tensor, y: Tensor | None = None) -> Tensor:
    """Adds x, or x * y, over the dimensions along which `shape` was broadcast."""
    full = torch.broadcast_shapes(shape, x.shape, () if y is None else y.shape)
    axes = broadcast_axes(full, shape)
    if not axes:
        return (x if y is None else x * y).expand(shape)
    return (ops.sum if y is None else ops.dot)(x.expand(full), y, axes, True, 0.0).reshape(shape)


def divided(x: Tensor, count: Any) -> Tensor:
    """In float64 if the dtype is too short to hold a count."""
    wide = x if x.element_size() > 2 else x.double()
    divisor = count.to(wide.dtype) if isinstance(count, Tensor) else wide.new_full((), count)
    return ops._divide(wide, divisor).to(x.dtype)


def over_root(x: Tensor, root: Tensor) -> Tensor:
    """As in PyTorch, a root has gradient 0 where it is 0."""
    return ops._divide(x, root.masked_fill(root == 0, 1)).masked_fill(root == 0, 0)


class Reduction:
    def __init__(self, name: str) -> None:
        self.name = name

    def save(self, ctx: Any, inputs: Any, output: Tensor) -> None:
        x, y, ctx.axes, _, ctx.correction = inputs
        ctx.shape = x.shape if y is None else torch.broadcast_shapes(x.shape, y.shape)
        if self.name not in ("sum", "mean"):
            ctx.save_for_backward(x, y, output)

    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        kept = reduced_shape(ctx.shape, ctx.axes, True)
        return *self.of_inputs(ctx, grad.reshape(kept), kept), None, None, None

    def of_inputs(self, ctx: Any, grad: Tensor, kept: list[Any]) -> Gradients:
        name, count = self.name, math.prod(ctx.shape[axis] for axis in ctx.axes)
        if name in ("sum", "mean"):
            return (grad if name == "sum" else divided(grad, count)).expand(ctx.shape), None
        x, y, result = ctx.saved_tensors
        result = result.reshape(kept)
        if name in ("min", "max"):
            chosen = (x == result) | x.isnan()
            return divided(grad, chosen.sum(ctx.axes, keepdim=True)) * chosen, None
        if name == "dot":
            return sum_to(x.shape, grad, y), sum_to(y.shape, grad, x)
        weight = grad * 2 if name in ("var", "squared_distance") else over_root(grad, result)
        if name == "norm":
            return weight * x, None
        if y is not None:
            return sum_to(x.shape, weight, x - y), sum_to(y.shape, weight, y - x)
        centred = x - ops.mean(x, None, ctx.axes, True, 0.0)
        return divided(weight, count - ctx.correction) * centred, None


class Cumsum:
    def save(self, ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.dim = inputs[1]

    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        return ops.cumsum(grad.flip(ctx.dim), ctx.dim).flip(ctx.dim), None


class IndexAdd:
    def save(self, ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.dim = inputs[1]
        ctx.save_for_backward(inputs[2])

    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        (index,) = ctx.saved_tensors
        return (
            grad,
            None,
            None,
            grad.index_select(ctx.dim, index) if ctx.needs_input_grad[3] else None,
        )


def product_to(shape: Sequence[Any], a: Tensor, b: Tensor) -> Tensor:
    """a @ b, added over the batches that `shape` lacks. Those join the inner dimension, so that
    each result is still rounded once."""
    batch = torch.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    added = broadcast_axes(batch, shape[:-2])
    first = len(batch) - len(added)
    a, b = (
        x.expand(*batch, -1, -1).movedim(added, list(range(first, len(batch)))).flatten(first, -2)
        for x in (a.mT, b)
    )
    return ops.matmul(a.mT, b, None).reshape(shape)


class Matmul:
    def save(self, ctx: Any, inputs: Any, output: Tensor) -> None:
        a, b, bias = inputs
        ctx.bias_shape = None if bias is None else bias.shape
        ctx.save_for_backward(a, b)

    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        (a, b), needed = ctx.saved_tensors, ctx.needs_input_grad
        return (
            product_to(a.shape, grad, b.mT) if needed[0] else None,
            product_to(b.shape, a.mT, grad) if needed[1] else None,
            None if ctx.bias_shape is None else sum_to(ctx.bias_shape, grad),
        )


class OfTwo:
    def save(self, ctx: Any, inputs: Any, output: Tensor) -> None:
        ctx.save_for_backward(*inputs, output)


class Cdist(OfTwo):
    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        a, b, distances = ctx.saved_tensors
        weights = over_root(grad, distances)
        return (
            sum_to(a.shape, ops._weighted_differences(weights, a, b)),
            sum_to(b.shape, ops._weighted_differences(weights.mT, b, a)),
        )


class Divide(OfTwo):
    def backward(self, ctx: Any, grad: Tensor) -> Gradients:
        x, y, quotient = ctx.saved_tensors
        part = ops._divide(grad, y)
        return sum_to(x.shape, part), -sum_to(y.shape, part, quotient)
