"""Activations and their gradients. The usual ones are written here, to take few passes."""

import functools
from typing import Any

import torch
from torch import Tensor

from truevec import _core
from truevec.torch._mode.functions import ONLY_FLOAT32
from truevec.torch._mode.pointwise import pointwise, pointwise_by_pytorch
from truevec.torch._mode.table import HALVES, decomposes, replaces, require

GELUS = {"none": "gelu", "tanh": "tanh_gelu"}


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


def gated(step: str, *inputs: Tensor) -> Tensor:
    """SiLU, a GELU or a gradient of one, in one pass. core/layers/steps.hpp defines them."""
    x = inputs[0]
    require(x.dtype is not torch.float64, ONLY_FLOAT32)
    if x.shape != inputs[-1].shape:
        x = torch.broadcast_tensors(*inputs)[0]
    out: Tensor = _core.step(step, torch.empty_like(x), *inputs)
    return out


pointwise("silu", widens=False)(functools.partial(gated, "silu"))
pointwise("silu_backward", widens=False)(functools.partial(gated, "silu_slope"))


@pointwise("gelu", widens=False)
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in GELUS)
    return gated(GELUS[approximate], x)


@pointwise("gelu_backward", widens=False)
def gelu_backward(grad: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in GELUS)
    return gated(f"{GELUS[approximate]}_slope", grad, x)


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
