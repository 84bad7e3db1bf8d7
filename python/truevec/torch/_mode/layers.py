"""Softmax and the norms. Their own decompositions would take more passes over memory."""

import math
from collections.abc import Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

import truevec
from truevec.torch import _kernels
from truevec.torch._mode.pointwise import divide
from truevec.torch._mode.reductions import dot_along, reduce
from truevec.torch._mode.table import composes, replaces, while_on, wide

exp, log, rsqrt = torch.exp, torch.log, torch.rsqrt


def greatest(x: Tensor, dim: int) -> Tensor:
    return reduce("max", x, dim, True) if x.numel() else x.new_zeros(())


def finished(y: Tensor, dtype: torch.dtype) -> Tensor:
    return y.to(dtype).contiguous()


@replaces("_softmax")
def softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    z = wide(x)
    powers = exp(truevec.subtract(z, greatest(z, dim)))
    return finished(
        divide(powers, reduce("sum", powers, dim, True)), z.dtype if half_to_float else x.dtype
    )


@replaces("_safe_softmax")
def safe_softmax(x: Tensor, dim: int, dtype: torch.dtype | None = None) -> Tensor:
    """A row that is all -inf gives zeros."""
    z = wide(x.to(dtype or x.dtype))
    top = greatest(z, dim)
    powers = exp(truevec.subtract(z, top.masked_fill(top == -math.inf, 0)))
    totals = reduce("sum", powers, dim, True)
    return finished(divide(powers, totals.masked_fill(totals == 0, 1)), dtype or x.dtype)


@replaces("_softmax_backward_data")
def softmax_backward(grad: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    grad, y = wide(grad), wide(y)
    return finished(truevec.subtract(grad, dot_along(grad, y, dim)).mul_(y), dtype)


@replaces("_log_softmax")
def log_softmax(x: Tensor, dim: int, half_to_float: bool) -> Tensor:
    z = wide(x)
    z = truevec.subtract(z, greatest(z, dim))
    return finished(
        z.sub_(log(reduce("sum", exp(z), dim, True))), z.dtype if half_to_float else x.dtype
    )


@replaces("_log_softmax_backward_data")
def log_softmax_backward(grad: Tensor, y: Tensor, dim: int, dtype: torch.dtype) -> Tensor:
    grad = wide(grad)
    return finished(grad - exp(wide(y)).mul_(reduce("sum", grad, dim, True)), dtype)


def last_axes(x: Tensor, shape: Sequence[int], *factors: Tensor | None) -> list[int]:
    shapes = [x.shape[x.dim() - len(shape) :], *(f.shape for f in factors if f is not None)]
    if not shape or any(tuple(other) != tuple(shape) for other in shapes):
        raise RuntimeError(
            f"normalized_shape is {list(shape)}, which the input, weight or bias does not end in"
        )
    return list(range(x.dim() - len(shape), x.dim()))


@replaces("native_layer_norm")
def layer_norm(
    x: Tensor, shape: list[int], weight: Tensor | None, bias: Tensor | None, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    z, axes = wide(x), last_axes(x, shape, weight, bias)
    mean = reduce("mean", z, axes, True)
    scale = rsqrt(_kernels.reduce("var", z, None, axes, True) + eps)
    y = (z - mean).mul_(scale)
    y = y if weight is None else y.mul_(wide(weight))
    return finished(y if bias is None else y.add_(wide(bias)), x.dtype), mean, scale


@replaces("native_layer_norm_backward")
def layer_norm_backward(
    grad: Tensor,
    x: Tensor,
    shape: list[int],
    mean: Tensor,
    scale: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    needed: list[bool],
) -> tuple[Tensor | None, ...]:
    grad, axes = wide(grad), last_axes(x, shape)
    rows = list(range(axes[0]))
    normal = (wide(x) - mean).mul_(scale)
    results: list[Tensor | None] = [None] * 3
    if needed[0]:
        inner = grad if weight is None else grad * wide(weight)
        along = divide(dot_along(inner, normal, axes), math.prod(shape))
        centred = inner - reduce("mean", inner, axes, True)
        results[0] = finished(centred.sub_(normal * along).mul_(scale), x.dtype)
    if needed[1] and weight is not None:
        results[1] = _kernels.reduce("dot", grad, normal, rows, False).to(weight.dtype)
    if needed[2] and bias is not None:
        results[2] = _kernels.reduce("sum", grad, None, rows, False).to(bias.dtype)
    return tuple(results)


@composes("rms_norm")
def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    x = input.float() if input.element_size() < 4 and input.is_floating_point() else input
    squares = (x * x).mean(last_axes(x, normalized_shape, weight), keepdim=True)
    y = x * torch.rsqrt(squares + (torch.finfo(x.dtype).eps if eps is None else eps))
    return (y if weight is None else y * weight).to(input.dtype)


@while_on
def attention_by_its_parts() -> Iterator[None]:
    with sdpa_kernel(SDPBackend.MATH):
        yield
