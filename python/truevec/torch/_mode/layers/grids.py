"""`grid_sample`. Each output is an exact sum of its neighbours times their weights."""

import functools
import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

import truevec
from truevec.torch._mode.layers.common import aten
from truevec.torch._mode.layers.taps import keys_cubic
from truevec.torch._mode.reductions import dot_along
from truevec.torch._mode.table import composes, keeps, real, replaces, require, wide

LINEAR, NEAREST, CUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)


class Neighbours(NamedTuple):
    """Along one axis. Each tensor is (images, points, neighbours)."""

    places: Tensor
    weights: Tensor
    slopes: Tensor
    """The derivatives of the weights by the grid."""


def brought_inside(at: Tensor, length: int, padding: int, aligns: bool) -> tuple[Tensor, Tensor]:
    """Coordinates by the rule for padding, and their derivatives."""
    slope = torch.ones_like(at)
    if padding == ZEROS:
        return at, slope
    low, span = (0, length - 1) if aligns else (-0.5, length)
    if padding == REFLECTION and span:
        distance = (at - low).abs()
        rest, is_back = distance.fmod(span), (distance / span).floor().fmod(2) == 1
        slope = slope.where((at < low) == is_back, -slope)
        at = torch.where(is_back, span - rest, rest) + low
    return at.clamp(0, length - 1), slope.masked_fill((at <= 0) | (at >= length - 1), 0)


def cubic_slope(distance: Tensor, a: float = -0.75) -> Tensor:
    d = distance.abs()
    near, far = (3 * (a + 2) * d - 2 * (a + 3)) * d, ((3 * d - 10) * d + 8) * a
    return torch.where(d < 1, near, far) * distance.sign()


def neighbours(grid: Tensor, length: int, mode: int, padding: int, aligns: bool) -> Neighbours:
    stretch = (length - 1 if aligns else length) / 2
    at = ((grid + 1) * stretch - (0 if aligns else 0.5))[..., None]
    if mode == CUBIC:
        places = at.floor() + torch.arange(-1, 3, device=at.device)
        inside = brought_inside(places, length, padding, aligns)[0]
        return Neighbours(inside, keys_cubic(at - places), cubic_slope(at - places) * stretch)
    at, slope = brought_inside(at, length, padding, aligns)
    if mode == NEAREST:
        return Neighbours(at.round(), torch.ones_like(at), torch.zeros_like(at))
    first, slope = at.floor(), slope * stretch
    pairs = (first, first + 1), (first + 1 - at, at - first), (-slope, slope)
    return Neighbours(*(torch.cat(pair, -1) for pair in pairs))


def combined(operation: Any, parts: list[Tensor]) -> Tensor:
    """Of each choice of one neighbour along every axis."""
    return functools.reduce(
        lambda a, b: operation(a[..., None], b[..., None, :]).flatten(-2), parts
    )


class Sampling:
    def __init__(self, x: Tensor, grid: Tensor, mode: int, padding: int, aligns: bool) -> None:
        lengths = real(x).shape[2:]
        require(grid.dim() == x.dim() and grid.dtype is x.dtype and 0 not in lengths)
        require((grid.shape[0], grid.shape[-1]) == (x.shape[0], len(lengths)))
        require(0 <= mode <= (CUBIC if len(lengths) == 2 else NEAREST) and 0 <= padding <= 2)
        points = wide(grid).flatten(1, -2).unbind(-1)[::-1]
        self.axes = [
            neighbours(along, n, mode, padding, aligns)
            for along, n in zip(points, lengths, strict=True)
        ]
        self.weights = combined(torch.mul, [axis.weights for axis in self.axes])
        # A pixel is a row, and one more row of zeros stands for all that are outside.
        rows = wide(x).movedim(1, -1).flatten(0, -2)
        self.count, keys, inside = len(rows), [], []
        for i, (axis, n) in enumerate(zip(self.axes, lengths, strict=True)):
            inside.append((axis.places >= 0) & (axis.places < n))
            keys.append(axis.places.long() * math.prod(lengths[i + 1 :]))
        starts = torch.arange(len(x), device=x.device)[:, None, None] * math.prod(lengths)
        self.keys = (combined(torch.add, keys) + starts).where(
            combined(torch.logical_and, inside), self.count
        )
        self.values = torch.constant_pad_nd(rows, (0, 0, 0, 1))[self.keys]


def sample(axes: int, x: Tensor, grid: Tensor, *options: Any) -> Tensor:
    require(x.dim() == axes + 2)
    sampling = Sampling(x, grid, *options)
    sums = dot_along(sampling.values, sampling.weights[..., None], 2, False)
    return sums.mT.unflatten(2, grid.shape[1:-1]).to(x.dtype).contiguous()


def sample_backward(grad: Tensor, x: Tensor, grid: Tensor, *options: Any) -> tuple[Any, Tensor]:
    sampling, of_x = Sampling(x, grid, *options[:3]), None
    grad = wide(grad).flatten(2).mT[:, :, None]
    if options[3][0]:
        terms, keys = (grad * sampling.weights[..., None]).flatten(0, 2), sampling.keys.flatten()
        sums = truevec.sum(terms, by=keys, groups=sampling.count + 1, dtype=x.dtype, check=False)
        of_x = sums[:-1].view(len(x), *x.shape[2:], x.shape[1]).movedim(-1, 1).contiguous()
    along, parts = dot_along(grad, sampling.values, 3, False), []
    for moving in reversed(sampling.axes):
        factors = [axis.slopes if axis is moving else axis.weights for axis in sampling.axes]
        parts.append(dot_along(along, combined(torch.mul, factors), 2, False))
    return of_x, torch.stack(parts, -1).view(grid.shape).to(grid.dtype)


for axes in 2, 3:
    replaces(f"grid_sampler_{axes}d")(functools.partial(sample, axes))
    replaces(f"grid_sampler_{axes}d_backward")(sample_backward)


@composes("grid_sampler")
def grid_sampler_without_cudnn(x: Tensor, *args: Any) -> Any:
    return aten.grid_sampler_2d(x, *args) if x.dim() == 4 else NotImplemented


keeps("affine_grid_generator")
