"""Activations and their gradients. The usual ones are written here, to take few passes."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from truevec import _core
from truevec.torch._mode.functions import ONLY_FLOAT32
from truevec.torch._mode.pointwise import decomposition_of, pointwise, pointwise_by_pytorch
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


def in_one_pass(step: str, *inputs: Any) -> Tensor:
    """A step of core/layers/steps.hpp, which computes in float32. Its inputs may end in numbers."""
    tensors = [x for x in inputs if isinstance(x, Tensor)]
    x = tensors[0]
    require(x.dtype is not torch.float64, ONLY_FLOAT32)
    if x.shape != tensors[-1].shape:
        x = torch.broadcast_tensors(*tensors)[0]
    out: Tensor = _core.step(
        step, torch.empty_like(x), *tensors, *map(float, inputs[len(tensors) :])
    )
    return out


pointwise("silu", widens=False)(functools.partial(in_one_pass, "silu"))
pointwise("silu_backward", widens=False)(functools.partial(in_one_pass, "silu_slope"))


@pointwise("gelu", widens=False)
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in GELUS)
    return in_one_pass(GELUS[approximate], x)


@pointwise("gelu_backward", widens=False)
def gelu_backward(grad: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    require(approximate in GELUS)
    return in_one_pass(f"{GELUS[approximate]}_slope", grad, x)


def in_pieces(name: str, step: str, inputs_of: Callable[..., tuple[Any, ...]]) -> None:
    """An activation of straight pieces. float64 gets the same formula from PyTorch."""
    decomposition = decomposition_of(name)

    @pointwise(name, widens=False)
    def row(x: Tensor, *args: Any) -> Tensor:
        if x.dtype is torch.float64:
            return decomposition(x, *args)
        return in_one_pass(step, *inputs_of(x, *args))


in_pieces("leaky_relu", "leaky", lambda x, slope=0.01: (x, x, slope))
in_pieces("leaky_relu_backward", "leaky", lambda grad, x, slope, is_result: (grad, x, slope))
in_pieces("hardtanh_backward", "clamped_slope", lambda *args: args)
in_pieces("hardswish", "hard_swish", lambda *args: args)
in_pieces("hardswish_backward", "hard_swish_slope", lambda *args: args)


@pointwise("hardtanh", widens=False)
def hardtanh(x: Tensor, least: Any = -1, greatest: Any = 1) -> Tensor:
    if x.dtype is torch.float64:
        return x.clamp(least, greatest)
    return in_one_pass("clamped", x, least, greatest)


pointwise_by_pytorch(
    """
    celu elu elu_backward hardshrink hardsigmoid hardsigmoid_backward mish mish_backward softplus
    softplus_backward softshrink
    """
)
pointwise("hardshrink_backward", "softshrink_backward")(
    lambda grad, x, limit: torch.where(x.abs() <= limit, 0, grad)
)
decomposes("glu glu_backward log_sigmoid_backward _prelu_kernel _prelu_kernel_backward")
decomposes("log_sigmoid_forward", contiguous=True)
