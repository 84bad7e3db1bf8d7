"""Convolutions. Each element of a result or a gradient is one exact sum."""

from typing import Any

from torch import Tensor

from truevec import _core
from truevec.torch import _kernels
from truevec.torch._mode.layers.common import format_of, new_images, per_axis
from truevec.torch._mode.table import decomposes, is_whole, keeps, real, replaces, require

Numbers = list[int]


def convolved(
    x: Tensor, w: Tensor, bias: Tensor | None, form: Any, groups: int, *options: Numbers
) -> Tensor:
    stride, padding, dilation = options
    places = [
        (n + 2 * zeros - spacing * (taps - 1) - 1) // step + 1
        for n, taps, step, zeros, spacing in zip(x.shape[2:], w.shape[2:], *options, strict=True)
    ]
    require(min(places) > 0)
    out = new_images(x, (x.shape[0], w.shape[0], *places), form)
    _core.conv(x, w, bias, stride, padding, dilation, groups, out, None)
    return out


def checked(x: Tensor, w: Tensor, *options: Numbers) -> list[Numbers]:
    require(real(x).dtype is real(w).dtype and x.dim() == w.dim() and 3 <= x.dim() <= 5)
    numbers = [per_axis(each, x.dim() - 2) for each in options]
    require(min(numbers[0]) > 0)
    return numbers


@replaces("convolution", "_convolution")
def convolution(
    x: Tensor,
    w: Tensor,
    bias: Tensor | None,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    is_transposed: bool,
    extra: Numbers,
    groups: int,
    *settings: bool,
) -> Any:
    if is_whole(x.dtype) or 0 in x.shape[:2]:
        return NotImplemented
    stride, padding, dilation, extra = checked(x, w, stride, padding, dilation, extra)
    require(w.numel() and groups > 0)
    if not is_transposed:
        return convolved(x, w, bias, format_of(x, w), groups, stride, padding, dilation)
    places = []
    for i, (n, taps) in enumerate(zip(x.shape[2:], w.shape[2:], strict=True)):
        require(0 <= extra[i] < max(stride[i], dilation[i]))
        places.append(
            (n - 1) * stride[i] - 2 * padding[i] + dilation[i] * (taps - 1) + extra[i] + 1
        )
    require(min(places) > 0)
    out = new_images(x, (x.shape[0], w.shape[1] * groups, *places), format_of(x, w))
    _core.conv_input_gradient(x, w, bias, stride, padding, dilation, groups, out)
    return out


@replaces("convolution_backward")
def convolution_backward(
    grad: Tensor,
    x: Tensor,
    w: Tensor,
    bias_shape: Numbers | None,
    stride: Numbers,
    padding: Numbers,
    dilation: Numbers,
    is_transposed: bool,
    extra: Numbers,
    groups: int,
    needed: list[bool],
) -> Any:
    if 0 in x.shape[:2]:
        return NotImplemented
    stride, padding, dilation = checked(x, w, stride, padding, dilation)
    form, of_x, of_w, of_bias = format_of(x, w), None, None, None
    if needed[0] and is_transposed:
        of_x = convolved(grad, w, None, form, groups, stride, padding, dilation)
        of_x = of_x[tuple(map(slice, x.shape))].contiguous(memory_format=form)
    elif needed[0]:
        of_x = new_images(x, x.shape, form)
        _core.conv_input_gradient(grad, w, None, stride, padding, dilation, groups, of_x)
    if needed[1]:
        results, images = (x, grad) if is_transposed else (grad, x)
        of_w = new_images(w, w.shape, form)
        _core.conv_weight_gradient(results, images, stride, padding, dilation, groups, of_w)
    if needed[2]:
        of_bias = _kernels.reduce("sum", grad, None, [0, *range(2, grad.dim())], False)
    return of_x, of_w, of_bias


decomposes("col2im", contiguous=True)
keeps("conv_tbc im2col channel_shuffle native_channel_shuffle pixel_shuffle pixel_unshuffle")
