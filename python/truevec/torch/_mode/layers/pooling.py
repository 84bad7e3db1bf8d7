"""Pooling by windows. Adaptive means are with the other ways of resizing."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

import truevec
from truevec import _core
from truevec.torch._mode.layers.common import (
    aten,
    decomposed,
    format_of,
    formatted,
    per_axis,
    working_dtype,
)
from truevec.torch._mode.table import composes, decomposes, native, real, replaces, require, wide


def greatest(op: Any, x: Tensor, *args: Any) -> tuple[Tensor, Tensor]:
    """PyTorch's kernels for contiguous images agree on which of equal values they name."""
    values, indices = native(op, x.contiguous(), *args)
    form = format_of(x)
    return values.contiguous(memory_format=form), indices.contiguous(memory_format=form)


def greatest_at_random(op: Any, x: Tensor, kernel: Any, size: Any, samples: Tensor) -> Any:
    """A CPU would place the windows by arithmetic in 16 bits."""
    require(samples.dtype is x.dtype)
    values, indices = native(op, wide(x).contiguous(), kernel, size, wide(samples).contiguous())
    return values.to(x.dtype), indices


def greatest_backward(axes: int, grad: Tensor, x: Tensor, *args: Any) -> Tensor:
    indices, planes = args[-1], x.shape[:-axes]
    require(real(grad).shape == indices.shape and grad.shape[:-axes] == planes)
    starts = torch.arange(math.prod(planes), device=x.device) * math.prod(x.shape[-axes:])
    keys = indices + starts.view(*planes, *[1] * axes)
    sums = truevec.sum(
        grad.reshape(-1), by=keys.reshape(-1), groups=x.numel(), dtype=x.dtype, check=False
    )
    return formatted(sums.view(x.shape), x)


for axes in 2, 3:
    rows: dict[str, Callable[..., Any]] = {
        f"max_pool{axes}d_with_indices": greatest,
        f"adaptive_max_pool{axes}d": greatest,
        f"fractional_max_pool{axes}d": greatest_at_random,
    }
    for name, row in rows.items():
        replaces(name)(functools.partial(row, getattr(aten, name)))
        replaces(f"{name}_backward")(functools.partial(greatest_backward, axes))


@composes("max_pool1d")
def max_pool1d(x: Tensor, *args: Any) -> Any:
    """A CPU has a kernel of its own for this, where no gradient is needed."""
    return aten.max_pool1d_with_indices(x, *args)[0] if x.is_floating_point() else NotImplemented


@replaces("max_unpool2d")
def max_unpool2d(x: Tensor, *args: Any) -> Tensor:
    return formatted(decomposed(aten.max_unpool2d, x, *args), x)


decomposes("max_unpool3d")


class Windows(NamedTuple):
    """Along one axis."""

    length: int
    taps: int
    stride: int
    padding: int
    rounds_up: bool

    @property
    def number(self) -> int:
        room = self.length + 2 * self.padding - self.taps
        last = -(-room // self.stride) if self.rounds_up else room // self.stride
        return last + (not self.rounds_up or last * self.stride < self.length + self.padding)

    @property
    def overhang(self) -> int:
        """How far the last reaches beyond the padding."""
        end = (self.number - 1) * self.stride + self.taps
        return max(end - self.length - 2 * self.padding, 0)

    def sizes(self, counts_padding: bool, device: torch.device) -> Any:
        if not self.overhang and (counts_padding or not self.padding):
            return self.taps
        starts = torch.arange(self.number, device=device) * self.stride - self.padding
        margin = self.padding if counts_padding else 0
        return (starts + self.taps).clamp_max(self.length + margin) - starts.clamp_min(-margin)


class Means:
    """A mean is a convolution of each channel with ones, over the size of its window."""

    def __init__(
        self,
        axes: int,
        x: Tensor,
        kernel: list[int],
        stride: Any = (),
        padding: Any = 0,
        rounds_up: bool = False,
        counts_padding: bool = True,
        divisor: int | None = None,
    ) -> None:
        require(real(x).dim() - axes in (1, 2) and 0 not in x.shape[-axes - 1 :] and divisor != 0)
        options = [per_axis(each, axes) for each in (kernel, stride or kernel, padding)]
        self.kernel, self.stride, self.padding = options
        require(min(self.kernel + self.stride) > 0)
        windows = [
            Windows(x.shape[i - axes], self.kernel[i], self.stride[i], self.padding[i], rounds_up)
            for i in range(axes)
        ]
        require(all(0 <= 2 * each.padding <= each.taps and each.number > 0 for each in windows))
        self.channels = x.shape[-axes - 1]
        self.shape = (*x.shape[:-axes], *(each.number for each in windows))
        self.overhangs = [n for each in reversed(windows) for n in (0, each.overhang)]
        self.divisor: Any = divisor or 1
        for each in () if divisor else windows:
            so_far = self.divisor[..., None] if isinstance(self.divisor, Tensor) else self.divisor
            self.divisor = so_far * each.sizes(counts_padding, x.device)

    def padded(self, x: Tensor) -> Tensor:
        return torch.constant_pad_nd(x, self.overhangs) if any(self.overhangs) else x

    def ones(self, like: Tensor) -> Tensor:
        return like.new_ones((self.channels, 1, *self.kernel))


def mean(axes: int, x: Tensor, *args: Any) -> Tensor:
    means = Means(axes, x, *args)
    sums = x.new_empty(means.shape, dtype=working_dtype(x))
    options = means.stride, means.padding, 1, means.channels
    _core.conv(means.padded(x), means.ones(x), None, *options, sums, None)
    return formatted(sums / means.divisor, x)


def mean_backward(axes: int, grad: Tensor, x: Tensor, *args: Any) -> Tensor:
    means = Means(axes, x, *args)
    require(grad.shape == means.shape)
    shares, out = wide(grad) / means.divisor, means.padded(x.new_empty(x.shape))
    options = means.stride, means.padding, 1, means.channels
    _core.conv_input_gradient(shares, means.ones(shares), None, *options, out)
    return formatted(out[tuple(map(slice, x.shape))], x)


for axes in 2, 3:
    replaces(f"avg_pool{axes}d")(functools.partial(mean, axes))
    replaces(f"avg_pool{axes}d_backward")(functools.partial(mean_backward, axes))
