"""Activations and their gradients. The usual ones are written here, to take few passes."""

import math
from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.pointwise import pointwise, pointwise_by_pytorch
from truevec.torch._mode.table import HALVES, decomposes, replaces, require

CUBIC = 0.044715
ROOT_8_OVER_PI = math.sqrt(8 / math.pi)


def compares_as_given(x: Tensor, limit: Any, value: Any = None) -> bool:
    """A GPU rounds the limit to 16 bits, and a CPU does not."""
    return x.dtype not in HALVES or limit == 0


pointwise("threshold", unless=compares_as_given)(torch.threshold)
pointwise("threshold_backward", unless=lambda grad, x, limit: compares_as_given(x, limit))(
    torch.ops.aten.threshold_backward.default
)
pointwise("relu", widens=False)(lambda x: torch.threshold(x, 0, 0))


@replaces("relu_")
def relu_(x: Tensor) -> Any:
    return torch.threshold_(x, 0, 0) if x.is_floating_point() else NotImplemented


@pointwise("tanh_backward")
def tanh_backward(grad: Tensor, y: Tensor) -> Tensor:
    return grad * (1 - y * y)


@pointwise("sigmoid_backward")
def sigmoid_backward(grad: Tensor, y: Tensor) -> Tensor:
    return grad * (1 - y).mul_(y)


@pointwise("silu")
def silu(x: Tensor) -> Tensor:
    return x.sigmoid().mul_(x)


@pointwise("silu_backward")
def silu_backward(grad: Tensor, x: Tensor) -> Tensor:
    gate = x.sigmoid()
    return grad * (1 - gate).mul_(x).add_(1).mul_(gate)


def gelu_gate(x: Tensor, approximate: str) -> Tensor:
    """(1 + tanh(u)) / 2 is sigmoid(2 u), which does not cancel."""
    require(approximate in ("none", "tanh"))
    if approximate == "tanh":
        return (x * x).mul_(CUBIC * ROOT_8_OVER_PI).add_(ROOT_8_OVER_PI).mul_(x).sigmoid()
    return (x * math.sqrt(0.5)).erf().add_(1).mul_(0.5)


@pointwise("gelu")
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    return gelu_gate(x, approximate).mul_(x)


@pointwise("gelu_backward")
def gelu_backward(grad: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    gate = gelu_gate(x, approximate)
    if approximate == "tanh":
        inner = (x * x).mul_(3 * CUBIC * ROOT_8_OVER_PI).add_(ROOT_8_OVER_PI)
        slope = (1 - gate).mul_(gate).mul_(inner)
    else:
        slope = (x * x).mul_(-0.5).exp().mul_(1 / math.sqrt(2 * math.pi))
    return grad * slope.mul_(x).add_(gate)


@pointwise("hardtanh")
def hardtanh(x: Tensor, least: Any = -1, greatest: Any = 1) -> Tensor:
    return x.clamp(least, greatest)


pointwise_by_pytorch(
    """
    celu elu elu_backward hardshrink hardsigmoid hardsigmoid_backward hardswish hardswish_backward
    hardtanh_backward leaky_relu leaky_relu_backward mish mish_backward softplus softplus_backward
    softshrink
    """
)
pointwise("hardshrink_backward", "softshrink_backward")(
    lambda grad, x, limit: torch.where(x.abs() <= limit, 0, grad)
)
decomposes("glu glu_backward log_sigmoid_backward _prelu_kernel _prelu_kernel_backward")
decomposes("log_sigmoid_forward", contiguous=True)
