"""Autograd for a layer that has kernels of truevec's, but no PyTorch operation to hold them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C._functorch import is_functorch_wrapped_tensor
from torch.autograd import forward_ad

from truevec.torch._mode.layers.common import FLOATS

library = torch.library.Library("truevec", "FRAGMENT")


def operation(schema: str) -> Callable[[Callable[..., Any]], Any]:
    """Makes a function an operation, so that what traces or counts operations sees it."""

    def register(function: Callable[..., Any]) -> Any:
        name = library.define(schema)
        library.impl(name, function, "CompositeExplicitAutograd")
        return getattr(torch.ops.truevec, name).default

    return register


def is_ordinary(x: Tensor | None) -> bool:
    return x is None or (
        type(x) in (Tensor, torch.nn.Parameter)
        and (x.dtype in FLOATS or x.dtype is torch.bool)
        and x.layout is torch.strided
        and not is_functorch_wrapped_tensor(x)
    )


class Layer(NamedTuple):
    forward: Callable[..., tuple[Tensor, Tensor]]
    """From the inputs and the options, the output and some numbers for each row."""
    backward: Callable[..., tuple[Tensor | None, ...]]
    """It takes the gradient, the inputs, the options, what was saved, and which are needed."""
    by_parts: Callable[..., Tensor]
    """The same layer made of other operations, for float64, subclasses and other derivatives."""
    saves_output: bool = False

    def __call__(self, inputs: tuple[Tensor | None, ...], *options: Any) -> Tensor:
        if forward_ad._current_level >= 0 or not all(map(is_ordinary, inputs)):
            return self.by_parts(*inputs, *options)
        if torch.is_grad_enabled() and any(x is not None and x.requires_grad for x in inputs):
            return Differentiable.apply(self, options, *inputs)
        return self.forward(*inputs, *options)[0]


class Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, layer: Layer, options: tuple[Any, ...], *inputs: Tensor | None) -> Tensor:
        results = layer.forward(*inputs, *options)
        ctx.layer, ctx.options = layer, options
        ctx.save_for_backward(*inputs, *results[not layer.saves_output :])
        return results[0]

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor | None, ...]:
        needed, tensors = ctx.needs_input_grad[2:], ctx.saved_tensors
        inputs, saved = tensors[: len(needed)], tensors[len(needed) :]
        if not torch.is_grad_enabled() and is_ordinary(grad):
            return None, None, *ctx.layer.backward(grad, *inputs, *ctx.options, *saved, needed)
        has_graph = torch.is_grad_enabled()
        with torch.enable_grad():
            # One tensor may be several of the inputs.
            inputs = [x if x is None else x.view_as(x) for x in inputs]
            out = ctx.layer.by_parts(*inputs, *ctx.options)
        wanted = [x for x, is_needed in zip(inputs, needed, strict=True) if is_needed]
        found = iter(torch.autograd.grad(out, wanted, grad, create_graph=has_graph))
        return None, None, *(next(found) if is_needed else None for is_needed in needed)
