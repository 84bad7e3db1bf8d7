"""Activations and their gradients. The usual ones are written here, to take few passes."""

import math
from typing import Any

import torch
from torch import Tensor

from truevec.torch._mode.pointwise import pointwise, pointwise_by_pytorch, tabulated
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


def gate_of(x: Tensor, kind: str) -> Tensor:
    """What SiLU and the GELUs multiply by. (1 + tanh(u)) / 2 is sigmoid(2 u), which does not
    cancel."""
    if kind == "silu":
        return x.sigmoid()
    if kind == "tanh":
        return (x * x).mul_(CUBIC * ROOT_8_OVER_PI).add_(ROOT_8_OVER_PI).mul_(x).sigmoid()
    return (x * math.sqrt(0.5)).erf().add_(1).mul_(0.5)


def slope_of(x: Tensor, kind: str) -> Tensor:
    gate = gate_of(x, kind)
    if kind == "none":
        rise = (x * x).mul_(-0.5).exp().mul_(1 / math.sqrt(2 * math.pi))
    else:
        rise = (1 - gate).mul_(gate)
    if kind == "tanh":
        rise.mul_((x * x).mul_(3 * CUBIC * ROOT_8_OVER_PI).add_(ROOT_8_OVER_PI))
    return rise.mul_(x).add_(gate)


gated = tabulated(lambda x, kind: gate_of(x, kind).mul_(x), narrows=True)
slope = tabulated(slope_of, narrows=False)
pointwise("silu", widens=False)(lambda x: gated(x, "silu"))
pointwise("silu_backward", widens=False)(lambda grad, x: grad * slope(x, "silu"))


@pointwise("gelu", widens=False)
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in ("none", "tanh"))
    return gated(x, approximate)


@pointwise("gelu_backward", widens=False)
def gelu_backward(grad: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in ("none", "tanh"))
    return grad * slope(x, approximate)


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
