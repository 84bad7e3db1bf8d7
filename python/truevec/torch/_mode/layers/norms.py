"""The norms along the last axes, and of weights."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from truevec import _core
from truevec.torch._mode.layers.common import aten, decomposed, working_dtype
from truevec.torch._mode.layers.fused import Layer, operation
from truevec.torch._mode.table import REALS, composes, real, replaces, require, wide


def ends_in(x: Tensor, shape: Sequence[int], *factors: Tensor | None) -> bool:
    wanted = tuple(shape)
    fit = all(factor is None or factor.shape == wanted for factor in factors)
    return fit and len(wanted) > 0 and x.shape[-len(wanted) :] == wanted


def merged(axes: int, *tensors: Tensor | None) -> Sequence[Any]:
    """With that many of their last axes as one."""
    return tensors if axes == 1 else [x if x is None else x.flatten(-axes) for x in tensors]


def new_if(is_needed: bool, like: Tensor | None) -> Tensor | None:
    return like.new_empty(like.shape) if is_needed and like is not None else None


@replaces("native_layer_norm")
def layer_norm(
    x: Tensor, shape: list[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    dtype, axes = working_dtype(real(x)), len(shape)
    require(ends_in(x, shape, weight, bias))
    require(all(y is None or y.dtype in (x.dtype, dtype) for y in (weight, bias)))
    if dtype is torch.float64 or eps < 0:
        y, mean, factor = decomposed(aten.native_layer_norm, wide(x), shape, weight, bias, eps)
        return y.to(x.dtype), mean, factor
    out, rows = x.new_empty(x.shape), x.shape[:-axes]
    mean, factor = x.new_empty(rows.numel(), dtype=dtype), x.new_empty(rows.numel(), dtype=dtype)
    *inputs, result = merged(axes, x, weight, bias, out)
    _core.norm(inputs[0], inputs[1], inputs[2], eps, True, result, mean, factor, None)
    kept = (*rows, *[1] * axes)
    return out, mean.view(kept), factor.view(kept)


@replaces("native_layer_norm_backward")
def layer_norm_backward(
    grad: Tensor,
    x: Tensor,
    shape: list[int],
    mean: Tensor,
    factor: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    needed: list[bool],
) -> Any:
    if real(x).dtype is torch.float64:
        op = aten.native_layer_norm_backward
        return decomposed(op, grad, x, shape, mean, factor, weight, bias, needed)
    results = tuple(map(new_if, needed, (x, weight, bias)))
    grad, x, weight, of_x, of_weight, of_bias = merged(len(shape), grad, x, weight, *results)
    mean, factor = mean.reshape(-1), factor.reshape(-1)
    _core.norm_gradients(grad, x, weight, mean, factor, True, of_x, of_weight, of_bias)
    return results


@operation("_rms_norm(Tensor x, Tensor? weight, float eps) -> (Tensor, Tensor)")
def rms_forward(x: Tensor, weight: Tensor | None, eps: float) -> tuple[Tensor, Tensor]:
    out, factor = x.new_empty(x.shape), x.new_empty(math.prod(x.shape[:-1]), dtype=torch.float64)
    _core.norm(x, weight, None, eps, False, out, None, factor, None)
    return out, factor


@operation(
    "_rms_norm_backward(Tensor grad, Tensor x, Tensor? weight, float eps, Tensor factor, "
    "bool[] needed) -> (Tensor, Tensor)"
)
def rms_backward(
    grad: Tensor, x: Tensor, weight: Tensor | None, eps: float, factor: Tensor, needed: list[bool]
) -> tuple[Tensor | None, Tensor | None]:
    of_x, of_weight = map(new_if, needed, (x, weight))
    _core.norm_gradients(grad, x, weight, None, factor, False, of_x, of_weight, None)
    return of_x, of_weight


def rms_by_parts(x: Tensor, weight: Tensor | None, eps: float) -> Tensor:
    z = x.to(working_dtype(x))
    y = z * torch.rsqrt((z * z).mean(-1, keepdim=True) + eps)
    return (y if weight is None else y * weight).to(x.dtype)


RMS_NORM = Layer(rms_forward, rms_backward, rms_by_parts)


@composes("rms_norm")
def rms_norm(
    x: Tensor, shape: list[int], weight: Tensor | None = None, eps: float | None = None
) -> Any:
    if x.dtype not in REALS or not ends_in(x, shape, weight):
        return NotImplemented
    eps = torch.finfo(working_dtype(x)).eps if eps is None else eps
    inputs = tuple(merged(len(shape), x, weight))
    out = rms_by_parts(inputs[0], inputs[1], eps) if eps < 0 else RMS_NORM(inputs, eps)
    return out if len(shape) == 1 else out.reshape(x.shape)


@composes("_weight_norm")
def weight_norm(direction: Tensor, length: Tensor, dim: int = 0) -> Tensor:
    v = direction.to(working_dtype(direction))
    return (v * (length / torch.norm_except_dim(v, 2, dim))).to(direction.dtype)
